"""K-means within size limits, also called constrained or capacitated k-means.

It seeks the classes with the least *error*, the weighted sum of squared distances to the centres,
among those whose sizes all lie within the limits. A class's size is its number of objects
(`limits.counted`), or the sum of their sizes. The *breach* is how far sizes lie outside the limits.

Limits on the number of objects can always be met, if arithmetic allows them. Limits on sums are a
bin-packing problem, so the search can fail. It then tries other class counts if it may, or gives
up compactness, and last raises an error. It never returns classes that breach the limits.

The files, from the outside in:

- `limits.py` turns what was asked for into limits, and the class counts to try.
- This file tries those counts in turn.
- `search.py` tries many starts for one count. `bisection.py` makes some of them.
- `bounded_lloyd.py` runs Lloyd's iteration from one start.
- `transport.py` is that iteration's step of assigning objects to centres within the limits.
- `packing.py` moves and swaps single objects, where sums need it.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...arraytypes import Ints
from ...count.size_limits import LimitedPartition, Sizes, amount, too_few_distinct
from ...effort import Effort
from ...errors import TaxonomyError
from ...progress import Progress
from ...search.centres import nearest_centres
from ...space.distinct import distinct
from ...space.partition import Partition
from ...space.scatter import squared_errors
from ...space.space import Space
from ...text import tr
from .limits import Demand, limits_and_counts
from .packing import can_pack_exactly, exact_packing, largest_first, mended, polished
from .problem import Problem, Solution
from .search import MOST_AT_ONCE, compact_classes

# These were set by trial. tests/core/test_balanced.py has a case in which the count must give way.
_STRAINED = 1.4  # times the error: beyond it, a tight packing has scattered the classes
_COUNT_LEEWAY = 0.05  # the share by which a free count may give way to avoid that


def balanced(
    space: Space,
    sizes: Sizes,
    demand: Demand,
    *,
    effort: Effort,
    seed: int,
    name: Callable[[int], str],
    progress: Progress,
) -> Partition:
    """`name` tells messages what to call an object.

    The objects are sorted, but identical ones are not merged, since a limit may have to part them.
    """
    limits, counts = limits_and_counts(demand, sizes, name)
    preferred_count = counts[0]
    problem = Problem(space, sizes.values, limits)
    sites = distinct(list(space.points.T)).of_row  # identical objects share a site
    site_count = sites.max() + 1
    if site_count <= preferred_count and limits.hold(problem.sizes, sites):
        return _partition(problem, sites, demand.clusters, progress)  # a class a site has no error

    found = _best_of_counts(problem, counts, effort, seed, progress)
    if found is None:
        raise _no_packing(problem, preferred_count)
    if len(found.centres) != preferred_count:
        message = tr("No compact way was found to pack the sizes into {count} classes.")
        progress.info(message.format(count=preferred_count))
    return _partition(problem, _reunited(problem, found.labels, sites), demand.clusters, progress)


def _best_of_counts(
    problem: Problem, counts: list[int], effort: Effort, seed: int, progress: Progress
) -> Solution | None:
    """Tries the class counts in turn, and stops at the first of these:

    - compact classes that fit the limits without strain;
    - after strained ones, a count that is too far from the first, or hardly more compact;
    - with nothing found yet, scattered classes that fit. A small problem gives up compactness so
      before it tries another count, and a large one only at the last count.
    """
    best: Solution | None = None
    for count in counts:
        if best is not None and abs(count - counts[0]) > _COUNT_LEEWAY * counts[0]:
            break
        rng = np.random.default_rng(seed)
        is_last = count == counts[-1]
        if not is_last and _is_hopeless(problem, count, rng, progress.part(0, 0)):
            continue
        found = compact_classes(problem, count, effort, rng, progress.part(0, 0.95))
        if found.within_limits:
            if best is not None and found.error * _STRAINED > best.error:
                break  # too little gain to give up the better count for
            best = found
            if not _is_strained(problem, best):
                break
        elif best is None and (is_last or can_pack_exactly(problem, count)):
            best = _scattered(problem, count, rng, progress.part(0.95, 1))
            if best is not None:
                break
    return best


def _is_hopeless(
    problem: Problem, count: int, rng: np.random.Generator, progress: Progress
) -> bool:
    """Where even a packing blind to distance fails, a long search would be in vain."""
    if problem.limits.counted or count <= MOST_AT_ONCE:
        return False  # counts always fit, and with few classes the search is short
    blind = mended(problem, largest_first(problem.sizes, count), count, rng, progress)
    return not blind.within_limits


def _is_strained(problem: Problem, solution: Solution) -> bool:
    """Whether packing the sums costs far more error than going to the nearest centres would."""
    if problem.limits.counted:
        return False
    nearest = nearest_centres(problem.space.points, solution.centres)
    error_without_limits = float(squared_errors(problem.space, nearest, solution.centres).sum())
    return solution.error > _STRAINED * error_without_limits


def _scattered(
    problem: Problem, count: int, rng: np.random.Generator, progress: Progress
) -> Solution | None:
    """The last resort for sums of sizes: pack them without regard to distance, and then tidy."""
    found = mended(problem, largest_first(problem.sizes, count), count, rng, progress)
    if not found.within_limits:
        labels = exact_packing(problem, count)
        if labels is not None:
            found = problem.solution(labels, count)
    if not found.within_limits:
        return None
    progress.warn(
        tr(
            "The sizes only just fit the limits, so some classes may be scattered. Widen the "
            "limits or the tolerance for more compact ones."
        )
    )
    return polished(problem, found, rng, progress)


def _reunited(problem: Problem, labels: Ints, sites: Ints) -> Ints:
    """Gathers identical objects into one of their classes, where the limits allow it."""
    labels = labels.copy()
    limits = problem.limits
    totals = np.bincount(labels, problem.sizes)
    member_counts = np.bincount(labels)
    parted = (sites[1:] == sites[:-1]) & (labels[1:] != labels[:-1])  # the objects are sorted
    for site in np.unique(sites[1:][parted]):
        objects = slice(*np.searchsorted(sites, [site, site + 1]))
        classes, which, counts_here = np.unique(
            labels[objects], return_inverse=True, return_counts=True
        )
        sizes_here = np.bincount(which, problem.sizes[objects])
        totals_without = totals[classes] - sizes_here
        needs_them = (limits.breach(totals_without) > 0) | (member_counts[classes] == counts_here)
        if np.count_nonzero(needs_them) > 1:
            continue
        can_take_all = limits.breach(totals_without + sizes_here.sum()) == 0
        if needs_them.any():
            can_take_all &= needs_them
        if not can_take_all.any():
            continue
        taker = classes[np.where(can_take_all, counts_here, 0).argmax()]  # so that the fewest move
        labels[objects] = taker
        totals[classes] = totals_without
        totals[taker] += sizes_here.sum()
        member_counts[classes] -= counts_here
        member_counts[taker] += counts_here.sum()
    return labels


def _partition(
    problem: Problem, labels: Ints, clusters: int | None, progress: Progress
) -> Partition:
    count = int(labels.max()) + 1
    if clusters and count < clusters:
        progress.warn(too_few_distinct(clusters, count))
    found = problem.solution(labels, count)
    limits = problem.limits.binding(math.fsum(problem.sizes))
    return LimitedPartition(labels, found.centres, found.error, limits=(limits,))


def _no_packing(problem: Problem, count: int) -> TaxonomyError:
    message = tr(
        "The search found no way to pack these sizes into {count} classes of {least} to {most}, "
        "though the total, {total}, would allow it. The largest feature has {largest}. Widen the "
        "limits (MIN_SIZE and MAX_SIZE, or else TOLERANCE), change CLUSTERS, or split the "
        "largest features."
    )
    return TaxonomyError(
        message.format(
            count=count,
            least=amount(problem.limits.least),
            most=amount(problem.limits.most),
            total=amount(problem.sizes.sum()),
            largest=amount(problem.sizes.max()),
        )
    )
