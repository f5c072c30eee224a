"""Fixed points, ready for searches: in a KD-tree where that rules out enough, or else in cells."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..kd_tree import KdTree, kd_tree
from ..progress import Progress
from ..space.space import members
from .cells import CELL, Cells
from .centres import nearest_centres
from .dimension import tree_pays
from .queries import query_blocks, workers_for

# These change only the speed, and were set by trial.
_MANY_AXES = {2: 11, math.inf: 16}  # by Minkowski power: from here on, cells can beat a KD-tree,
_MANY_OTHER_AXES = 8  # at any other power,
FEWEST_CELLS = 8  # if the points fill more than so many
_JUDGED = 500  # points, among which an axis is varied
_RARE = 0.1  # if more than this share differ from its median
_BLOCK = 2**15  # queries that are put in their cells between two checks for a cancel
_LONGEST_COUNTED = 2**13  # queries between two checks for a cancel
_SAMPLED = 2  # points for each entry of a list, that give it a first limit
_FEWEST_SAMPLED = 64

_MARGIN = 1e-9  # a share by which that limit is overstated, to cover rounding


def suits_cells(points: Floats, power: float) -> bool:
    """Whether cells are searched more quickly than a KD-tree, at this Minkowski power."""
    if not _fills_cells(points, power):
        return False
    # Only a matrix product is quick over a wide category, whose axes have nearly all one value.
    if power != 2 and _varied_axes(points) < _many_axes(power):
        return False
    return not tree_pays(points)


def suits_cells_across_gaps(points: Floats, power: float) -> bool:
    """The same for the nearest point beyond a gap, such as that between a category's levels.

    Boxes are then slow with many axes, however few of them the near neighbours fill. At higher
    powers, cells are slower still.
    """
    return _fills_cells(points, power) if power <= 2 else suits_cells(points, power)


def _fills_cells(points: Floats, power: float) -> bool:
    size, axes = points.shape
    return bool(axes >= _many_axes(power) and size > FEWEST_CELLS * CELL)


def _many_axes(power: float) -> int:
    return _MANY_AXES.get(power, _MANY_OTHER_AXES)


def _varied_axes(points: Floats) -> int:
    sample = points[:: 1 + len(points) // _JUDGED]
    unusual = np.mean(sample != np.median(sample, axis=0), axis=0)
    return int(np.count_nonzero(unusual > _RARE))


def index_of(
    points: Floats, power: float, progress: Progress, leaf_size: int = 16, tight_boxes: bool = True
) -> TreeIndex | CellIndex:
    """`power` is that of the Minkowski distance. The last two are for a tree, if it is one."""
    if suits_cells(points, power):
        return CellIndex(Cells(points, power, progress))
    return TreeIndex(kd_tree(points, leaf_size, tight_boxes=tight_boxes), power)


class TreeIndex:
    def __init__(self, tree: KdTree, power: float) -> None:
        self._tree = tree
        self._power = power
        self.order: Ints = tree.indices  # with near points together: the quickest to ask in

    def nearest(
        self, queries: Floats, width: int, limit: float, progress: Progress
    ) -> tuple[Ints, Floats]:
        """Each query's `width` nearest points below `limit`, nearest first, and how far.

        There must be so many points. Short lists are filled up with their count, at infinity.
        """
        found = []
        gaps = []
        for block in query_blocks(queries, self._tree.n, progress):
            lengths, positions = self._tree.query(
                queries[block],
                range(1, width + 1),
                p=self._power,
                distance_upper_bound=limit,
                workers=workers_for(queries[block]),
            )
            found.append(positions)
            gaps.append(lengths)
        if len(found) == 1:
            return found[0], gaps[0]
        return np.vstack(found), np.vstack(gaps)

    def count_within(
        self, queries: Floats, limit: float, enough: float, progress: Progress
    ) -> Ints:
        """Counts the points within `limit` of each query. A count may stop once it is `enough`."""
        counts = np.empty(len(queries), dtype=np.int64)
        for block in blocks(len(queries), _LONGEST_COUNTED, progress):
            counts[block] = self._tree.query_ball_point(
                queries[block], limit, p=self._power, workers=-1, return_length=True
            )
        return counts


class CellIndex:
    """Answers as a `TreeIndex` does, and most quickly for many queries at a time."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self.order: Ints = np.concatenate(cells.members)

    def nearest(
        self, queries: Floats, width: int, limit: float, progress: Progress
    ) -> tuple[Ints, Floats]:
        found = np.empty((len(queries), width), dtype=np.int64)
        gaps = np.empty(found.shape)
        for cell, rows in self._by_cell(queries, progress):
            found[rows], gaps[rows] = self.nearest_around(cell, queries[rows], width, limit)
        return found, gaps

    def count_within(
        self, queries: Floats, limit: float, enough: float, progress: Progress
    ) -> Ints:
        counts = np.zeros(len(queries), dtype=np.int64)
        for cell, rows in self._by_cell(queries, progress):
            limits = np.full(len(rows), limit, dtype=float)
            around = self._cells.around(cell)
            for at, _, _ in self._cells.close_pairs(cell, queries[rows], around, limits.copy):
                counts[rows] += np.bincount(at, minlength=len(rows))
                limits[counts[rows] >= enough] = 0
        return counts

    def _by_cell(self, queries: Floats, progress: Progress) -> Iterator[tuple[int, Ints]]:
        """The queries in batches, each with the cell that they are nearest to."""
        centres = self._cells.centres
        homes = np.empty(len(queries), dtype=np.int64)
        for block in blocks(len(queries), _BLOCK, progress.part(0, 0)):
            homes[block] = nearest_centres(queries[block], centres)
        done = 0
        for cell, inside in enumerate(members(homes, len(centres))):
            for rows in self._cells.batches(inside):
                progress(done / len(queries))
                yield cell, rows
                done += len(rows)

    def nearest_around(
        self, cell: int, queries: Floats, width: int, limit: float = math.inf
    ) -> tuple[Ints, Floats]:
        """`nearest`, for a batch of queries in or near one cell."""
        cells = self._cells
        around = cells.around(cell)
        # A few points of the nearest cells tell how far the lists can reach at most.
        enough = max(_SAMPLED * width, _FEWEST_SAMPLED)
        first = 1 + int(np.searchsorted(cells.sizes[around].cumsum(), enough))
        sample = np.concatenate([cells.members[other] for other in around[:first]])[:enough]
        table = scipy.spatial.distance.cdist(
            queries, cells.points[sample], "minkowski", p=cells.power
        )
        reach = np.partition(table, width - 1, axis=1)[:, width - 1]
        # The lists start with entries that stand for nobody, just beyond that.
        beyond = np.minimum(reach * (1 + _MARGIN) + 2 * cells.resolution, limit)
        gaps = beyond[:, None].repeat(width, axis=1)
        found = np.full(gaps.shape, len(cells.points), dtype=np.int64)
        limits = gaps[:, -1].copy  # a view's method: it gives the limits as they then are
        for at, more, lengths in cells.close_pairs(cell, queries, around, limits):
            _merge_into(found, gaps, at, more, lengths)
        gaps[found == len(cells.points)] = np.inf
        return found, gaps


