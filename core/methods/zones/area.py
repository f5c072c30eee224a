"""The features and the boundary, in the plane in which they are tiled."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ...arraytypes import Array, Bools, Floats, Ints
from ...errors import TaxonomyError
from ...geo.mending import mended, repaired, sizes_of
from ...geo.sheet import lonlat_of
from ...geo.tiling.plane import STEPS, Plane, united
from ...geo.tiling.polygons import without_hairlines
from ...progress import Progress
from ...space.dataset import Dataset
from ...table import Crs, Source
from ...text import tr

_HAIRLINE = 0.05  # metres; the halves of a boundary that the map's cut has split are closer
_ON_THE_LINE = 1e-7  # of the boundary's size: a point that is so near it is not outside


@dataclass(frozen=True)
class Area:
    """`xy`, `polygons` and `faults` have an entry for each row of the layer."""

    plane: Plane
    boundary: shapely.Geometry | None
    xy: Floats
    polygons: Array | None
    faults: dict[str, Bools]  # the rows that cannot be in a zone, by cause

    @staticmethod
    def of(dataset: Dataset, rows: Ints, boundary: Source | None, progress: Progress) -> Area:
        """Places `rows`, which must have locations."""
        table = dataset.table
        if dataset.xy is None or dataset.ground is None or table.shapes is None:
            raise TypeError("zones need locations")
        crs = dataset.source.crs
        if crs is None:
            progress.warn(tr("The layer has no CRS, so its units are taken to be metres."))
        outline = None if boundary is None else _read_boundary(boundary, crs, progress)
        held = [dataset.xy[rows], shapely.get_coordinates(outline)]
        shapes = None
        if table.geometry == "polygon":
            shapes = repaired(shapely.force_2d(mended(table.shapes[rows], crs)))
            held.append(shapely.get_coordinates(shapely.envelope(shapes)))
        flat = dataset.ground.ellipsoid is None
        plane = Plane.fit(np.vstack(held), crs, flat=flat, exact=shapes is not None)

        xy = np.full((table.size, 2), np.nan)
        xy[rows] = plane.points(dataset.xy[rows])
        polygons = None
        faults = {}
        if shapes is not None:
            polygons = np.full(table.size, None, dtype=object)
            polygons[rows] = plane.shapes(shapes)
            faults[tr("no area")] = ~(shapely.area(polygons) > 0)
        if boundary is None or outline is None:
            return Area(plane, None, xy, polygons, faults)

        whole = united(plane.shapes(outline))
        if not plane.is_map:
            whole = without_hairlines(whole, _HAIRLINE)
        inside = _holds_points(whole, xy) if polygons is None else _overlaps(whole, polygons)
        if not inside.any():
            message = tr(
                "No feature of “{layer}” is within “{boundary}”. Check that it is the right "
                "boundary, and the CRS of both layers."
            )
            raise TaxonomyError(message.format(layer=dataset.source.name, boundary=boundary.name))
        faults[tr("a place outside the boundary")] = ~inside
        return Area(plane, whole, xy, polygons, faults)


def _read_boundary(source: Source, crs: Crs | None, progress: Progress) -> Array:
    """Its valid polygons, in `crs`."""
    shapes = None
    if source.geometry == "polygon":
        shapes = source.read([], True, progress).shapes
    if shapes is not None and shapes.ndim == 1:
        # Part by part: repaired together, parts that overlap would cancel each other.
        shapes = repaired(shapely.force_2d(shapely.get_parts(mended(shapes, source.crs))))
        shapes = shapes[shapely.area(shapes) > 0]
    if shapes is None or shapes.ndim != 1 or len(shapes) == 0:
        message = tr(
            "The boundary “{layer}” has no polygons. Check its filter and selection, or turn its "
            "lines into polygons."
        )
        raise TaxonomyError(message.format(layer=source.name))
    own = source.crs
    if own is None or crs is None:
        if own is not crs:
            progress.warn(
                tr("Only one of the layer and the boundary has a CRS. Both must share it.")
            )
    elif own.wkt != crs.wkt:
        shapes = shapely.segmentize(shapes, sizes_of(shapes).max() / STEPS)
        xy = own.to_crs(shapely.get_coordinates(shapes), crs.wkt)
        _require_on_map(xy, source)
        shapes = repaired(mended(shapely.set_coordinates(shapes, xy), crs))
    if crs is not None:
        _require_on_map(lonlat_of(shapely.get_coordinates(shapes), crs), source)
    return shapes


def _require_on_map(coordinates: Floats, source: Source) -> None:
    if np.isnan(coordinates).any():
        message = tr(
            "The boundary “{layer}” does not fit on the input's map. Check its CRS, or use a "
            "smaller boundary."
        )
        raise TaxonomyError(message.format(layer=source.name))


def _holds_points(boundary: shapely.Geometry, xy: Floats) -> Bools:
    wider = boundary.buffer(_ON_THE_LINE * np.sqrt(boundary.area), join_style="mitre")
    shapely.prepare(wider)
    return np.asarray(shapely.intersects_xy(wider, *xy.T))


def _overlaps(boundary: shapely.Geometry, polygons: Array) -> Bools:
    """A polygon that only touches the boundary is outside it."""
    narrower = boundary.buffer(-_ON_THE_LINE * np.sqrt(boundary.area), join_style="mitre")
    shapely.prepare(narrower)
    return np.asarray(shapely.intersects(narrower, polygons))
