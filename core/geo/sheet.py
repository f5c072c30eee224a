"""Where a map is cut open, and where its coordinates are on the globe.

A world map is the globe cut along one meridian and laid flat, so what lies at its left edge
continues at its right. An interrupted map has inner cuts too. Nothing here knows a projection by
name: the CRS itself is asked.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..table import Crs
from .cuts import InnerCut, cuts_of, drawn

METRES_PER_DEGREE = 111_000.0  # roughly, for sizes and tolerances
# Degrees from the cut within which a point is on it: 11 m, for rounded or approximate coordinates.
ON_THE_CUT = 1e-4
_LAST_LATITUDE = 89.9999  # Mercator and the conic projections have no place for a pole
# Shares of the way to the map's middle by which a point on its outline is moved: 2 cm to 2 km.
_NUDGES = (1e-9, 1e-7, 1e-5, 1e-4)


@dataclass(frozen=True)
class Sheet:
    """A map that is cut open along a meridian.

    Its *sheet degrees* are the longitude east of the cut, from 0 at the map's left edge to 360
    at its right, and the latitude. In them every projection wraps around in the same way.
    """

    crs: Crs
    cut: float  # a longitude; in the layer's own numbers if it is `in_degrees`
    margin: float = 0.0  # degrees from the cut within which a point may be drawn on either side
    in_degrees: bool = False  # the layer's coordinates are degrees already
    inner_cuts: tuple[InnerCut, ...] = ()

    @staticmethod
    def of(crs: Crs | None, xy: Floats) -> Sheet | None:
        """The sheet that `xy` is on. None for a map without a cut, such as a polar one."""
        if crs is None:
            return None
        if _is_in_degrees(crs):
            return Sheet(crs, _first_longitude(xy), in_degrees=True)
        return _projected_sheet(crs)

    def to_degrees(self, xy: Floats) -> Floats:
        """Sheet degrees of the layer's coordinates, with NaN for those that are off the map."""
        if self.in_degrees:
            return np.where(_are_degrees(xy)[:, None], xy - (self.cut, 0), np.nan)
        longitudes, latitudes = lonlat_of(xy, self.crs).T
        degrees = np.column_stack(((longitudes - self.cut) % 360, latitudes))
        # Both edges have the same longitude, so only the map can tell which one a point is on.
        on_cut = np.flatnonzero(np.abs(degrees[:, 0] - 180) > 180 - ON_THE_CUT - self.margin)
        if len(on_cut):
            left = self.from_degrees(degrees[on_cut] * (0, 1))
            right = self.from_degrees(degrees[on_cut] * (0, 1) + (360, 0))
            to_left = np.linalg.norm(xy[on_cut] - left, axis=1)
            to_right = np.linalg.norm(xy[on_cut] - right, axis=1)
            degrees[on_cut, 0] = np.where(to_left <= to_right, 0, 360)
        for inner in self.inner_cuts:
            degrees[np.abs(degrees[:, 0] - inner.east) < ON_THE_CUT, 0] = inner.east
        return degrees

    def from_degrees(self, degrees: Floats) -> Floats:
        """The layer's coordinates of sheet degrees."""
        if self.in_degrees:
            return np.asarray(degrees + (self.cut, 0))
        longitudes = np.clip(degrees[:, 0], self.margin, 360 - self.margin) + self.cut
        latitudes = np.clip(degrees[:, 1], -_LAST_LATITUDE, _LAST_LATITUDE)
        return drawn(self.crs, longitudes, latitudes)

    def from_lonlat(self, lonlat: Floats) -> Floats:
        """The layer's coordinates, from 0 to 360 if that is how the layer counts."""
        xy = self.crs.from_lonlat(lonlat)
        if self.in_degrees:
            return np.column_stack(((xy[:, 0] - self.cut) % 360 + self.cut, xy[:, 1]))
        return xy

    def crossings(self, starts: Floats, ends: Floats) -> tuple[Ints, Floats, Floats]:
        """The lines whose short way crosses the cut, and where each leaves the map and returns."""
        start = self.to_degrees(starts)
        end = self.to_degrees(ends)
        rows = np.flatnonzero(np.abs(end[:, 0] - start[:, 0]) > 180)
        start = start[rows]
        end = end[rows]
        edge = np.where(start[:, 0] > end[:, 0], 360.0, 0.0)
        before = np.abs(edge - start[:, 0])
        after = np.abs(360 - edge - end[:, 0])
        share = before / np.maximum(before + after, np.finfo(float).tiny)
        latitudes = start[:, 1] + share * (end[:, 1] - start[:, 1])
        leaves = self.from_degrees(np.column_stack((edge, latitudes)))
        returns = self.from_degrees(np.column_stack((360 - edge, latitudes)))
        return rows, leaves, returns


def metres_per_unit(crs: Crs) -> float:
    """Roughly how long one unit of the map is, also where that is a degree."""
    return crs.metres_per_unit or METRES_PER_DEGREE


def lonlat_of(xy: Floats, crs: Crs) -> Floats:
    """Longitudes and latitudes, also of points that rounding has put just outside a world map."""
    lonlat = crs.to_lonlat(xy)
    lost = np.flatnonzero(np.isnan(lonlat[:, 0]) & ~np.isnan(xy[:, 0]))
    if len(lost) == 0 or crs.metres_per_unit is None:
        return lonlat
    sheet = _projected_sheet(crs)
    if sheet is None:
        return lonlat
    middle = sheet.from_degrees(np.array([[180.0, 0.0]]))
    lonlat = lonlat.copy()
    # Beside an inner cut, the map may lie away from the middle.
    directions = [(1, 1), (-1, 1)] if sheet.inner_cuts else [(1, 1)]
    for nudge, direction in product(_NUDGES, directions):
        lonlat[lost] = crs.to_lonlat(xy[lost] + nudge * (middle - xy[lost]) * direction)
        lost = lost[np.isnan(lonlat[lost, 0])]
        if len(lost) == 0:
            break
    return lonlat


def _is_in_degrees(crs: Crs) -> bool:
    """A few geographic systems count in grads. They are treated like a projection."""
    if crs.metres_per_unit is not None:
        return False
    return bool(abs(crs.to_lonlat(np.array([[0.0, 45.0]]))[0, 1] - 45) < 1)


def _are_degrees(xy: Floats) -> Bools:
    return np.asarray((np.abs(xy[:, 0]) <= 720) & (np.abs(xy[:, 1]) <= 90 + ON_THE_CUT))


def _first_longitude(xy: Floats) -> float:
    """Where a layer's longitudes start: at -180, at 0, or else at its own western end."""
    longitudes = xy[_are_degrees(xy), 0]
    for start in (-180.0, 0.0):
        if np.all(np.abs(longitudes - (start + 180)) <= 180 + ON_THE_CUT):
            return start
    return float(longitudes.min())


def _projected_sheet(crs: Crs) -> Sheet | None:
    cuts = cuts_of(crs)
    if cuts is None:
        return None
    return Sheet(crs, cuts.edge, cuts.margin, inner_cuts=cuts.inner)
