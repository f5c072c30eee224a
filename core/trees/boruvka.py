"""Borůvka's rounds over neighbour lists: each fragment of the tree takes its shortest way out.

A point's list holds everything nearer than its `reach`. So a fragment's shortest listed edge is
proven if no member's reach is below it. Fragments without proof wait while others join them, and
only when the rounds stall do they look further.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..progress import Progress
from ..search.cells import Cells
from ..search.neighbours import Neighbours
from ..space.space import Space, squared_lengths
from .box_tree import MIXED, BoxTree, Exits, ExitSearch

BLOCK = 2**14  # points, whose edges then stay in the processor's cache
STALLED = 0.1  # share of the fragments that have a proven edge


def boruvka(space: Space, neighbours: Neighbours, progress: Progress) -> Ints:
    """The ends (2 x n-1) of the tree's edges, in a space that has a Minkowski power."""
    forest = _Forest(space.points.take(neighbours.order, axis=0), space.power, neighbours.cells)
    found = [forest.start(neighbours)]
    while forest.count > 1:
        done = 1 - math.log(forest.count, len(space))
        progress(done)
        found.append(forest.join(*forest.proven_exits(progress.part(done, done))))
    return np.asarray(neighbours.order[np.hstack(found)], dtype=np.int64)


class _Forest:
    def __init__(self, points: Floats, power: float, cells: Cells | None) -> None:
        self.points, self.power, self.cells, self.count = points, power, cells, len(points)
        self.fragment: Ints = np.arange(self.count)
        self.boxes: BoxTree | None = None

    def start(self, neighbours: Neighbours) -> Ints:
        """Joins each point to its nearest, and lists the edges that then lead out of a fragment."""
        near, apart, own = neighbours.near, neighbours.apart, np.arange(self.count)
        nearest = self.join(Exits(apart[:, 0], own, near[:, 0]), np.ones(self.count, dtype=bool))
        self.reach = apart[:, -1].copy()
        self.listed: list[tuple[Ints, Floats]] = []  # ends and lengths
        for start in range(0, len(own), BLOCK):
            rows = slice(start, start + BLOCK)
            others = near[rows].astype(np.int64)
            once = (others > own[rows, None]) | (
                apart[rows] >= self.reach[others]
            )  # if both list it
            new = np.flatnonzero(once & (self.fragment[others] != self.fragment[rows, None]))
            ends = np.stack((start + new // near.shape[1], others.take(new)))
            self.listed.append((ends, apart[rows].take(new)))
        return nearest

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
        if self.cells is not None:
            _search_cells(self.cells, exits, self.fragment, doubtful, progress)
        else:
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
        exits = Exits.unknown(self.count)
        for block, (ends, lengths) in enumerate(self.listed):
            sides = self.fragment.take(ends)
            leaving = np.flatnonzero(sides[0] != sides[1])
            self.listed[block] = ends, lengths = ends.take(leaving, axis=1), lengths[leaving]
            exits.offer_both_ways(self.fragment, ends[0], ends[1], lengths)
        return exits


def _search_cells(
    cells: Cells, exits: Exits, fragment: Ints, doubtful: Bools, progress: Progress
) -> None:
    """Makes `exits` exact, given that any shorter exit starts at a `doubtful` point."""
    # Any edge at all gives each fragment a first limit.
    before = np.flatnonzero(np.diff(fragment))
    lengths = np.sqrt(squared_lengths(cells.points[before] - cells.points[before + 1]))
    exits.offer_both_ways(fragment, before, before + 1, lengths)
    owners = np.array(
        [MIXED if np.ptp(fragment[rows]) else fragment[rows[0]] for rows in cells.members]
    )
    for cell, inside in enumerate(cells.members):
        progress(0)
        rows = inside[doubtful[inside]]
        if len(rows) == 0:
            continue
        own, others = fragment[rows], cells.around(cell)
        if np.ptp(own) == 0:
            others = others[owners[others] != own[0]]
        limits: Callable[[], Floats] = partial(np.take, exits.lengths, own)
        for at, outside, lengths in cells.close_pairs(cell, rows, others, limits, fragment):
            exits.offer(own[at], rows[at], outside, lengths)
