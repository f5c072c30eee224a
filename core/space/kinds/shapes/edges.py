"""The kind of space in which shapes are as far apart as their nearest edges."""

from __future__ import annotations

import numpy as np
import shapely

from ....arraytypes import Array, Floats, Ints
from ....geo.ground import Ground
from ....progress import Progress
from ....spec.tool import Values
from ....text import tr
from ...dataset import Dataset, usable_rows
from ...distinct import Objects, distinct
from ...space import Space
from ..kind import Kind, Measured, Units
from .gaps import Gaps
from .surfaces import Globe, Plane, Surface


def shapes_on_ground(dataset: Dataset, rows: Ints) -> tuple[Array, Ground]:
    if dataset.table.shapes is None or dataset.ground is None:
        raise TypeError("this kind of space needs shapes")
    return dataset.table.shapes[rows], dataset.ground


def _measure(dataset: Dataset, rows: Ints, values: Values, progress: Progress) -> Measured:
    shapes, ground = shapes_on_ground(dataset, rows)
    if shapely.has_z(shapes).any():
        shapes = shapely.force_2d(shapes)
    shapes = _without_empty_parts(shapes)
    objects = _distinct_shapes(shapes, shapely.bounds(shapes))
    progress(0.2)
    crs = dataset.source.crs if ground.in_metres else None
    surface: Surface
    if ground.ellipsoid is None or crs is None:
        surface = Plane(shapes[objects.rows], ground.metres_per_unit or 1.0)
    else:
        surface = Globe(shapes[objects.rows], crs, ground.ellipsoid, progress.part(0.2, 1))
    off_the_map = ~np.isfinite(surface.lows + surface.highs).all(axis=1)[objects.of_row]
    faults = {tr("vertices that do not fit the layer's CRS"): off_the_map}
    kept = usable_rows(len(rows), faults, progress)
    numbers = objects.of_row[kept]
    gaps = Gaps(surface, numbers, crs, progress.part(1, 1))
    space = Space.measured(gaps, dataset.weights_of(rows[kept]))
    progress.info(tr("The gaps decide the classes. Their centres, radii and scores use centroids."))
    text = tr("metres on the ground") if ground.in_metres else tr("layer units")
    units = Units(text, tr("the gaps between shapes"), ground.in_metres, located=True)
    return Measured(rows[kept], space, [numbers], units)


def _without_empty_parts(shapes: Array) -> Array:
    """GEOS can crash on an empty part, and take QGIS with it."""
    several = np.flatnonzero(shapely.get_num_geometries(shapes) > 1)
    parts, owners = shapely.get_parts(shapes[several], return_index=True)
    empty = shapely.is_empty(parts)
    kept = np.isin(owners, owners[empty]) & ~empty
    if not kept.any():
        return shapes
    rebuilt = shapes.copy()
    shapely.geometrycollections(parts[kept], indices=several[owners[kept]], out=rebuilt)
    return rebuilt


def _distinct_shapes(shapes: Array, bounds: Floats) -> Objects:
    """Sorted by their boxes, and by their vertices only where several have the same box."""
    by_box = distinct(list(bounds.T))
    tied = np.flatnonzero(np.bincount(by_box.of_row)[by_box.of_row] > 1)
    by_vertices = np.zeros(len(shapes), dtype=np.int64)
    by_vertices[tied] = np.unique(shapely.to_wkb(shapes[tied]), return_inverse=True)[1]
    return distinct([by_box.of_row, by_vertices])


EDGES = Kind(
    _measure,
    needs_location=True,
    why_no_model=tr(
        "This run measures between the nearest edges of shapes, and a saved model holds only "
        "points. Set “Measure between” (BETWEEN) to centroids, which may give other classes, or "
        "skip the model."
    ),
    described_by_locations=True,
)
