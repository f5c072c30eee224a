"""Covers from start to end: the checks, the choice of sites, and then the shortest trips."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....arraytypes import Bools, Ints
from ....effort import Effort
from ....progress import Progress
from ..problem import NOT_SERVED, Problem, Solution
from ..straight_lines import straight_lines, with_sites_at
from .allocation import reallocate
from .anywhere import places_for
from .capacitated import choose_loaded_sites
from .goal import Goal, within_reach
from .trips import shorten_trips
from .uncapacitated import choose_sites
from .unmet import NameOf, require_few_sites, require_reach, require_room

_BUDGET = {300: 3e6, 3000: 4e6, 100_000: 4e6, 1_000_000: 2e7}  # ticks, for choosing the sites
_TRIPS_SHARE = 0.4  # of that, in addition, for shorter trips
_START_SHARE = 0.3  # of it, for the cover without capacities that starts one with them
_TURNS = 3  # of allocating within capacities, and moving the sites to suit
_MOST_FEATURES_FOR_TURNS = 20_000  # more get one


def best_cover(
    problem: Problem,
    goal: Goal,
    effort: Effort,
    progress: Progress,
    name_of: NameOf = str,
) -> Solution:
    """The fewest sites that cover a share of the weight, or the most weight for a count.

    >>> from ..distance_table import DistanceTable
    >>> table = DistanceTable(np.abs(np.arange(6.0) - np.arange(6.0)[:, None]))
    >>> towns = Problem(table, np.ones(6), np.ones(6), np.zeros(6, dtype=bool))
    >>> best_cover(towns, Goal(radius=1), Effort(), Progress()).sites.tolist()
    [1, 4]
    """
    ticks = effort.ticks(_BUDGET, len(problem.weights))
    given_sites = len(problem.existing)
    if goal.count is not None:
        existing_count = int(np.count_nonzero(problem.existing))
        goal = replace(goal, count=min(max(goal.count, existing_count), given_sites))
    require_few_sites(problem, goal, progress.part(0, 0))
    reachable = _reachable(problem, goal.radius, progress.part(0, 0.05))
    require_reach(problem, goal, reachable, name_of)
    if problem.capacities is not None:
        require_room(problem, problem.capacities, goal, name_of)
    margin: float | None = 0.0
    if problem.anywhere:
        problem, margin = _with_places(problem, goal.radius, progress.part(0.05, 0.15))

    choosing = progress.part(0.15, 0.8)
    site_of = None
    if problem.capacities is None:
        sites, bound = choose_sites(problem, goal, reachable, margin, ticks, choosing)
    else:
        sites, bound = choose_sites(
            problem, goal, reachable, margin, ticks * _START_SHARE, choosing.part(0, _START_SHARE)
        )
        served, bound = choose_loaded_sites(
            problem, goal, sites, bound, name_of, ticks, choosing.part(_START_SHARE, 1)
        )
        sites = served.sites
        site_of = served.site_of
    if goal.count is not None:
        sites = _made_up_to(problem, sites, goal.count, progress.part(0.8, 0.8))

    problem, sites, site_of = _with_short_trips(
        problem, goal.radius, sites, site_of, ticks * _TRIPS_SHARE, progress.part(0.8, 1)
    )
    if goal.count is None:
        solution = Solution(sites, site_of, len(sites), bound)
    else:
        weight = float(problem.weights[site_of != NOT_SERVED].sum())
        # The bound is summed in another order, and may be less by rounding.
        solution = Solution(sites, site_of, weight, None if bound is None else max(bound, weight))
    return _renumbered(solution, problem, given_sites) if problem.anywhere else solution


def _reachable(problem: Problem, radius: float, progress: Progress) -> Bools:
    if problem.anywhere:
        return np.ones(len(problem.weights), dtype=bool)
    return within_reach(problem, np.arange(len(problem.existing)), radius, progress)


def _with_places(
    problem: Problem, radius: float, progress: Progress
) -> tuple[Problem, float | None]:
    """The problem with candidates for sites that stand anywhere, and `Places.margin`."""
    space = straight_lines(problem).space
    if problem.capacities is None:
        covered = within_reach(problem, np.flatnonzero(problem.existing), radius, progress)
        if covered.all():
            return problem, 0.0
        space = space.take(np.flatnonzero(~covered))
    places = places_for(space, radius, progress)
    return with_sites_at(problem, places.points), places.margin


def _made_up_to(problem: Problem, sites: Ints, count: int, progress: Progress) -> Ints:
    """Adds the sites that the cover did not need, by features that are drawn for long trips."""
    generator = np.random.default_rng(0)
    while len(sites) < count:
        closed = np.setdiff1d(np.arange(len(problem.existing)), sites)
        odds = problem.weights
        if len(sites):
            trips = problem.distances.take(sites).nearest(1, progress)[1][:, 0]
            odds = odds * np.where(np.isfinite(trips), trips, 0)
        odds = np.cumsum(odds)
        draws = generator.random((count - len(sites) + 1) // 2)
        features = np.searchsorted(odds, draws * odds[-1])
        nearest = problem.distances.take(closed, features).nearest(1, progress)[0]
        sites = np.union1d(sites, closed[nearest] if odds[-1] else closed[: count - len(sites)])
    return sites


def _with_short_trips(
    problem: Problem,
    radius: float,
    sites: Ints,
    site_of: Ints | None,
    ticks: float,
    progress: Progress,
) -> tuple[Problem, Ints, Ints]:
    """The problem with any new places, its open sites, and each feature's. `site_of` is a start."""
    if site_of is None:
        problem, sites = shorten_trips(problem, radius, sites, None, ticks, progress)
        sites = np.sort(sites)
        if len(sites) == 0:
            return problem, sites, np.full(len(problem.weights), NOT_SERVED, dtype=np.int64)
        slots, trips = problem.distances.take(sites).nearest(1, progress.part(1, 1))
        return problem, sites, np.where(trips[:, 0] <= radius, sites[slots[:, 0]], NOT_SERVED)

    turns = _TURNS if len(site_of) <= _MOST_FEATURES_FOR_TURNS else 1
    ticks /= 2 * turns
    for turn in range(turns):
        step = progress.step(turn, turns)
        site_of = reallocate(problem, radius, sites, site_of, ticks, step.part(0, 0.5))
        problem, moved = shorten_trips(problem, radius, sites, site_of, ticks, step.part(0.5, 1))
        if np.array_equal(moved, sites):
            return problem, sites, site_of
        site_of = np.where(
            site_of == NOT_SERVED, NOT_SERVED, moved[np.searchsorted(sites, site_of)]
        )
        sites = np.sort(moved)
    return problem, sites, reallocate(problem, radius, sites, site_of, ticks, progress.part(1, 1))


def _renumbered(solution: Solution, problem: Problem, given_sites: int) -> Solution:
    """Forgets the places that were tried and not taken."""
    placed = solution.sites[solution.sites >= given_sites]

    def renumber(sites: Ints) -> Ints:
        return np.where(sites < given_sites, sites, given_sites + np.searchsorted(placed, sites))

    return replace(
        solution,
        sites=renumber(solution.sites),
        site_of=renumber(solution.site_of),
        placed=straight_lines(problem).site_points[placed],
    )
