"""Ward's method along the edges of a graph: only neighbours merge, so blocks stay connected."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ....blocks import blocks as blocks_of
from ....count.size_limits import Limits
from ....progress import Progress
from ....space.space import squared_lengths
from ....trees.spanning_tree import components
from .graph import Graph

# Set by trial; the comparison in docs/methods/regions.md guards them.
MERGED_A_ROUND = 0.25  # the share of the nodes, those with the cheapest merges
NODES_AN_EDGE = 1.5  # about so many nodes choose each chosen edge, as some choose each other
LEVEL_SHRINKAGE = 0.5  # a graph is kept as a level when it has this share of the last one's nodes,
FEWEST_BLOCKS_A_REGION = 1.4  # unless too few are left to move
SIZE_POWER = 4  # how steeply a merge's cost rises with its size, under full evenness

_SQUARE_FLOOR = 1e-18  # equal neighbours merge lightest first, whatever rounding does to means
_SIZE_FLOOR = 1e-9  # of the least size: keeps the logarithm of an empty block finite
_PAIRS_A_BLOCK = 100_000  # whose differences are in memory at once
_LEAST_NOISE = 1e-6  # breaks ties
_LAST_RESORT = 1e4  # added to a logarithm of cost, it puts a merge after all others


@dataclass(frozen=True)
class MergePlan:
    """What one run aims at, and how its merging departs from plain Ward."""

    count: int  # of regions
    limits: Limits  # on the first column of sizes
    noise: float = 0.0  # the spread of the logarithm of a random factor on each cost
    evenness: float = 0.0  # from 0 to 1: how much small size counts in place of likeness
    zones: Ints | None = None  # a label for each node; merges keep within them while they can
    quotas: Ints | None = None  # how many of the regions each connected piece gets


def ward_levels(
    graph: Graph, plan: MergePlan, rng: np.random.Generator, progress: Progress
) -> list[tuple[Graph, Ints]]:
    """Merges neighbours until the plan's count of blocks is left.

    Gives ever coarser graphs, each with the block that its nodes have in the next. The blocks
    of the last one are the regions.
    """
    size = len(graph)
    zones = plan.zones
    pieces: Ints = np.zeros(size, dtype=np.int64)  # without quotas, the graph counts as one
    quotas = np.array([plan.count])
    if plan.quotas is not None:
        pieces = components(size, graph.pairs)
        quotas = plan.quotas
    levels = []
    level = graph
    blocks: Ints = np.arange(size)  # for each node of `level`, its node in `graph`
    while len(graph) > plan.count:
        progress(1 - len(graph) / size)
        surpluses = np.bincount(pieces) - quotas
        allowed = np.ones(len(graph.pairs), dtype=bool)
        if not surpluses.all():
            allowed = (surpluses > 0)[pieces[graph.pairs[:, 0]]]
        if graph.bases is not None:
            allowed &= ~graph.bases[graph.pairs].all(axis=1)
        if zones is not None:
            within = allowed & ~graph.parted(zones)
            if within.any():
                allowed = within
            else:
                zones = None
        if FEWEST_BLOCKS_A_REGION * plan.count < len(graph) <= LEVEL_SHRINKAGE * len(level):
            levels.append((level, blocks))
            level = graph
            blocks = np.arange(len(graph))
        pairs = graph.pairs if allowed.all() else graph.pairs[allowed]
        costs = _costs(graph, pairs, plan, rng)
        progress(1 - len(graph) / size)
        chosen = _choices(graph, pairs, costs)
        joined = components(len(graph), _first_in_each_piece(chosen, pieces, surpluses))
        graph = graph.merged(joined)
        blocks = joined[blocks]
        a_member = np.empty(len(graph), dtype=np.int64)
        a_member[joined] = np.arange(len(joined))  # any will do, as they share a piece and a zone
        pieces = pieces[a_member]
        if zones is not None:
            zones = zones[a_member]
    return [*levels, (level, blocks)]


def ward_regions(
    graph: Graph, plan: MergePlan, rng: np.random.Generator, progress: Progress
) -> Ints:
    """The region of each node when the merging is over."""
    labels: Ints = np.arange(len(graph))
    for _, blocks in ward_levels(graph, plan, rng, progress):
        labels = blocks[labels]
    return labels


def _costs(graph: Graph, pairs: Ints, plan: MergePlan, rng: np.random.Generator) -> Floats:
    """The logarithm of what each merge adds to the error, as the plan bends it."""
    one, other = pairs.T
    weights = 1 / (1 / graph.weights[one] + 1 / graph.weights[other])
    squares = np.empty(len(pairs))
    for block in blocks_of(len(pairs), _PAIRS_A_BLOCK):
        differences = graph.means.take(one[block], axis=0) - graph.means.take(other[block], axis=0)
        squares[block] = squared_lengths(differences)
    costs = np.log(weights) + np.log(squares + _SQUARE_FLOOR)
    costs += max(plan.noise, _LEAST_NOISE) * rng.standard_normal(len(pairs))
    least = plan.limits.least
    most = plan.limits.most
    if least == 0 and most == np.inf:
        return np.asarray(costs)
    sizes = graph.sizes[:, 0]
    totals = sizes[one] + sizes[other]
    by_size = SIZE_POWER * np.log(totals / (least or most) + _SIZE_FLOOR)
    costs += plan.evenness * (by_size - costs)
    large_enough = sizes >= least
    if np.count_nonzero(large_enough) <= plan.count:  # none of them can be spared
        costs[large_enough[one] & large_enough[other]] += _LAST_RESORT
    costs[totals > most] += _LAST_RESORT
    return np.asarray(costs)


def _choices(graph: Graph, pairs: Ints, costs: Floats) -> Ints:
    """Each node's cheapest edge, the cheapest of them first."""
    best = np.full(len(graph), np.inf)
    for ends in pairs.T:
        np.minimum.at(best, ends, costs)
    if graph.bases is not None:
        best[graph.bases] = np.nan  # bases choose nothing, so no chain of choices holds two
    chosen = np.flatnonzero((costs == best[pairs[:, 0]]) | (costs == best[pairs[:, 1]]))
    return pairs[chosen[np.argsort(costs[chosen], kind="stable")]]


def _first_in_each_piece(chosen: Ints, pieces: Ints, surpluses: Ints) -> Ints:
    """A share of the chosen edges; only one where a piece has few nodes more than its quota."""
    if len(surpluses) > 1:
        chosen = chosen[np.argsort(pieces[chosen[:, 0]], kind="stable")]
    piece_of = pieces[chosen[:, 0]]
    counts = np.bincount(piece_of, minlength=len(surpluses))
    wanted = np.floor(MERGED_A_ROUND * np.minimum(surpluses, NODES_AN_EDGE * counts))
    ranks = np.arange(len(chosen)) - (np.cumsum(counts) - counts)[piece_of]
    return chosen.compress(ranks < np.maximum(wanted, 1)[piece_of], axis=0)
