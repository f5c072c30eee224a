"""The OUTLINES output: dissolved polygons for polygon input, and hulls otherwise."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..geo.mending import mended
from ..progress import Progress
from ..space.space import members
from ..table import Table
from .centroids import class_columns
from .hulls import class_hulls
from .outcome import Outcome

_BATCH = 4000  # polygons in one union, between which a run can be cancelled


def outline_table(outcome: Outcome) -> Table:
    """A class none of whose members has a geometry has none either."""
    dataset, outlines = outcome.dataset, np.full(outcome.count, None, dtype=object)
    if dataset.table.shapes is not None and dataset.xy is not None:
        places = outcome.readings.places
        located = ~np.isnan((dataset.xy[outcome.rows] if places is None else places)[:, 0])
        rows, labels = outcome.rows[located], outcome.labels[located]
        shapes = dataset.table.shapes[rows]
        crs = dataset.source.crs if dataset.ground and dataset.ground.in_metres else None
        if dataset.table.geometry == "polygon":
            shapes = mended(shapes, crs)
            outlines = _dissolved(shapes, dataset.xy[rows], labels, outcome.count, outcome.progress)
            # Polygons that have collapsed to lines leave no area, and get a hull.
            bare = shapely.is_missing(outlines)[labels]
            shapes, labels = shapes[bare], labels[bare]
        if len(shapes):
            if shapes.ndim == 1:
                shapes, owners = shapely.get_coordinates(shapes, return_index=True)
                labels = labels[owners]
            classes, labels = np.unique(labels, return_inverse=True)
            outlines[classes] = class_hulls(shapes, labels, crs, outcome.progress)
    return Table(outcome.count, class_columns(outcome), outlines, "polygon")


def _dissolved(shapes: Array, xy: Floats, labels: Ints, count: int, progress: Progress) -> Array:
    # Sorted by location, so that a batch is a strip of neighbours, in any order of the rows.
    order = np.lexsort(xy.T)
    shapes, labels = shapes[order], labels[order]
    for union, size in ((_repaired_union, _BATCH), (_union, len(shapes) + 1)):
        batches = [
            (label, shapes[rows[start : start + size]])
            for label, rows in enumerate(members(labels, count))
            for start in range(0, len(rows), size)
        ]
        pool, done = ThreadPoolExecutor(), []  # GEOS works without the interpreter's lock
        try:
            for merged in pool.map(union, [batch for _, batch in batches]):
                done.append(merged)
                progress(0.3 * len(done) / len(batches))
        finally:
            pool.shutdown(cancel_futures=True)
        shapes = np.array(done, dtype=object)
        labels = np.array([label for label, _ in batches], dtype=np.int64)
    outlines = np.full(count, None, dtype=object)
    kept = ~shapely.is_empty(shapes)
    outlines[labels[kept]] = shapes[kept]
    return outlines


def _repaired_union(shapes: Array) -> shapely.Geometry:
    shapes = shapely.force_2d(shapes) if shapely.has_z(shapes).any() else shapes
    sound = shapely.is_valid(shapes) & (shapely.get_type_id(shapes) != 7)  # 7: a collection
    if not sound.all():
        # Part by part: repaired together, parts that overlap would cancel each other.
        repaired = shapely.make_valid(shapely.get_parts(shapes[~sound]))
        pieces = shapely.get_parts(shapely.get_parts(repaired))
        shapes = np.append(shapes[sound], pieces[shapely.get_dimensions(pieces) == 2])
    return _union(shapes)


def _union(shapes: Array) -> shapely.Geometry:
    shapes = shapes[~shapely.is_empty(shapes)]
    if len(shapes) <= 1:
        return shapes[0] if len(shapes) else shapely.Polygon()
    # Many times faster, but right only if neighbours share their vertices, so it is checked.
    with suppress(shapely.errors.GEOSException):
        merged, area = shapely.coverage_union_all(shapes), shapely.area(shapes).sum()
        if abs(merged.area - area) <= 1e-9 * area and merged.is_valid:
            return merged
    return shapely.union_all(shapes)
