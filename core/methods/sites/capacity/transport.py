"""The cheapest allocation to sites with capacities, if a feature may be split between them.

This is the transportation problem. Each site has a price for a unit of size, and each feature goes
where its cost plus that price is least. What another site would cost it more, per unit of size, is
its *regret*. While prices stay in a small box around the present ones, only moves with little
regret can pay, so a linear programme of those few finds the best prices in the box (the boxstep
method of Marsten, Hogan and Blankenship, 1975). Once they lie inside it, they are the best of all.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from ....arraytypes import Floats, Ints
from ....blocks import blocks
from ..problem import BLOCK_SIZE, Problem
from ..work import Work
from .pools import Pools

_MOST_MOVES = 6000  # with some regret, in one programme, which cannot be cancelled
_MOST_UNDECIDED = 1000  # moves without regret that are given to it one by one
_THINNING = 4  # first prices come from every fourth feature, and theirs from every fourth of those
_FEWEST_PER_SITE = 4  # features, in the thinnest of those samples
_MOST_STEPS = 100  # a few are usual
_MOST_DOUBLINGS = 30  # of a step
_MOST_KEPT_CELLS = 2**24  # a larger table of costs is worked out afresh for each pass
_NEGLIGIBLE = 1e-7  # of the mean size; the solver's own tolerance
_LARGEST_COST = 1e9  # times the median, that the solver is given

_CELL_TICKS = 0.01
_PROGRAMME_TICKS = 2500
_MOVE_TICKS = 6


@dataclass(frozen=True)
class Flow:
    """The sites are those of the problem, all of which are open."""

    site_of: Ints  # for each feature, the site that has the most of it
    split: Ints  # the features that more than one site has a part of
    prices: Floats
    bound: float  # proven: no allocation costs less. It is the flow's own cost, if that is the best
    fits: bool


@dataclass(frozen=True)
class _Moves:
    """Each feature's best site at some prices, and the moves away from it with the least regret."""

    best: Ints
    features: Ints
    targets: Ints
    regrets: Floats
    reach: float  # every move with less regret is here
    value: float  # the lower bound that these prices prove


