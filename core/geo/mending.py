"""Makes shapes fit to measure: repairs invalid polygons, and mends shapes that the cut has torn.

A shape is *torn* when it lies across the map's cut without being split there, so that an edge
from 179° to -179° is drawn right across the map. Reprojecting a layer does that to shapes.
"""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..table import Crs
from .sheet import ON_THE_CUT, Sheet, metres_per_unit

# A smaller shape cannot be torn, and its centroid on the map is within about 0.5% of its size
# from that on the globe.
LARGE_METRES = 150_000
# Degrees of longitude beyond which one edge is taken to go the other way round the globe. A line
# takes the short way, but a polygon may well be a box that is wider than half of the map.
_LINE_LEAP = 180
_POLYGON_LEAP = 270
_POLAR = 45  # degrees of latitude beyond which a ring around the globe encloses the pole


def sizes_of(shapes: Array) -> Floats:
    """The longer side of each shape's bounding box; NaN where there is no shape."""
    west, south, east, north = shapely.bounds(shapes).T
    return np.asarray(np.maximum(east - west, north - south))


def large_rows(shapes: Array, crs: Crs) -> Ints:
    """The shapes that are large enough for the curve of the globe to matter."""
    sizes = sizes_of(shapes) * metres_per_unit(crs)
    return np.flatnonzero(np.isfinite(sizes) & (sizes > LARGE_METRES))


def sheet_of(shapes: Array, crs: Crs | None) -> Sheet | None:
    return Sheet.of(crs, shapely.bounds(shapes).reshape(-1, 2))


def repaired(polygons: Array) -> Array:
    """Valid polygons. One that has no area becomes its hull, a line or a point."""
    broken = np.flatnonzero(~shapely.is_valid(polygons))
    valid = shapely.make_valid(polygons[broken])
    # Repairs can leave spikes as loose lines, which not every version of GEOS can compare.
    areas = shapely.buffer(valid, 0)
    polygons = polygons.copy()
    polygons[broken] = np.where(shapely.is_empty(areas), shapely.convex_hull(valid), areas)
    return polygons


def in_sheet_degrees(shapes: Array, sheet: Sheet) -> Array:
    """The shapes in sheet degrees, with None for one that is partly off the map."""
    xy, owners = shapely.get_coordinates(shapes, return_index=True)
    degrees = sheet.to_degrees(xy)
    on_map = np.ones(len(shapes), dtype=bool)
    on_map[owners[np.isnan(degrees[:, 0])]] = False
    moved = np.full(len(shapes), None, dtype=object)
    moved[on_map] = shapely.set_coordinates(shapes[on_map], degrees[on_map[owners]])
    return moved


def shifted(shapes: Array, east: float) -> Array:
    return np.asarray(shapely.transform(shapes, lambda degrees: degrees + (east, 0)))


def mended(shapes: Array, crs: Crs | None) -> Array:
    """The shapes on the same map, with each torn one split into a part on either side."""
    if crs is None:
        return shapes
    rows = large_rows(shapes, crs)
    sheet = sheet_of(shapes, crs) if len(rows) else None
    if sheet is None:
        return shapes
    parts, owners = shapely.get_parts(shapes[rows], return_index=True)
    in_degrees = in_sheet_degrees(parts, sheet)
    degrees, part_of = shapely.get_coordinates(in_degrees, return_index=True)
    leaping = (_turns(degrees, _LINE_LEAP) != 0) & (np.diff(part_of) == 0)
    suspects = np.unique(part_of[1:][leaping])
    whole = np.array([_unwrapped(part) for part in in_degrees[suspects]], dtype=object)
    torn = suspects[~shapely.is_missing(whole)]
    if len(torn) == 0:
        return shapes
    sides, side_of = _sides(whole[~shapely.is_missing(whole)])
    sound = np.isin(owners, owners[torn])
    sound[torn] = False
    parts = np.append(parts[sound], shapely.transform(sides, sheet.from_degrees))
    return _with_parts(shapes, parts, rows[np.append(owners[sound], owners[torn[side_of]])])


