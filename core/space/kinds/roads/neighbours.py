"""Each feature's few nearest others on a two-way network, without a search from each.

A route leaves a feature's edge by one of its ends, or not at all. So its nearest features are among
those nearest the two ends, and those nearest along its own edge.
"""

from __future__ import annotations

import numpy as np

from ....arraytypes import Floats, Ints
from ....blocks import blocks
from ....kd_tree import kd_tree
from ....progress import Progress
from ...measure import NOBODY
from .ragged import runs, starts_run
from .stops import Stops

_BLOCK = 2**18  # entries of lists at a time

Lists = tuple[Ints, Floats]  # for each row some targets, and their costs; or NOBODY at infinity


def nearest_features(
    asking: Stops, targets: Stops, width: int, limit: float, progress: Progress
) -> Lists:
    at_junctions, costs = _junction_lists(targets, width, limit, progress.part(0, 0))
    on_edges = _EdgeIndex(targets)
    by_spot = np.argsort(targets.spots, kind="stable")
    spots = targets.spots[by_spot]
    found = np.empty((len(asking), width), dtype=np.int64)
    gaps = np.empty(found.shape)
    by_edge = np.argsort(asking.edges, kind="stable")  # to stay in the cache
    for block in blocks(len(asking), _BLOCK // width, progress):
        rows = by_edge[block]
        some = asking.take(rows)
        lists = [on_edges.nearest(some, width, limit)]
        for ends, leaving in zip(some.ends, some.leaving, strict=True):
            lists.append((at_junctions[ends], costs[ends] + leaving[:, None]))
        lists = [(listed, apart + some.hops[:, None]) for listed, apart in lists]
        first = np.searchsorted(spots, some.spots)
        counts = np.searchsorted(spots, some.spots, side="right") - first
        places = np.arange(min(int(counts.max()), width))
        twins = by_spot.take(first[:, None] + places, mode="clip")
        lists.append((twins, np.where(places < counts[:, None], 0, np.inf)))
        found[rows], gaps[rows] = _merged(lists, width, limit)
    return found, gaps


class _EdgeIndex:
    """Along one edge, the cost to a target is the Manhattan distance in position and hop."""

    def __init__(self, targets: Stops) -> None:
        self._longest = float(targets.network.costs.max() + targets.hops.max()) + 1
        self._tree = kd_tree(self._points(targets, targets.hops))

    def _points(self, stops: Stops, hops: Floats) -> Floats:
        return np.column_stack((stops.edges * 2 * self._longest, stops.along[0], hops))

    def nearest(self, stops: Stops, width: int, limit: float) -> Lists:
        costs, found = self._tree.query(
            self._points(stops, np.zeros(len(stops))),
            np.arange(1, width + 1),
            p=1,
            distance_upper_bound=min(limit, self._longest),
        )
        return found, costs


def _junction_lists(targets: Stops, width: int, limit: float, progress: Progress) -> Lists:
    """Each junction's nearest targets. Neighbours pass on their lists until none changes."""
    network = targets.network
    found = np.full((network.junctions, width), NOBODY, dtype=np.int32)
    costs = np.full(found.shape, np.inf)
    junctions = targets.ends.ravel()
    own_costs = (targets.leaving + targets.hops).ravel()
    order = np.lexsort((own_costs, junctions))
    # Both ends of a loop are one junction, which must list a target only once.
    listed = junctions[order] * len(targets) + order % len(targets)
    order = order[np.sort(np.unique(listed, return_index=True)[1])]
    places = runs(np.bincount(junctions[order]))[1]
    order, places = order[places < width], places[places < width]
    found[junctions[order], places] = order % len(targets)
    costs[junctions[order], places] = own_costs[order]

    graph = network.graph
    degrees = np.diff(graph.indptr)
    changed = np.unique(junctions)
    while len(changed):
        run, place = runs(degrees[changed])
        arcs = graph.indptr[changed[run]] + place
        order = np.argsort(graph.indices[arcs], kind="stable")
        givers = changed[run[order]]
        takers = graph.indices[arcs[order]]
        steps = graph.data[arcs[order]]
        # A junction takes one list at a time.
        turns = runs(np.diff(np.append(np.flatnonzero(starts_run(takers)), len(takers))))[1]
        improved = [changed[:0]]
        for turn in range(int(turns.max(initial=-1)) + 1):
            offers = np.flatnonzero(turns == turn)
            best = costs[givers[offers], 0] + steps[offers]
            offers = offers[best < np.minimum(costs[takers[offers], -1], limit)]
            for block in blocks(len(offers), _BLOCK // width, progress):
                giver, taker, step = (of[offers[block]] for of in (givers, takers, steps))
                before = costs[taker]
                offer = (found[giver], costs[giver] + step[:, None])
                found[taker], costs[taker] = _merged([(found[taker], before), offer], width, limit)
                improved.append(taker[(costs[taker] < before).any(axis=1)])
        changed = np.unique(np.concatenate(improved))
    return found, costs


def _merged(lists: list[Lists], width: int, limit: float) -> Lists:
    """The `width` nearest distinct targets of each row, nearest first."""
    found = np.hstack([listed for listed, _ in lists])
    costs = np.hstack([apart for _, apart in lists])
    size, columns = found.shape
    row_starts = np.arange(size, dtype=np.int64)[:, None] * columns
    by_cost = np.argsort(costs, axis=1, kind="stable") + row_starts
    found = found.take(by_cost)
    costs = costs.take(by_cost)
    # Sorted by target and then by place, a target's dearer entries follow its cheapest.
    targets, places = np.divmod(
        np.sort(found.astype(np.int64) * columns + np.arange(columns)), columns
    )
    kept = costs < limit
    kept.ravel()[(places + row_starts)[:, 1:][targets[:, 1:] == targets[:, :-1]]] = False
    first = np.argsort(~kept, axis=1, kind="stable")[:, :width] + row_starts
    kept = kept.take(first)
    return np.where(kept, found.take(first), NOBODY), np.where(kept, costs.take(first), np.inf)
