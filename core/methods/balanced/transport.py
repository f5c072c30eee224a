"""Assigns objects to centres within size limits, as a cheapest flow between the classes.

Each class has a price, and an object prefers the class with the least squared distance plus
price. Every object offers one move, to the class it likes best after its own. A small linear
programme takes the cheapest set of offers that keeps the limits, and its dual values are the
next prices. When no offer gains at those prices, the assignment is the best there is.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import scipy

from ...arraytypes import Bools, Floats, Ints
from ...count.size_limits import Limits
from ...space.space import Space, squared_lengths

RIVALS = 9  # the neighbouring classes that a large layer's objects consider
CELLS = 2**15  # of one block of work, which then stays in the cache


@dataclass(frozen=True)
class Problem:
    space: Space
    sizes: Floats
    limits: Limits

    def take(self, objects: Ints) -> Problem:
        return replace(self, space=self.space.take(objects), sizes=self.sizes[objects])

    def errors(self, labels: Ints, centres: Floats) -> Floats:
        """Each object's weighted squared distance to its centre."""
        differences = self.space.points - centres.take(labels, axis=0)
        return squared_lengths(differences) * self.space.weights

    def breach(self, labels: Ints, count: int) -> float:
        return float(self.limits.breach(np.bincount(labels, self.sizes, count)).sum())


def reassign(
    problem: Problem,
    labels: Ints,
    centres: Floats,
    prices: Floats,
    rng: np.random.Generator,
    pinned: Bools,
) -> tuple[Ints, Floats, Ints]:
    """New labels and prices, and the objects of which the flow wanted only a part.

    Counts that were within the limits stay so, and their error does not rise. Sums of sizes
    can end outside them by those objects.
    """
    sizes, count = problem.sizes, len(centres)
    targets, costs = _offers(problem, labels, centres, prices, rng)
    weightless = sizes <= 1e-9 * sizes.mean()
    moved = np.where(~pinned & weightless & (costs < 0), targets, labels)
    offers = np.flatnonzero(~pinned & ~weightless)
    if len(offers) == 0:
        return moved, prices, offers
    rates = costs[offers] / sizes[offers]
    # With at most 255 classes a pair fits in 16 bits, which numpy sorts by radix.
    pairs = (labels[offers] * count + targets[offers]).astype(np.uint16)
    order = np.argsort(rates, kind="stable")
    order = order[np.argsort(pairs[order], kind="stable")]
    offers, rates, pairs = offers[order], rates[order], pairs[order]
    sources, targets, amounts = labels[offers], targets[offers], sizes[offers]

    starts = _lots(pairs, rates + prices[targets] < prices[sources])
    capacities = np.add.reduceat(amounts, starts)
    lot_rates = np.add.reduceat(rates * amounts, starts) / capacities
    totals = np.bincount(labels, sizes, count)
    solved = _cheapest_flow(
        sources[starts], targets[starts], lot_rates, capacities, totals, problem.limits
    )
    if solved is None:
        return moved, np.zeros(count), offers[:0]
    flows, prices = solved
    before = np.cumsum(amounts) - amounts
    ends = np.repeat(before[starts] + flows, np.diff(starts, append=len(offers)))
    wanted = (ends - before) / amounts
    moved[offers[wanted > 0.5]] = targets[wanted > 0.5]
    return moved, prices, offers[np.abs(wanted - 0.5) < 0.5 - 1e-6]