class Transport:
    """Every feature must have a site that reaches it and is large enough for it."""

    def __init__(self, problem: Problem, work: Work) -> None:
        self._problem = problem
        self._work = work
        self._sizes = problem.sizes
        self._site_count, size = problem.distances.shape
        self.capacities = finite_capacities(problem)
        self._kept: list[tuple[slice, Floats]] = []
        if self._site_count * size <= _MOST_KEPT_CELLS:
            self._kept = list(self.cost_blocks())

    def cost_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Some features at a time, and their costs: a row for each, and a column for each site."""
        parts = blocks(len(self._sizes), BLOCK_SIZE // self._site_count)
        fresh = ((part, self.costs(np.arange(part.start, part.stop))) for part in parts)
        for part, costs in self._kept or fresh:
            self._work.spend(_CELL_TICKS * costs.size)
            yield part, costs

    def costs(self, features: Ints) -> Floats:
        """Infinite where a feature is out of a site's reach, or too large for it."""
        trips = self._problem.distances.take(features=features).block(np.arange(self._site_count))
        costs = np.ascontiguousarray(trips.T) * self._problem.weights[features, None]
        costs[self._sizes[features, None] > self.capacities] = np.inf
        return costs

    def solve(self, prices: Floats | None = None) -> Flow:
        """`prices` are a guess, such as those of similar sites."""
        if prices is None:
            prices = self._prices_of_sample()
        ceiling = self._price_ceiling()
        for step in range(_MOST_STEPS):
            moves = self._moves(prices)
            flow, pushes = self._best_in_box(prices, moves, ceiling)
            if not pushes.any():
                return flow
            prices = flow.prices
            if step > 0:  # the box is evidently small beside the way to go
                prices = self._pushed(flow, pushes * moves.reach, ceiling)
        return flow

    def _prices_of_sample(self) -> Floats:
        size = len(self._sizes)
        sample = np.arange(0, size, _THINNING)
        is_small = size * self._site_count <= _MOST_MOVES
        if is_small or len(sample) < _FEWEST_PER_SITE * self._site_count:
            return np.zeros(self._site_count)
        share = self._sizes[sample].sum() / (self._sizes.sum() or 1.0)
        thinned = replace(self._problem.take(features=sample), capacities=self.capacities * share)
        if thinned.sizes.max() > self.capacities.max() * share:
            return np.zeros(self._site_count)
        transport = Transport(thinned, self._work)
        if not transport.reaches_all():
            return np.zeros(self._site_count)
        flow = transport.solve()
        return flow.prices if flow.fits else np.zeros(self._site_count)

    def reaches_all(self) -> bool:
        return all(np.isfinite(costs.min(axis=1)).all() for _, costs in self.cost_blocks())

    def _price_ceiling(self) -> float:
        """More than a chain of moves through all the sites can cost for a unit of size."""
        dearest = 0.0
        for part, costs in self.cost_blocks():
            sized = self._sizes[part] > 0
            largest = costs.max(axis=1, where=np.isfinite(costs), initial=0)
            dearest = max(dearest, (largest[sized] / self._sizes[part][sized]).max(initial=0))
        return (self._site_count + 1) * dearest or 1.0

    def _value(self, prices: Floats) -> float:
        paid = sum(
            (costs + self._sizes[part, None] * prices).min(axis=1).sum()
            for part, costs in self.cost_blocks()
        )
        return float(paid - (prices * self.capacities).sum())

    def _pushed(self, flow: Flow, step: Floats, ceiling: float) -> Floats:
        """The flow's prices, moved on by ever longer steps for as long as the bound rises."""
        prices = flow.prices
        value = flow.bound
        for doubling in range(_MOST_DOUBLINGS):
            tried = np.clip(prices + step * 2.0**doubling, 0, ceiling)
            tried_value = self._value(tried)
            if tried_value <= value:
                break
            prices = tried
            value = tried_value
        return prices

    def _moves(self, prices: Floats) -> _Moves:
        best = np.empty(len(self._sizes), dtype=np.int64)
        value = -float((prices * self.capacities).sum())
        reach = np.inf
        cells = np.empty(0, dtype=np.int64)  # of the whole table of features and sites
        regrets = np.empty(0)
        for part, costs in self.cost_blocks():
            sizes = self._sizes[part, None]
            priced = costs + sizes * prices
            rows = np.arange(len(priced))
            best[part] = priced.argmin(axis=1)
            least = priced[rows, best[part]]
            value += float(least.sum())
            with np.errstate(divide="ignore", invalid="ignore"):  # what has no size never moves
                table = (priced - least[:, None]) / sizes
            table[rows, best[part]] = np.inf
            found = np.flatnonzero(table < reach)
            cells = np.append(cells, found + part.start * self._site_count)
            regrets = np.append(regrets, table.take(found))
            # Moves that the prices leave undecided, but for rounding, are needed in any number.
            decided = regrets[regrets > _NEGLIGIBLE**2 * prices.max()]
            if len(decided) > _MOST_MOVES:
                reach = float(np.partition(decided, _MOST_MOVES)[_MOST_MOVES])
                cells = cells[regrets < reach]
                regrets = regrets[regrets < reach]
        features, targets = np.divmod(cells, self._site_count)
        return _Moves(best, features, targets, regrets, reach, value)

    def _best_in_box(self, prices: Floats, moves: _Moves, ceiling: float) -> tuple[Flow, Floats]:
        """The flow, and for each price 1 or -1 if it presses on the top or bottom of the box."""
        count = self._site_count
        sources = moves.best[moves.features]
        rooms = self.capacities - np.bincount(moves.best, self._sizes, count)
        if (rooms >= 0).all() and not (prices * rooms).any():
            return Flow(moves.best, sources[:0], prices, moves.value, True), np.zeros(count)
        lowest = np.maximum(prices - moves.reach / 2, 0)
        highest = np.minimum(prices + moves.reach / 2, ceiling)
        unit = float(self._sizes.mean())
        sizes = self._sizes[moves.features] / unit
        given, given_sizes, pools = _pooled(moves, sizes, prices)
        # The variables: how much each move takes, then each site's excess, then its unused room.
        costs = np.concatenate([given.regrets, highest - prices, prices - lowest])
        solved = _solve_programme(costs, given, given_sizes, rooms / unit)
        self._work.spend(_PROGRAMME_TICKS + _MOVE_TICKS * len(sizes))
        if solved is None:
            return Flow(moves.best, sources[:0], prices, moves.value, False), np.zeros(count)
        amounts, excess, unused = np.split(solved[0], [-2 * count, -count])
        if pools is not None:
            amounts = pools.shared_out(amounts)
        new_prices = np.clip(prices + solved[1], lowest, highest)
        rises = new_prices - prices
        # The bound at the new prices, at which no move but these can pay.
        savings = np.zeros(len(self._sizes))
        np.minimum.at(
            savings, moves.features, moves.regrets + rises[moves.targets] - rises[sources]
        )
        bound = moves.value - (rises * rooms).sum() + (savings * self._sizes).sum()
        site_of, split = _largest_parts(moves, amounts / sizes)
        overfull = excess > _NEGLIGIBLE
        pushes = np.zeros(count)
        pushes[overfull & (highest < ceiling)] = 1
        pushes[(unused > _NEGLIGIBLE) & (lowest > 0)] = -1
        return Flow(site_of, split, new_prices, float(bound), not overfull.any()), pushes


