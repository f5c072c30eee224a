"""Dijkstra's search between stops: for a block of pairs, and for many separate pairs.

A search goes only as far as its targets are likely to be, and again if that was too short.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ....arraytypes import Bools, Floats, Ints
from ....blocks import blocks
from ....progress import Progress
from ...space import squared_lengths
from .network import Graph, Network
from .ragged import starts_run
from .stops import Stops, within_edge

WITHIN_EDGE = 4  # a route that passes no junction; see `Routes`

# These change only the speed.
_USUAL_DETOUR = 1.5  # a route's length over the straight line's, that few exceed
_FARTHER = 2  # times as far, where a search was too short
_BLOCK = 2**21  # distances held at a time
_EDGES_AT_A_TIME = 256  # from whose ends one batch of searches starts
_MOST_CELLS = 2**22  # searches x junctions in such a batch
_STRIP_EDGES = 16  # the width of the strips in which batches are taken, in mean edges


def block_of(sources: Stops, targets: Stops, progress: Progress, limit: float = math.inf) -> Floats:
    """From each of `sources` to each of `targets`. Beyond `limit`, it may be given as infinite."""
    if len(sources) == 0 or len(targets) == 0:
        return np.empty((len(sources), len(targets)))
    if len(sources) <= len(targets):
        table = _from_each(sources, targets, limit, progress, backward=False)
    else:
        table = _from_each(targets, sources, limit, progress, backward=True).T.copy()
    table += sources.hops[:, None]
    table += targets.hops
    table[sources.spots[:, None] == targets.spots] = 0
    return table


def _from_each(
    near: Stops, far: Stops, limit: float, progress: Progress, *, backward: bool
) -> Floats:
    """From stop to stop, with a row for each of `near`, which are the targets if `backward`."""
    network = near.network
    graph = network.reversed_graph if backward else network.graph
    first_costs = near.arriving if backward else near.leaving
    last_costs = far.leaving if backward else far.arriving
    table = np.empty((len(near), len(far)))
    middle = far.places.mean(axis=0)
    radius = np.sqrt(squared_lengths(far.places - middle).max())
    for part in blocks(len(near), _BLOCK // max(network.junctions, len(far)), progress):
        rows = np.arange(part.start, part.stop, dtype=np.int64)
        with_stops = _with_sources(graph, near.ends[:, rows], first_costs[:, rows])
        to_middle = np.sqrt(squared_lengths(near.places[rows] - middle).max())
        reach = _first_reach(network, float(to_middle + radius))
        while len(rows):
            reach = min(reach, limit)
            found = scipy.sparse.csgraph.dijkstra(
                with_stops, indices=network.junctions + rows - part.start, limit=reach
            )
            costs = found.take(far.ends[0], axis=1) + last_costs[0]
            np.minimum(costs, found.take(far.ends[1], axis=1) + last_costs[1], out=costs)
            at, columns = np.nonzero(near.edges[rows, None] == far.edges)
            pair = (far, columns, near, rows[at]) if backward else (near, rows[at], far, columns)
            costs[at, columns] = np.minimum(costs[at, columns], within_edge(*pair))
            table[rows] = costs
            if reach >= min(limit, network.total_cost):
                break
            rows = rows[costs.max(axis=1) > reach]
            reach *= _FARTHER
    return table


def _with_sources(graph: Graph, ends: Ints, costs: Floats) -> Graph:
    """The graph with one more node for each stop, from which arcs lead to its edge's ends."""
    is_open = np.isfinite(costs.T)
    size = graph.shape[0] + len(is_open)
    first_arcs = graph.indptr[-1] + np.cumsum(is_open.sum(axis=1))
    parts = (
        np.append(graph.data, costs.T[is_open]),
        np.append(graph.indices, ends.T[is_open].astype(np.int32)),
        np.append(graph.indptr, first_arcs.astype(np.int32)),
    )
    return scipy.sparse.csr_array(parts, shape=(size, size))


def _first_reach(network: Network, straight: float) -> float:
    mean_edge = network.total_cost / len(network.lengths)
    return _USUAL_DETOUR * (straight * network.usual_pace + mean_edge)