def _offers(
    problem: Problem, labels: Ints, centres: Floats, prices: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Each object's best other class at these prices, and what going there adds to the error."""
    points, weights, count = problem.space.points, problem.space.weights, len(centres)
    squares = scipy.spatial.distance.cdist(centres, centres, "sqeuclidean")
    bulk = problem.sizes / weights  # how much a price matters beside a squared distance
    dearer = prices - prices[:, None]
    # A class's rivals are those whose priced border passes nearest its centre. The jitter lets
    # the others have a turn.
    typical = problem.sizes.sum() / weights.sum()
    borders = (squares + dearer * typical) / np.sqrt(squares + 1e-12 * squares.max() + 1e-300)
    borders *= rng.uniform(1, 1.5, borders.shape)
    np.fill_diagonal(borders, np.inf)
    width = min(count - 1, max(RIVALS + points.shape[1] // 2, 4 * CELLS // len(points)))
    rivals = np.argsort(borders, axis=1, kind="stable")[:, :width]
    squares, dearer = (np.take_along_axis(table, rivals, 1) for table in (squares, dearer))
    slopes = [2 * (axis[:, None] - axis[rivals]) for axis in centres.T]

    # Were all the objects of a crowded class to name the same rival, it would take many rounds to
    # reach the others. So each object overlooks some, and most of them while far from the limits.
    far = problem.breach(labels, count) > 0.02 * problem.sizes.sum()
    hidden = np.where(rng.random((256, width)) < (0.8 if far else 0.1), np.inf, 0)

    targets, costs = np.empty_like(labels), np.empty(len(labels))
    step = max(CELLS // width, 1)
    for start in range(0, len(labels), step):
        rows = slice(start, start + step)
        own = labels[rows]
        added = squares.take(own, axis=0)
        for slope, offsets in zip(slopes, (points[rows] - centres.take(own, 0)).T, strict=True):
            added += slope.take(own, axis=0) * offsets[:, None]
        priced = added + dearer.take(own, axis=0) * bulk[rows, None]
        priced += hidden.take(rng.integers(len(hidden), size=len(own)), axis=0)
        best = priced.argmin(axis=1)
        targets[rows] = rivals.take(own * width + best)
        costs[rows] = added.take(np.arange(len(own), dtype=np.int64) * width + best)
    return targets, costs * weights


def _lots(pairs: Ints, gaining: Bools) -> Ints:
    """Where each lot of sorted offers starts.

    Lots are single offers at the border between two classes, and double in length away from it,
    so the programme is exact where that matters and stays small for any number of objects.
    """
    firsts = np.flatnonzero(np.append(True, pairs[1:] != pairs[:-1]))
    ends = np.append(firsts[1:], len(pairs))
    borders = firsts + np.add.reduceat(gaining.astype(np.int64), firsts)
    steps = 2 ** np.arange(int((ends - firsts).max()).bit_length())
    cuts = borders[:, None] + np.concatenate((-steps, [0], steps))
    return np.union1d(firsts, cuts[(cuts > firsts[:, None]) & (cuts < ends[:, None])])


def _cheapest_flow(
    sources: Ints, targets: Ints, rates: Floats, capacities: Floats, totals: Floats, limits: Limits
) -> tuple[Floats, Floats] | None:
    """The flow in each lot and the price of each class; None if the solver gives up."""
    lots, count = len(rates), len(totals)
    # The solver's tolerances are absolute, so it gets numbers near 1.
    unit = 1.0 if limits.counted else float(capacities.mean())
    scale = float(np.median(np.abs(rates))) or float(np.abs(rates).max()) or 1.0
    rates = np.clip(rates / scale, -1e9, 1e9)
    # After the lots come three variables a class: its size, its excess and its shortfall. The
    # last two are fined more than any chain of moves can cost.
    fine = count * max(float(np.abs(rates).max()), 1.0)
    rows = np.append(np.column_stack((sources, targets)), np.tile(np.arange(count), 3))
    signs = np.append(np.tile([-1.0, 1.0], lots), np.repeat([-1.0, -1.0, 1.0], count))
    columns = np.append(2 * np.arange(lots), 2 * lots + np.arange(3 * count + 1))
    lower = np.append(np.zeros(lots), np.repeat([limits.least, 0, 0], count))
    upper = np.append(capacities, np.repeat([limits.most, np.inf, np.inf], count))
    rows, columns = rows.astype(np.int32), columns.astype(np.int32)  # as older scipy needs
    solution = scipy.optimize.linprog(
        np.append(rates, np.repeat([0, fine, fine], count)),
        A_eq=scipy.sparse.csc_array((signs, rows, columns), shape=(count, lots + 3 * count)),
        b_eq=-totals / unit,
        bounds=np.column_stack((lower, upper)) / unit,
        method="highs-ds",
        options={"presolve": False},
    )
    if not solution.success:
        return None
    return solution.x[:lots] * unit, -solution.eqlin.marginals * scale
