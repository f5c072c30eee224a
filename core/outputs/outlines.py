"""The OUTLINES output: dissolved polygons for polygon input, and tiles or hulls otherwise."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..blocks import blocks
from ..geo.mending import mended
from ..geo.waiting import waited_on
from ..progress import Progress
from ..space.space import members
from ..table import Table
from ..text import tr
from .centroids import class_columns
from .hulls import class_hulls
from .outcome import Outcome
from .tiles import are_piled, class_tiles, share_ground

_BATCH = 4000  # polygons in one union, between which a run can be cancelled
_SAME_AREA = 1e-9  # relative; areas that are closer differ by rounding alone


def outline_table(outcome: Outcome, tiled: bool = False) -> Table:
    """A class none of whose members has a geometry has none either.

    Points get tiles if `tiled`, or if their hulls would lie on top of each other.
    """
    return Table(outcome.count, class_columns(outcome), _outlines(outcome, tiled), "polygon")


def _outlines(outcome: Outcome, tiled: bool) -> Array:
    dataset = outcome.dataset
    outlines = np.full(outcome.count, None, dtype=object)
    if dataset.table.shapes is None or dataset.xy is None:
        return outlines
    places = outcome.readings.places
    if places is None:
        places = dataset.xy[outcome.rows]
    located = ~np.isnan(places[:, 0])
    rows, labels = outcome.rows[located], outcome.labels[located]
    shapes = dataset.table.shapes[rows]
    crs = dataset.source.crs if dataset.ground and dataset.ground.in_metres else None
    if dataset.table.geometry == "polygon":
        shapes = mended(shapes, crs)
        outlines = dissolved(shapes, dataset.xy[rows], labels, outcome.count, outcome.progress)
        # Polygons that have collapsed to lines leave no area, and get a hull.
        bare = shapely.is_missing(outlines)[labels]
        shapes, labels = shapes[bare], labels[bare]
    if len(shapes) == 0:
        return outlines
    vertices = shapes  # plain points come as n x 2 coordinates already
    if shapes.ndim == 1:
        vertices, owners = shapely.get_coordinates(shapes, return_index=True)
        labels = labels[owners]
    classes, labels = np.unique(labels, return_inverse=True)
    are_points = dataset.table.geometry == "point"
    if not (are_points and tiled):
        outlines[classes] = class_hulls(vertices, labels, crs, outcome.progress)
    if not are_points:
        return outlines
    flat = dataset.ground is not None and dataset.ground.ellipsoid is None
    maps = _separate_maps(outcome, vertices, classes[labels], tiled)
    for number, on_map in enumerate(maps):
        present, own_labels = np.unique(labels[on_map], return_inverse=True)
        shown = classes[present]
        if not tiled:
            if len(shown) == 1 or not are_piled(outlines[shown]):
                continue
            outcome.progress.info(
                tr(
                    "The classes are mixed on the map, so their outlines are tiles in place of "
                    "hulls. Ground between the points goes to the class of the nearest."
                )
            )
        stage = outcome.progress.part(0, 0.3).step(number, len(maps))
        outlines[shown] = class_tiles(vertices[on_map], own_labels, crs, flat, stage)
    return outlines


def _separate_maps(outcome: Outcome, xy: Floats, labels: Ints, tiled: bool) -> list[Ints]:
    """The sets of points that are outlined together: all of them, or each group's.

    Groups such as years may each divide up the same ground. Tiled together, they would cut each
    other's classes to shreds.
    """
    groups = outcome.dataset.groups
    if groups is not None and (tiled or outcome.located):
        group_of_class = np.zeros(outcome.count, dtype=np.int64)
        group_of_class[outcome.labels] = groups.codes[outcome.rows]
        present, group_of = np.unique(group_of_class[labels], return_inverse=True)
        if share_ground(xy, group_of):
            message = tr(
                "The groups share the same ground, so each has outlines of its own. To see one at "
                "a time, filter the outlines by “{field}”."
            )
            outcome.progress.info(message.format(field=outcome.values["GROUP_FIELD"]))
            return list(members(group_of, len(present)))
    return [np.arange(len(xy), dtype=np.int64)]


def dissolved(shapes: Array, xy: Floats, labels: Ints, count: int, progress: Progress) -> Array:
    """The union of each class's polygons, or None: first in batches, then of the batches."""
    # Sorted by location, so that a batch is a strip of neighbours, in any order of the rows.
    order = np.lexsort(xy.T)
    shapes, labels = _unite(_repaired_union, shapes[order], labels[order], _BATCH, progress)
    shapes, labels = _unite(_union, shapes, labels, len(shapes), progress)
    outlines = np.full(count, None, dtype=object)
    kept = ~shapely.is_empty(shapes)
    outlines[labels[kept]] = shapes[kept]
    return outlines


def _unite(
    union: Callable[[Array], shapely.Geometry],
    shapes: Array,
    labels: Ints,
    batch_size: int,
    progress: Progress,
) -> tuple[Array, Ints]:
    """The union of each batch of one class's shapes, and its class."""
    batches = []
    batch_labels = []
    for label, rows in enumerate(members(labels, int(labels.max(initial=0)) + 1)):
        for block in blocks(len(rows), batch_size):
            batches.append(shapes[rows[block]])
            batch_labels.append(label)
    united: list[shapely.Geometry] = []
    pool = ThreadPoolExecutor()  # GEOS works without the interpreter's lock
    try:
        for result in [pool.submit(union, batch) for batch in batches]:
            stage = progress.part(0, 0.3).step(len(united), len(batches))
            united.append(waited_on(result, stage))
            stage(1)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return np.array(united, dtype=object), np.array(batch_labels, dtype=np.int64)


def _repaired_union(shapes: Array) -> shapely.Geometry:
    shapes = shapely.force_2d(shapes) if shapely.has_z(shapes).any() else shapes
    collections = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    sound = shapely.is_valid(shapes) & ~collections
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
        merged = shapely.coverage_union_all(shapes)
        area = shapely.area(shapes).sum()
        if abs(merged.area - area) <= _SAME_AREA * area and merged.is_valid:
            return merged
    return shapely.union_all(shapes)
