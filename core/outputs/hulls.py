"""Convex hulls on the layer's map, parted where the map's edge runs through a class."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..geo.sheet import METRES_PER_DEGREE, ON_THE_CUT, Sheet, metres_per_unit
from ..progress import Progress
from ..space.space import members
from ..table import Crs

_POLAR = 60.0  # degrees of latitude beyond which a class that circles the axis holds the pole


def class_hulls(xy: Floats, labels: Ints, crs: Crs | None, progress: Progress) -> Array:
    """A polygon around each class's points. No class may be empty."""
    count = int(labels.max()) + 1
    in_class = members(labels, count)
    # Lines are far cheaper to build than multipoints, and need each class's first point twice.
    order = np.concatenate([*(rows[:1] for rows in in_class), *in_class])
    order = order[np.argsort(labels[order], kind="stable")]
    hulls = shapely.convex_hull(shapely.linestrings(xy[order], indices=labels[order]))
    corners, owners = shapely.get_coordinates(hulls, return_index=True)
    sheet = Sheet.of(crs, corners)
    if sheet is not None:
        lonlat = sheet.to_degrees(corners)
        if not (lonlat[:, 0] <= 360 + ON_THE_CUT).all():  # some points are off the map
            sheet = None
    unit = 1.0 if crs is None else metres_per_unit(crs)
    extent = np.ptp(corners, axis=0).max()
    if sheet is not None:
        narrowest = min(np.ptp(lonlat[:, 0]), np.ptp((lonlat[:, 0] + 180) % 360))
        extent = min(extent, max(narrowest, np.ptp(lonlat[:, 1])) * METRES_PER_DEGREE / unit)
    # A class of one point, or along one line, has no area until it is padded.
    padding = extent / (100 * np.sqrt(count)) or 1 / unit
    flat = shapely.area(hulls) <= 1e-6 * padding * shapely.length(hulls)
    hulls[flat] = shapely.buffer(hulls[flat], padding, quad_segs=4)
    if sheet is None:
        return np.asarray(hulls)
    starts = np.searchsorted(owners, np.arange(count))
    west, east = (end.reduceat(lonlat[:, 0], starts) for end in (np.minimum, np.maximum))
    in_degrees = padding * unit / METRES_PER_DEGREE
    at_edge = flat & ((west < in_degrees) | (east > 360 - in_degrees))
    for label in np.flatnonzero((east - west > 180) | at_edge):
        progress(0.3 * label / count)
        torn = _torn_hull(xy[in_class[label]], sheet, in_degrees, at_edge[label])
        hulls[label] = hulls[label] if torn is None else torn
    if sheet.in_degrees:
        world = shapely.box(*sheet.from_degrees(np.array([[0, -90.0], [360, 90]])).ravel())
        hulls[flat] = shapely.intersection(hulls[flat], world)
    return np.asarray(hulls)


def _torn_hull(xy: Floats, sheet: Sheet, padding: float, at_edge: bool) -> shapely.Geometry | None:
    """The hull of a class that lies across the cut or around a pole; None for any other."""
    lonlat = sheet.to_degrees(xy)
    longitudes, latitudes = np.sort(lonlat[:, 0]), lonlat[:, 1]
    gaps = np.diff(longitudes, append=longitudes[0] + 360)  # the last one holds the cut
    polar = latitudes.min() > _POLAR or latitudes.max() < -_POLAR
    if sheet.in_degrees and polar and gaps.max() < 180:
        rim = latitudes[np.abs(latitudes).argmin()]
        cap = shapely.box(0, rim - np.sign(rim) * padding, 360, 90 * np.sign(rim))
        return shapely.transform(shapely.segmentize(cap, 2), sheet.from_degrees)
    crosses = gaps.max() > max(gaps[-1], 90)
    if not (crosses or at_edge):
        return None
    turns = (lonlat[:, 0] <= longitudes[gaps.argmax()]) & crosses
    unwrapped = lonlat + np.outer(turns, (360, 0))
    hull = shapely.convex_hull(shapely.linestrings(np.vstack((unwrapped, unwrapped[:1]))))
    if hull.area <= 1e-6 * padding * hull.length:
        hull = hull.buffer(padding, quad_segs=4)
    clear = np.abs(lonlat[:, 0] - 180) <= 180 - 2 * sheet.margin
    sides = []
    for turn in (-1, 0, 1):
        left = 360 * turn
        window = shapely.box(left + sheet.margin, -90, left + 360 - sheet.margin, 90)
        piece = shapely.segmentize(hull.intersection(window), 1)
        # The members themselves too, as edges that are straight in degrees bend on the map.
        outline = sheet.from_degrees(shapely.get_coordinates(piece) - (left, 0))
        points = np.vstack((outline[~np.isnan(outline[:, 0])], xy[clear & (turns == turn)]))
        if len(points) > 2:
            sides.append(shapely.convex_hull(shapely.linestrings(points)))
    return shapely.union_all([side for side in sides if side.area > 0]) if sides else None
