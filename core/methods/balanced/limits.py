"""Size limits: what they are for a run, the class counts they allow, and why they allow none."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

from ...arraytypes import Floats, Ints
from ...errors import TaxonomyError
from ...space.partition import Task
from ...spec.common import CLUSTERS
from ...text import tr

# Sums of decimal fractions are not exact: 0.1 + 0.2 must fit a limit of 0.3.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Limits:
    least: float
    most: float
    counted: bool  # every object has size 1, and the limits are whole numbers

    def breach(self, totals: Floats) -> Floats:
        """How far each total lies outside the limits."""
        under, over = self.least * (1 - ROUNDING) - totals, totals - self.most * (1 + ROUNDING)
        return np.asarray(np.maximum(np.maximum(under, over), 0))

    def hold(self, sizes: Floats, labels: Ints) -> bool:
        return not self.breach(np.bincount(labels, sizes)).any()


def amount(value: SupportsFloat) -> str:
    """A size as messages show it."""
    return f"{value:,.10g}" if float(value) < 1e10 else f"{value:,.0f}"


def sizes_of(task: Task) -> Floats:
    if task.sizes is None:
        return np.ones(len(task.space))
    if task.sizes.max() > 1e100:
        raise TaxonomyError(tr("The sizes are too large to add up. Divide them by a constant."))
    return task.sizes


def least_size(task: Task) -> float:
    """MIN_SIZE, as a whole number where features are counted."""
    least = float(task.values["MIN_SIZE"] or 0)
    return float(max(math.ceil(least), 1)) if task.sizes is None else least


def most_classes(total: float, least: float, objects: int) -> int:
    """How many classes of size `least` a total can fill."""
    return math.floor(min(total / least * (1 + ROUNDING), objects)) if least else objects


def require_total(total: float, least: float) -> None:
    if not most_classes(total, least, 1):
        message = tr(
            "The total size is {total}, which is less than one class of {least}. Lower MIN_SIZE "
            "to {total} or less."
        )
        raise TaxonomyError(message.format(total=amount(total), least=amount(least)))


def too_many_classes(clusters: int, least: float, total: float, most: int) -> TaxonomyError:
    message = tr(
        "{clusters} classes of at least {limit} need {clusters} × {limit} = {product}, but the "
        "total size is {total}. Set CLUSTERS to {count} or fewer (0 chooses it), or lower MIN_SIZE "
        "to {mean} or less."
    )
    return _wrong_count(message, clusters, least, total, most)


def _wrong_count(
    message: str, clusters: int, limit: float, total: float, count: int
) -> TaxonomyError:
    mean = _rounded(total / clusters, limit, up=count > clusters)
    sizes = {"limit": limit, "product": clusters * limit, "total": total, "mean": mean}
    shown = {name: amount(size) for name, size in sizes.items()}
    return TaxonomyError(message.format(clusters=clusters, count=count, **shown))


def plan(task: Task) -> tuple[Limits, list[int]]:
    """The limits, and the class counts to try in turn. What arithmetic rules out is refused."""
    sizes, clusters = sizes_of(task), task.values["CLUSTERS"]
    total, objects, counted = math.fsum(sizes), len(sizes), task.sizes is None
    if total == 0:
        raise TaxonomyError(tr("Every size is zero. Choose another size field, or none."))
    least, most = task.values["MIN_SIZE"], task.values["MAX_SIZE"]
    if most is None and (least is None or (not least and not clusters)):
        clusters = min(clusters or CLUSTERS.default, objects)
        return _equal(task, sizes, total, clusters), [clusters]
    least = least_size(task)
    most = total if most is None else math.floor(most) if counted else most
    require_total(total, least)
    if counted and most < least:
        raise TaxonomyError(
            tr(
                "No whole number of features lies between the size limits. Widen MIN_SIZE and "
                "MAX_SIZE, or choose a size field."
            )
        )
    limits = Limits(least, min(most, total), counted)
    if limits.breach(np.maximum(sizes, least)).any():
        message = tr(
            "{feature} alone has a size of {size}, above the largest class size, {most}. Raise "
            "MAX_SIZE to {size} or more, or split or remove that feature."
        )
        feature, size = task.name(int(sizes.argmax())), amount(sizes.max())
        text = message.format(feature=feature, size=size, most=amount(most))
        raise TaxonomyError(text[0].upper() + text[1:])
    fewest = max(math.ceil(total / most * (1 - ROUNDING)), 1)
    possible = range(fewest, most_classes(total, least, objects) + 1)
    if not possible:
        raise _no_count(total, least, most, fewest)
    if not clusters:
        return limits, _counts(task, sizes, limits, possible)
    clusters = min(clusters, objects)
    if clusters < fewest:
        raise _too_few_classes(clusters, most, total, fewest)
    if clusters not in possible:
        raise too_many_classes(task.values["CLUSTERS"], least, total, possible[-1])
    return limits, [clusters]


def _equal(task: Task, sizes: Floats, total: float, clusters: int) -> Limits:
    mean, tolerance = total / clusters, task.values["TOLERANCE"]
    if task.sizes is None:
        return Limits(math.floor(mean), math.ceil(mean), counted=True)
    limits = Limits(mean * (1 - tolerance / 100), mean * (1 + tolerance / 100), counted=False)
    if limits.breach(np.maximum(sizes, mean)).any():
        message = tr(
            "{clusters} equal classes have {total} ÷ {clusters} = {mean} each, or {most} with the "
            "tolerance, but {feature} alone has {size}. Set CLUSTERS to {fewer} or fewer, raise "
            "TOLERANCE, or split or remove that feature."
        )
        raise TaxonomyError(
            message.format(
                clusters=clusters,
                total=amount(total),
                mean=amount(mean),
                most=amount(limits.most),
                feature=task.name(int(sizes.argmax())),
                size=amount(sizes.max()),
                fewer=math.floor(limits.most * clusters / sizes.max()),
            )
        )
    return limits


def _counts(task: Task, sizes: Floats, limits: Limits, possible: range) -> list[int]:
    """The count that the limits suggest, then roomier ones in case its packing fails."""
    # Two objects of over half the largest size cannot share a class, and one that is above the
    # smallest size still fills only one.
    fewest = max(possible[0], int(np.count_nonzero(limits.most * (1 + ROUNDING) < 2 * sizes)))
    filling = math.fsum(np.minimum(sizes, limits.least))
    most = min(possible[-1], most_classes(filling, limits.least, len(sizes)))
    possible = range(fewest, most + 1) or possible
    roomiest = 2 * sizes.sum() / (limits.least + limits.most)
    if not task.values["MIN_SIZE"]:
        first, onward = possible[0], 1
    elif task.values["MAX_SIZE"] is None:
        first, onward = possible[-1], -1
    else:
        first = min(max(round(roomiest), possible[0]), possible[-1])
        near = (first, first + 1, first - 1, first + 2, first - 2)
        return [count for count in near if count in possible]
    steps = [0, *(max(n, round(first * 0.01 * 2**n)) for n in range(1, 7))]
    counts = (min(max(first + onward * step, possible[0]), possible[-1]) for step in steps)
    return list(dict.fromkeys(counts))


def _too_few_classes(clusters: int, most: float, total: float, fewest: int) -> TaxonomyError:
    message = tr(
        "{clusters} classes of at most {limit} hold {clusters} × {limit} = {product}, but the "
        "total size is {total}. Set CLUSTERS to {count} or more (0 chooses it), or raise MAX_SIZE "
        "to {mean} or more."
    )
    return _wrong_count(message, clusters, most, total, fewest)


def _no_count(total: float, least: float, most: float, fewest: int) -> TaxonomyError:
    message = tr(
        "No number of classes fits a total size of {total}: {fewer} × {most} = {held} is too "
        "little, and {more} × {least} = {needed} is too much. Raise MAX_SIZE to {raised}, or "
        "lower MIN_SIZE to {lowered}."
    )
    return TaxonomyError(
        message.format(
            total=amount(total),
            fewer=fewest - 1,
            most=amount(most),
            held=amount((fewest - 1) * most),
            more=fewest,
            least=amount(least),
            needed=amount(fewest * least),
            raised=amount(_rounded(total / max(fewest - 1, 1), most, up=True)),
            lowered=amount(_rounded(total / fewest, least, up=False)),
        )
    )


def _rounded(value: float, given: float, up: bool) -> float:
    """A limit to suggest in place of the `given` one: whole if that is, and on the safe side."""
    whole = float(given).is_integer() and value >= 1
    step = 1.0 if whole else 10.0 ** (math.floor(math.log10(value)) - 3)
    return step * (math.ceil(value / step) if up else math.floor(value / step))


def too_few_distinct(wanted: int, count: int) -> str:
    message = tr(
        "{wanted} classes were asked for, but there are only {count} distinct features, and "
        "identical ones stay together."
    )
    return message.format(wanted=wanted, count=count)
