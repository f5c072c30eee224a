"""Convex hulls on the layer's map, parted where the map's edge runs through a class."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Bools, Floats, Ints
from ..geo.sheet import METRES_PER_DEGREE, ON_THE_CUT, Sheet, metres_per_unit
from ..progress import Progress
from ..space.space import members
from ..table import Crs

_POLAR = 60.0  # degrees of latitude beyond which a class that circles the axis holds the pole
_LEAST_GAP = 90.0  # degrees of longitude without members, to be taken for the outside of a class

# A class of one point, or along one line, has no area until it is padded.
_PADDINGS_PER_CLASS = 100  # across the width that a class would have if all had equal room
_FLAT_SHARE = 1e-6  # of the padding; a hull that is thinner has no area
_CORNER_SEGMENTS = 4  # in a quarter circle of padding


def class_hulls(xy: Floats, labels: Ints, crs: Crs | None, progress: Progress) -> Array:
    """A polygon around each class's points. No class may be empty.

    Longitudes here are the sheet's: from 0 at the map's left edge to 360 at its right.
    """
    count = int(labels.max()) + 1
    in_class = members(labels, count)
    hulls = _plain_hulls(xy, labels, in_class)
    corners, owners = shapely.get_coordinates(hulls, return_index=True)
    unit = 1.0 if crs is None else metres_per_unit(crs)
    extent = np.ptp(corners, axis=0).max()
    sheet = Sheet.of(crs, corners)
    lonlat = None if sheet is None else sheet.to_degrees(corners)
    if sheet is None or lonlat is None or not _all_on_map(lonlat):
        _pad_flat(hulls, _padding(extent, count, unit))
        return hulls

    # Data that lies across the map's edge spans the whole map, but is no larger for that.
    extent = min(extent, _degrees_spanned(lonlat) * METRES_PER_DEGREE / unit)
    padding = _padding(extent, count, unit)
    padded = _pad_flat(hulls, padding)

    starts = np.searchsorted(owners, np.arange(count))
    west = np.minimum.reduceat(lonlat[:, 0], starts)
    east = np.maximum.reduceat(lonlat[:, 0], starts)
    padding_degrees = padding * unit / METRES_PER_DEGREE
    at_edge = padded & ((west < padding_degrees) | (east > 360 - padding_degrees))
    for label in np.flatnonzero((east - west > 180) | at_edge):
        progress(0.3 * label / count)
        hull = _hull_on_globe(xy[in_class[label]], sheet, padding_degrees, at_edge[label])
        if hull is not None:
            hulls[label] = hull
    if sheet.in_degrees:  # padding must not reach beyond a pole
        world = shapely.box(*sheet.from_degrees(np.array([[0, -90.0], [360, 90]])).ravel())
        hulls[padded] = shapely.intersection(hulls[padded], world)
    return hulls


def _plain_hulls(xy: Floats, labels: Ints, in_class: list[Ints]) -> Array:
    # Lines are far cheaper to build than multipoints, and need each class's first point twice.
    first_members = [rows[:1] for rows in in_class]
    order = np.concatenate([*first_members, *in_class])
    order = order[np.argsort(labels[order], kind="stable")]
    return np.asarray(shapely.convex_hull(shapely.linestrings(xy[order], indices=labels[order])))


def _all_on_map(lonlat: Floats) -> bool:
    return bool((lonlat[:, 0] <= 360 + ON_THE_CUT).all())


def _degrees_spanned(lonlat: Floats) -> float:
    """The larger of the height and the width, which is taken the shorter way round."""
    width = min(np.ptp(lonlat[:, 0]), np.ptp((lonlat[:, 0] + 180) % 360))
    return float(max(width, np.ptp(lonlat[:, 1])))


def _padding(extent: float, count: int, unit: float) -> float:
    """In the layer's units, which are `unit` metres long. It is a metre if all points coincide."""
    return float(extent / (_PADDINGS_PER_CLASS * np.sqrt(count)) or 1 / unit)


def _pad_flat(hulls: Array, padding: float) -> Bools:
    """Pads the hulls that have no area, in place, and tells which they were."""
    flat = shapely.area(hulls) <= _FLAT_SHARE * padding * shapely.length(hulls)
    hulls[flat] = shapely.buffer(hulls[flat], padding, quad_segs=_CORNER_SEGMENTS)
    return np.asarray(flat)


def _hull_on_globe(
    xy: Floats, sheet: Sheet, padding: float, at_edge: bool
) -> shapely.Geometry | None:
    """The hull of a class that lies across the cut or around a pole; None for any other."""
    lonlat = sheet.to_degrees(xy)
    longitudes = np.sort(lonlat[:, 0])
    latitudes = lonlat[:, 1]
    gaps = np.diff(longitudes, append=longitudes[0] + 360)  # the last one holds the cut
    polar = latitudes.min() > _POLAR or latitudes.max() < -_POLAR
    if sheet.in_degrees and polar and gaps.max() < 180:
        return _polar_cap(latitudes, sheet, padding)
    crosses = gaps.max() > max(gaps[-1], _LEAST_GAP)
    if not (crosses or at_edge):
        return None
    # Members west of the widest gap go once round the globe, to join the others.
    turns = np.zeros(len(xy), dtype=np.int64)
    if crosses:
        turns[lonlat[:, 0] <= longitudes[gaps.argmax()]] = 1
    return _parted_hull(xy, lonlat, turns, sheet, padding)


def _polar_cap(latitudes: Floats, sheet: Sheet, padding: float) -> shapely.Geometry:
    rim = latitudes[np.abs(latitudes).argmin()]
    hemisphere = np.sign(rim)
    cap = shapely.box(0, rim - hemisphere * padding, 360, 90 * hemisphere)
    return shapely.transform(shapely.segmentize(cap, 2), sheet.from_degrees)


def _parted_hull(
    xy: Floats, lonlat: Floats, turns: Ints, sheet: Sheet, padding: float
) -> shapely.Geometry | None:
    """One hull in degrees, cut at the map's edges, with each piece put back on the map."""
    unwrapped = lonlat + np.outer(turns, (360, 0))
    hull = shapely.convex_hull(shapely.linestrings(np.vstack((unwrapped, unwrapped[:1]))))
    if hull.area <= _FLAT_SHARE * padding * hull.length:
        hull = hull.buffer(padding, quad_segs=_CORNER_SEGMENTS)
    off_edge = np.abs(lonlat[:, 0] - 180) <= 180 - 2 * sheet.margin
    sides = []
    for turn in (-1, 0, 1):
        left = 360 * turn
        window = shapely.box(left + sheet.margin, -90, left + 360 - sheet.margin, 90)
        piece = shapely.segmentize(hull.intersection(window), 1)
        outline = sheet.from_degrees(shapely.get_coordinates(piece) - (left, 0))
        # The members themselves too, as edges that are straight in degrees bend on the map.
        points = np.vstack((outline[~np.isnan(outline[:, 0])], xy[off_edge & (turns == turn)]))
        if len(points) > 2:
            sides.append(shapely.convex_hull(shapely.linestrings(points)))
    return shapely.union_all([side for side in sides if side.area > 0]) if sides else None
