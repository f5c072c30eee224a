"""A fine grid over objects with few axes, whose cells stand in for the objects in a search.

A cell has the weight and the mean of its objects, so any centres have the same error on the cells
as on the objects, but for a constant and for the few cells that a border crosses. Unlike a sample,
the cells miss nothing and have no chance in them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..search.centres import Screen
from ..space.space import Space, class_means

# These were set by trial, and `make bench` guards the speed that they give.
_MOST_AXES = 3
_FEWEST_OBJECTS = 50_000
_CELLS_PER_CLASS = 400  # at least: a class is then twenty cells wide
_AIM = 4  # times as many cells as are needed, so that one more division seldom is
_FEWEST_CELLS = 15_000
_OBJECTS_PER_CELL = 3  # at least, or the grid saves too little
_MOST_DIVISIONS = 5
_BLOCK = 2**15  # objects; they should stay in the processor's cache
_INSIDE = 1 + 1e-9  # widens the grid, so that the farthest object is in its last cell
_ROUNDING = 1e-12  # of the largest coordinate: how far an object or a mean may lie outside its cell


@dataclass(frozen=True)
class Grid:
    cells: Space  # those that hold objects
    of_object: Ints  # its cell
    diagonal: float  # of a cell

    def guess(self, centres: Floats) -> tuple[Ints, Floats]:
        """For each object, the centre nearest to its cell, and a lower bound on its lead."""
        labels, leads = Screen(self.cells.points).nearest(centres)
        return labels[self.of_object], (leads - 2 * self.diagonal)[self.of_object]


def grid_for(space: Space, clusters: int, progress: Progress) -> Grid | None:
    """A grid that is fine enough for so many classes. None if it would save little.

    Occupied cells are divided again and again, so empty space and far outliers cost little.
    """
    size, axes = space.points.shape
    needed = max(_CELLS_PER_CLASS * clusters, _FEWEST_CELLS)
    if axes > _MOST_AXES or size < max(_FEWEST_OBJECTS, _OBJECTS_PER_CELL * needed):
        return None
    lows = np.array([axis.min() for axis in space.points.T])
    highs = np.array([axis.max() for axis in space.points.T])
    extent = float((highs - lows).max()) * _INSIDE
    rounding = _ROUNDING * float(np.abs([lows, highs]).max())
    if extent <= rounding:
        return None

    places = np.subtract(space.points.T, lows[:, None], order="C")
    places /= extent
    of_object = np.zeros(size, dtype=np.int64)
    masses = np.ones(1)
    across = 1  # cells along the extent
    for _ in range(_MOST_DIVISIONS):
        progress(0)
        # As if the objects lay on a surface. No more keys than objects, to keep the tables small.
        parts = math.ceil((_AIM * needed / _effective_cells(masses)) ** (1 / min(axes, 2)))
        parts = max(min(parts, int((size / len(masses)) ** (1 / axes))), 2)
        across *= parts
        _divide(of_object, places, parts)
        masses = np.asarray(np.bincount(of_object, space.weights), dtype=float)
        occupied = masses > 0
        of_object = (np.cumsum(occupied, dtype=np.int64) - 1)[of_object]
        masses = masses[occupied]
        if _OBJECTS_PER_CELL * len(masses) > size:
            return None
        if _effective_cells(masses) >= needed:
            means = class_means(space.points, space.weights, of_object, len(masses))
            cells = Space(means, masses, np.ones(len(means), np.int64), surface=space.surface)
            return Grid(cells, of_object, (extent / across + 2 * rounding) * math.sqrt(axes))
    return None


def _divide(cells: Ints, places: Floats, parts: int) -> None:
    """Cuts each cell into `parts` along every axis, and renumbers `cells` in place.

    `places` has a row for each axis: where each object lies in its cell, from 0 to under 1.
    """
    for block in blocks(len(cells), _BLOCK):
        keys = cells[block]
        for along in places[:, block]:
            along *= parts
            part = along.astype(np.int32)
            along -= part
            keys *= parts
            keys += part


def _effective_cells(masses: Floats) -> float:
    """So many cells of equal weight would serve as well.

    In the plane, k-means spreads its centres as the square root of the density (Zador).
    """
    return float(np.sqrt(masses).sum() ** 2 / masses.sum())
