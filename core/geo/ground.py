"""Turns a layer's coordinates into ones in which distances are metres on the ground."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ..arraytypes import Floats
from ..table import Crs
from .ellipsoid import Ellipsoid
from .sheet import lonlat_of

SCALE_TOLERANCE = 0.005  # the share by which a map may be off and still serve as the ground
_PROBE_METRES = 100  # the short distances that are compared
_PROBES_A_SIDE = 5  # of the grid of places at which they are
_ROUNDING_METRES = 1e-3


@dataclass(frozen=True)
class Ground:
    """Earth-centred coordinates on `ellipsoid`, or else the plane of the CRS `wkt`."""

    wkt: str | None
    metres_per_unit: float | None = None  # None in the plane means raw layer units
    ellipsoid: Ellipsoid | None = None

    @staticmethod
    def fit(xy: Floats, crs: Crs | None, planar: bool) -> Ground:
        """The map's own plane if it is true to scale over `xy`, and otherwise the ellipsoid."""
        if crs is None or planar:
            return Ground(None if crs is None else crs.wkt)
        ellipsoid = Ellipsoid(*crs.ellipsoid)
        unit = crs.metres_per_unit
        if unit is not None and _true_to_scale(xy, crs, unit, ellipsoid):
            return Ground(crs.wkt, unit)
        return Ground(crs.wkt, ellipsoid=ellipsoid)

    @property
    def in_metres(self) -> bool:
        return self.ellipsoid is not None or self.metres_per_unit is not None

    def places(self, xy: Floats, crs: Crs | None) -> Floats:
        """Ground coordinates of `xy`, which may be in another CRS; NaN where there are none."""
        if crs is not None and self.wkt is not None and self.wkt != crs.wkt:
            xy = crs.to_crs(xy, self.wkt)
            crs = crs.other(self.wkt)
        if self.ellipsoid is not None:
            return self.ellipsoid.points(xy if crs is None else lonlat_of(xy, crs))
        return xy * (self.metres_per_unit or 1.0)

    def layer_xy(self, places: Floats, crs: Crs | None) -> Floats:
        """Places, or means of them, in the CRS that this ground was fitted to."""
        if self.ellipsoid is not None and crs is not None:
            return crs.from_lonlat(self.ellipsoid.lonlat(places))
        return places / (self.metres_per_unit or 1.0)


def _true_to_scale(xy: Floats, crs: Crs, unit: float, ellipsoid: Ellipsoid) -> bool:
    """Whether map distances over the data's extent, short and long, are ground distances."""
    if np.isnan(xy[:, 0]).all():
        return True
    axes = [np.linspace(np.nanmin(axis), np.nanmax(axis), _PROBES_A_SIDE) for axis in xy.T]
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 1, 2)
    steps = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (_PROBE_METRES / unit)
    probes = (grid + steps).reshape(-1, 2)
    on_map = scipy.spatial.distance.pdist(probes) * unit
    chords = scipy.spatial.distance.pdist(ellipsoid.points(crs.to_lonlat(probes)))
    on_ground = ellipsoid.arcs(chords)
    return bool(
        np.all(np.abs(on_map - on_ground) <= SCALE_TOLERANCE * on_ground + _ROUNDING_METRES)
    )
