"""Ward's method along the edges of a graph: only neighbours merge, so blocks stay connected."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...space.space import squared_lengths
from ...trees.spanning_tree import components
from .graph import Graph

# Set by trial; the comparison in docs/methods/regions.md guards them.
MERGED_A_ROUND = 0.25  # the share of the nodes, those with the cheapest merges
NODES_AN_EDGE = 1.5  # about so many nodes choose each chosen edge, as some choose each other
LEVEL_SHRINKAGE = 0.5  # a graph is kept as a level when it has this share of the last one's nodes,
FEWEST_BLOCKS_A_REGION = 1.4  # unless too few are left to move
SIZE_POWER = 4  # how steeply a merge's cost rises with its size, under full evenness

_SQUARE_FLOOR = 1e-18  # equal neighbours merge lightest first, whatever rounding does to means
_SIZE_FLOOR = 1e-9  # of the least size: keeps the logarithm of an empty block finite
_LEAST_NOISE = 1e-6  # breaks ties
_LAST_RESORT = 1e4  # added to a logarithm of cost, it puts a merge after all others


@dataclass(frozen=True)
class MergePlan:
    """What one run aims at, and how its merging departs from plain Ward."""

    count: int  # of regions
    least: float  # the least size of a region, or 0
    noise: float = 0.0  # the spread of the logarithm of a random factor on each cost
    evenness: float = 0.0  # from 0 to 1: how much small size counts in place of likeness
    zones: Ints | None = None  # a label for each node; merges keep within them while they can


def ward_levels(
    graph: Graph, plan: MergePlan, rng: np.random.Generator, progress: Progress
) -> list[tuple[Graph, Ints]]:
    """Merges neighbours until the plan's count of blocks is left.

    Gives ever coarser graphs, each with the block that its nodes have in the next. The blocks
    of the last one are the regions.
    """
    size = len(graph)
    zones = plan.zones
    levels = []
    level = graph
    blocks: Ints = np.arange(size)  # for each node of `level`, its node in `graph`
    while len(graph) > plan.count:
        progress(1 - len(graph) / size)
        pairs = graph.pairs
        if zones is not None:
            within = pairs[zones[pairs[:, 0]] == zones[pairs[:, 1]]]
            if len(within):
                pairs = within
            else:
                zones = None
        if FEWEST_BLOCKS_A_REGION * plan.count < len(graph) <= LEVEL_SHRINKAGE * len(level):
            levels.append((level, blocks))
            level = graph
            blocks = np.arange(len(graph))
        costs = _costs(graph, pairs, plan, rng)
        joined = components(len(graph), _cheapest_merges(pairs, costs, len(graph), plan.count))
        graph = graph.merged(joined)
        blocks = joined[blocks]
        if zones is not None:
            zones = zones[np.unique(joined, return_index=True)[1]]
    return [*levels, (level, blocks)]


def _costs(graph: Graph, pairs: Ints, plan: MergePlan, rng: np.random.Generator) -> Floats:
    """The logarithm of what each merge adds to the error, as the plan bends it."""
    one, other = pairs.T
    weights = 1 / (1 / graph.weights[one] + 1 / graph.weights[other])
    squares = squared_lengths(graph.means.take(one, axis=0) - graph.means.take(other, axis=0))
    costs = np.log(weights) + np.log(squares + _SQUARE_FLOOR)
    costs += max(plan.noise, _LEAST_NOISE) * rng.standard_normal(len(pairs))
    if plan.least > 0:
        totals = graph.sizes[one] + graph.sizes[other]
        by_size = SIZE_POWER * np.log(totals / plan.least + _SIZE_FLOOR)
        costs += plan.evenness * (by_size - costs)
        large_enough = graph.sizes >= plan.least
        if np.count_nonzero(large_enough) <= plan.count:  # none of them can be spared
            costs[large_enough[one] & large_enough[other]] += _LAST_RESORT
    return np.asarray(costs)


def _cheapest_merges(pairs: Ints, costs: Floats, size: int, goal: int) -> Ints:
    """Each node chooses its cheapest edge, and the cheapest of those win; near the goal, one."""
    best = np.full(size, np.inf)
    for ends in pairs.T:
        np.minimum.at(best, ends, costs)
    chosen = np.flatnonzero((costs == best[pairs[:, 0]]) | (costs == best[pairs[:, 1]]))
    wanted = max(int(MERGED_A_ROUND * min(size - goal, NODES_AN_EDGE * len(chosen))), 1)
    return pairs[chosen[np.argsort(costs[chosen], kind="stable")[:wanted]]]
