"""Assigns objects to centres within size limits, as a cheapest flow between the classes.

Each class has a price, and an object prefers the class with the least squared distance plus
price. Every object offers one move, to the class it likes best among a random part of those near
it. A small linear programme takes the cheapest set of offers that keeps the limits, and its dual
values are the next prices. One round proves nothing: the caller repeats it until the gains stall.

This is the transportation problem. What flows is size, so prices are error per unit of size, and
so is an offer's *rate*: what the move adds to the error, over the object's size. A class that too
many objects want gets a high price, and one that too few want a low one.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from ...arraytypes import Bools, Floats, Ints
from ...blocks import blocks
from ...count.size_limits import Limits
from .problem import Problem

# These were set by trial, and benchmarks/bench_limits.py guards the speed that they give.
_FEWEST_RIVALS = 9  # the other classes that an object considers, and one more for every two axes
_SMALL_TABLE = 2**17  # objects x rivals, up to which a small layer considers more
_BLOCK_CELLS = 2**15  # objects x rivals in one block of work, which then stays in the cache
_RIVAL_JITTER = 1.5  # the largest random factor on the distance to a border
_FAR_FROM_LIMITS = 0.02  # a breach, as a share of the total size
_OVERLOOKED_WHEN_FAR = 0.8  # the share of its rivals that an object overlooks
_OVERLOOKED_WHEN_NEAR = 0.1
_OVERLOOKING_PATTERNS = 256  # each object draws one, which is quicker than a draw for each rival

_NEGLIGIBLE_SIZE = 1e-9  # of the mean size
_WHOLE = 1e-6  # a flow within this share of all or none of an object does not split it
_LARGEST_RATE = 1e9  # times the median, that the solver is given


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
    can end outside them by those objects. `pinned` objects do not move.
    """
    sizes = problem.sizes
    count = len(centres)
    nobody = np.empty(0, dtype=np.int64)
    targets, costs = _offers(problem, labels, centres, prices, rng)
    # An object without size cannot breach a limit, so it moves whenever that gains.
    sizeless = sizes <= _NEGLIGIBLE_SIZE * sizes.mean()
    new_labels = np.where(~pinned & sizeless & (costs < 0), targets, labels)
    movers = np.flatnonzero(~pinned & ~sizeless)
    if len(movers) == 0:
        return new_labels, prices, nobody

    # Sort the offers by their pair of classes, and within a pair by their rate.
    rates = costs[movers] / sizes[movers]
    # With at most 255 classes a pair fits in 16 bits, which numpy sorts by radix.
    # 16 bits sort by radix. They hold every pair, as at most 255 classes come here together.
    pairs = (labels[movers] * count + targets[movers]).astype(np.uint16)
    order = np.argsort(rates, kind="stable")
    order = order[np.argsort(pairs[order], kind="stable")]
    movers = movers[order]
    rates = rates[order]
    sources = labels[movers]
    targets = targets[movers]
    amounts = sizes[movers]

    gaining = rates + prices[targets] < prices[sources]
    starts = _batch_starts(pairs[order], gaining)
    capacities = np.add.reduceat(amounts, starts)
    batch_rates = np.add.reduceat(rates * amounts, starts) / capacities
    totals = np.bincount(labels, sizes, count)
    solved = _cheapest_flow(
        sources[starts], targets[starts], batch_rates, capacities, totals, problem.limits
    )
    if solved is None:
        return new_labels, np.zeros(count), nobody
    flows, new_prices = solved

    shares = _shares_moved(amounts, starts, flows)
    moving = shares > 0.5
    new_labels[movers[moving]] = targets[moving]
    split = (shares > _WHOLE) & (shares < 1 - _WHOLE)
    return new_labels, new_prices, movers[split]


