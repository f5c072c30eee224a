"""Earth-centred coordinates, in which means and KD-trees work anywhere on the globe."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..arraytypes import Floats

WGS84 = (6378137.0, 6356752.314245179)  # semi-axes in metres


@dataclass(frozen=True)
class Ellipsoid:
    """A planet by its semi-axes. Straight distances between its points are *chords*."""

    major: float
    minor: float

    @property
    def radius(self) -> float:
        """The mean radius."""
        return (2 * self.major + self.minor) / 3

    def points(self, lonlat: Floats) -> Floats:
        """Earth-centred coordinates (n x 3) of degrees; NaN beyond the poles."""
        degrees = lonlat[:, 0]
        # 180 and -180, and all longitudes at a pole, must give the very same point.
        degrees = np.where(
            (degrees >= 180) | (degrees < -180), (degrees + 180) % 360 - 180, degrees
        )
        longitude = np.where(np.abs(lonlat[:, 1]) == 90, 0, degrees)
        possible = (np.abs(lonlat[:, 1]) <= 90) & (np.abs(lonlat[:, 0]) <= 720)
        latitude = np.where(possible, lonlat[:, 1], np.nan)
        # Not numpy's, whose last bits vary with the system and would break the ties of a grid.
        sin = scipy.special.sindg
        cos = scipy.special.cosdg
        squash = (self.minor / self.major) ** 2
        sine = sin(latitude)
        normal = self.major / np.sqrt(1 - (1 - squash) * sine * sine)
        ring = normal * cos(latitude)
        return np.column_stack(
            (ring * cos(longitude), ring * sin(longitude), normal * squash * sine)
        )

    def lonlat(self, points: Floats) -> Floats:
        """Degrees of the surface points that lie on the rays through `points`."""
        x, y, z = points.T
        squash = (self.minor / self.major) ** 2
        return np.degrees(
            np.column_stack((np.arctan2(y, x), np.arctan2(z, squash * np.hypot(x, y))))
        )

    def settle(self, means: Floats) -> Floats:
        """Moves means out along their rays, to the surface."""
        unit = means / (self.major, self.major, self.minor)
        depth = np.sqrt((unit * unit).sum(axis=-1, keepdims=True))
        if (depth == 0).any():  # the mean of antipodes has no ray, and any point serves
            return np.where(depth == 0, (self.major, 0, 0), means / np.where(depth == 0, 1, depth))
        return np.asarray(means / depth)

    def chord(self, arc: float) -> float:
        """The chord of a distance along the surface."""
        if arc >= math.pi * self.radius:  # beyond the antipode, so longer than any chord
            return 2.001 * self.major
        return 2 * self.radius * math.sin(arc / (2 * self.radius))

    def arcs(self, chords: Any) -> Floats:
        """The distances along the surface that these chords span."""
        diameter = 2 * self.radius
        return np.asarray(diameter * np.arcsin(np.minimum(np.asarray(chords) / diameter, 1)))


UNIT_SPHERE = Ellipsoid(1.0, 1.0)  # its points are directions from the centre of the globe
