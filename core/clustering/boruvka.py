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
from ..space.space import Space
from .box_tree import BoxTree, Exits, ExitSearch
from .neighbours import Neighbours

STALLED = 0.1  # share of the fragments that have a proven edge


def boruvka(space: Space, neighbours: Neighbours, progress: Progress) -> Ints:
    """The ends (2 x n-1) of the tree's edges, in a space that has a Minkowski power."""
    forest = _Forest(space.points.take(neighbours.order, axis=0), space.power, neighbours)
    found = []
    while forest.count > 1:
        done = 1 - math.log(forest.count, len(space))
        progress(done)
        found.append(forest.join(*forest.proven_exits(progress.part(done, done))))
    return np.asarray(neighbours.order[np.hstack(found)], dtype=np.int64)


class _Forest:
    def __init__(self, points: Floats, power: float, neighbours: Neighbours) -> None:
        self.points, self.power, self.count = points, power, len(points)
        self.fragment: Ints = np.arange(self.count, dtype=np.int32)
        self.boxes: BoxTree | None = None
        near, apart = neighbours.near, neighbours.apart
        self.reach = apart[:, -1].copy()
        # The listed edges that still lead out of a fragment; once each, if both ends list them.
        new = np.flatnonzero((near > self.fragment[:, None]) | (apart >= self.reach[near]))
        self.ends = np.stack((new // near.shape[1], near.take(new)), dtype=np.int32)
        self.lengths = apart.take(new)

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
        self.fragment = joined[self.fragment]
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
