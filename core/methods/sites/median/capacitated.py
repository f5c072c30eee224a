"""The least total distance with capacities, where all the costs fit in one table.

A set of sites is judged by its cheapest flow, which is quick, and is a lower bound on what whole
features cost there. Only sets whose flow beats the best solution so far are packed.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy

from ....arraytypes import Floats, Ints
from ....count.size_limits import ROUNDING
from ....space.space import class_sums
from ..capacity.packing import allocate
from ..capacity.transport import Flow, Transport, finite_capacities
from ..distance_table import DistanceTable
from ..problem import Problem
from ..work import Work
from .branching import proven_bound
from .first_bids import first_branch
from .relaxation import Relaxation
from .uncapacitated import BestSwaps, cost_table

# Of the work: the bound comes first, then random changes of the sites, then exact packing.
_BOUND_UNTIL = 0.35
_CHANGES_UNTIL = 0.8
_MOST_IDLE_CHANGES = 300  # in a row that give no new set of sites: a small problem is exhausted
_NEAR_CANDIDATES = 8  # for a class, among which a small change picks its new site
_FAR_SHARE = 0.35  # of the changes, which move a site to any candidate
_ACCEPTED_LOSS = 0.05  # of one class's share of the total; so the search can leave a local optimum
_CHANGE_TICKS = 300
_CELL_TICKS = 0.003


class CapacitatedSearch:
    """Keeps the best solution so far: `sites`, `site_of` and `total`."""

    def __init__(self, problem: Problem, costs: Floats, work: Work) -> None:
        self.total = np.inf
        self.sites: Ints = np.empty(0, dtype=np.int64)
        self.site_of: Ints | None = None  # positions in `sites`
        self._capacities = finite_capacities(problem)
        # The weights are in the costs.
        self._problem = replace(
            problem, distances=DistanceTable(costs), weights=np.ones(costs.shape[1])
        )
        self._by_feature = np.ascontiguousarray(costs.T)
        self._work = work
        self._flow_costs: dict[tuple[int, ...], float] = {}  # of each set of sites that was tried

    def improve(self, sites: Ints) -> None:
        self._descend(sites)

    def settle(self, sites: Ints) -> float:
        if not _can_hold(self._capacities[sites], self._problem.sizes):
            return np.inf
        return self._pack(sites, exact_below=self.total)

    def best_flow_sites(self) -> Ints:
        return np.array(min(self._flow_costs, key=self._flow_costs.__getitem__))

    def change_at_random(self, rng: np.random.Generator, until: float) -> None:
        """Iterated local search: moves one site, lets the rest follow, and goes on from there."""
        sites = self.best_flow_sites()
        cost = least = min(self._flow_costs.values())
        idle = 0
        while self._work.used < until and idle < _MOST_IDLE_CHANGES:
            known = len(self._flow_costs)
            tried, tried_cost = self._descend(self._changed(sites, rng))
            self._work.spend(_CHANGE_TICKS)
            idle = idle + 1 if len(self._flow_costs) == known else 0
            if tried_cost < max(cost, least * (1 + _ACCEPTED_LOSS / len(sites))):
                sites = tried
                cost = tried_cost
                least = min(least, cost)

    def pack_exactly(self) -> None:
        """Gives the exact solver the sets with the cheapest flows, while they may still win."""
        for sites in sorted(self._flow_costs, key=self._flow_costs.__getitem__):
            if self._flow_costs[sites] >= self.total:
                break
            self._pack(np.array(sites), exact_below=self.total)
            if self._work.used >= 1:
                break

    def _changed(self, sites: Ints, rng: np.random.Generator) -> Ints:
        slot = rng.choice(np.flatnonzero(~self._problem.existing[sites]))
        choices = np.setdiff1d(np.arange(len(self._capacities)), sites)
        members = self._by_feature[:, sites].argmin(axis=1) == slot
        if rng.random() >= _FAR_SHARE:
            class_costs = self._by_feature[members].sum(axis=0)[choices]
            choices = choices[np.argsort(class_costs, kind="stable")[:_NEAR_CANDIDATES]]
        changed = sites.copy()
        changed[slot] = rng.choice(choices)
        return changed

    def _descend(self, sites: Ints) -> tuple[Ints, float]:
        """Allocates and relocates in turn, until that gains nothing. Gives the sites and cost."""
        sites = with_enough_capacity(self._problem, sites)
        best = (sites, np.inf)
        is_new = False
        while True:
            key = tuple(sites.tolist())
            if key in self._flow_costs:
                if self._flow_costs[key] < best[1]:
                    return sites, self._flow_costs[key]
                break
            flow = self._flow(sites)
            self._flow_costs[key] = flow.bound if flow is not None and flow.fits else np.inf
            if flow is None or self._flow_costs[key] >= best[1]:
                break
            best = (sites, flow.bound)
            is_new = True
            if self._work.used >= 1:
                break
            sites = self._relocated(sites, flow.site_of)
        if is_new and best[1] < self.total:
            self._pack(best[0], exact_below=0)
        return best

    def _flow(self, sites: Ints) -> Flow | None:
        transport = Transport(self._problem.take(sites), self._work)
        return transport.solve() if transport.reaches_all() else None

    def _relocated(self, sites: Ints, site_of: Ints) -> Ints:
        """For each class without an existing site, the best candidate that can hold it."""
        problem = self._problem
        class_costs = class_sums(self._by_feature, problem.weights, site_of, len(sites))
        self._work.spend(_CHANGE_TICKS + _CELL_TICKS * self._by_feature.size)
        loads = np.minimum(np.bincount(site_of, problem.sizes, len(sites)), self._capacities[sites])
        class_costs[(loads[:, None] > self._capacities) | problem.existing] = np.inf
        movable = ~problem.existing[sites]
        moved = sites.copy()
        moved[movable] = scipy.optimize.linear_sum_assignment(class_costs[movable])[1]
        return with_enough_capacity(problem, moved)

    def _pack(self, sites: Ints, exact_below: float) -> float:
        found = allocate(self._problem.take(sites), self._work, exact_below=exact_below)
        if found.total < self.total:
            self.total = found.total
            self.sites = sites
            self.site_of = found.site_of
        return found.bound


def _can_hold(capacities: Floats, sizes: Floats) -> bool:
    """Whether the sites have room for the total, and one of them for the largest feature."""
    return bool(
        capacities.sum() * (1 + ROUNDING) >= sizes.sum() and capacities.max() >= sizes.max()
    )


def with_enough_capacity(problem: Problem, sites: Ints) -> Ints:
    """The sites in order, with small new ones exchanged for the largest until they suffice."""
    capacities = finite_capacities(problem)
    sites = np.sort(sites)
    while not _can_hold(capacities[sites], problem.sizes):
        smallest = np.where(problem.existing[sites], np.inf, capacities[sites]).argmin()
        unused = capacities.copy()
        unused[sites] = -np.inf
        if unused.max() <= capacities[sites[smallest]]:
            break
        sites[smallest] = unused.argmax()
    return np.sort(sites)


def best_sites_within_capacities(
    problem: Problem, count: int, rng: np.random.Generator, work: Work
) -> tuple[Ints, Ints | None, float]:
    """The sites, each feature's position among them or None if none fit, and a proven bound."""
    costs = cost_table(problem, work.pause)
    search = CapacitatedSearch(problem, costs, work)
    unlimited = BestSwaps(costs, problem.existing, count, work)
    search.improve(unlimited.sites)
    if search.site_of is None:
        search.pack_exactly()
    bound = 0.0
    if search.site_of is not None:  # the relaxation needs a total to aim at
        relaxation = Relaxation(
            costs, count, problem.weights, problem.sizes, finite_capacities(problem)
        )
        root = first_branch(relaxation, problem.existing, unlimited.sites, work)
        bound = proven_bound(relaxation, root, search, work, until=_BOUND_UNTIL)
    if bound < search.total:
        search.change_at_random(rng, until=_CHANGES_UNTIL)
        search.pack_exactly()
    if search.site_of is None:
        return search.best_flow_sites(), None, bound
    return search.sites, search.site_of, bound
