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

_ROOMIER_SHARES = (0.02, 0.04, 0.08, 0.16, 0.32, 0.64)  # by which a count gives way, try by try


@dataclass(frozen=True)
class Demand:
    """What was asked for. Whatever is None follows from the rest."""

    clusters: int | None  # 0 too follows from the limits
    min_size: float | None
    max_size: float | None
    tolerance: float  # percent, of equal sums


def limits_and_counts(
    demand: Demand, given: Sizes, name: Callable[[int], str]
) -> tuple[Limits, list[int]]:
    """The limits, and the class counts to try in turn. What arithmetic rules out is refused."""
    objects = len(given.values)
    total = math.fsum(given.values)
    if total == 0:
        raise TaxonomyError(tr("Every size is zero. Choose another size field, or none."))
    if wants_equal_classes(demand):
        clusters = min(demand.clusters or CLUSTERS.default, objects)
        return _equal_limits(given, clusters, demand.tolerance, name), [clusters]

    limits = _given_limits(demand, given, total, name)
    fewest = max(math.ceil(total / limits.most * (1 - ROUNDING)), 1)
    possible = range(fewest, most_classes(total, limits.least, objects) + 1)
    if len(possible) == 0:
        raise _no_count(total, limits.least, limits.most, fewest)
    if not demand.clusters:
        return limits, _counts_to_try(demand, given.values, limits, possible)
    clusters = min(demand.clusters, objects)
    if clusters < fewest:
        raise _too_few_classes(clusters, limits.most, total, fewest)
    if clusters not in possible:
        raise too_many_classes(demand.clusters, limits.least, total, possible[-1])
    return limits, [clusters]


def wants_equal_classes(demand: Demand) -> bool:
    if demand.max_size is not None:
        return False
    if demand.min_size is None:
        return True
    # With a count, a smallest size of 0 allows any sizes. Without one, nothing follows from it.
    return demand.min_size == 0 and not demand.clusters


def _given_limits(demand: Demand, given: Sizes, total: float, name: Callable[[int], str]) -> Limits:
    sizes = given.values
    least = given.least(demand.min_size)
    most = total if demand.max_size is None else demand.max_size
    if given.counted:
        most = math.floor(most)
    require_total(total, least)
    if given.counted and most < least:
        raise TaxonomyError(
            tr(
                "No whole number of features lies between the size limits. Widen MIN_SIZE and "
                "MAX_SIZE, or choose a size field."
            )
        )
    limits = Limits(least, min(most, total), given.counted)
    if limits.breach(np.maximum(sizes, least)).any():  # only the upper limit can break
        message = tr(
            "{feature} alone has a size of {size}, above the largest class size, {most}. Raise "
            "MAX_SIZE to {size} or more, or split or remove that feature."
        )
        feature = name(int(sizes.argmax()))
        text = message.format(feature=feature, size=amount(sizes.max()), most=amount(most))
        raise TaxonomyError(text[0].upper() + text[1:])
    return limits


def _equal_limits(
    given: Sizes, clusters: int, tolerance: float, name: Callable[[int], str]
) -> Limits:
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


def _counts_to_try(demand: Demand, sizes: Floats, limits: Limits, possible: range) -> list[int]:
    """The count that the limits suggest, then roomier ones in case its packing fails."""
    possible = _packable_counts(sizes, limits, possible)
    if not demand.min_size:
        return _ever_roomier(possible)  # from the fewest classes up
    if demand.max_size is None:
        return _ever_roomier(possible[::-1])  # from the most classes down
    midway_size = (limits.least + limits.most) / 2
    first = min(max(round(sizes.sum() / midway_size), possible[0]), possible[-1])
    near = (first, first + 1, first - 1, first + 2, first - 2)
    return [count for count in near if count in possible]


def _packable_counts(sizes: Floats, limits: Limits, possible: range) -> range:
    """Without the counts that large objects rule out, unless that leaves none."""
    # Two objects that are each over half of MAX_SIZE cannot share a class. And an object that is
    # above MIN_SIZE still fills only one class.
    fewest = max(possible[0], int(np.count_nonzero(limits.most * (1 + ROUNDING) < 2 * sizes)))
    filling = math.fsum(np.minimum(sizes, limits.least))
    most = min(possible[-1], most_classes(filling, limits.least, len(sizes)))
    return range(fewest, most + 1) if fewest <= most else possible


def _ever_roomier(tightest_first: range) -> list[int]:
    """The first count, and then others in growing steps."""
    counts = [tightest_first[0]]
    for least_step, share in enumerate(_ROOMIER_SHARES, start=1):
        step = max(least_step, round(counts[0] * share))
        count = tightest_first[min(step, len(tightest_first) - 1)]
        if count not in counts:
            counts.append(count)
    return counts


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