def _turns(degrees: Floats, leap: float) -> Floats:
    """For each edge of a path: 1 if it leaves the map eastwards, -1 if westwards, and else 0."""
    steps = np.diff(degrees[:, 0])
    # An edge from one side of the map to the other goes all the way round, as Antarctica's does.
    leaps = (np.abs(steps) > leap) & (np.abs(steps) < 360 - ON_THE_CUT)
    at_pole = np.abs(degrees[:, 1]) > 90 - 2 * ON_THE_CUT  # where longitude means nothing
    return np.where(leaps & ~at_pole[:-1] & ~at_pole[1:], -np.sign(steps), 0)


def _unwrapped_path(path: shapely.Geometry, leap: float) -> tuple[Floats, bool]:
    """The path's vertices, running on beyond 0 or 360 where it leaps, and whether it does."""
    degrees = shapely.get_coordinates(path)
    turns = _turns(degrees, leap)
    degrees[1:, 0] += 360 * np.cumsum(turns)
    return degrees, bool(turns.any())


def _unwrapped(part: shapely.Geometry) -> shapely.Geometry | None:
    """A torn line or polygon in one piece that reaches beyond the map; None if it is not torn."""
    if isinstance(part, shapely.LineString):
        return shapely.LineString(_unwrapped_path(part, _LINE_LEAP)[0])
    if not isinstance(part, shapely.Polygon):
        return None
    shell, torn = _unwrapped_path(part.exterior, _POLYGON_LEAP)
    if not torn:
        return None
    if abs(shell[0, 0] - shell[-1, 0]) > 180:  # it has gone once around the globe
        if np.abs(shell[:, 1]).min() < _POLAR and np.abs(shell[:, 1]).max() < 90 - ON_THE_CUT:
            return None
        pole = 90 * np.sign(shell[np.abs(shell[:, 1]).argmax(), 1])
        shell = np.vstack((shell, (shell[-1, 0], pole), (shell[0, 0], pole)))
    holes = [_unwrapped_path(ring, _POLYGON_LEAP)[0] for ring in part.interiors]
    middle = (shell[:, 0].min() + shell[:, 0].max()) / 2
    for hole in holes:
        hole[:, 0] += 360 * np.round((middle - hole[:, 0].mean()) / 360)
    return repaired(np.array([shapely.Polygon(shell, holes)]))[0]


def _sides(whole: Array) -> tuple[Array, Ints]:
    """Cuts unwrapped shapes at the map's edges: the pieces, back on the map, and whose they are."""
    west, _, east, _ = shapely.bounds(whole).T
    sides, owners = [], []
    for turn in range(int(west.min() // 360), int(east.max() // 360) + 1):
        clipped = shapely.intersection(shifted(whole, -360 * turn), shapely.box(0, -91, 360, 91))
        pieces, owner = shapely.get_parts(clipped, return_index=True)
        # A shape that only touches the edge leaves a line or a point on the other side.
        kept = shapely.get_dimensions(pieces) == shapely.get_dimensions(whole[owner])
        kept &= ~shapely.is_empty(pieces)
        sides.append(pieces[kept])
        owners.append(owner[kept])
    # A vertex every degree lets the new sides follow a curved edge of the map.
    return shapely.segmentize(np.concatenate(sides), 1), np.concatenate(owners)


def _with_parts(shapes: Array, parts: Array, rows: Ints) -> Array:
    """A copy of `shapes` in which each of `rows` is made of the parts given for it."""
    shapes = shapes.copy()
    order = np.argsort(rows, kind="stable")
    parts, rows = shapely.force_2d(parts[order]), rows[order]
    for kind, collect in (
        (shapely.GeometryType.LINESTRING, shapely.multilinestrings),
        (shapely.GeometryType.POLYGON, shapely.multipolygons),
    ):
        chosen = shapely.get_type_id(parts) == kind
        if chosen.any():
            collect(parts[chosen], indices=rows[chosen], out=shapes)
    return shapes
