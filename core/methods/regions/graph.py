"""Neighbouring objects as a graph, and Ward's method along its edges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...arraytypes import Floats, Ints
from ...geo.pairs import unique_pairs
from ...progress import Progress
from ...space.space import class_means, squared_lengths
from ...trees.spanning_tree import components, graph_of

Item = tuple[list[float], float, float]  # a node's mean, weight and size

MERGED_A_ROUND = 0.25  # the share of the nodes, those with the cheapest merges


@dataclass(frozen=True)
class Graph:
    """A node is one object or a connected block of them."""

    means: Floats
    weights: Floats
    sizes: Floats
    pairs: Ints

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def neighbours(self) -> list[list[int]]:
        matrix = graph_of(len(self), np.vstack((self.pairs, self.pairs[:, ::-1])))
        ends, starts = matrix.indices.tolist(), matrix.indptr.tolist()
        return [ends[start:end] for start, end in pairwise(starts)]

    @cached_property
    def items(self) -> list[Item]:
        columns = self.means.tolist(), self.weights.tolist(), self.sizes.tolist()
        return list(zip(*columns, strict=True))

    def merged(self, blocks: Ints) -> Graph:
        count = int(blocks.max()) + 1
        return Graph(
            class_means(self.means, self.weights, blocks, count),
            np.bincount(blocks, self.weights),
            np.bincount(blocks, self.sizes),
            unique_pairs(blocks[self.pairs], count),
        )

    def error(self, labels: Ints) -> float:
        centres = class_means(self.means, self.weights, labels, int(labels.max()) + 1)
        return float((squared_lengths(self.means - centres[labels]) * self.weights).sum())


@dataclass(frozen=True)
class Recipe:
    """What one run aims at, and how its merging departs from plain Ward."""

    count: int
    least: float
    noise: float = 0.0  # the spread of the logarithm of a random factor on each cost
    evenness: float = 0.0  # from 0 to 1: how much small size counts in place of likeness
    cells: Ints | None = None  # a label for each node; merges keep within them while they can


def ward_levels(
    graph: Graph, recipe: Recipe, rng: np.random.Generator, progress: Progress
) -> list[tuple[Graph, Ints]]:
    """Merges neighbours until the recipe's count of blocks is left.

    Gives ever coarser graphs, each with the block that its nodes have in the next. The blocks
    of the last one are the regions.
    """
    levels, kept, cells, size, count = [], graph, recipe.cells, len(graph), recipe.count
    blocks: Ints = np.arange(size)
    while len(graph) > count:
        progress(1 - len(graph) / size)
        pairs = graph.pairs
        if cells is not None:
            within = pairs[cells[pairs[:, 0]] == cells[pairs[:, 1]]]
            pairs, cells = (within, cells) if len(within) else (pairs, None)
        if len(graph) <= 0.5 * len(kept) and len(graph) > 1.4 * count:
            levels.append((kept, blocks))
            kept, blocks = graph, np.arange(len(graph))
        costs = _costs(graph, pairs, recipe, rng)
        merges = _cheapest_merges(pairs, costs, len(graph), count)
        joined = components(len(graph), merges)
        graph, blocks = graph.merged(joined), joined[blocks]
        if cells is not None:
            cells = cells[np.unique(joined, return_index=True)[1]]
    return [*levels, (kept, blocks)]


def _costs(graph: Graph, pairs: Ints, recipe: Recipe, rng: np.random.Generator) -> Floats:
    """The logarithm of what each merge adds to the error, as the recipe bends it."""
    one, other = pairs.T
    weights = 1 / (1 / graph.weights[one] + 1 / graph.weights[other])
    squares = squared_lengths(graph.means.take(one, axis=0) - graph.means.take(other, axis=0))
    # The floor makes equal neighbours merge lightest first, whatever rounding does to their means.
    costs = np.log(weights) + np.log(squares + 1e-18)
    costs += max(recipe.noise, 1e-6) * rng.standard_normal(len(pairs))
    if least := recipe.least:
        totals = graph.sizes[one] + graph.sizes[other]
        costs += recipe.evenness * (4 * np.log(totals / least + 1e-9) - costs)
        full = graph.sizes >= least
        if np.count_nonzero(full) <= recipe.count:  # none of them can be spared
            costs += 1e4 * (full[one] & full[other])
    return np.asarray(costs)


def _cheapest_merges(pairs: Ints, costs: Floats, size: int, goal: int) -> Ints:
    """Each node's cheapest edge, for the nodes whose is cheapest. Near the goal, only one."""
    best = np.full(size, np.inf)
    for ends in pairs.T:
        np.minimum.at(best, ends, costs)
    edges = np.flatnonzero((costs == best[pairs[:, 0]]) | (costs == best[pairs[:, 1]]))
    wanted = max(int(MERGED_A_ROUND * min(size - goal, 1.5 * len(edges))), 1)
    return pairs[edges[np.argsort(costs[edges], kind="stable")[:wanted]]]
