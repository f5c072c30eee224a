"""Chooses the sites of a cover in which a site can serve any number of features."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....progress import Progress
from ..problem import Problem
from .goal import Goal, within_reach
from .matrix.coverage import Coverage, greedy_sites, without_spare_sites
from .matrix.fewest import Cover, fewest_sites
from .matrix.most import fewest_for_share, most_weight
from .matrix.relaxation import (
    Market,
    fewest_for_weight,
    relax_fewest,
    relax_most,
    rounded_down,
    rounded_up,
)
from .model import Model, coverage_within, model_of, spread_sample

_SHORT_OF_GREEDY = 0.8  # of a greedy cover's sites: about the count that a bound can rule out
_GENEROUS_SHARE = 0.3  # of the ticks, for the bound from a generous matrix
_LATER_ROUND_SHARE = 0.1  # of the ticks, for covering what a coarse model missed
_SURE_SITES = 64  # features whose nearest candidate opens in a round that would gain nothing


def choose_sites(
    problem: Problem,
    goal: Goal,
    reachable: Bools,
    margin: float | None,
    ticks: float,
    progress: Progress,
) -> tuple[Ints, float | None]:
    """The open sites, existing ones included, and a bound on their number or on their weight.

    `reachable` features have a site within the radius. `margin` is as in `anywhere.Places`.
    """
    existing = np.flatnonzero(problem.existing)
    covered = within_reach(problem, existing, goal.radius, progress.part(0, 0))
    given = float(len(existing) if goal.count is None else problem.weights[covered].sum())
    sites = existing
    bound: float | None = given
    # A coarse model may cover less than it seems to. Further rounds then see to the rest.
    rounds = 0
    while _is_short(problem, goal, sites, covered, reachable):
        closed = np.setdiff1d(np.arange(len(problem.existing)), sites)
        rest = problem.take(closed, np.flatnonzero(reachable & ~covered))
        model = model_of(
            rest,
            goal.radius,
            progress.part(0, 0.15),
            cautious=goal.is_full and rounds == 0,
            margin=margin or 0.0,
        )
        wanted = _Wanted(problem, goal, sites, covered)
        bounded = rounds == 0 and margin is not None
        chosen, proven = wanted.solve(model, bounded, ticks, progress.part(0.15, 1))
        if rounds == 0:
            bound = None if proven is None else given + proven
            ticks *= _LATER_ROUND_SHARE
            progress = progress.part(1, 1)
        rounds += 1
        more = model.sites[chosen]
        if not within_reach(rest, more, goal.radius, progress).any():
            more = _nearest_candidates(rest, wanted.count, progress)
        sites = np.concatenate([sites, closed[more]])
        covered |= within_reach(problem, closed[more], goal.radius, progress)
    if rounds and goal.is_full and len(sites) != bound:
        coverage = coverage_within(problem.distances.take(sites), goal.radius, progress)
        sites = np.union1d(existing, sites[without_spare_sites(coverage, np.arange(len(sites)))])
    return np.sort(sites), bound


def _is_short(problem: Problem, goal: Goal, sites: Ints, covered: Bools, reachable: Bools) -> bool:
    """Whether more sites are wanted, and can help."""
    if covered[reachable].all():
        return False
    if goal.count is not None:
        return len(sites) < goal.count
    return goal.is_full or float(problem.weights[covered].sum()) < goal.enough(problem)


def _nearest_candidates(rest: Problem, count: int | None, progress: Progress) -> Ints:
    features = spread_sample(len(rest.weights), min(count or _SURE_SITES, _SURE_SITES))
    return np.unique(rest.distances.take(features=features).nearest(1, progress)[0])


class _Wanted:
    """What is left of a demand once `sites` are open, and have `covered` some features."""

    def __init__(self, problem: Problem, goal: Goal, sites: Ints, covered: Bools) -> None:
        self.count = None if goal.count is None else goal.count - len(sites)
        self._seed = goal.seed
        self.is_full = goal.is_full
        self.weight = goal.enough(problem) - float(problem.weights[covered].sum())

    def solve(
        self, model: Model, bounded: bool, ticks: float, progress: Progress
    ) -> tuple[Ints, float | None]:
        """Sites of the model, and a bound if one is asked for and can be had."""
        if model.generous is None or not bounded:
            return self._solve(model.coverage, model.weights, ticks, progress).sites, None
        if model.is_coarse:
            step = progress.part(0, _GENEROUS_SHARE)
            bound = self._relax(model.generous, model.weights, ticks * _GENEROUS_SHARE, step)
            progress = progress.part(_GENEROUS_SHARE, 1)
        else:
            # The two matrices differ at most where a feature lies right on a circle.
            ideal = self._solve(model.generous, model.weights, ticks, progress)
            covered = model.coverage.covered(ideal.sites)
            if np.array_equal(covered, model.generous.covered(ideal.sites)):
                return ideal.sites, ideal.bound
            bound = ideal.bound
            progress = progress.part(1, 1)
        return self._solve(model.coverage, model.weights, ticks, progress).sites, bound

    def _relax(
        self, coverage: Coverage, weights: Floats, ticks: float, progress: Progress
    ) -> float:
        """A bound alone. A greedy cover only sets the relaxation's steps."""
        reached = np.flatnonzero(coverage.choices)
        if len(reached) < len(weights):
            coverage = coverage.take(features=reached)
            weights = weights[reached]
        market = Market(coverage)
        enough = self.weight if self.count is None and not self.is_full else np.inf
        sites = greedy_sites(coverage, weights, progress, count=self.count or np.inf, enough=enough)
        if self.is_full:
            return rounded_up(relax_fewest(market, len(sites), ticks, progress).bound)
        if self.count is None:
            sites = sites[: int(len(sites) * _SHORT_OF_GREEDY) + 1]
        known = coverage.weight_covered(sites, weights)
        relaxed = relax_most(market, weights, self.count or len(sites), known, ticks, progress)
        if self.count is None:
            return fewest_for_weight(market, relaxed, weights, self.weight)
        return rounded_down(relaxed.bound, weights)

    def _solve(
        self, coverage: Coverage, weights: Floats, ticks: float, progress: Progress
    ) -> Cover:
        if self.count is not None:
            return most_weight(coverage, weights, self.count, ticks, progress, seed=self._seed)
        if self.is_full or self.weight >= weights[coverage.choices > 0].sum():
            cover = fewest_sites(coverage, ticks, progress, seed=self._seed)
            return cover if self.is_full else replace(cover, bound=1)
        return fewest_for_share(coverage, weights, self.weight, ticks, progress, seed=self._seed)
