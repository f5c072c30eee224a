"""Borůvka's rounds over neighbour lists: each fragment of the tree takes its shortest way out.

A point's list holds everything nearer than its `reach`. So a fragment's shortest listed edge is
proven if no member's reach is below it. Fragments without proof wait while others join them, and
only when the rounds stall do they look further.
"""

from __future__ import annotations

import math

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..progress import Progress
from .box_tree import BoxTree, Exits, ExitSearch

NEIGHBOURS = 6
STALLED = 0.1  # share of the fragments that have a proven edge


def boruvka(points: Floats, power: float, progress: Progress) -> Ints:
    """The ends (2 x n-1) of the tree's edges under a Minkowski `power`."""
    # A power of two changes no comparison, and keeps high powers of distances in range.
    points = np.ldexp(points, -math.frexp(max(np.ptp(axis) for axis in points.T))[1])
    order = _index(points).indices  # neighbours in space become neighbours in memory
    forest = _Forest(points.take(order, axis=0), power, progress.part(0.05, 0.6))
    found = []
    while forest.count > 1:
        stage = progress.part(0.6, 1).part(1 - math.log(forest.count, len(points)), 1)
        stage(0)
        found.append(forest.join(*forest.proven_exits(stage.part(0, 0))))
    return np.asarray(order[np.hstack(found)], dtype=np.int64)


class _Forest:
    def __init__(self, points: Floats, power: float, progress: Progress) -> None:
        self.points, self.power = points, power
        self.count = len(points)
        self.fragment: Ints = np.arange(self.count)
        self.boxes: BoxTree | None = None
        # The listed edges that still lead from one fragment to another.
        self.ends, self.lengths, self.reach = _neighbour_edges(points, power, progress)

    def proven_exits(self, progress: Progress) -> tuple[Exits, Bools]:
        exits = self._listed_exits()
        doubtful = self.reach < exits.lengths[self.fragment]
        proven = np.bincount(self.fragment[doubtful], minlength=self.count) == 0
        if np.count_nonzero(proven) >= STALLED * self.count:
            return exits, proven
        # The largest fragment would cost the most, and the others will find it anyway.
        searching = ~proven
        searching[np.bincount(self.fragment).argmax()] = False
        doubtful &= searching[self.fragment]
        self.boxes = self.boxes or BoxTree(self.points, self.power)
        ExitSearch(self.boxes, exits, self.fragment, self.reach, doubtful).run(progress)
        self.reach[doubtful] = exits.lengths[self.fragment[doubtful]]
        return exits, proven | searching

    def join(self, exits: Exits, proven: Bools) -> Ints:
        """Joins the fragments along their proven exits, and gives those edges."""
        own = np.arange(self.count + 1, dtype=np.int32)
        targets = np.where(proven, self.fragment[exits.outside], own[:-1]).astype(np.int32)
        graph = scipy.sparse.csr_array((np.ones(self.count), targets, own), (self.count,) * 2)
        # Following exits ends in a ring of equally long edges, of which one must go. A fragment
        # that waits is a ring by itself.
        ring = scipy.sparse.csgraph.connected_components(graph, connection="strong")[1]
        on_ring = np.flatnonzero(ring == ring[targets])
        self.count, joined = scipy.sparse.csgraph.connected_components(graph, directed=False)
        roots = np.zeros(self.count, dtype=np.int64)
        np.maximum.at(roots, joined[on_ring], on_ring)
        self.fragment = joined.astype(np.int64)[self.fragment]
        return np.delete(np.stack((exits.inside, exits.outside)), roots, axis=1)

    def _listed_exits(self) -> Exits:
        sides = self.fragment.take(self.ends)
        leaving = np.flatnonzero(sides[0] != sides[1])
        if len(leaving) < len(self.lengths):
            self.ends, self.lengths = self.ends.take(leaving, axis=1), self.lengths[leaving]
            sides = sides.take(leaving, axis=1)
        exits = Exits(self.count)
        exits.offer(sides[0], self.ends[0], self.ends[1], self.lengths)
        exits.offer(sides[1], self.ends[1], self.ends[0], self.lengths)
        return exits


def _neighbour_edges(
    points: Floats, power: float, progress: Progress
) -> tuple[Ints, Floats, Floats]:
    """The ends and lengths of the edges to each point's neighbours, and each point's reach."""
    (size, dimensions), width = points.shape, NEIGHBOURS + 1  # a point finds itself too
    index, reach, ends, lengths = _index(points), np.zeros(size), [], []
    step = max(2**17 >> max(dimensions - 4, 0), 2**9)  # a search costs more with each dimension
    workers = -1 if points.size > 10_000 else 1
    for start in range(0, size, step):
        progress(start / size)
        rows = np.arange(start, min(start + step, size))
        apart, near = index.query(points[start : start + step], width, p=power, workers=workers)
        reach[rows] = apart[:, -1]
        # An edge that both its ends list is kept once.
        new = np.flatnonzero((near > rows[:, None]) | (apart >= reach[near]))
        ends.append(np.stack((start + new // width, near.take(new)), dtype=np.int32))
        lengths.append(apart.take(new))
    return np.hstack(ends), np.concatenate(lengths), reach


def _index(points: Floats) -> scipy.spatial.KDTree:
    leaf = 16 if points.shape[1] < 5 else 48
    return scipy.spatial.KDTree(points, leaf, balanced_tree=False, compact_nodes=False)
