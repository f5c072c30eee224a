"""Shapes on the ground: on the map's own plane where that is true to scale, or on the globe.

GEOS measures only in a plane. So on the globe, each pair is drawn on a stereographic map centred
near its smaller shape. That map keeps angles and has no cut nearby, so it shows where the two
shapes are nearest. The gap is then measured between those two points on the ellipsoid.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np
import shapely

from ....arraytypes import Array, Floats, Ints
from ....blocks import blocks
from ....geo.ellipsoid import Ellipsoid
from ....geo.mending import mended, sheet_of, sizes_of
from ....geo.sheet import lonlat_of, metres_per_unit
from ....progress import Progress
from ....table import Crs
from .plane import FlatShapes, outlines_of

# An edge that is straight on the map is curved on the globe, so it is followed in steps.
_STEP_METRES = 1000  # these stray from it by about 2 cm
_MOST_STEPS = 200  # across one shape, which bounds the vertices of a country
_MAPS_A_RADIUS = 8  # so the centres of the local maps are about 800 km apart
_TOUCHING_METRES = 1e-3  # a smaller gap is rounding, as between shapes on both sides of the cut
_VERTICES_A_CHECK = 2**17  # for a cancel
_STRAY_SHARE = 1e-4  # of a shape's size: more than its steps stray from its edges


class Surface(Protocol):
    """Boxes are in ground coordinates, and no gap is shorter than that between the two boxes."""

    lows: Floats
    highs: Floats
    vertices: Ints  # how many each shape has

    def gaps(self, first: Ints, second: Ints) -> Floats: ...

    def nearest_points(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """In the layer's coordinates."""


