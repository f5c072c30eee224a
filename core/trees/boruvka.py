"""Borůvka's rounds over neighbour lists: each fragment of the tree takes its shortest way out.

A *fragment* is a connected piece of the tree so far, and an *exit* is an edge that leaves it.
A point's list holds everything nearer than its `reach`. So a fragment's shortest listed edge is
proven if no member's reach is below it. Fragments without proof wait while others join them, and
only when the rounds stall do they look further.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..search.neighbours import Neighbours
from ..space.space import Space
from .box_tree import BoxTree, FlooredBoxes, raised
from .cell_exits import search_cells
from .exit_search import Exits, ExitSearch

BLOCK = 2**14  # points, whose edges then stay in the processor's cache
STALLED = 0.1  # the rounds stall when a smaller share of the fragments has a proven exit


def boruvka(
    space: Space, neighbours: Neighbours, progress: Progress, floors: Floats | None = None
) -> Ints:
    """The ends (2 x n-1) of the tree's edges, in a space that has a Minkowski power."""
    forest = _Forest(space, neighbours, floors)
    while forest.count > 1:
        done = 1 - math.log(forest.count, len(space))
        progress(done)
        forest.join(*forest.proven_exits(progress.part(done, done)))
    return np.asarray(neighbours.order[np.hstack(forest.edges)], dtype=np.int64)


class _Forest:
    """The fragments, over points in the order of the neighbour lists."""

    def __init__(self, space: Space, neighbours: Neighbours, floors: Floats | None) -> None:
        """Makes the first round, in which each point takes the shortest edge in its list."""
        self.points = space.points.take(neighbours.order, axis=0)
        self.power = space.power
        self.cells = neighbours.cells
        self.count = len(space)  # of fragments
        self.fragment: Ints = np.arange(self.count)  # of each point
        self.edges: list[Ints] = []  # the ends of those that each round added
        self.reach = neighbours.apart[:, -1].copy()
        self.floors = None if floors is None else floors[neighbours.order]
        if self.floors is not None:
            np.maximum(self.reach, self.floors, out=self.reach)
        shortest = self._shortest_listed(neighbours)
        self.join(shortest, proven=shortest.lengths <= self.reach)
        self.listed = [self._leaving(neighbours, rows) for rows in blocks(len(space), BLOCK)]

    @cached_property
    def boxes(self) -> BoxTree:
        if self.floors is None:
            return BoxTree(self.points, self.power)
        return FlooredBoxes(self.points, self.power, self.floors)

    def _raised(self, lengths: Floats, first: Ints, second: Ints) -> Floats:
        if self.floors is None:
            return lengths
        return raised(lengths, self.floors[first], self.floors[second])

    def _shortest_listed(self, neighbours: Neighbours) -> Exits:
        points = np.arange(self.count)
        if self.floors is None:
            return Exits(neighbours.apart[:, 0], points, neighbours.near[:, 0])
        exits = Exits.unknown(self.count)
        exits.inside[:] = points
        for rows in blocks(self.count, BLOCK):
            near = neighbours.near[rows]
            lengths = self._raised(neighbours.apart[rows], points[rows, None], near)
            best = np.arange(len(near)), lengths.argmin(axis=1)
            exits.lengths[rows] = lengths[best]
            exits.outside[rows] = near[best]
        return exits

    def _leaving(self, neighbours: Neighbours, rows: slice) -> tuple[Ints, Floats]:
        """The ends and lengths of the edges in these points' lists that leave a fragment."""
        own = np.arange(rows.start, rows.stop)[:, None]
        others = neighbours.near[rows].astype(np.int64)
        lengths = neighbours.apart[rows]
        # An edge that is surely in the lists of both its ends is taken from the lower one only.
        once = (others > own) | (lengths >= neighbours.apart[:, -1][others])
        kept = np.flatnonzero(once & (self.fragment[others] != self.fragment[rows, None]))
        ends = np.stack((rows.start + kept // others.shape[1], others.take(kept)))
        return ends, self._raised(lengths.take(kept), ends[0], ends[1])

    def proven_exits(self, progress: Progress) -> tuple[Exits, Bools]:
        """Each fragment's shortest known exit, and whether it has surely none shorter."""
        exits = self._listed_exits()
        doubtful = self.reach < exits.lengths[self.fragment]
        proven = np.bincount(self.fragment[doubtful], minlength=self.count) == 0
        if np.count_nonzero(proven) >= STALLED * self.count:
            return exits, proven
        # The largest fragment would cost the most, and the others will find it anyway.
        searching = ~proven
        searching[np.bincount(self.fragment).argmax()] = False
        doubtful &= searching[self.fragment]
        if self.cells is not None:
            search_cells(self.cells, exits, self.fragment, doubtful, progress, self._raised)
        else:
            ExitSearch(self.boxes, exits, self.fragment, self.reach, doubtful).run(progress)
        self.reach[doubtful] = exits.lengths[self.fragment[doubtful]]
        return exits, proven | searching

    def join(self, exits: Exits, proven: Bools) -> None:
        """Joins the fragments along their proven exits, which become edges of the tree."""
        targets = np.where(proven, self.fragment[exits.outside], np.arange(self.count))
        targets = targets.astype(np.int32)
        row_starts = np.arange(self.count + 1, dtype=np.int32)  # one arrow from each fragment
        shape = (self.count, self.count)
        graph = scipy.sparse.csr_array((np.ones(self.count), targets, row_starts), shape)
        # Following exits ends in a ring of equally long edges, of which one must go. A fragment
        # that waits is a ring by itself.
        ring = scipy.sparse.csgraph.connected_components(graph, connection="strong")[1]
        on_ring = np.flatnonzero(ring == ring[targets])
        self.count, joined = scipy.sparse.csgraph.connected_components(graph, directed=False)
        roots = np.zeros(self.count, dtype=np.int64)
        np.maximum.at(roots, joined[on_ring], on_ring)
        self.fragment = joined.astype(np.int64)[self.fragment]
        self.edges.append(np.delete(np.stack((exits.inside, exits.outside)), roots, axis=1))

    def _listed_exits(self) -> Exits:
        """The shortest listed exits. Edges that no longer leave a fragment are dropped."""
        exits = Exits.unknown(self.count)
        for block, (ends, lengths) in enumerate(self.listed):
            sides = self.fragment.take(ends)
            leaving = np.flatnonzero(sides[0] != sides[1])
            self.listed[block] = (ends.take(leaving, axis=1), lengths[leaving])
            (first, second), kept_lengths = self.listed[block]
            exits.offer_both_ways(self.fragment, first, second, kept_lengths)
        return exits
