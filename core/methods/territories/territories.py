"""Territories: connected classes that are compact and of equal size. Also called districting.

They are contiguous regions with other aims: narrow limits on one size or two, short borders beside
the least sum of squares, and perhaps a base in each. So this file only works out the limits, as
`balanced` does, and the search is that of `regions`.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...arraytypes import Floats
from ...count.size_limits import ROUNDING, LimitedPartition, Limits, Sizes
from ...effort import Effort
from ...errors import TaxonomyError
from ...progress import Progress
from ...text import tr
from ..balanced.limits import Demand, limits_and_counts, wants_equal_classes
from ..regions.regions import Regions
from ..regions.room import OutsideLimitsError


def territories(
    layer: Regions,
    sizes: Sizes,
    second_sizes: Floats | None,
    demand: Demand,
    *,
    effort: Effort,
    progress: Progress,
) -> LimitedPartition:
    """The sizes and limits of `layer` are replaced. A count that is free gives way if it must."""
    limits, counts = limits_and_counts(demand, sizes, layer.name)
    total = math.fsum(sizes.values)
    if sizes.counted and wants_equal_classes(demand):
        limits = _with_tolerance(limits, total / counts[0], demand.tolerance)
    limits = limits.binding(total)
    if demand.clusters and counts[0] < demand.clusters:
        message = tr("{wanted} territories were asked for, but there are only {count} features.")
        progress.warn(message.format(wanted=demand.clusters, count=counts[0]))
    failures = []
    for count in counts:
        limited = replace(layer, sizes=sizes.values[:, None], limits=(limits,), compact=True)
        try:
            if second_sizes is not None:
                limited = _with_second_size(limited, second_sizes, count, demand.tolerance)
            found = limited.cut(count, progress, effort=effort)
        except TaxonomyError as error:  # the pieces, the second size or the search rule it out
            failures.append(error)
            continue
        if failures:
            message = tr("No {count} connected territories were found within the limits.")
            progress.info(message.format(count=counts[0]))
        return found
    if not isinstance(failures[0], OutsideLimitsError):
        raise failures[0]
    raise TaxonomyError(f"{failures[0]} {_what_sets_limits(demand, second_sizes is not None)}")


def _what_sets_limits(demand: Demand, has_second_size: bool) -> str:
    if wants_equal_classes(demand):
        message = tr("The limits follow from TOLERANCE, which is {tolerance:g}%.")
    elif has_second_size:
        message = tr("The limits are MIN_SIZE and MAX_SIZE, and for the second size TOLERANCE.")
    else:
        message = tr("The limits are MIN_SIZE and MAX_SIZE.")
    return message.format(tolerance=demand.tolerance)


def _with_tolerance(equal_counts: Limits, mean: float, tolerance: float) -> Limits:
    """Connected classes cannot always have equal counts, and are more compact with some play."""
    play = mean * (tolerance / 100 + ROUNDING)
    least = min(equal_counts.least, math.ceil(mean - play))
    most = max(equal_counts.most, math.floor(mean + play))
    return Limits(least, most, counted=True)


def _with_second_size(layer: Regions, sizes: Floats, count: int, tolerance: float) -> Regions:
    equal = Demand(count, min_size=None, max_size=None, tolerance=tolerance)
    try:
        limits = limits_and_counts(equal, Sizes.of(sizes, np.arange(len(sizes))), layer.name)[0]
    except TaxonomyError as error:
        raise TaxonomyError(tr("For the second size: {error}").format(error=error)) from None
    both = np.column_stack((layer.sizes, sizes))
    return replace(layer, sizes=both, limits=(*layer.limits, limits))
