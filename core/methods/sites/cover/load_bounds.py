"""Bounds on covers with capacities. A site is worth the dearest features that fill it."""

from __future__ import annotations

import numpy as np
import scipy

from ....arraytypes import Floats
from ....progress import Progress
from ..problem import Problem
from .goal import Goal
from .load_search import Served
from .matrix.coverage import Coverage
from .matrix.relaxation import (
    SAFETY,
    Market,
    Supply,
    fewest_for_weight,
    relax_fewest,
    relax_most,
    rounded_down,
    rounded_up,
)


class LimitedMarket(Market):
    """Each site fills its knapsack with the features of the highest price for their size."""

    pair_ticks = 0.03

    def __init__(self, coverage: Coverage, problem: Problem, capacities: Floats) -> None:
        super().__init__(coverage)
        self.existing = problem.existing
        self._sizes = problem.sizes
        self._capacities = capacities

    def offers(self, prices: Floats) -> tuple[Floats, Supply]:
        order = np.argsort(-_per_size(prices, self._sizes), kind="stable")
        ranked = self.coverage.by_feature[order].T.tocsr()  # each site's features, dearest first
        sizes = self._sizes[order][ranked.indices]
        before = np.cumsum(np.append(0.0, sizes))
        full_at = (before[ranked.indptr[:-1]] + self._capacities).repeat(self.coverage.site_sizes)
        taken = np.clip(_per_size(full_at - before[:-1], sizes), 0, 1)
        # Not by a sparse product, which some processors would round otherwise.
        paid = scipy.sparse.csr_matrix(
            (taken * prices[order][ranked.indices], ranked.indices, ranked.indptr), ranked.shape
        )

        def supply(opened: Floats) -> Floats:
            served = np.empty(len(prices))
            shares = taken * opened.repeat(self.coverage.site_sizes)
            served[order] = np.bincount(ranked.indices, shares, len(prices))
            return served

        return paid @ np.ones(len(prices)), supply


def usable_capacities(capacities: Floats, sizes: Floats) -> Floats:
    """Where all sizes are the same, the room that is too little for one more is no use."""
    size = float(sizes[0])
    if size == 0 or (sizes != size).any():
        return capacities
    return np.floor(capacities / size * (1 + SAFETY)) * size


def bound_by_totals(problem: Problem, capacities: Floats, goal: Goal) -> float:
    """The bound that would hold if every site reached every feature."""
    new = np.sort(capacities[~problem.existing])[::-1]
    held = np.cumsum(np.append(capacities[problem.existing].sum(), new))  # by 0, 1, 2... new sites
    existing_count = int(np.count_nonzero(problem.existing))
    order = np.argsort(-_per_size(problem.weights, problem.sizes), kind="stable")
    used = np.cumsum(np.append(0.0, problem.sizes[order]))
    gained = np.cumsum(np.append(0.0, problem.weights[order]))
    if goal.count is not None:
        room = min(held[min(goal.count - existing_count, len(new))], used[-1])
        return rounded_down(float(np.interp(room, used, gained)), problem.weights)
    needed = used[-1] if goal.is_full else np.interp(goal.enough(problem), gained, used)
    return existing_count + int(np.searchsorted(held * (1 + SAFETY), needed))


def bound_by_prices(
    market: LimitedMarket,
    problem: Problem,
    goal: Goal,
    known: Served,
    ticks: float,
    progress: Progress,
) -> float:
    if goal.is_full:
        return rounded_up(relax_fewest(market, len(known.sites), ticks, progress).bound)
    weights = problem.weights
    if goal.count is not None:
        relaxed = relax_most(market, weights, goal.count, known.weight, ticks, progress)
        return rounded_down(relaxed.bound, weights)
    fewer = max(len(known.sites) - 1, 1)
    # What so many sites cover is not known, and a guess serves to set the steps.
    guess = known.weight * (1 - 1 / len(known.sites))
    relaxed = relax_most(market, weights, fewer, guess, ticks, progress)
    return fewest_for_weight(market, relaxed, weights, goal.enough(problem))


def _per_size(values: Floats, sizes: Floats) -> Floats:
    """Infinite for a size of zero."""
    ratios = np.full(len(sizes), np.inf)
    np.divide(values, sizes, out=ratios, where=sizes > 0)
    return ratios
