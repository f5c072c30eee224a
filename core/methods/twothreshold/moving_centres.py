"""Centres that move with every object, and indexes that find them.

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
import scipy

from ...arraytypes import Floats, Ints
from ...space.space import Space

# A tuple, or in the plane a complex number. That is one object where a tuple is three, which
# halves the time once the centres outgrow the processor's cache.
Point = Any


class Centre:
    """A class: its position, its members' weighted sum, and what the index knows of it."""

    __slots__ = ("anchor", "at", "filed_at", "number", "room", "spans", "total", "weight")

    def __init__(self, number: int, at: Point, total: Point, weight: float) -> None:
        self.number, self.at, self.total, self.weight = number, at, total, weight
        self.anchor, self.room = at, 0.0  # within `room` of `anchor`, it may move unchecked
        self.filed_at = at
        self.spans: list[range] = []


def as_points(array: Floats) -> Iterable[Point]:
    if array.shape[1] == 2:
        return list(np.ascontiguousarray(array).view(complex).ravel().tolist())
    return zip(*array.T.tolist(), strict=True)


def coordinates(point: Point) -> Sequence[float]:
    return (point.real, point.imag) if isinstance(point, complex) else point  # type: ignore[no-any-return]


def distance_in(space: Space) -> Callable[[Point, Point], float]:
    return (lambda one, other: abs(one - other)) if space.points.shape[1] == 2 else math.dist


def absorber_in(space: Space) -> Callable[[Centre, Point, float], None]:
    """The function that adds a weighted sum to a class and moves its centre to the new mean."""

    def in_the_plane(centre: Centre, total: Point, weight: float) -> None:
        centre.weight = weight = centre.weight + weight
        centre.total = total = centre.total + total
        centre.at = total / weight

    def anywhere(centre: Centre, total: Point, weight: float) -> None:
        centre.weight = weight = centre.weight + weight
        centre.total = total = tuple(map(add, centre.total, total))
        centre.at = tuple([value / weight for value in total])

    if space.surface is None:
        return in_the_plane if space.points.shape[1] == 2 else anywhere
    major, minor = space.surface.major, space.surface.minor

    def on_the_surface(centre: Centre, total: Point, weight: float) -> None:
        # Space.settle for one point, without the cost of numpy's calls.
        centre.weight = weight = centre.weight + weight
        centre.total = total = tuple(map(add, centre.total, total))
        x, y, z, *fields = total
        depth = math.hypot(x / major, y / major, z / minor)
        at: Point = (x / depth, y / depth, z / depth) if depth else (major, 0.0, 0.0)
        centre.at = at + tuple([value / weight for value in fields]) if fields else at

    return on_the_surface


def index_for(points: Floats, reach: float) -> Grid | Table:
    """An index that gives, for any point, at least the centres that were filed within reach."""
    return Grid(points, reach) if points.shape[1] <= 3 else Table(points, reach)


class Grid:
    """For few axes: each cell lists the centres that were filed within reach of it."""

    def __init__(self, points: Floats, reach: float) -> None:
        self._reach, axes = reach, points.shape[1]
        self._low = [float(axis.min()) for axis in points.T]
        extent = max(float(axis.max()) - low for axis, low in zip(points.T, self._low, strict=True))
        # A cell's number must fit 64 bits. Two cells with one number only share a list.
        self._side = max(reach, extent / 2 ** min(60 // axes, 40))
        self._strides = [(int(extent / self._side) + 9) ** axis for axis in range(axes)]
        # Where cells would hold next to nothing, filing costs more than searching.
        while self._side < 8 * reach and self._is_sparse(points, extent):
            self._side *= 2
        self._cells: defaultdict[int, list[Centre]] = defaultdict(list)

    def _numbers(self, points: Floats) -> Ints:
        steps = np.floor((points - self._low) / self._side).astype(np.int64)
        return np.asarray(steps @ self._strides)

    def _is_sparse(self, points: Floats, extent: float) -> bool:
        most = len(points) / 4
        if (extent / self._side + 1) ** points.shape[1] <= most:
            return False
        return bool(np.count_nonzero(np.diff(np.sort(self._numbers(points)))) > most)

    def near_each(self, points: Floats) -> Iterator[Iterable[Centre]]:
        """Each answer is up to date at the time it is drawn."""
        return map(self._cells.__getitem__, self._numbers(points).tolist())

    def near(self, point: Point) -> Iterable[Centre]:
        axes = zip(coordinates(point), self._low, strict=True)
        steps = [math.floor((value - low) / self._side) for value, low in axes]
        return self._cells[sum(map(mul, steps, self._strides))]

    def file(self, centre: Centre) -> None:
        side, reach, floor = self._side, self._reach, math.floor
        spans = [
            range(
                by * floor((x - reach - low) / side), by * floor((x + reach - low) / side) + 1, by
            )
            for x, low, by in zip(coordinates(centre.at), self._low, self._strides, strict=True)
        ]
        centre.filed_at = centre.at
        if spans != centre.spans:
            if centre.spans:
                self.remove(centre)
            centre.spans = spans
            for cell in map(sum, product(*spans)):
                self._cells[cell].append(centre)

    def remove(self, centre: Centre) -> None:
        for cell in map(sum, product(*centre.spans)):
            self._cells[cell].remove(centre)


class Table:
    """For many axes, where a cell has too many neighbours: measures to every centre in bulk."""

    def __init__(self, points: Floats, reach: float) -> None:
        self._reach = reach
        self._filed = np.empty_like(points)
        self._centres = np.empty(len(points), dtype=object)
        self._slots: dict[Centre, int] = {}
        self._fresh: list[Centre] = []  # filed since the last bulk measuring

    def _within_reach(self, points: Floats) -> Iterator[list[Centre]]:
        filed = self._filed[: len(self._slots)]
        near = scipy.spatial.distance.cdist(points, filed) <= self._reach
        rows, slots = np.divmod(np.flatnonzero(near), max(len(filed), 1))
        found = self._centres[slots].tolist()
        ends = np.searchsorted(rows, np.arange(len(points) + 1)).tolist()
        return map(found.__getitem__, map(slice, ends, ends[1:]))

    def near_each(self, points: Floats) -> Iterator[Iterable[Centre]]:
        for start in range(0, len(points), 64):
            self._fresh.clear()
            for found in self._within_reach(points[start : start + 64]):
                yield found + self._fresh

    def near(self, point: Point) -> Iterable[Centre]:
        return (
            self._slots if len(self._slots) < 100 else next(self._within_reach(np.array([point])))
        )

    def file(self, centre: Centre) -> None:
        slot = self._slots.setdefault(centre, len(self._slots))
        self._filed[slot] = centre.filed_at = centre.at
        self._centres[slot] = centre
        self._fresh.append(centre)

    def remove(self, centre: Centre) -> None:
        centre.at = (math.inf,) * len(centre.at)  # answers that are already made may still list it
        slot, last = self._slots.pop(centre), len(self._slots)
        if slot != last:
            self._filed[slot], self._centres[slot] = self._filed[last], self._centres[last]
            self._slots[self._centres[slot]] = slot
