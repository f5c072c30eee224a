"""Gives each feature whole to one site within the capacities: generalised assignment.

The cheapest flow splits at most one feature for each site. Rounding those may overfill some sites,
which moves and exchanges of features then relieve. A site that stays overfull charges more and more
for its excess, and so passes it on to its neighbours (Yagiura, Ibaraki and Glover, 2004).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ....count.size_limits import ROUNDING
from ....integer_programme import best_choices
from ..problem import PROVEN_GAP, Problem
from ..work import Work
from .transport import Flow, Transport, sparse_rows

_MOST_MOVABLE = 2000  # features, shared among the sites; the others stay where the flow put them
_FEWEST_MOVABLE = 12  # of each site
_CHARGE_GROWTH = 1.3
_STEPS_PER_SITE = 100  # before relieving the sites is given up
_MOST_CHARGE_RATIO = 1e12  # to the first charge; costs then count for nothing
_LEAST_GAIN = 1e-12  # of the costs in a move; less may be rounding alone

# The exact solver cannot be cancelled, so it gets only small programmes, and few branches.
_MOST_CHOICES = 500
_MOST_NODES = 50
_PROGRAMME_TOTAL = 1e6  # costs are scaled to about this total, as its tolerances are absolute

_STEP_TICKS = 90
_EXCHANGE_TICKS = 0.03
_EXACT_TICKS = 15_000
_CHOICE_TICKS = 200
_NODE_TICKS = 2000


@dataclass(frozen=True)
class Allocation:
    site_of: Ints | None  # None if no way was found to fit the features
    total: float  # infinite then
    bound: float  # proven for these sites; infinite if no allocation exists


def allocate(problem: Problem, work: Work, *, exact_below: float = np.inf) -> Allocation:
    """The features' sites, with all the problem's sites open.

    The exact solver is asked only for a total below `exact_below`; 0 leaves it out.
    """
    transport = Transport(problem, work)
    if not transport.reaches_all():
        return Allocation(None, np.inf, np.inf)
    flow = transport.solve()
    if not flow.fits:
        return Allocation(None, np.inf, flow.bound)
    site_of = _rounded(problem, transport, flow, work)
    found = Allocation(site_of, _total(problem, site_of, work), flow.bound)
    limit = min(found.total, exact_below)
    if flow.bound >= limit * (1 - PROVEN_GAP):
        return found
    return _solved_exactly(problem, transport, flow, found, limit, work)


def _total(problem: Problem, site_of: Ints | None, work: Work) -> float:
    if site_of is None:
        return np.inf
    trips = problem.distances.paired(site_of, work.pause)
    return float((trips * problem.weights).sum())


def _rounded(problem: Problem, transport: Transport, flow: Flow, work: Work) -> Ints | None:
    movable = _least_attached(problem, transport, flow)
    loads = np.bincount(flow.site_of, problem.sizes, len(flow.prices))
    packing = _Packing(
        transport.costs(movable),
        problem.sizes[movable],
        flow.site_of[movable],
        loads - transport.capacities * (1 + ROUNDING),
        work,
    )
    if not packing.relieve(flow.prices):
        return None
    packing.improve()
    site_of = flow.site_of.copy()
    site_of[movable] = packing.site_of
    return site_of


def _least_attached(problem: Problem, transport: Transport, flow: Flow) -> Ints:
    """The split features, and those of each site that another would cost least more."""
    size = len(flow.site_of)
    if size <= _MOST_MOVABLE:
        return np.arange(size)
    losses = np.empty(size)
    for part, costs in transport.cost_blocks():
        priced = costs + problem.sizes[part, None] * flow.prices
        own = (np.arange(len(priced)), flow.site_of[part])
        priced -= priced[own][:, None]
        priced[own] = np.inf
        losses[part] = priced.min(axis=1)
    losses[problem.sizes == 0] = np.inf  # moving those relieves no site
    order = np.lexsort((losses, flow.site_of))
    sites = flow.site_of[order]
    ranks = np.arange(size) - np.searchsorted(sites, sites)
    quota = max(_MOST_MOVABLE // len(flow.prices), _FEWEST_MOVABLE)
    return np.union1d(order[ranks < quota], flow.split)


@dataclass
class _Packing:
    costs: Floats  # a row for each feature, and a column for each site
    sizes: Floats
    site_of: Ints
    excesses: Floats  # of each site's load over its capacity; below zero where there is room
    work: Work

    def relieve(self, prices: Floats) -> bool:
        """Whether it has brought every site within its capacity."""
        if self.excesses.max() <= 0:
            return True
        paid = self.costs[np.arange(len(self.sizes)), self.site_of]
        first_charge = (paid.sum() or 1.0) / self.sizes.sum() / len(prices)
        charges = prices + first_charge
        for _ in range(_STEPS_PER_SITE):
            for site in np.flatnonzero(self.excesses > 0).tolist():
                while self.excesses[site] > 0 and self._step(site, charges):
                    pass
                if self.excesses[site] > 0:
                    raised = charges[site] * _CHARGE_GROWTH
                    charges[site] = min(raised, first_charge * _MOST_CHARGE_RATIO)
            if self.excesses.max() <= 0:
                return True
        return False

    def improve(self) -> None:
        """Moves and exchanges that gain and overfill nothing, until there are none."""
        moved = True
        while moved:
            moved = False
            for site in range(len(self.excesses)):
                while self._step(site, None):
                    moved = True

    def _step(self, site: int, charges: Floats | None) -> bool:
        """Makes the best move or exchange of one of the site's features, if any gains.

        A unit of excess costs the site's charge. Without charges, none is allowed.
        """
        own = np.flatnonzero(self.site_of == site)
        if len(own) == 0:
            return False
        others = np.flatnonzero(self.site_of != site)
        # A column for each feature to exchange with, and then one for a plain move to each site.
        nobody = np.zeros(len(self.excesses))
        targets = np.append(self.site_of[others], np.arange(len(nobody)))
        paid = self.costs[own, site][:, None]
        paid_by_other = np.append(self.costs[others, self.site_of[others]], nobody)
        changes = self.costs[own][:, targets] + np.append(self.costs[others, site], nobody)
        changes -= (paid + paid_by_other) * (1 - _LEAST_GAIN)
        changes[:, len(others) + site] = np.inf
        shifts = self.sizes[own, None] - np.append(self.sizes[others], nobody)
        here = np.maximum(self.excesses[site] - shifts, 0)
        there = np.maximum(self.excesses[targets] + shifts, 0)
        if charges is None:
            changes[(here > 0) | (there > 0)] = np.inf
        else:
            charged = charges * np.maximum(self.excesses, 0) * (1 - _LEAST_GAIN)
            changes += charges[site] * here + charges[targets] * there
            changes -= charged[site] + charged[targets]
        self.work.spend(_STEP_TICKS + _EXCHANGE_TICKS * changes.size)
        row, column = np.unravel_index(changes.argmin(), changes.shape)
        if changes[row, column] >= 0:
            return False
        self.site_of[own[row]] = targets[column]
        if column < len(others):
            self.site_of[others[column]] = site
        self.excesses[site] -= shifts[row, column]
        self.excesses[targets[column]] += shifts[row, column]
        return True


def _solved_exactly(
    problem: Problem, transport: Transport, flow: Flow, found: Allocation, limit: float, work: Work
) -> Allocation:
    """`found` or better, with a higher bound, if few pairs can be part of a total below `limit`."""
    size = len(problem.sizes)
    if size > _MOST_MOVABLE:
        return found
    costs = transport.costs(np.arange(size))
    priced = costs + problem.sizes[:, None] * flow.prices
    # A pair adds at least this much to the flow's bound.
    possible = priced - priced.min(axis=1, keepdims=True) < limit - flow.bound
    free = np.flatnonzero(np.count_nonzero(possible, axis=1) > 1)
    rows, sites = np.nonzero(possible[free])
    if not 0 < len(rows) <= _MOST_CHOICES:
        return found
    site_of = priced.argmin(axis=1)
    settled = np.setdiff1d(np.arange(size), free)
    site_count = len(flow.prices)
    rooms = transport.capacities - np.bincount(site_of[settled], problem.sizes[settled], site_count)
    choices = np.arange(len(rows))
    unit = float(problem.sizes.mean())
    scale = _PROGRAMME_TOTAL / (flow.bound or costs[free[rows], sites].max() or 1.0)
    loads = sparse_rows(sites, choices, problem.sizes[free[rows]] / unit, (site_count, len(rows)))
    result = best_choices(
        costs[free[rows], sites] * scale,
        [
            (sparse_rows(rows, choices, np.ones(len(rows)), (len(free), len(rows))), 1, 1),
            (loads, -np.inf, rooms / unit),
        ],
        node_limit=_MOST_NODES,
        mip_rel_gap=0,
    )
    nodes = result.get("mip_node_count") or 0
    work.spend(_EXACT_TICKS + _CHOICE_TICKS * len(rows) + _NODE_TICKS * nodes)
    if result.status == 2:  # proven infeasible
        return Allocation(found.site_of, found.total, limit)
    if result.x is None:
        return found
    proven = result.mip_dual_bound / scale + costs[settled, site_of[settled]].sum()
    bound = max(flow.bound, min(float(proven), limit))
    taken = result.x > 0.5
    site_of[free[rows[taken]]] = sites[taken]
    total = _total(problem, site_of, work)
    fits = np.bincount(site_of, problem.sizes, site_count) <= transport.capacities * (1 + ROUNDING)
    if fits.all() and total < found.total * (1 - PROVEN_GAP):
        return Allocation(site_of, total, bound)
    return Allocation(found.site_of, found.total, bound)