def _offers(
    problem: Problem, labels: Ints, centres: Floats, prices: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Each object's best other class at these prices, and what going there adds to the error.

    For an object x that goes from centre a to centre b, the squared distance rises by
    |a - b|² + 2 (a - b)·(x - a). All but x - a comes from tables of classes x rivals.
    """
    points = problem.space.points
    weights = problem.space.weights
    squares = scipy.spatial.distance.cdist(centres, centres, "sqeuclidean")
    price_rises = prices - prices[:, None]
    rivals = _rivals(problem, squares, price_rises, rng)
    rival_count = rivals.shape[1]
    squares = np.take_along_axis(squares, rivals, 1)
    price_rises = np.take_along_axis(price_rises, rivals, 1)
    slopes = [2 * (axis[:, None] - axis[rivals]) for axis in centres.T]
    price_factors = problem.sizes / weights  # how much a price matters beside a squared distance

    # Were all the objects of a crowded class to name the same rival, it would take many rounds to
    # reach the others. So each object overlooks some, and most of them while far from the limits.
    is_far = problem.breach(labels, len(centres)) > _FAR_FROM_LIMITS * problem.sizes.sum()
    overlooked = _OVERLOOKED_WHEN_FAR if is_far else _OVERLOOKED_WHEN_NEAR
    patterns = np.where(rng.random((_OVERLOOKING_PATTERNS, rival_count)) < overlooked, np.inf, 0)

    targets = np.empty_like(labels)
    costs = np.empty(len(labels))
    for block in blocks(len(labels), _BLOCK_CELLS // rival_count):
        own = labels[block]
        offsets = points[block] - centres.take(own, axis=0)
        rises = squares.take(own, axis=0)
        for slope, offset in zip(slopes, offsets.T, strict=True):
            rises += slope.take(own, axis=0) * offset[:, None]
        priced = rises + price_rises.take(own, axis=0) * price_factors[block, None]
        priced += patterns.take(rng.integers(len(patterns), size=len(own)), axis=0)
        best = priced.argmin(axis=1)
        # These are rivals[own, best] and rises[row, best], by the quicker flat index.
        targets[block] = rivals.take(own * rival_count + best)
        costs[block] = rises.take(np.arange(len(own), dtype=np.int64) * rival_count + best)
    return targets, costs * weights


def _rivals(
    problem: Problem, squares: Floats, price_rises: Floats, rng: np.random.Generator
) -> Ints:
    """For each class, the others whose border with it, at these prices, is nearest its centre."""
    price_factor = problem.sizes.sum() / problem.space.weights.sum()  # of a typical object
    distances = np.sqrt(squares + 1e-12 * squares.max() + 1e-300)  # never 0, to divide by
    to_borders = (squares + price_rises * price_factor) / distances
    to_borders *= rng.uniform(1, _RIVAL_JITTER, to_borders.shape)  # lets the others have a turn
    np.fill_diagonal(to_borders, np.inf)
    axes = problem.space.points.shape[1]
    wanted = max(_FEWEST_RIVALS + axes // 2, _SMALL_TABLE // len(problem))
    return np.argsort(to_borders, axis=1, kind="stable")[:, : min(wanted, len(squares) - 1)]


def _batch_starts(pairs: Ints, gaining: Bools) -> Ints:
    """Where each batch of sorted offers starts. A batch is one variable of the programme.

    Within a pair of classes, the border lies after the offers that gain at the present prices.
    Batches are single offers there, and double in length away from it. So the programme is exact
    where that matters, and stays small for any number of objects.
    """
    firsts = np.flatnonzero(np.append(True, pairs[1:] != pairs[:-1]))
    ends = np.append(firsts[1:], len(pairs))
    borders = firsts + np.add.reduceat(gaining.astype(np.int64), firsts)
    longest = int((ends - firsts).max())
    steps = 2 ** np.arange(longest.bit_length())
    cuts = borders[:, None] + np.concatenate((-steps, [0], steps))
    within_pair = (cuts > firsts[:, None]) & (cuts < ends[:, None])
    return np.union1d(firsts, cuts[within_pair])


def _shares_moved(amounts: Floats, starts: Ints, flows: Floats) -> Floats:
    """How much of each object moves, if a batch's flow takes its cheapest offers first.

    It is 1 or more for all of an object, and 0 or less for none.
    """
    amounts_before = np.cumsum(amounts) - amounts
    batch_lengths = np.diff(starts, append=len(amounts))
    flow_ends = np.repeat(amounts_before[starts] + flows, batch_lengths)
    return np.asarray((flow_ends - amounts_before) / amounts)


def _cheapest_flow(
    sources: Ints, targets: Ints, rates: Floats, capacities: Floats, totals: Floats, limits: Limits
) -> tuple[Floats, Floats] | None:
    """The flow in each batch and the price of each class; None if the solver gives up.

    The variables are the flows, and then each class's size within the limits, its excess and its
    shortfall. Each class has one equation: total + inflow - outflow = size + excess - shortfall.
    """
    batches = len(rates)
    count = len(totals)
    # The solver's tolerances are absolute, so it gets numbers near 1.
    size_unit = 1.0 if limits.counted else float(capacities.mean())
    rate_unit = float(np.median(np.abs(rates))) or float(np.abs(rates).max()) or 1.0
    rates = np.clip(rates / rate_unit, -_LARGEST_RATE, _LARGEST_RATE)
    # Excess and shortfall cost more than any chain of moves can.
    penalty = count * max(float(np.abs(rates).max()), 1.0)
    lower = np.append(np.zeros(batches), np.repeat([limits.least, 0, 0], count))
    upper = np.append(capacities, np.repeat([limits.most, np.inf, np.inf], count))
    result = scipy.optimize.linprog(
        np.append(rates, np.repeat([0, penalty, penalty], count)),
        A_eq=_balance_equations(sources, targets, count),
        b_eq=-totals / size_unit,
        bounds=np.column_stack((lower, upper)) / size_unit,
        method="highs-ds",
        options={"presolve": False},
    )
    if not result.success:
        return None
    return result.x[:batches] * size_unit, -result.eqlin.marginals * rate_unit


def _balance_equations(sources: Ints, targets: Ints, count: int) -> Any:
    """The sparse matrix of inflow - outflow - size - excess + shortfall, with a row a class."""
    batches = len(sources)
    # A flow's column has two entries, its source and its target. Every other column has one.
    rows = np.append(np.column_stack((sources, targets)), np.tile(np.arange(count), 3))
    entries = np.append(np.tile([-1.0, 1.0], batches), np.repeat([-1.0, -1.0, 1.0], count))
    column_starts = np.append(2 * np.arange(batches), 2 * batches + np.arange(3 * count + 1))
    return scipy.sparse.csc_array(
        (entries, rows.astype(np.int32), column_starts.astype(np.int32)),  # as older scipy needs
        shape=(count, batches + 3 * count),
    )
