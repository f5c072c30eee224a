"""Makes shapes fit to measure: repairs invalid polygons, and mends shapes that the cut has torn.

A shape is *torn* when it lies across the map's cut without being split there, so that an edge
from 179° to -179° is drawn right across the map. Reprojecting a layer does that to shapes.
On an interrupted map, a shape is torn in the same way by each inner cut that it crosses.
"""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..table import Crs
from .sheet import ON_THE_CUT, Sheet, metres_per_unit

# A smaller shape cannot be torn at the map's edge, and its centroid on the map is within about
# 0.5% of its size from that on the globe.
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


def rows_for_globe(shapes: Array, crs: Crs) -> Ints:
    """The shapes for which the curve of the globe, or a cut of the map, may matter."""
    sizes = sizes_of(shapes) * metres_per_unit(crs)
    sizes[~np.isfinite(sizes)] = 0
    # Near the equator the gaps of an interrupted map are narrow, so a small shape can span one.
    if is_wide(shapes[sizes > 0], crs):
        sheet = sheet_of(shapes, crs)
        if sheet is not None and sheet.inner_cuts:
            return np.flatnonzero(sizes > 0)
    return np.flatnonzero(sizes > LARGE_METRES)


def is_wide(shapes: Array, crs: Crs) -> bool:
    """Whether the shapes together are as large as a large shape."""
    if len(shapes) == 0:
        return False
    west, south, east, north = shapely.total_bounds(shapes)
    return bool(max(east - west, north - south) * metres_per_unit(crs) >= LARGE_METRES)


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
    rows = rows_for_globe(shapes, crs)
    sheet = sheet_of(shapes, crs) if len(rows) else None
    if sheet is None:
        return shapes
    parts, owners = shapely.get_parts(shapes[rows], return_index=True)
    in_degrees = in_sheet_degrees(parts, sheet)
    whole = _whole_if_torn(in_degrees, sheet)
    torn = np.flatnonzero(~shapely.is_missing(whole))
    if len(torn) == 0:
        return shapes
    sides, side_of = split_at_cuts(whole[torn], sheet)
    sound = np.isin(owners, owners[torn])
    sound[torn] = False
    parts = np.append(parts[sound], _back_on_map(sides, parts[torn], sheet))
    return _with_parts(shapes, parts, rows[np.append(owners[sound], owners[torn[side_of]])])


def _whole_if_torn(parts: Array, sheet: Sheet) -> Array:
    """Each torn part, in sheet degrees, in one piece. The others become None."""
    degrees, part_of = shapely.get_coordinates(parts, return_index=True)
    leaping = (_turns(degrees, _LINE_LEAP) != 0) & (np.diff(part_of) == 0)
    whole = np.full(len(parts), None, dtype=object)
    for part in np.unique(part_of[1:][leaping]):
        whole[part] = _unwrapped(parts[part])
    if sheet.inner_cuts:
        # One that only touches an inner cut counts too: its side may be drawn across the gap.
        on_cut = shapely.intersects(parts, _slits(sheet)) & shapely.is_missing(whole)
        dimensions = shapely.get_dimensions(parts)
        whole[on_cut & (dimensions == 1)] = parts[on_cut & (dimensions == 1)]
        whole[on_cut & (dimensions == 2)] = repaired(parts[on_cut & (dimensions == 2)])
    return whole


def _slits(sheet: Sheet) -> shapely.Geometry:
    """The inner cuts in sheet degrees, just so wide that each side is drawn on its own lobe."""
    return shapely.MultiPolygon(
        [
            shapely.box(cut.east - sheet.margin, 0, cut.east + sheet.margin, 2 * cut.pole)
            for cut in sheet.inner_cuts
        ]
    ).buffer(0)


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


def split_at_cuts(whole: Array, sheet: Sheet) -> tuple[Array, Ints]:
    """Splits unwrapped shapes at the map's cuts: the pieces, from 0 to 360, and their owners."""
    west, _, east, _ = shapely.bounds(whole).T
    world = shapely.box(0, -91, 360, 91)
    if sheet.inner_cuts:
        world = world.difference(_slits(sheet))
    sides = []
    owners = []
    for turn in range(int(west.min() // 360), int(east.max() // 360) + 1):
        clipped = shapely.intersection(shifted(whole, -360 * turn), world)
        pieces, owner = shapely.get_parts(clipped, return_index=True)
        # A shape that only touches the edge leaves a line or a point on the other side.
        kept = shapely.get_dimensions(pieces) == shapely.get_dimensions(whole[owner])
        kept &= ~shapely.is_empty(pieces)
        sides.append(pieces[kept])
        owners.append(owner[kept])
    # A vertex every degree lets the new sides follow a curved edge of the map.
    return shapely.segmentize(np.concatenate(sides), 1), np.concatenate(owners)


def _back_on_map(sides: Array, originals: Array, sheet: Sheet) -> Array:
    """Sides in the layer's coordinates. Old vertices stay exact, so as to fit neighbours."""
    old_xy = shapely.get_coordinates(originals)
    old_row = {(east, north): row for row, (east, north) in enumerate(sheet.to_degrees(old_xy))}

    def drawn(degrees: Floats) -> Floats:
        xy = sheet.from_degrees(degrees)
        rows = np.array([old_row.get((east, north), -1) for east, north in degrees], dtype=np.int64)
        kept = (rows >= 0) & (degrees[:, 0] % 360 != 0)  # on the edge it may be on the other side
        xy[kept] = old_xy[rows[kept]]
        return xy

    return np.asarray(shapely.transform(sides, drawn))


def _with_parts(shapes: Array, parts: Array, rows: Ints) -> Array:
    """A copy of `shapes` in which each of `rows` is made of the parts given for it."""
    shapes = shapes.copy()
    order = np.argsort(rows, kind="stable")
    parts = shapely.force_2d(parts[order])
    rows = rows[order]
    for kind, collect in (
        (shapely.GeometryType.LINESTRING, shapely.multilinestrings),
        (shapely.GeometryType.POLYGON, shapely.multipolygons),
    ):
        chosen = shapely.get_type_id(parts) == kind
        if chosen.any():
            collect(parts[chosen], indices=rows[chosen], out=shapes)
    return shapes
