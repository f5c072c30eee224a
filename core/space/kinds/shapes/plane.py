"""Gaps between shapes on a flat map. Shapes that touch or overlap have none."""

from __future__ import annotations

import numpy as np
import shapely

from ....arraytypes import Array, Bools, Floats, Ints

# GEOS compares every segment of one shape with every segment of the other, unless one of them is
# a prepared line. Preparing pays from about this many vertices.
_INDEXED_FROM = 64


class FlatShapes:
    """Each method takes pairs of shapes by their positions, and answers in the map's units."""

    def __init__(self, shapes: Array) -> None:
        self._shapes = shapes
        self._vertices = shapely.get_num_coordinates(shapes)
        detailed = np.flatnonzero(self._vertices >= _INDEXED_FROM)
        kinds = shapely.get_type_id(shapes[detailed])
        # An index is only sure to be right about the inside of a valid shape.
        sound = shapely.is_valid(shapes[detailed])
        detailed = detailed[sound & (kinds != shapely.GeometryType.GEOMETRYCOLLECTION)]
        self._indexed = np.zeros(len(shapes), dtype=bool)
        self._indexed[detailed] = True
        self._outlines = shapes.copy()
        self._outlines[detailed] = outlines_of(shapes[detailed])
        shapely.prepare(shapes[detailed])
        shapely.prepare(self._outlines[detailed])

    def gaps(self, first: Ints, second: Ints) -> Floats:
        plain = ~(self._indexed[first] | self._indexed[second])
        gaps = np.zeros(len(first))
        gaps[plain] = shapely.distance(self._shapes[first[plain]], self._shapes[second[plain]])
        rest = np.flatnonzero(~plain)
        rest = rest[~self.touch(first[rest], second[rest])]
        starts, ends = self.nearest_points(first[rest], second[rest])
        gaps[rest] = np.linalg.norm(ends - starts, axis=1)
        return gaps

    def touch(self, first: Ints, second: Ints) -> Bools:
        """Whether the shapes have a point in common."""
        leading, other = self._indexed_first(first, second)
        quick = self._indexed[leading]
        shapes = self._shapes
        touch = np.empty(len(first), dtype=bool)
        touch[quick] = shapely.intersects(shapes[leading[quick]], shapes[other[quick]])
        # Unlike `intersects`, this never fails on invalid shapes.
        touch[~quick] = shapely.distance(shapes[leading[~quick]], shapes[other[~quick]]) == 0
        return touch

    def nearest_points(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Where each shape of `first` is nearest its partner, and where the partner is."""
        leading, other = self._indexed_first(first, second)
        shapes = self._shapes[leading]
        apart = np.flatnonzero(self._indexed[leading])
        apart = apart[~self.touch(leading[apart], other[apart])]
        shapes[apart] = self._outlines[leading[apart]]
        lines = shapely.shortest_line(shapes, self._shapes[other])
        points = shapely.get_coordinates(lines).reshape(-1, 2, 2)
        swapped = leading != first
        points[swapped] = points[swapped, ::-1]
        return points[:, 0], points[:, 1]

    def _indexed_first(self, first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """The pairs, each led by the shape whose index saves the most."""
        saved_by_first = np.where(self._indexed[first], self._vertices[first], 0)
        swap = self._indexed[second] & (self._vertices[second] > saved_by_first)
        return np.where(swap, second, first), np.where(swap, first, second)


def outlines_of(shapes: Array) -> Array:
    """Polygons as their rings. Other shapes stay as they are."""
    rings = shapely.boundary(shapes)  # None for a collection
    is_area = (shapely.get_dimensions(shapes) == 2) & ~shapely.is_missing(rings)
    return np.where(is_area, rings, shapes)
