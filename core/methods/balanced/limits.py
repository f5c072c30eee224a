"""Works out the limits and the class counts to try, or says why no count can fit."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats
from ...count.size_limits import (
    ROUNDING,
    Limits,
    Sizes,
    amount,
    most_classes,
    require_total,
    rounded,
    too_many_classes,
    wrong_count,
)
from ...errors import TaxonomyError
from ...spec.common import CLUSTERS
from ...text import tr


@dataclass(frozen=True)
class Demand:
    """What was asked for. Whatever is None follows from the rest."""

    clusters: int | None  # 0 too follows from the limits
    min_size: float | None
    max_size: float | None
    tolerance: float  # percent, of equal sums


def plan(demand: Demand, given: Sizes, name: Callable[[int], str]) -> tuple[Limits, list[int]]:
    """The limits, and the class counts to try in turn. What arithmetic rules out is refused."""
    sizes, clusters = given.values, demand.clusters
    total, objects, counted = math.fsum(sizes), len(sizes), given.counted
    if total == 0:
        raise TaxonomyError(tr("Every size is zero. Choose another size field, or none."))
    least, most = demand.min_size, demand.max_size
    if most is None and (least is None or (not least and not clusters)):
        clusters = min(clusters or CLUSTERS.default, objects)
        return _equal(given, clusters, demand.tolerance, name), [clusters]
    least = given.least(least)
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
        feature, size = name(int(sizes.argmax())), amount(sizes.max())
        text = message.format(feature=feature, size=size, most=amount(most))
        raise TaxonomyError(text[0].upper() + text[1:])
    fewest = max(math.ceil(total / most * (1 - ROUNDING)), 1)
    possible = range(fewest, most_classes(total, least, objects) + 1)
    if not possible:
        raise _no_count(total, least, most, fewest)
    if not clusters:
        return limits, _counts(demand, sizes, limits, possible)
    clusters = min(clusters, objects)
    if clusters < fewest:
        raise _too_few_classes(clusters, most, total, fewest)
    if clusters not in possible:
        raise too_many_classes(demand.clusters or clusters, least, total, possible[-1])
    return limits, [clusters]


def _equal(given: Sizes, clusters: int, tolerance: float, name: Callable[[int], str]) -> Limits:
    sizes = given.values
    total = math.fsum(sizes)
    mean = total / clusters
    if given.counted:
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
                feature=name(int(sizes.argmax())),
                size=amount(sizes.max()),
                fewer=math.floor(limits.most * clusters / sizes.max()),
            )
        )
    return limits


def _counts(demand: Demand, sizes: Floats, limits: Limits, possible: range) -> list[int]:
    """The count that the limits suggest, then roomier ones in case its packing fails."""
    # Two objects of over half the largest size cannot share a class, and one that is above the
    # smallest size still fills only one.
    fewest = max(possible[0], int(np.count_nonzero(limits.most * (1 + ROUNDING) < 2 * sizes)))
    filling = math.fsum(np.minimum(sizes, limits.least))
    most = min(possible[-1], most_classes(filling, limits.least, len(sizes)))
    possible = range(fewest, most + 1) or possible
    roomiest = 2 * sizes.sum() / (limits.least + limits.most)
    if not demand.min_size:
        first, onward = possible[0], 1
    elif demand.max_size is None:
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
    return wrong_count(message, clusters, most, total, fewest)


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
            raised=amount(rounded(total / max(fewest - 1, 1), most, up=True)),
            lowered=amount(rounded(total / fewest, least, up=False)),
        )
    )
