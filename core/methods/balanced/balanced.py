"""K-means within size limits.

Lloyd's iteration runs with `transport.reassign` in place of the nearest centre, from several
starts. Many classes are improved a neighbourhood at a time, so the work grows with the layer
and no faster.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...arraytypes import Ints
from ...count.size_limits import Sizes, amount, too_few_distinct
from ...effort import Effort
from ...errors import TaxonomyError
from ...progress import Progress
from ...search.centres import nearest_centres
from ...space.distinct import distinct
from ...space.partition import Partition
from ...space.space import Space, members
from ...text import tr
from .bisection import bisected, neighbourhoods
from .bounded_lloyd import Classes, Search
from .limits import Demand, plan
from .packing import EXACT_CELLS, Packing, exact_packing, largest_first
from .transport import Problem

AT_ONCE = 250  # classes that are improved all together; reassign takes up to 255
NEIGHBOURHOOD = 100  # classes that are improved together, where there are more
PASSES = 4  # over all neighbourhoods
STRAINED = 1.4  # times the error: beyond it, a tight packing has scattered the classes
LEEWAY = 0.05  # the share by which a free count may give way to avoid that
BUDGET, BUDGET_AN_OBJECT = 200_000, 40  # for further starts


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
    """`name` tells messages what to call an object."""
    limits, counts = plan(demand, sizes, name)
    problem = Problem(space, sizes.values, limits)
    sites = distinct(list(space.points.T)).of_row
    if sites.max() < counts[0] and limits.hold(problem.sizes, sites):
        return _partition(problem, sites, demand.clusters, progress)
    found = _first_compact(problem, counts, effort, seed, progress)
    if found is not None:
        if len(found.centres) != counts[0]:
            message = tr("No compact way was found to pack the sizes into {count} classes.")
            progress.info(message.format(count=counts[0]))
        return _partition(
            problem, _reunited(problem, found.labels, sites), demand.clusters, progress
        )
    message = tr(
        "The search found no way to pack these sizes into {count} classes of {least} to {most}, "
        "though the total, {total}, would allow it. The largest feature has {largest}. Widen the "
        "limits (MIN_SIZE and MAX_SIZE, or else TOLERANCE), change CLUSTERS, or split the "
        "largest features."
    )
    raise TaxonomyError(
        message.format(
            count=counts[0],
            least=amount(limits.least),
            most=amount(limits.most),
            total=amount(problem.sizes.sum()),
            largest=amount(problem.sizes.max()),
        )
    )


def _first_compact(
    problem: Problem, counts: list[int], effort: Effort, seed: int, progress: Progress
) -> Classes | None:
    """The first count that fits, unless the next gives classes that are far more compact."""
    best, counted = None, problem.limits.counted
    for count in counts:
        if best is not None and abs(count - counts[0]) > LEEWAY * counts[0]:
            break
        search = Search(problem, count, np.random.default_rng(seed), progress)
        # Where even a packing blind to distance fails, the long search would be in vain.
        screened = count > AT_ONCE and count != counts[-1] and not counted
        if screened and _mended(search.during(0, 0), largest_first(problem.sizes, count)).breach:
            continue
        found = _compact(search.during(0, 0.95), effort.share)
        last_resort = count == counts[-1] or count * len(problem.sizes) <= EXACT_CELLS
        if found.breach:
            if best is None and last_resort and (best := _scattered(search.during(0.95, 1))):
                break
            continue
        if best is not None and found.error * STRAINED > best.error:
            break
        best = found
        nearest = nearest_centres(problem.space.points, best.centres)
        if counted or best.error <= STRAINED * problem.errors(nearest, best.centres).sum():
            break
    return best


def _partition(
    problem: Problem, labels: Ints, clusters: int | None, progress: Progress
) -> Partition:
    totals = np.bincount(labels, problem.sizes)
    if clusters and len(totals) < clusters:
        progress.warn(too_few_distinct(clusters, len(totals)))
    found = Classes.of(problem, labels, len(totals))
    return Partition(labels, found.centres, found.error)


def _compact(search: Search, share: float) -> Classes:
    problem, count, rng, size = (
        search.problem,
        search.count,
        search.rng,
        len(search.problem.sizes),
    )
    labels = bisected(problem, count, rng, search.progress.part(0, 0.1))
    found = Classes.of(problem, labels, count)
    if count in (1, size):
        return found
    passes, most = (1, count) if count <= AT_ONCE else (PASSES, NEIGHBOURHOOD)
    budget = share * (BUDGET + BUDGET_AN_OBJECT * min(size, 15_000))
    for index in range(passes):
        stage = search.progress.part(0.1, 1).step(index, passes)
        of_class, done = members(labels, count), 0
        for classes in neighbourhoods(found.centres, most, rng):
            objects = np.concatenate([of_class[label] for label in classes])
            own = np.repeat(np.arange(len(classes)), [len(of_class[label]) for label in classes])
            part = stage.part(done / size, (done + len(objects)) / size)
            local = Search(problem.take(objects), len(classes), rng, part)
            # Bisection is blind to clear groups, so one pass always tries k-means too.
            spare = budget * len(objects) / size / passes
            improved = local.improved(own, spare, whole=passes == 1, afresh=index == 1)
            if index == passes - 1 and not (problem.limits.counted or improved.breach):
                improved = local.during(1, 1).polished(improved)
            labels[objects] = classes[improved.labels]
            done += len(objects)
        found = Classes.of(problem, labels, count)
    return _mended(search.during(1, 1), labels) if found.breach else found


def _mended(search: Search, labels: Ints) -> Classes:
    problem, count = search.problem, search.count
    packing = Packing(problem, labels, problem.space.centres(labels, count))
    steps = min(300 + 10 * count, 100 + 200_000_000 // len(labels))
    packing.mend(steps, search.rng, search.progress)
    return Classes.of(problem, packing.labels, count)


def _scattered(search: Search) -> Classes | None:
    """The last resort for sums of sizes: pack them without regard to distance, and then tidy."""
    found = _mended(search, largest_first(search.problem.sizes, search.count))
    if found.breach and (exact := exact_packing(search.problem, search.count)) is not None:
        found = Classes.of(search.problem, exact, search.count)
    if found.breach:
        return None
    search.progress.warn(
        tr(
            "The sizes only just fit the limits, so some classes may be scattered. Widen the "
            "limits or the tolerance for more compact ones."
        )
    )
    return search.polished(found)


def _reunited(problem: Problem, labels: Ints, sites: Ints) -> Ints:
    """Gathers identical objects into one of their classes, where the limits allow it."""
    labels, limits = labels.copy(), problem.limits
    totals, held = np.bincount(labels, problem.sizes), np.bincount(labels)
    parted = (sites[1:] == sites[:-1]) & (labels[1:] != labels[:-1])  # the objects are sorted
    for site in np.unique(sites[1:][parted]):
        objects = slice(*np.searchsorted(sites, [site, site + 1]))
        classes, own, counts = np.unique(labels[objects], return_inverse=True, return_counts=True)
        amounts = np.bincount(own, problem.sizes[objects])
        without = totals[classes] - amounts
        stuck = (limits.breach(without) > 0) | (held[classes] == counts)
        takers = (limits.breach(without + amounts.sum()) == 0) & (stuck.sum() == stuck)
        if takers.any():
            taker = classes[np.where(takers, counts, 0).argmax()]
            labels[objects], totals[classes] = taker, without
            held[classes] -= counts
            totals[taker] += amounts.sum()
            held[taker] += counts.sum()
    return labels