@dataclass(frozen=True)
class _Searches:
    """From each of `starts`, over a part of the network."""

    starts: Ints  # junctions, rising
    within: Bools  # which junctions are in that part
    costs: Floats  # for each start and each of those
    previous: Ints | None  # likewise: the position among those of the junction before

    @staticmethod
    def of(graph: Graph, starts: Ints, within: Bools, reach: float, traced: bool) -> _Searches:
        junctions = np.flatnonzero(within)
        found = scipy.sparse.csgraph.dijkstra(
            graph[junctions][:, junctions],
            indices=np.searchsorted(junctions, starts),
            limit=reach,
            return_predecessors=traced,
        )
        costs, previous = found if traced else (found, None)
        return _Searches(starts, within, costs, previous)

    def options(self, sources: Stops, first: Ints, targets: Stops, second: Ints) -> Floats:
        """As in `Routes`. Costs beyond the searches' reach may be too high."""
        row_of = np.zeros(len(self.within), dtype=np.int64)
        row_of[self.starts] = np.arange(len(self.starts))
        column_of = np.cumsum(self.within, dtype=np.int64) - 1
        rows = row_of[sources.ends.take(first, axis=1)]
        entries = targets.ends.take(second, axis=1)
        between = self.costs.take(rows[:, None] * self.costs.shape[1] + column_of[entries])
        between += sources.leaving.take(first, axis=1)[:, None]
        between += np.where(self.within[entries], targets.arriving.take(second, axis=1), np.inf)
        direct = np.full(len(first), np.inf)
        same = np.flatnonzero(sources.edges[first] == targets.edges[second])
        direct[same] = within_edge(sources, first[same], targets, second[same])
        return np.vstack((between.reshape(WITHIN_EDGE, -1), direct))


@dataclass(frozen=True)
class Routes:
    """The routes of some pairs of stops, and the searches that found them."""

    pairs: Ints  # their positions among those that were asked for
    # A column of costs for each pair. A row is 2 x the end at which the route leaves its first edge
    # + the end at which it enters its last, or WITHIN_EDGE.
    options: Floats
    searches: _Searches


def paired_costs(
    sources: Stops, first: Ints, targets: Stops, second: Ints, progress: Progress
) -> Floats:
    """From each of the features `first` to its partner in `second`."""
    costs = np.zeros(len(first))
    apart = np.flatnonzero(sources.spots[first] != targets.spots[second])
    first = first[apart]
    second = second[apart]
    costs[apart] = sources.hops[first] + targets.hops[second]
    for routes in routes_between(sources, first, targets, second, progress):
        costs[apart[routes.pairs]] += routes.options.min(axis=0)
    return costs


def routes_between(
    sources: Stops,
    first: Ints,
    targets: Stops,
    second: Ints,
    progress: Progress,
    *,
    traced: bool = False,
) -> Iterator[Routes]:
    """Each pair once, a batch at a time. It is quickest if `first` has few distinct stops."""
    network = sources.network
    steps = sources.places.take(first, axis=0) - targets.places.take(second, axis=0)
    straight = np.sqrt(squared_lengths(steps))
    dijkstra = scipy.sparse.csgraph.dijkstra
    finished = 0
    for pairs in _batches(sources, first, straight):
        waiting = [(pairs, _first_reach(network, float(straight[pairs].max())))]
        while waiting:
            progress(finished / len(first))
            pairs, reach = waiting.pop()
            edges = sources.edges[first[pairs]]
            used = np.flatnonzero(np.bincount(edges))
            starts = np.unique(network.ends[:, used])
            # A search takes time for every node of its graph, so it gets only those within reach.
            nearest = dijkstra(network.graph, indices=starts, limit=reach, min_only=True)
            within = np.isfinite(nearest)
            if len(used) > 1 and len(starts) * np.count_nonzero(within) > _MOST_CELLS:
                in_first_half = edges < used[len(used) // 2]  # edges are numbered across the map
                waiting += [(pairs[in_first_half], reach), (pairs[~in_first_half], reach)]
                continue
            searches = _Searches.of(network.graph, starts, within, reach, traced)
            options = searches.options(sources, first[pairs], targets, second[pairs])
            done = (options.min(axis=0) <= reach) | (reach >= network.total_cost)
            yield Routes(pairs[done], options.compress(done, axis=1), searches)
            finished += int(np.count_nonzero(done))
            if not done.all():
                waiting.append((pairs[~done], reach * _FARTHER))


def _batches(sources: Stops, first: Ints, straight: Floats) -> Sequence[Ints]:
    """Pairs whose searches start close together and go about as far."""
    network = sources.network
    mean_edge = float(network.lengths.mean())
    longest = np.zeros(len(network.lengths))
    np.maximum.at(longest, sources.edges[first], straight + mean_edge)
    edges = np.flatnonzero(longest)
    scales = np.floor(np.log2(longest[edges] / mean_edge))
    places = network.vertices[network.first_vertex[edges]]
    strips = np.floor(places[:, 0] / (_STRIP_EDGES * mean_edge))
    order = np.lexsort((places[:, -1], strips, scales))
    runs_of_edges = np.arange(len(edges)) // _EDGES_AT_A_TIME
    batch_of = np.zeros(len(longest), dtype=np.int32)
    batch_of[edges[order]] = np.cumsum(starts_run(runs_of_edges, scales[order]))
    batches = batch_of[sources.edges[first]]
    by_batch = np.argsort(batches, kind="stable")
    return list(np.split(by_batch, np.flatnonzero(starts_run(batches[by_batch]))))[1:]
