"""Chooses the sites of a cover with capacities, and who is served by which."""

from __future__ import annotations

import numpy as np

from ....arraytypes import Floats, Ints
from ....errors import TaxonomyError
from ....progress import Progress
from ....text import tr
from ..problem import NOT_SERVED, Problem
from .goal import Goal
from .load_bounds import LimitedMarket, bound_by_prices, bound_by_totals, usable_capacities
from .load_search import LoadSearch, Served
from .matrix.coverage import NO_SITES, ROUNDING, Coverage
from .model import estimate_pairs, most_pairs, spread_sample
from .unmet import NameOf, not_fitted, shortage

_BOUND_SHARE = 0.3  # of the ticks
_TICKS_A_PAIR = 2000.0  # the most that a search gets: a small cover needs no long one
_MOST_PAIRS_FOR_PRICES = 1_500_000
_MOST_FEATURES_BUILT_TWICE = 20_000  # from the sites of the cover without capacities, and from none
_MOST_SAMPLES = 4  # of the candidates; each adds those by the features that the last left waiting


def choose_loaded_sites(
    problem: Problem,
    goal: Goal,
    start: Ints,
    bound: float | None,
    name_of: NameOf,
    ticks: float,
    progress: Progress,
) -> tuple[Served, float]:
    """Improves on `start` and `bound`, which are those of the cover without capacities."""
    capacities = capacities_of(problem)
    tighter = max if goal.count is None else min
    by_totals = bound_by_totals(problem, usable_capacities(capacities, problem.sizes), goal)
    bound = by_totals if bound is None else tighter(bound, by_totals)
    sites = _affordable_sites(problem, goal, start, goal.count or int(bound), progress)
    is_whole = len(sites) == len(capacities)
    for sample in range(1, _MOST_SAMPLES + 1):
        part = problem.take(sites)
        coverage = _coverage(part, goal.radius, progress.part(0, 0.1))
        search = _built(
            part, coverage, goal, np.searchsorted(sites, start), progress.part(0.1, 0.1)
        )
        if search.is_met() or is_whole or sample == _MOST_SAMPLES:
            break
        waiting = np.flatnonzero(search.best.site_of == NOT_SERVED)
        waiting = waiting[spread_sample(len(waiting), len(sites))]
        more = problem.distances.take(features=waiting).nearest(1, progress.part(0.1, 0.1))[0]
        sites = np.union1d(sites, more)

    # Sites that stand anywhere could be more, and elsewhere, than the candidates.
    is_exact = is_whole and not problem.anywhere
    if is_exact and goal.is_full and not search.is_met():
        error = shortage(problem, capacities, coverage, search.best.site_of, name_of)
        if error is not None:
            raise error
    ticks = min(ticks, _TICKS_A_PAIR * coverage.pair_count)
    if is_exact and search.is_met() and 0 < coverage.pair_count <= _MOST_PAIRS_FOR_PRICES:
        market = LimitedMarket(coverage, problem, usable_capacities(capacities, problem.sizes))
        step = progress.part(0.1, 0.3)
        bound = tighter(
            bound, bound_by_prices(market, problem, goal, search.best, ticks * _BOUND_SHARE, step)
        )
    search.improve(bound, ticks, progress.part(0.3, 1))
    best = search.best
    if not search.is_met():
        raise not_fitted(problem, best.site_of, name_of)
    site_of = np.where(best.site_of == NOT_SERVED, NOT_SERVED, sites[best.site_of])
    return Served(sites[best.sites], site_of, best.weight), bound


def capacities_of(problem: Problem) -> Floats:
    if problem.capacities is None:
        return np.full(len(problem.existing), np.inf)
    return problem.capacities


def _affordable_sites(
    problem: Problem, goal: Goal, start: Ints, needed: int, progress: Progress
) -> Ints:
    """All sites, or else `start` and a sample, which is dense where the candidates are."""
    site_count = len(problem.existing)
    pairs = estimate_pairs(problem.distances, goal.radius, progress)
    affordable = int(site_count * most_pairs(problem.distances) / max(pairs, 1))
    if affordable < min(needed, site_count):
        text = tr(
            "With capacities, {count:,} sites that each reach about {reached:,.0f} features are "
            "too many. Lower RADIUS, or leave it empty and give CLUSTERS."
        )
        raise TaxonomyError(text.format(count=needed, reached=pairs / site_count))
    return np.union1d(start, spread_sample(site_count, affordable))


def _coverage(problem: Problem, radius: float, progress: Progress) -> Coverage:
    """A site covers no feature that is too large for it."""
    pairs = problem.distances.within(radius, progress)
    fits = problem.sizes[pairs.features] <= capacities_of(problem)[pairs.sites] * (1 + ROUNDING)
    return Coverage.of(pairs.sites[fits], pairs.features[fits], problem.distances.shape)


def _built(
    problem: Problem, coverage: Coverage, goal: Goal, start: Ints, progress: Progress
) -> LoadSearch:
    starts = [start]
    if coverage.feature_count <= _MOST_FEATURES_BUILT_TWICE:
        starts.append(NO_SITES)
    searches = []
    for sites in starts:
        searches.append(LoadSearch(problem, coverage, goal, progress))
        searches[-1].build(sites)
    if goal.count is not None:
        return max(searches, key=lambda search: search.best.weight)
    return min(searches, key=lambda search: (not search.is_met(), len(search.best.sites)))