def _merge_into(found: Ints, gaps: Floats, at: Ints, more: Ints, lengths: Floats) -> None:
    """Takes new entries into the lists `at`, which is sorted. Of equally near, the earlier stay."""
    rows, starts, counts = np.unique(at, return_index=True, return_counts=True)
    width = found.shape[1]
    # Each list is followed by its new entries, in a table as wide as the longest needs.
    new = np.arange(len(rows)).repeat(counts), width + np.arange(len(at)) - starts.repeat(counts)
    all_gaps = np.full((len(rows), width + counts.max()), np.inf)
    all_gaps[:, :width] = gaps[rows]
    all_gaps[new] = lengths
    all_found = np.zeros(all_gaps.shape, dtype=np.int64)
    all_found[:, :width] = found[rows]
    all_found[new] = more
    # Only those that can make a list are sorted, as a crowd nearby offers it thousands.
    last = np.partition(all_gaps, width - 1, axis=1)[:, width - 1, None]
    kept = np.flatnonzero(all_gaps <= last)
    lists = kept // all_gaps.shape[1]
    kept = kept[np.lexsort((all_gaps.take(kept), lists))]
    least = kept[np.searchsorted(lists, np.arange(len(rows)))[:, None] + np.arange(width)]
    gaps[rows] = all_gaps.take(least)
    found[rows] = all_found.take(least)
