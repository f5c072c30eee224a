"""The least total distance without capacities, where all the costs fit in one table."""

from __future__ import annotations

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....blocks import blocks
from ....progress import Progress
from ..problem import BLOCK_SIZE, Problem
from ..work import Work
from .branching import proven_bound
from .first_bids import first_branch
from .relaxation import Relaxation
from .swaps import SwapSearch, greedy_sites


def cost_table(problem: Problem, progress: Progress) -> Floats:
    """Weight x distance, with a row for each site.

    Where a site cannot reach a feature, the cost is more than any solution that reaches them all.
    """
    site_count, size = problem.distances.shape
    costs = np.empty((site_count, size))
    for part in blocks(site_count, BLOCK_SIZE // size, progress):
        costs[part] = problem.distances.block(np.arange(part.start, part.stop)) * problem.weights
    unreachable = np.isinf(costs)
    if unreachable.any():
        costs[unreachable] = 0
        costs[unreachable] = 2 * costs.max(axis=0).sum() or 1.0
    return costs


class BestSwaps:
    """The best sites that the swap search has reached from any start."""

    def __init__(self, costs: Floats, existing: Bools, count: int, work: Work) -> None:
        self._by_feature = np.ascontiguousarray(costs.T)
        self._existing = existing
        self._work = work
        self.total = np.inf
        self.sites = greedy_sites(self._by_feature, existing, count, work)
        self.improve(self.sites)

    def improve(self, sites: Ints) -> None:
        search = SwapSearch(self._by_feature, self._existing, sites, self._work)
        search.descend()
        self.settle(search.sites)

    def settle(self, sites: Ints) -> float:
        total = float(self._by_feature[:, sites].min(axis=1).sum())
        if total < self.total:
            self.total = total
            self.sites = np.sort(sites)
        return total


def best_sites(problem: Problem, count: int, work: Work) -> tuple[Ints, float]:
    """The sites, and a proven limit on the least total."""
    costs = cost_table(problem, work.pause)
    search = BestSwaps(costs, problem.existing, count, work)
    relaxation = Relaxation(costs, count, problem.weights, problem.sizes, None)
    root = first_branch(relaxation, problem.existing, search.sites, work)
    bound = proven_bound(relaxation, root, search, work)
    return search.sites, bound
