"""A QGIS CRS as the core wants it. pyproj would crash QGIS in a worker thread."""

from __future__ import annotations

import struct
from functools import cached_property

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsEllipsoidUtils,
    QgsGeometry,
    QgsUnitTypes,
)

from ...core.arraytypes import Floats
from ...core.geo.ellipsoid import WGS84

_LINE_HEADER = struct.Struct("<BII")  # WKB: little-endian, LineString, number of points


def describe_crs(
    crs: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext
) -> LayerCrs | None:
    if not crs.isValid() or crs.type() == Qgis.CrsType.Engineering:
        return None
    return LayerCrs(crs, context)


class LayerCrs:
    def __init__(
        self, crs: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext
    ) -> None:
        self._crs, self._context = crs, context
        body = QgsEllipsoidUtils.ellipsoidParameters(crs.ellipsoidAcronym())
        self.ellipsoid = (body.semiMajor, body.semiMinor) if body.valid else WGS84
        # Naming no datum rules out a datum shift, which may need a grid that is not installed.
        self._lonlat = crs
        if crs.authid() != "EPSG:4326":
            lonlat = "+proj=longlat +a={!r} +b={!r} +no_defs".format(*self.ellipsoid)
            self._lonlat = QgsCoordinateReferenceSystem.fromProj(lonlat)

    @cached_property
    def wkt(self) -> str:
        return str(self._crs.toWkt(Qgis.CrsWktVariant.Preferred))

    @property
    def metres_per_unit(self) -> float | None:
        if self._crs.isGeographic():
            return None
        metres = Qgis.DistanceUnit.Meters
        return float(QgsUnitTypes.fromUnitToUnitFactor(self._crs.mapUnits(), metres))

    def to_lonlat(self, xy: Floats) -> Floats:
        return self._transform(xy, self._crs, self._lonlat)

    def from_lonlat(self, lonlat: Floats) -> Floats:
        return self._transform(lonlat, self._lonlat, self._crs)

    def to_crs(self, xy: Floats, wkt: str) -> Floats:
        return self._transform(xy, self._crs, QgsCoordinateReferenceSystem.fromWkt(wkt))

    def other(self, wkt: str) -> LayerCrs:
        return LayerCrs(QgsCoordinateReferenceSystem.fromWkt(wkt), self._context)

    def _transform(
        self, xy: Floats, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
    ) -> Floats:
        if source == target:
            return xy
        transform = QgsCoordinateTransform(source, target, self._context)
        moved = np.full(xy.shape, np.nan)
        if transform.isValid():
            known = ~np.isnan(xy[:, 0])
            moved[known] = _move(xy[known], transform)
        moved[~(np.isfinite(moved[:, 0]) & np.isfinite(moved[:, 1]))] = np.nan
        return moved


def _move(xy: Floats, transform: QgsCoordinateTransform) -> Floats:
    """Many points in one call, as the vertices of a line."""
    line = QgsGeometry()
    line.fromWkb(_LINE_HEADER.pack(1, 2, len(xy)) + xy.astype("<f8").tobytes())
    try:
        line.transform(transform)
    except QgsCsException:  # one bad point fails the call, so halve until it stands alone
        if len(xy) <= 1:
            return np.full(xy.shape, np.nan)
        return np.vstack([_move(half, transform) for half in np.array_split(xy, 2)])
    return np.frombuffer(bytes(line.asWkb()), "<f8", offset=_LINE_HEADER.size).reshape(-1, 2)
