"""The plane in which a tiling is made, and the way back to the layer's map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ...arraytypes import Array, Floats
from ...table import Crs
from ..ellipsoid import Ellipsoid
from ..mending import repaired, split_at_cuts
from ..pairs import pieces_of
from ..sheet import ON_THE_CUT, Sheet, lonlat_of, metres_per_unit
from .albers import Albers

STEPS = 256  # across a layer, in which a straight edge is followed onto a map where it bends
_LEAST_STEP = 50.0  # metres; a shorter edge bends by less than a tenth of a millimetre
_RIM = 1e-7  # degrees: a centimetre that is kept clear of the cone's slit
_POLE_RIM = 1e-5  # degrees: a metre that is kept clear of a pole
_RIM_STEP = 0.5  # degrees between the vertices of the world's outline


@dataclass(frozen=True)
class Plane:
    """The layer's own map if `is_map`, and otherwise an equal-area one with no cut in the data.

    Without a CRS there is only the map, whose units count as metres.
    """

    crs: Crs | None = None
    sheet: Sheet | None = None
    albers: Albers | None = None
    is_map: bool = True
    step: float = np.inf  # the longest edge, in the map's units, that is straight in both

    @staticmethod
    def fit(xy: Floats, crs: Crs | None, *, flat: bool = False, exact: bool = False) -> Plane:
        """A plane for the layer's coordinates `xy`.

        It is the map if that is `flat`, which means true to scale. For `exact` vertices it is
        also the map, unless a cut runs through the data.
        """
        if crs is None:
            return Plane()
        lonlat = lonlat_of(xy, crs)
        lonlat = lonlat[~np.isnan(lonlat[:, 0])]
        sheet = Sheet.of(crs, xy)
        cut = -180.0 if sheet is None else sheet.cut
        albers = Albers.fit(lonlat, Ellipsoid(*crs.ellipsoid), cut)
        is_cut = False
        size = float(np.ptp(xy, axis=0).max())
        if sheet is not None and not flat:
            east = albers.offsets(lonlat)[:, 0] + (albers.meridian - cut) % 360
            beyond = east.min() < -ON_THE_CUT or east.max() > 360 + ON_THE_CUT
            is_cut = bool(beyond) or albers.is_disc or bool(sheet.inner_cuts)
            if beyond:  # such data spans the whole map, but is no larger for that
                size *= max(float(np.ptp(east)), float(np.ptp(lonlat[:, 1]))) / 360
        step = max(size / STEPS, _LEAST_STEP / metres_per_unit(crs))
        return Plane(crs, sheet, albers, flat or (exact and not is_cut), step)

    @property
    def metres(self) -> float:
        """Roughly how long one unit of the plane is."""
        return metres_per_unit(self.crs) if self.is_map and self.crs is not None else 1.0

    def points(self, xy: Floats) -> Floats:
        """The layer's coordinates in the plane."""
        return xy if self.is_map else self._equal_area(xy)

    def shapes(self, polygons: Array) -> Array:
        """The layer's polygons in the plane. None may be torn by the map's cut."""
        return polygons if self.is_map else repaired(self._equal_area_shapes(polygons))

    def areas(self, polygons: Array) -> Floats:
        """Square metres on the ground, of polygons in the plane."""
        if self.is_map and self.albers is not None:
            polygons = self._equal_area_shapes(polygons)
        return np.asarray(shapely.area(polygons))

    def followed(self, lines: Array) -> Array:
        """Lines in the plane, with vertices enough to keep their course on the map."""
        if self.is_map or self.crs is None:
            return lines
        return np.asarray(shapely.segmentize(lines, self.step * metres_per_unit(self.crs)))

    def on_earth(self, area: shapely.Geometry) -> shapely.Geometry:
        """The part of an area that is not beyond a pole, or across the slit."""
        if self.is_map or self.albers is None or (self.albers.is_disc and self.sheet is None):
            return area
        box = shapely.box(_RIM - 180, _POLE_RIM - 90, 180 - _RIM, 90 - _POLE_RIM)
        world = shapely.transform(shapely.segmentize(box, _RIM_STEP), self.albers.to_plane)
        world = repaired(np.array([world]))[0]
        return area if world.contains(area) else united(np.array([area.intersection(world)]))

    def on_map(self, polygons: Array) -> Array:
        """Polygons of the plane in the layer's coordinates, split where the map is cut."""
        albers = self.albers
        crs = self.crs
        sheet = self.sheet
        if self.is_map or albers is None or crs is None:
            return polygons
        if sheet is None:
            middle = (albers.meridian, 0)
            return repaired(
                shapely.transform(
                    polygons, lambda xy: crs.from_lonlat(albers.from_plane(xy) + middle)
                )
            )
        middle = ((albers.meridian - sheet.cut) % 360, 0)
        degrees = repaired(
            shapely.transform(polygons, lambda xy: _without_rim(albers.from_plane(xy)) + middle)
        )
        west, _, east, _ = shapely.bounds(degrees).T
        crossing = np.flatnonzero((west < 0) | (east > 360) | bool(sheet.inner_cuts))
        if len(crossing):
            sides, owners = split_at_cuts(degrees[crossing], sheet)
            order = np.argsort(owners, kind="stable")
            shapely.multipolygons(sides[order], indices=crossing[owners[order]], out=degrees)
        return repaired(shapely.transform(degrees, sheet.from_degrees))

    def _equal_area_shapes(self, polygons: Array) -> Array:
        return np.asarray(
            shapely.transform(shapely.segmentize(polygons, self.step), self._equal_area)
        )

    def _equal_area(self, xy: Floats) -> Floats:
        if self.albers is None or self.crs is None:
            return xy
        return self.albers.to_plane(self.albers.offsets(lonlat_of(xy, self.crs)))


def polygons_in(shapes: Array) -> Array:
    """The single polygons of any shapes, without the lines and points that overlays leave."""
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return np.asarray(parts[shapely.area(parts) > 0])


def united(shapes: Array) -> shapely.Geometry:
    """The union, clump by clump: GEOS would copy each lone polygon at every level of its tree."""
    polygons = polygons_in(shapes)
    if len(polygons) == 0:
        return shapely.GeometryCollection()
    clumps = pieces_of(shapely.STRtree(polygons).query(polygons).T, len(polygons))
    alone = np.bincount(clumps)[clumps] == 1
    order = np.flatnonzero(~alone)[np.argsort(clumps[~alone], kind="stable")]
    groups = np.split(polygons[order], np.flatnonzero(np.diff(clumps[order])) + 1)
    parts = polygons_in(np.append(polygons[alone], [shapely.union_all(each) for each in groups]))
    return parts[0] if len(parts) == 1 else shapely.multipolygons(parts)


def buffered(area: shapely.Geometry, width: float, mitre_limit: float = 5.0) -> shapely.Geometry:
    """With sharp corners. Part by part, as GEOS takes quadratic time over many islands."""
    grown = shapely.buffer(
        shapely.get_parts(area), width, join_style="mitre", mitre_limit=mitre_limit
    )
    return united(grown)


def _without_rim(offsets: Floats) -> Floats:
    """Puts what `on_earth` kept clear of the slit and the poles right on them."""
    limits = np.array([180.0, 90.0])
    on_rim = np.abs(offsets) > limits - (2 * _RIM, 2 * _POLE_RIM)
    return np.where(on_rim, np.sign(offsets) * limits, offsets)
