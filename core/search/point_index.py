"""Finds, for new points, the nearest of some fixed ones, such as those of a saved model."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..kd_tree import KdTree, kd_tree
from ..progress import Progress
from ..space.distinct import distinct
from ..space.space import Space
from .by_table import DistanceTable
from .cells import Cells
from .dimension import tree_pays
from .indexes import CellIndex, TreeIndex, suits_cells
from .queries import MOST_DISTANCES, workers_for

_LEAF_SIZE = 32  # points; another size would choose differently among equally near ones
MANY_AXES = 10  # from here on, a table of all the distances can be quicker than the tree
_FEW_PAIRS = 2**14  # with no more, making a tree costs more than it saves
_FARTHEST = 1e150  # a larger coordinate's square would overflow, and the tree would find nothing
_TIED = 1e-12  # distances that differ by a smaller share may be equal but for rounding


class PointIndex:
    """Fixed points, ready for many searches. Of equally near ones it always gives the same."""

    def __init__(self, points: Floats, power: float = 2) -> None:
        """`power` is that of the Minkowski distance."""
        self._points = points
        self._power = power

    def nearest(self, points: Floats, count: int) -> Ints:
        """n x count positions, nearest first."""
        points = np.clip(points, -_FARTHEST, _FARTHEST)
        ranks = range(1, count + 1)
        if count >= len(self._points) or self._table is None:
            return self.at_ranks(points, ranks)[0]
        found, settled = self._table.nearest(points, count)
        if not settled.all():
            found[~settled] = self.at_ranks(points[~settled], ranks)[0]
        return found

    @cached_property
    def _tree(self) -> KdTree:
        return kd_tree(self._points, _LEAF_SIZE)

    @cached_property
    def _table(self) -> DistanceTable | None:
        points = self._points
        if self._power != 2 or points.shape[1] < MANY_AXES or tree_pays(points):
            return None
        return DistanceTable(points)

    def at_ranks(self, points: Floats, ranks: range) -> tuple[Ints, Floats]:
        """Positions and distances, with a column for each rank. The nearest has rank 1."""
        gaps, found = self._tree.query(points, ranks, p=self._power, workers=workers_for(points))
        return found, gaps


def nearest_saved(
    space: Space, saved: Floats, progress: Progress, rank: int = 1
) -> tuple[Ints, Floats]:
    """For each object, the `rank`-th nearest of the `saved` points in any metric, and how far."""
    # Sorted points walk the tree in order, and repeated ones are looked up once.
    objects = distinct(list(space.points.T))
    points = space.points[objects.rows]
    found: Ints = np.empty(len(points), dtype=np.int64)
    gaps: Floats = np.empty(len(points))
    if space.has_means and len(points) * len(saved) > _FEW_PAIRS:
        found, gaps = _by_index(points, saved, space.power, rank, progress)
    else:
        for block in blocks(len(points), MOST_DISTANCES // len(saved), progress):
            table = space.cross(points[block], saved)
            for _ in range(rank - 1):  # strike out the nearer ones
                table[np.arange(len(table)), table.argmin(axis=1)] = np.inf
            found[block] = table.argmin(axis=1)
            gaps[block] = table.min(axis=1)
    return found[objects.of_row], gaps[objects.of_row]


def _by_index(
    points: Floats, saved: Floats, power: float, rank: int, progress: Progress
) -> tuple[Ints, Floats]:
    """Among equally near points it is always the tree that chooses, as saved models rely on it."""
    found = np.empty((len(points), rank), dtype=np.int64)
    gaps = np.empty(found.shape)
    unsettled = np.arange(len(points))
    if suits_cells(saved, power):
        cells = CellIndex(Cells(saved, power, progress.part(0, 0)))
        listed, lengths = cells.nearest(points, rank + 1, math.inf, progress)
        found[:] = listed[:, :rank]
        gaps[:] = lengths[:, :rank]
        unsettled = np.flatnonzero((lengths[:, 1:] <= lengths[:, :-1] * (1 + _TIED)).any(axis=1))
        progress = progress.part(1, 1)
    if len(unsettled):
        tree = TreeIndex(kd_tree(saved, _LEAF_SIZE), power)
        queries = points.take(unsettled, axis=0)
        found[unsettled], gaps[unsettled] = tree.nearest(queries, rank, math.inf, progress)
    return found[:, -1], gaps[:, -1]
