"""Where a feature stands: a point itself, and anything else at its centroid on the ground."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..blocks import blocks
from ..table import Crs
from .ellipsoid import UNIT_SPHERE
from .mending import mended, repaired, rows_for_globe, sheet_of, sizes_of
from .sheet import lonlat_of, metres_per_unit

_BLOCK = 5_000  # shapes whose vertices are in memory at once
# An edge that is straight on the map is curved on the globe, so it is followed in steps. These
# many to the shape's size put the centroid right to about a thousandth of that size.
_POLYGON_STEPS = 64
_LINE_STEPS = 8
_PROBE_METRES = 100  # the steps that show which way the map turns
_BALANCED = 1e-9  # a shorter moment, in radii of the globe, has no direction but rounding's


def locations(shapes: Array, crs: Crs | None) -> Floats:
    """n x 2 coordinates in the layer's CRS, with NaN for a feature that has none.

    Without a CRS, the map is taken to be flat.
    """
    xy = shapes.astype(float) if shapes.ndim == 2 else _centroids(shapes)
    if shapes.ndim == 1 and crs is not None:
        _place_large_shapes(shapes, xy, crs)
    xy[~(np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1]))] = np.nan
    return xy


def _centroids(shapes: Array) -> Floats:
    xy = np.empty((len(shapes), 2))
    for block in blocks(len(shapes), _BLOCK):  # a million centroids as shapes take 200 MB
        xy[block] = _coordinates(shapely.centroid(shapes[block]))
    # The two halves of a bow tie have areas of opposite sign, which can throw it anywhere.
    lows, highs = np.hsplit(shapely.bounds(shapes), 2)
    outside = ((xy < lows) | (xy > highs)).any(axis=1) & np.isfinite(lows + highs).all(axis=1)
    thrown = np.flatnonzero(outside & (shapely.get_dimensions(shapes) == 2))
    xy[thrown] = _coordinates(shapely.centroid(repaired(shapes[thrown])))
    return xy


def _coordinates(points: Array) -> Floats:
    xy = np.full((len(points), 2), np.nan)
    coordinates, rows = shapely.get_coordinates(points, return_index=True)
    xy[rows] = coordinates
    return xy


def _place_large_shapes(shapes: Array, xy: Floats, crs: Crs) -> None:
    """Replaces their centroids on the map, in `xy`, by those on the globe.

    A shape that has none, such as the whole world or one that is off the map, keeps the map's.
    """
    rows = rows_for_globe(shapes, crs)
    if len(rows) == 0:
        return
    sheet = sheet_of(shapes, crs)
    for span in blocks(len(rows), _BLOCK):
        block = rows[span]
        # With the wrong CRS every shape may seem large, and none is worth following.
        vertices, owners = shapely.get_coordinates(shapes[block], return_index=True)
        first_vertices = vertices[np.diff(owners, prepend=-1) > 0]
        block = block[~np.isnan(_directions(first_vertices, crs)[:, 0])]
        moments = _moments(mended(shapes[block], crs), crs)
        lonlat = UNIT_SPHERE.lonlat(moments)
        centroids = crs.from_lonlat(lonlat) if sheet is None else sheet.from_lonlat(lonlat)
        found = (np.linalg.norm(moments, axis=1) > _BALANCED) & ~np.isnan(centroids[:, 0])
        xy[block[found]] = centroids[found]


def _moments(shapes: Array, crs: Crs) -> Floats:
    """For each shape, the sum of its points as vectors from the centre of the globe.

    It points at the centroid, wherever the map is cut. Areas outweigh lines, and lines points.
    """
    parts, owners = shapely.get_parts(shapes, return_index=True)
    areas = shapely.area(parts) > 0
    lines = (shapely.get_dimensions(parts) > 0) & ~np.isin(owners, owners[areas])
    points = ~np.isin(owners, owners[areas | lines])
    moments = np.zeros((len(shapes), 3))
    for chosen, moments_of in ((areas, _of_areas), (lines, _of_lines), (points, _of_points)):
        if chosen.any():
            np.add.at(moments, owners[chosen], moments_of(parts[chosen], crs))
    return moments


def _of_areas(polygons: Array, crs: Crs) -> Floats:
    """By Stokes' theorem, half the sum of the cross products of the vertices along the rings."""
    polygons = repaired(polygons)
    steps = sizes_of(polygons) / _POLYGON_STEPS
    parts, owners = shapely.get_parts(polygons, return_index=True)
    rings, part_of = shapely.get_rings(parts, return_index=True)
    owners = owners[part_of]
    starts, ends, ring_of = _edges(shapely.segmentize(rings, steps[owners]), crs)
    of_rings = _sums(np.cross(starts, ends) / 2, ring_of, len(rings))
    # The theorem wants shells to run anticlockwise, and holes clockwise.
    is_shell = np.diff(part_of, prepend=-1) > 0
    of_rings[shapely.is_ccw(rings) != is_shell] *= -1
    return _sums(of_rings, owners, len(polygons)) * _handedness(polygons, crs)


def _of_lines(lines: Array, crs: Crs) -> Floats:
    steps = sizes_of(lines) / _LINE_STEPS
    lines = lines.copy()
    long = (steps > 0) & (shapely.get_dimensions(lines) == 1)
    lines[long] = shapely.segmentize(lines[long], steps[long])
    starts, ends, line_of = _edges(lines, crs)
    lengths = np.linalg.norm(ends - starts, axis=1, keepdims=True)
    return _sums((starts + ends) / 2 * lengths, line_of, len(lines))


def _of_points(points: Array, crs: Crs) -> Floats:
    xy, owners = shapely.get_coordinates(points, return_index=True)
    return _sums(_directions(xy, crs), owners, len(points))


def _handedness(polygons: Array, crs: Crs) -> float:
    """1 if anticlockwise on the map is anticlockwise on the globe, and -1 on a mirrored map."""
    inside = _coordinates(shapely.point_on_surface(polygons))
    step = _PROBE_METRES / metres_per_unit(crs)
    here, right, above = (_directions(inside + by, crs) for by in ((0, 0), (step, 0), (0, step)))
    turns = (np.cross(right - here, above - here) * here).sum(axis=1)
    return float(np.sign(np.nansum(turns)))


def _edges(paths: Array, crs: Crs) -> tuple[Floats, Floats, Ints]:
    """The start and the end of every edge as unit vectors, and the path that it belongs to."""
    xy, path_of = shapely.get_coordinates(paths, return_index=True)
    vertices = _directions(xy, crs)
    # On an interrupted map an edge may pass over a gap, where there is no globe to follow.
    inner = (np.diff(path_of, prepend=-1) == 0) & (np.diff(path_of, append=-1) == 0)
    kept = ~(inner & np.isnan(vertices[:, 0]))
    vertices = vertices[kept]
    path_of = path_of[kept]
    starts = np.flatnonzero(np.diff(path_of) == 0)
    return vertices[starts], vertices[starts + 1], path_of[starts]


def _directions(xy: Floats, crs: Crs) -> Floats:
    lonlat = lonlat_of(xy, crs)
    # Rounding puts the pole of some layers at 90.00000001.
    return UNIT_SPHERE.points(np.where(np.abs(np.abs(lonlat) - 90) < 1e-6, lonlat.round(), lonlat))


def _sums(vectors: Floats, owners: Ints, count: int) -> Floats:
    return np.column_stack([np.bincount(owners, axis, count) for axis in vectors.T]).astype(float)
