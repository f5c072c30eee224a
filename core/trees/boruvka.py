"""Borůvka's rounds over lists of edges: each fragment of the tree takes its shortest way out.

A *fragment* is a connected piece of the tree so far, and an *exit* is an edge that leaves it.
The lists hold every edge of a point that is shorter than its `reach`. So a fragment's shortest
listed edge is proven if no member's reach is below it. Fragments without proof wait while others
join them, and only when the rounds stall do they look further.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..search.cells import Cells
from ..search.indexes import suits_cells_across_gaps
from ..search.neighbours import Neighbours
from ..space.space import Space
from ..threads import in_threads
from .box_tree import BoxTree, FlooredBoxes, raised
from .cell_exits import search_cells
from .exit_search import Exits, ExitSearch
from .short_edges import LEAF_SIZE, Edges, short_edges

BLOCK = 2**14  # points, whose edges then stay in the processor's cache
STALLED = 0.1  # the rounds stall when a smaller share of the fragments has a proven exit


def tree_from_boxes(space: Space, progress: Progress) -> Ints:
    """The ends (2 x n-1) of the tree's edges, in a space with a Minkowski power and few axes."""
    boxes = BoxTree(space.points, space.power, LEAF_SIZE)
    order = boxes.renumber()
    short = short_edges(boxes, progress.part(0.2, 0.5))
    forest = _Forest(short.reach, short.batches)

    def look_further(exits: Exits, doubtful: Bools, progress: Progress) -> None:
        ExitSearch(boxes, exits, forest.fragment, forest.reach, doubtful).run(progress)

    return np.asarray(order[forest.grow(look_further, progress.part(0.5, 1))], dtype=np.int64)


def tree_from_neighbours(
    space: Space, neighbours: Neighbours, progress: Progress, floors: Floats | None = None
) -> Ints:
    """The same with any number of axes. No edge is shorter than the `floors` of its ends."""
    lists = _NeighbourLists(space, neighbours, floors)
    ends = lists.forest.grow(lists.look_further, progress)
    return np.asarray(neighbours.order[ends], dtype=np.int64)


# Makes the exits exact, given that any shorter one starts at one of the marked points.
FurtherLook = Callable[[Exits, Bools, Progress], None]


class _Forest:
    """The fragments, over points in an order that has near ones together."""

    def __init__(self, reach: Floats, listed: list[Edges]) -> None:
        self.reach = reach
        self.listed = listed
        self.count = len(reach)  # of fragments
        self.fragment: Ints = np.arange(self.count)  # of each point
        self.edges: list[Ints] = []  # the ends of those that each round added

    def grow(self, look_further: FurtherLook, progress: Progress) -> Ints:
        """The ends of the whole tree's edges."""
        while self.count > 1:
            done = 1 - math.log(self.count, len(self.fragment))
            progress(done)
            self.join(*self._proven_exits(look_further, progress.part(done, done)))
        return np.hstack(self.edges)

    def _proven_exits(self, look_further: FurtherLook, progress: Progress) -> tuple[Exits, Bools]:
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
        look_further(exits, doubtful, progress)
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
        in_threads(self._drop_inner_edges, range(len(self.listed)), Progress())
        for (first, second), lengths in self.listed:
            exits.offer_both_ways(self.fragment, first, second, lengths)
        return exits

    def _drop_inner_edges(self, batch: int) -> None:
        ends, lengths = self.listed[batch]
        sides = self.fragment.take(ends)
        leaving = np.flatnonzero(sides[0] != sides[1])
        self.listed[batch] = (ends.take(leaving, axis=1), lengths.take(leaving))


class _NeighbourLists:
    """Starts a forest from lists of nearest neighbours, over points in their order."""

    def __init__(self, space: Space, neighbours: Neighbours, floors: Floats | None) -> None:
        """Makes the first round, in which each point takes the shortest edge in its list."""
        self._space = space
        self._neighbours = neighbours
        self._cells = neighbours.cells
        self._floors = None if floors is None else floors[neighbours.order]
        reach = neighbours.apart[:, -1].copy()
        if self._floors is not None:
            np.maximum(reach, self._floors, out=reach)
        self.forest = _Forest(reach, [])
        shortest = self._shortest()
        self.forest.join(shortest, proven=shortest.lengths <= reach)
        self.forest.listed = in_threads(self._leaving, list(blocks(len(space), BLOCK)), Progress())

    def look_further(self, exits: Exits, doubtful: Bools, progress: Progress) -> None:
        forest = self.forest
        power = self._space.power
        if self._cells is None and suits_cells_across_gaps(self._space.points, power):
            self._cells = Cells(self._points(), power, progress)
        if self._cells is None:
            ExitSearch(self._boxes, exits, forest.fragment, forest.reach, doubtful).run(progress)
        else:
            search_cells(self._cells, exits, forest.fragment, doubtful, progress, self._raised)

    def _points(self) -> Floats:
        return self._space.points.take(self._neighbours.order, axis=0)

    @cached_property
    def _boxes(self) -> BoxTree:
        points = self._points()
        if self._floors is None:
            return BoxTree(points, self._space.power)
        return FlooredBoxes(points, self._space.power, self._floors)

    def _raised(self, lengths: Floats, first: Ints, second: Ints) -> Floats:
        if self._floors is None:
            return lengths
        return raised(lengths, self._floors[first], self._floors[second])

    def _shortest(self) -> Exits:
        neighbours = self._neighbours
        points = np.arange(len(self._space))
        if self._floors is None:
            return Exits(neighbours.apart[:, 0], points, neighbours.near[:, 0])
        exits = Exits.unknown(len(points))
        exits.inside[:] = points
        for rows in blocks(len(points), BLOCK):
            near = neighbours.near[rows]
            lengths = self._raised(neighbours.apart[rows], points[rows, None], near)
            best = np.arange(len(near)), lengths.argmin(axis=1)
            exits.lengths[rows] = lengths[best]
            exits.outside[rows] = near[best]
        return exits

    def _leaving(self, rows: slice) -> Edges:
        """The edges in these points' lists that leave a fragment."""
        neighbours = self._neighbours
        fragment = self.forest.fragment
        own = np.arange(rows.start, rows.stop)[:, None]
        others = neighbours.near[rows].astype(np.int64)
        lengths = neighbours.apart[rows]
        # An edge that is surely in the lists of both its ends is taken from the lower one only.
        once = (others > own) | (lengths >= neighbours.apart[:, -1][others])
        kept = np.flatnonzero(once & (fragment[others] != fragment[rows, None]))
        ends = np.stack((rows.start + kept // others.shape[1], others.take(kept)))
        return ends, self._raised(lengths.take(kept), ends[0], ends[1])
