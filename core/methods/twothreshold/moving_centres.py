"""Centres that move with every object, and a grid that finds them.

A loop over such objects cannot be vectorised, and one numpy call costs more than a whole step in
plain Python. So points are Python values here, and an index gives each a few centres to look at.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from operator import add, mul
from typing import Any

import numpy as np

from ...arraytypes import Floats, Ints
from ...space.space import Space

# A tuple, or in the plane a complex number. That is one object where a tuple is three, which
# halves the time once the centres outgrow the processor's cache.
Point = Any

# These were set by trial, and `make bench` guards the speed that they give.
MOST_GRID_AXES = 3  # with more, a cell has too many neighbours
_WIDEST_CELL = 8  # reaches: cells of sparse data stop doubling at this side
_SPARSE_CELL = 4  # objects: with fewer on average, cells are too small

_SPARE_CELLS = 9  # on each axis, as a centre's reach passes the edges of the data


class MovingCentre:
    """A class: its position, its members' weighted sum, and what the index knows of it."""

    __slots__ = ("anchor", "at", "filed_at", "number", "room", "spans", "total", "weight")

    def __init__(self, number: int, at: Point, total: Point, weight: float) -> None:
        self.number = number
        self.at = at
        self.total = total
        self.weight = weight
        self.anchor = at
        self.room = 0.0  # within `room` of `anchor`, it may move unchecked
        self.filed_at = at
        self.spans: list[range] = []  # in a grid: the cells that list it, on each axis


def as_points(array: Floats) -> Iterable[Point]:
    if array.shape[1] == 2:
        return list(np.ascontiguousarray(array).view(complex).ravel().tolist())
    return zip(*array.T.tolist(), strict=True)


def coordinates(point: Point) -> Sequence[float]:
    if isinstance(point, complex):
        return point.real, point.imag
    return tuple(point)


def distance_in(space: Space) -> Callable[[Point, Point], float]:
    if space.points.shape[1] == 2:
        return lambda one, other: abs(one - other)
    return math.dist


def absorber_in(space: Space) -> Callable[[MovingCentre, Point, float], None]:
    """The function that adds a weighted sum to a class and moves its centre to the new mean."""

    def in_the_plane(centre: MovingCentre, total: Point, weight: float) -> None:
        centre.weight += weight
        centre.total += total
        centre.at = centre.total / centre.weight

    def anywhere(centre: MovingCentre, total: Point, weight: float) -> None:
        centre.weight += weight
        centre.total = tuple(map(add, centre.total, total))
        centre.at = tuple([value / centre.weight for value in centre.total])

    if space.surface is None:
        return in_the_plane if space.points.shape[1] == 2 else anywhere
    major = space.surface.major
    minor = space.surface.minor

    def on_the_surface(centre: MovingCentre, total: Point, weight: float) -> None:
        # Space.settle for one point, without the cost of numpy's calls.
        centre.weight += weight
        centre.total = tuple(map(add, centre.total, total))
        x, y, z, *fields = centre.total
        depth = math.hypot(x / major, y / major, z / minor)
        at: Point = (x / depth, y / depth, z / depth) if depth else (major, 0.0, 0.0)
        centre.at = at + tuple([value / centre.weight for value in fields]) if fields else at

    return on_the_surface


class CentreGrid:
    """For few axes: each cell lists the centres that were filed within reach of it."""

    def __init__(self, points: Floats, reach: float) -> None:
        self._reach = reach
        axes = points.shape[1]
        self._low = [float(axis.min()) for axis in points.T]
        extent = max(float(axis.max()) - low for axis, low in zip(points.T, self._low, strict=True))
        # A cell's number must fit 64 bits. Two cells with one number only share a list.
        self._side = max(reach, extent / 2 ** min(60 // axes, 40))
        cells_per_axis = int(extent / self._side) + _SPARE_CELLS
        self._strides = [cells_per_axis**axis for axis in range(axes)]
        # Where cells would hold next to nothing, filing costs more than searching.
        while self._side < _WIDEST_CELL * reach and self._is_sparse(points, extent):
            self._side *= 2
        self._cells: defaultdict[int, list[MovingCentre]] = defaultdict(list)

    def _numbers(self, points: Floats) -> Ints:
        steps = np.floor((points - self._low) / self._side).astype(np.int64)
        return np.asarray(steps @ self._strides)

    def _is_sparse(self, points: Floats, extent: float) -> bool:
        most = len(points) / _SPARSE_CELL
        if (extent / self._side + 1) ** points.shape[1] <= most:
            return False
        changes_of_cell = np.count_nonzero(np.diff(np.sort(self._numbers(points))))
        return bool(changes_of_cell > most)

    def near_each(self, points: Floats) -> Iterator[Iterable[MovingCentre]]:
        """Each answer is up to date at the time it is drawn."""
        return map(self._cells.__getitem__, self._numbers(points).tolist())

    def near(self, point: Point) -> Iterable[MovingCentre]:
        axes = zip(coordinates(point), self._low, strict=True)
        steps = [math.floor((value - low) / self._side) for value, low in axes]
        return self._cells[sum(map(mul, steps, self._strides))]

    def file(self, centre: MovingCentre) -> None:
        # A cell's number is the sum, over the axes, of its step along each times that stride.
        spans = []
        for value, low, stride in zip(
            coordinates(centre.at), self._low, self._strides, strict=True
        ):
            first = math.floor((value - self._reach - low) / self._side)
            last = math.floor((value + self._reach - low) / self._side)
            spans.append(range(first * stride, last * stride + 1, stride))
        centre.filed_at = centre.at
        if spans != centre.spans:
            if centre.spans:
                self.remove(centre)
            centre.spans = spans
            for cell in map(sum, product(*spans)):
                self._cells[cell].append(centre)

    def remove(self, centre: MovingCentre) -> None:
        for cell in map(sum, product(*centre.spans)):
            self._cells[cell].remove(centre)