def _pooled(moves: _Moves, sizes: Floats, prices: Floats) -> tuple[_Moves, Floats, Pools | None]:
    """The moves and sizes for the solver: those of pools, where very many moves are undecided."""
    undecided = moves.regrets <= _NEGLIGIBLE**2 * prices.max()
    if np.count_nonzero(undecided) <= _MOST_UNDECIDED:
        return moves, sizes, None
    regrets = np.where(undecided, 0, moves.regrets)
    pools = Pools.of(moves.features, [moves.best[moves.features], moves.targets, regrets], sizes)
    kept = pools.moves
    pooled = replace(
        moves, features=moves.features[kept], targets=moves.targets[kept], regrets=regrets[kept]
    )
    return pooled, pools.sizes, pools


def _solve_programme(
    costs: Floats, moves: _Moves, sizes: Floats, rooms: Floats
) -> tuple[Floats, Floats] | None:
    """The variables, and the rise of each price; None if the solver gives up.

    For each site: what moves in - what moves out - its excess + its unused room = its room now.
    """
    count = len(rooms)
    columns = np.arange(len(sizes))
    sites = np.arange(count)
    balances = sparse_rows(
        np.concatenate([moves.targets, moves.best[moves.features], sites, sites]),
        np.concatenate([columns, columns, len(sizes) + sites, len(sizes) + count + sites]),
        np.repeat([1.0, -1.0, -1.0, 1.0], [len(sizes), len(sizes), count, count]),
        (count, len(costs)),
    )
    # A feature with several moves needs a row too, or each could take all of it.
    shared = np.flatnonzero(np.bincount(moves.features)[moves.features] > 1)
    _, firsts, rows = np.unique(moves.features[shared], return_index=True, return_inverse=True)
    wholes = sparse_rows(rows, shared, np.ones(len(shared)), (len(firsts), len(costs)))
    # The solver's tolerances are absolute, so it gets numbers near 1.
    positive = costs[: len(sizes)][moves.regrets > 0]
    unit = float(np.median(positive) if len(positive) else costs.max())
    result = scipy.optimize.linprog(
        np.minimum(costs / unit, _LARGEST_COST),
        A_ub=wholes,
        b_ub=sizes[shared[firsts]],
        A_eq=balances,
        b_eq=rooms,
        bounds=np.column_stack(
            (np.zeros(len(costs)), np.append(sizes, np.full(2 * count, np.inf)))
        ),
        method="highs-ds",
        options={"presolve": False},
    )
    return (result.x, -result.eqlin.marginals * unit) if result.success else None


def _largest_parts(moves: _Moves, shares: Floats) -> tuple[Ints, Ints]:
    """The site with the largest share of each feature, and the features that are split."""
    largest = 1 - np.bincount(moves.features, shares, len(moves.best))
    np.maximum.at(largest, moves.features, shares)
    site_of = moves.best.copy()
    winning = shares == largest[moves.features]
    site_of[moves.features[winning]] = moves.targets[winning]
    return site_of, np.flatnonzero(largest < 1 - _NEGLIGIBLE)


def finite_capacities(problem: Problem) -> Floats:
    """No limit becomes one that all features fit in. Where sizes are whole, so are capacities."""
    everything = np.full(len(problem.existing), problem.sizes.sum())
    if problem.capacities is None:
        return everything
    capacities = np.minimum(problem.capacities, everything)
    return np.floor(capacities) if (problem.sizes == np.rint(problem.sizes)).all() else capacities


def sparse_rows(rows: Ints, columns: Ints, entries: Floats, shape: tuple[int, int]) -> Any:
    places = (rows.astype(np.int32), columns.astype(np.int32))  # as older scipy needs
    return scipy.sparse.csc_array((entries, places), shape=shape)