class Plane:
    def __init__(self, shapes: Array, unit: float) -> None:
        self._shapes = FlatShapes(shapes)
        self._unit = unit
        self.vertices = shapely.get_num_coordinates(shapes)
        self.lows, self.highs = np.hsplit(shapely.bounds(shapes) * unit, 2)

    def gaps(self, first: Ints, second: Ints) -> Floats:
        return self._shapes.gaps(first, second) * self._unit

    def nearest_points(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        return self._shapes.nearest_points(first, second)


class Globe:
    """A shape that is partly off the map has a box of NaN, and must not be asked about.

    *Directions* are Earth-centred coordinates over the semi-axes, and so lie on the unit sphere.
    """

    def __init__(self, shapes: Array, crs: Crs, ellipsoid: Ellipsoid, progress: Progress) -> None:
        self._from_lonlat = (sheet_of(shapes, crs) or crs).from_lonlat
        self._ellipsoid = ellipsoid
        self._axes = np.array([ellipsoid.major, ellipsoid.major, ellipsoid.minor])
        shapes = mended(shapes, crs)
        self._on_map = FlatShapes(shapes)
        progress(0.2)
        shapes = _in_steps(shapes, _STEP_METRES / metres_per_unit(crs))
        self.vertices = shapely.get_num_coordinates(shapes)
        xy, owners = shapely.get_coordinates(shapes, return_index=True)
        parts = blocks(len(xy), _VERTICES_A_CHECK, progress.part(0.3, 0.7))
        places = np.vstack([ellipsoid.points(lonlat_of(xy[part], crs)) for part in parts])
        directions = np.nan_to_num(places / self._axes)
        shapes = shapely.force_3d(shapes)
        progress(0.8)
        self._shapes = shapely.set_coordinates(shapes, directions)
        progress(0.9)

        starts = np.searchsorted(owners, np.arange(len(shapes)))
        lows = np.minimum.reduceat(places, starts)
        highs = np.maximum.reduceat(places, starts)
        self._sizes = np.linalg.norm(highs - lows, axis=1)
        # The globe bulges out between the vertices.
        bulges = self._sizes[:, None] ** 2 / (4 * ellipsoid.minor) + _TOUCHING_METRES
        self.lows = lows - bulges
        self.highs = highs + bulges
        cells = np.round(directions[starts] * _MAPS_A_RADIUS).astype(np.int64)
        codes = np.ravel_multi_index((cells + _MAPS_A_RADIUS).T, (2 * _MAPS_A_RADIUS + 1,) * 3)
        _, firsts, self._map_of = np.unique(codes, return_index=True, return_inverse=True)
        self._cells = cells[firsts]

    def gaps(self, first: Ints, second: Ints) -> Floats:
        starts, ends = self._nearest_places(first, second)
        gaps = self._ellipsoid.arcs(np.linalg.norm(ends - starts, axis=1))
        gaps[gaps < _TOUCHING_METRES] = 0
        # What touches on the layer's map touches, whatever the steps make of it.
        sizes = np.maximum(self._sizes[first], self._sizes[second])
        doubtful = (gaps < _STRAY_SHARE * sizes) | (sizes > self._ellipsoid.major)
        pairs = np.flatnonzero(doubtful & (gaps > 0))
        gaps[pairs[self._on_map.touch(first[pairs], second[pairs])]] = 0
        return gaps

    def nearest_points(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        starts, ends = self._nearest_places(first, second)
        to_lonlat = self._ellipsoid.lonlat
        return self._from_lonlat(to_lonlat(starts)), self._from_lonlat(to_lonlat(ends))

    def _nearest_places(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        starts = np.empty((len(first), 3))
        ends = np.empty((len(first), 3))
        maps = self._map_of[np.where(self._sizes[first] <= self._sizes[second], first, second)]
        for number in np.unique(maps):
            pairs = np.flatnonzero(maps == number)
            local = _Stereographic(self._cells[number])
            shown, at = np.unique(np.append(first[pairs], second[pairs]), return_inverse=True)
            shapes = self._shapes[shown]
            # A polygon around the far side of the globe would be drawn inside out.
            far_side = -local.centre * self._axes
            around = ((self.lows[shown] <= far_side) & (far_side <= self.highs[shown])).all(axis=1)
            shapes[around] = outlines_of(shapes[around])
            drawn = FlatShapes(shapely.transform(shapes, local.draw, include_z=True))
            here, there = drawn.nearest_points(*np.split(at, 2))
            starts[pairs] = local.directions(here) * self._axes
            ends[pairs] = local.directions(there) * self._axes
        return starts, ends


class _Stereographic:
    """The unit sphere as seen from the point opposite `centre`."""

    def __init__(self, towards: Ints) -> None:
        self.centre = towards / np.linalg.norm(towards)
        across = np.cross(self.centre, np.eye(3)[np.abs(towards).argmin()])
        across /= np.linalg.norm(across)
        self._frame = np.array([across, np.cross(self.centre, across), self.centre])

    def draw(self, directions: Floats) -> Floats:
        """x and y on the map, and a z that means nothing."""
        turned = np.einsum("ij,kj->ik", directions, self._frame)
        return np.asarray(turned / np.maximum(1 + turned[:, 2:], np.finfo(float).eps))

    def directions(self, xy: Floats) -> Floats:
        squares = (xy * xy).sum(axis=1, keepdims=True)
        turned = np.hstack((2 * xy, 1 - squares)) / (1 + squares)
        return np.asarray(np.einsum("ik,kj->ij", turned, self._frame))


def _in_steps(shapes: Array, step: float) -> Array:
    """The shapes, with more vertices along their long edges."""
    sizes = sizes_of(shapes)
    long = np.flatnonzero(sizes > step)
    shapes = shapes.copy()
    # GEOS would drop a part of an invalid shape. Each part is repaired alone, or where two
    # overlap there would be a hole.
    broken = long[~shapely.is_valid(shapes[long])]
    if len(broken):
        parts, owners = shapely.get_parts(shapes[broken], return_index=True)
        shapes[broken] = shapely.geometrycollections(shapely.make_valid(parts), indices=owners)
    shapes[long] = shapely.segmentize(shapes[long], np.maximum(step, sizes[long] / _MOST_STEPS))
    return shapes
