"""The exact minimum spanning tree of features on a two-way network, from one search.

Every edge of the tree joins two features whose catchments touch (Mehlhorn, 1988).

With floors, take the tree as the way that classes merge as a *level* rises. At each level, every
feature whose floor is reached covers the roads within half that level, and features whose covers
touch are one class. So a node needs not only its nearest feature, but any farther one that covers
it at a lower level. These are its *claims*, and a node has few.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from ....arraytypes import Bools, Floats, Ints
from ....progress import Progress
from ...distinct import sort_rows
from .catchments import SplitNetwork
from .network import Graph, graph_of
from .ragged import runs, starts_run
from .stops import Stops


class _Claims(NamedTuple):
    nodes: Ints
    features: Ints
    costs: Floats

    def take(self, rows: Ints | Bools) -> _Claims:
        return _Claims(self.nodes[rows], self.features[rows], self.costs[rows])

    def plus(self, other: _Claims) -> _Claims:
        return _Claims(
            np.append(self.nodes, other.nodes),
            np.append(self.features, other.features),
            np.append(self.costs, other.costs),
        )

    def levels(self, floors: Floats) -> Floats:
        return np.maximum(floors[self.features], 2 * self.costs)


Links = tuple[Ints, Ints, Floats]  # two features, and the cost of a route between them


def road_tree(stops: Stops, floors: Floats | None, progress: Progress) -> tuple[Ints, Floats]:
    """The ends, 2 x (n - 1), and the lengths. All the stops must be on one piece."""
    split = SplitNetwork.of(stops)
    progress(0.2)
    lowest = np.zeros(len(stops)) if floors is None else floors
    nearest, costs = split.catchments(np.argsort(lowest, kind="stable"))
    reached = np.flatnonzero(np.isfinite(costs))
    claims = _Claims(reached, nearest[reached], costs[reached])
    if floors is not None:
        claims = _all_claims(split.graph, claims, floors, progress.part(0.3, 0.3))
    progress(0.7)
    counts = np.bincount(claims.nodes, minlength=len(costs))
    first_claim = np.cumsum(counts, dtype=np.int64) - counts
    shared = np.flatnonzero(claims.nodes[1:] == claims.nodes[:-1])
    links = [
        _across_arcs(split.graph, claims, first_claim, counts, lowest),
        (
            claims.features[shared],
            claims.features[shared + 1],
            claims.costs[shared] + claims.costs[shared + 1],
        ),
        # Features on one spot have one claim between them.
        (np.arange(len(stops)), claims.features[first_claim[split.node_of]], np.zeros(len(stops))),
    ]
    progress(0.8)
    first, second, lengths = (np.concatenate(column) for column in zip(*links, strict=True))
    return _kruskal(len(stops), (first, second, _raised((first, second, lengths), lowest)))


def _raised(links: Links, floors: Floats) -> Floats:
    first, second, costs = links
    return np.maximum(costs, np.maximum(floors[first], floors[second]))


def _all_claims(graph: Graph, nearest: _Claims, floors: Floats, progress: Progress) -> _Claims:
    """Passes claims on from node to node while any is of use. They come by node, nearest first."""
    to_beat = np.zeros(graph.shape[0])
    to_beat[nearest.nodes] = nearest.levels(floors)
    degrees = np.diff(graph.indptr)
    claims = fresh = nearest
    while len(fresh.nodes):
        progress(0)
        run, place = runs(degrees[fresh.nodes])
        arcs = graph.indptr[fresh.nodes[run]] + place
        offers = _Claims(
            graph.indices[arcs], fresh.features[run], fresh.costs[run] + graph.data[arcs]
        )
        offers = offers.take(offers.levels(floors) < to_beat[offers.nodes])
        is_offered = np.zeros(len(to_beat), dtype=bool)
        is_offered[offers.nodes] = True
        contested = is_offered[claims.nodes]
        rivals = claims.take(contested).plus(offers)
        kept = _unbeaten(rivals, floors)
        fresh = rivals.take(kept[kept >= np.count_nonzero(contested)])
        claims = claims.take(~contested).plus(rivals.take(kept))
    return claims.take(np.argsort(claims.nodes, kind="stable"))


def _unbeaten(claims: _Claims, floors: Floats) -> Ints:
    """Those with a lower level than every nearer claim on their node. Of equals, the first."""
    levels = claims.levels(floors)
    order = sort_rows([claims.nodes, claims.costs, levels])[0] if len(levels) else claims.nodes
    # Complex numbers compare by their real parts first, so the minimum starts afresh at each node.
    lowest = np.minimum.accumulate(-claims.nodes[order] + 1j * levels[order])
    return order[starts_run(lowest)]


def _across_arcs(
    graph: Graph, claims: _Claims, first_claim: Ints, counts: Ints, floors: Floats
) -> Links:
    """For each stretch of road, the two claims on its ends that meet at the lowest level."""
    tails = runs(np.diff(graph.indptr))[0]
    arcs = np.flatnonzero((tails < graph.indices) & (counts[tails] > 0))
    tails = tails[arcs]
    heads = graph.indices[arcs]
    arc, place = runs(counts[tails] * counts[heads])
    of_tail, of_head = np.divmod(place, counts[heads][arc])
    one = first_claim[tails][arc] + of_tail
    other = first_claim[heads][arc] + of_head
    costs = claims.costs[one] + graph.data[arcs][arc] + claims.costs[other]
    first = claims.features[one]
    second = claims.features[other]
    levels = _raised((first, second, costs), floors)
    best = np.flatnonzero(levels == np.minimum.reduceat(levels, np.flatnonzero(place == 0))[arc])
    best = best[starts_run(arc[best])]
    return first[best], second[best], costs[best]


def _kruskal(size: int, links: Links) -> tuple[Ints, Floats]:
    first, second, lengths = (column[links[0] != links[1]] for column in links)
    pairs = np.minimum(first, second).astype(np.int64) * size + np.maximum(first, second)
    order = sort_rows([lengths, pairs])[0]
    # Ranks stand in for the lengths, as they are above zero and never tie.
    ranks = np.unique(pairs[order], return_index=True)[1]
    lower, upper = np.divmod(pairs[order[ranks]], size)
    tree = scipy.sparse.csgraph.minimum_spanning_tree(graph_of(size, lower, upper, ranks + 1.0))
    chosen = order[tree.data.astype(np.int64) - 1]
    return np.stack((first[chosen], second[chosen])), lengths[chosen]
