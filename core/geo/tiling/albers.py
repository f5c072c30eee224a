"""Albers' equal-area projection, fitted to some data. See Snyder, *Map Projections*, chapter 14.

Its areas are those on the ellipsoid, its meridians are straight, and one formula serves from the
equator, where the cone is a cylinder, to a pole, where it is a disc.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats
from ..ellipsoid import Ellipsoid

_LEAST_GAP = 90.0  # degrees of longitude without data, in which the cone can be slit open
_POLAR = 45.0  # degrees of latitude beyond which data that circles the axis is drawn on a disc
_LEAST_SINE = 0.02  # of the standard parallel; a true cylinder would have its apex at infinity
_SERIES_TERMS = 8  # each is smaller than the last by the squared eccentricity
_NEWTON_STEPS = 4
_ROUNDING = 1e-9  # degrees


@dataclass(frozen=True)
class Albers:
    ellipsoid: Ellipsoid
    meridian: float  # the central longitude; the cone is slit open opposite it
    sine: float  # of the latitude that is true to scale

    @staticmethod
    def fit(lonlat: Floats, ellipsoid: Ellipsoid, cut: float) -> Albers:
        """The slit is in the data's widest gap, or at the longitude `cut` if it has no wide one."""
        longitudes = np.unique(lonlat[:, 0] % 360)
        gaps = np.diff(longitudes, append=longitudes[0] + 360)
        south = lonlat[:, 1].min()
        north = lonlat[:, 1].max()
        if gaps.max() <= 180 and (south > _POLAR or north < -_POLAR):
            return Albers(ellipsoid, cut + 180, float(np.sign(north)))
        slit = longitudes[gaps.argmax()] + gaps.max() / 2 if gaps.max() > _LEAST_GAP else cut
        sine = scipy.special.sindg((south + north) / 2)
        sine = np.copysign(max(abs(sine), _LEAST_SINE), sine)
        return Albers(ellipsoid, float(slit % 360 - 180), float(sine))

    @property
    def is_disc(self) -> bool:
        return abs(self.sine) == 1

    def offsets(self, lonlat: Floats) -> Floats:
        """Degrees east of the central meridian, and latitudes."""
        east = lonlat[:, 0] - self.meridian
        east = np.where(np.abs(east) > 180 + _ROUNDING, (east + 180) % 360 - 180, east)
        return np.column_stack((east, lonlat[:, 1]))

    def to_plane(self, offsets: Floats) -> Floats:
        """Metres from the cone's apex."""
        zone = self._zone_area(scipy.special.sindg(offsets[:, 1]))
        radii = np.sqrt(np.maximum(self._apex - self.sine * zone, 0))
        radii *= self.ellipsoid.major / self.sine
        angles = self.sine * offsets[:, 0]
        return np.column_stack(
            (radii * scipy.special.sindg(angles), -radii * scipy.special.cosdg(angles))
        )

    def from_plane(self, xy: Floats) -> Floats:
        """Undoes `to_plane`."""
        x, y = (xy * (self.sine / self.ellipsoid.major)).T
        zone = (self._apex - x * x - y * y) / self.sine
        squared = self._squared_eccentricity
        sines = zone / 2
        for _ in range(_NEWTON_STEPS):
            slopes = 2 * (1 - squared) / (1 - squared * sines * sines) ** 2
            sines = np.clip(sines - (self._zone_area(sines) - zone) / slopes, -1, 1)
        return np.degrees(np.column_stack((np.arctan2(x, -y) / self.sine, np.arcsin(sines))))

    @property
    def _squared_eccentricity(self) -> float:
        return 1 - (self.ellipsoid.minor / self.ellipsoid.major) ** 2

    @property
    def _apex(self) -> float:
        """Snyder's C."""
        parallel = (1 - self.sine**2) / (1 - self._squared_eccentricity * self.sine**2)
        return float(parallel + self.sine * self._zone_area(np.array([self.sine]))[0])

    def _zone_area(self, sines: Floats) -> Floats:
        """Snyder's q, the area between the equator and a parallel. A series suits spheres too."""
        squared = self._squared_eccentricity
        terms = [(k + 1) / (2 * k + 1) for k in reversed(range(_SERIES_TERMS))]
        return np.asarray(2 * (1 - squared) * sines * np.polyval(terms, squared * sines * sines))
