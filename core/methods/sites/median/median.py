"""The sites with the least total weighted distance: chooses the search that suits the problem."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....arraytypes import Ints
from ....effort import Budget, Effort
from ....progress import Progress
from ..capacity.packing import allocate
from ..problem import NOT_SERVED, PROVEN_GAP, Problem, Solution
from ..straight_lines import with_sites_at
from ..work import Work
from .anywhere import freed
from .capacitated import best_sites_within_capacities, with_enough_capacity
from .coarse import coarsened, spread_sites
from .large import improved
from .uncapacitated import best_sites

MOST_CELLS = 4000**2  # sites x features in the table of costs, of which two copies take 256 MB

# The coarse problem of a large layer.
_COARSE_CELLS = 2000**2
_COARSE_CELLS_WITH_CAPACITIES = 1000**2
_MOST_COARSE_FEATURES = 50_000
_FEWEST_CANDIDATES_PER_SITE = 4  # with fewer, it has too little to choose from

# By the side of a square table of as many cells.
_TABLE_BUDGET: Budget = {300: 4e6, 1000: 5e6, 4000: 15e6}
# By the number of features.
_LARGE_BUDGET: Budget = {4000: 4e6, 100_000: 6e6, 1_000_000: 30e6}
_ANYWHERE_BUDGET: Budget = {100: 1e6, 100_000: 4e6, 1_000_000: 20e6}


def least_total_distance(
    problem: Problem, count: int, *, effort: Effort, seed: int, progress: Progress
) -> Solution:
    """`count` sites, the existing ones among them. On fields this is k-medoids.

    If it finds no way to serve everyone, the criterion is infinite.
    """
    rng = np.random.default_rng(seed)
    site_count, size = problem.distances.shape
    if count == np.count_nonzero(problem.existing):
        return allocated(problem, np.flatnonzero(problem.existing), progress)
    if problem.anywhere:
        return _anywhere(problem, count, effort, seed, progress)
    if count == site_count:
        return allocated(problem, np.arange(site_count), progress)
    if site_count * size > MOST_CELLS:
        sites = _sites_of_large(problem, count, effort, rng, progress.part(0, 0.9))
        return replace(allocated(problem, sites, progress.part(0.9, 1)), bound=None)
    work = _work_on_table(problem, effort, progress.part(0, 0.98))
    if problem.capacities is None:
        sites, bound = best_sites(problem, count, work)
        return _with_bound(allocated(problem, sites, progress.part(0.98, 1)), bound)
    sites, site_of, bound = best_sites_within_capacities(problem, count, rng, work)
    return _solution(problem, sites, site_of, bound, progress.part(0.98, 1))


def allocated(problem: Problem, sites: Ints, progress: Progress) -> Solution:
    """The best use of exactly these sites. The bound is for them alone."""
    of_sites = problem.take(sites)
    if problem.capacities is None:
        site_of = of_sites.distances.nearest(1, progress.part(0, 0.9))[0][:, 0]
        return _solution(problem, sites, site_of, np.inf, progress.part(0.9, 1))
    # It takes what it takes. The allowance only paces the progress.
    work = Work(Effort().ticks(_LARGE_BUDGET, len(problem.sizes)), progress.part(0, 0.9))
    found = allocate(of_sites, work)
    return _solution(problem, sites, found.site_of, found.bound, progress.part(0.9, 1))


def _solution(
    problem: Problem, sites: Ints, positions: Ints | None, bound: float, progress: Progress
) -> Solution:
    if positions is None:
        return Solution(sites, np.full(len(problem.sizes), NOT_SERVED), np.inf, bound)
    site_of = sites[positions]
    trips = problem.distances.paired(site_of, progress)
    site_of[np.isinf(trips)] = NOT_SERVED
    return _with_bound(
        Solution(sites, site_of, float((trips * problem.weights).sum()), None), bound
    )


def _with_bound(solution: Solution, bound: float) -> Solution:
    is_proven = bound >= solution.criterion * (1 - PROVEN_GAP)
    return replace(solution, bound=solution.criterion if is_proven else bound)


def _work_on_table(problem: Problem, effort: Effort, progress: Progress) -> Work:
    site_count, size = problem.distances.shape
    return Work(effort.ticks(_TABLE_BUDGET, (site_count * size) ** 0.5), progress)


def _sites_of_large(
    problem: Problem, count: int, effort: Effort, rng: np.random.Generator, progress: Progress
) -> Ints:
    site_count, size = problem.distances.shape
    homes = problem.distances.nearest(1, progress.part(0, 0.1))[0][:, 0]
    cells = _COARSE_CELLS if problem.capacities is None else _COARSE_CELLS_WITH_CAPACITIES
    candidates = min(site_count, max(int(cells**0.5), cells // size))
    if candidates < min(site_count, _FEWEST_CANDIDATES_PER_SITE * count):
        sites = spread_sites(problem, count, homes, rng, progress.part(0.1, 0.2))
        rest = progress.part(0.2, 1)
    else:
        features = min(cells // candidates, _MOST_COARSE_FEATURES)
        coarse, kept = coarsened(problem, features, candidates, rng, progress.part(0.1, 0.2))
        work = _work_on_table(coarse, effort.part(0.5), progress.part(0.2, 0.45))
        if problem.capacities is None:
            sites = kept[best_sites(coarse, count, work)[0]]
        else:
            sites = kept[best_sites_within_capacities(coarse, count, rng, work)[0]]
        rest = progress.part(0.45, 1)
    if problem.capacities is not None:
        sites = with_enough_capacity(problem, sites)
    work = Work(effort.ticks(_LARGE_BUDGET, size), rest)
    return np.sort(improved(problem, sites, homes, rng, work))


def _anywhere(
    problem: Problem, count: int, effort: Effort, seed: int, progress: Progress
) -> Solution:
    """Starts from the best sites at features, and is never worse than those."""
    at_features = least_total_distance(
        replace(problem, anywhere=False),
        count,
        effort=effort.part(0.5),
        seed=seed,
        progress=progress.part(0, 0.5),
    )
    if at_features.criterion in (0, np.inf):
        return at_features
    work = Work(effort.ticks(_ANYWHERE_BUDGET, len(problem.sizes)), progress.part(0.5, 0.9))
    start = problem.take(at_features.sites)
    placed = freed(start, np.random.default_rng(seed), work)[~start.existing]
    sites = np.append(
        np.flatnonzero(problem.existing), len(problem.existing) + np.arange(len(placed))
    )
    found = allocated(with_sites_at(problem, placed), sites, progress.part(0.9, 1))
    if found.criterion >= at_features.criterion * (1 - PROVEN_GAP):
        return replace(at_features, bound=None)
    return replace(found, bound=None, placed=placed)
