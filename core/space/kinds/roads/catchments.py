"""One search from many features at once, which finds the nearest of them to every node."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ....arraytypes import Floats, Ints
from ...distinct import distinct
from .network import Graph, graph_of
from .ragged import starts_run
from .stops import Stops


@dataclass(frozen=True)
class SplitNetwork:
    """The network with its edges split at the stops. Each spot hangs on its stop by its hop."""

    graph: Graph
    node_of: Ints  # each feature's spot

    @staticmethod
    def of(stops: Stops) -> SplitNetwork:
        network = stops.network
        on_road = distinct([stops.edges, stops.offsets])
        spots = distinct([on_road.of_row, stops.spots.real, stops.spots.imag])
        cuts = stops.take(on_road.rows)  # in order along each edge
        nodes = network.junctions + np.arange(len(cuts), dtype=np.int64)
        leaves = network.junctions + len(cuts) + np.arange(len(spots.rows), dtype=np.int64)
        is_first = starts_run(cuts.edges)
        is_last = np.roll(is_first, -1)
        inner = np.flatnonzero(~is_last)
        steps = cuts.along[:, inner + 1] - cuts.along[:, inner]
        steps[~network.is_open[:, cuts.edges[inner]] & (steps > 0)] = np.inf
        stems = nodes[on_road.of_row[spots.rows]]
        hops = stops.hops[spots.rows]
        sources, targets, ways = network.arcs
        whole = ~np.isin(ways % len(network.lengths), cuts.edges)
        arcs = [
            (sources[whole], targets[whole], network.costs.ravel()[ways[whole]]),
            (nodes[inner], nodes[inner + 1], steps[0]),
            (nodes[inner + 1], nodes[inner], steps[1]),
            (stems, leaves, hops),
            (leaves, stems, hops),
        ]
        for end, at in enumerate((is_first, is_last)):
            arcs.append((cuts.ends[end, at], nodes[at], cuts.arriving[end, at]))
            arcs.append((nodes[at], cuts.ends[end, at], cuts.leaving[end, at]))
        sources, targets, costs = (np.concatenate(column) for column in zip(*arcs, strict=True))
        is_open = np.isfinite(costs)
        graph = graph_of(int(leaves[-1]) + 1, sources[is_open], targets[is_open], costs[is_open])
        return SplitNetwork(graph, leaves[spots.of_row])

    def catchments(self, features: Ints) -> tuple[Ints, Floats]:
        """For each node the nearest of `features`, and the cost from it; infinite for none.

        Of several features on one spot, the first that is given.
        """
        nodes, first = np.unique(self.node_of[features], return_index=True)
        costs, _, nearest = scipy.sparse.csgraph.dijkstra(
            self.graph, indices=nodes, min_only=True, return_predecessors=True
        )
        return features[first][np.searchsorted(nodes, nearest)], costs
