"""Which polygons in a plane are neighbours, on borders as people really draw them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import shapely

from ..arraytypes import Array, Bools, Floats, Ints
from ..progress import Progress

# A contact shorter than 8 tolerances is a corner, unless it is an exactly shared line. That falls
# to 2 as the snapping share rises, or no side of a polygon would be long enough.
_SNAPS = (0.002, 0.02)
_CORNER_TOLERANCES = (8, 2)
# A tolerance that reaches across streets is as wide as the houses. So a contact is measured to
# no more than this share of a polygon's width beyond the gap, and a corner is at most the next.
_MOST_DEPTH = 0.1
_LONGEST_CORNER = 0.3
_BLOCK = 50_000  # vertices whose polygons are compared between two progress reports
_SHAPE_COST = 10  # vertices that take as long as a shape itself does
_SHARED_LINE = "****1****"  # DE-9IM: the two boundaries meet in a line


def contacts(polygons: Array, rook: bool, snap: float, progress: Progress) -> tuple[Ints, Bools]:
    """The pairs of neighbours among valid polygons, and whether each pair touches.

    A gap of up to `snap` times a polygon's width is closed. `rook` leaves out mere corners.
    """
    widths = np.sqrt(shapely.area(polygons))
    # A sliver is given the tolerance of an ordinary polygon.
    widths = np.maximum(widths, np.median(widths))
    tolerances = snap * widths
    corner_share = min(np.interp(snap, _SNAPS, _CORNER_TOLERANCES) * snap, _LONGEST_CORNER)
    bounds = shapely.bounds(polygons)
    boxes = bounds + tolerances[:, None] * [-1, -1, 1, 1]
    tree = shapely.STRtree(polygons)
    found = []
    touches = []
    for block in blocks_of_shapes(polygons, progress):
        pairs = _candidates(tree, block, boxes)
        width = widths[pairs].min(axis=1)
        plain = _overlap_plainly(polygons, pairs, bounds, corner_share * width)
        found.append(pairs[plain])
        touches.append(np.ones(np.count_nonzero(plain), dtype=bool))
        pairs = pairs[~plain]
        width = width[~plain]
        first, second = polygons[pairs].T
        touching, near = _touching_and_near(first, second, snap * width)
        kept = touching.copy()
        if rook:
            kept[touching] = shapely.relate_pattern(first[touching], second[touching], _SHARED_LINE)
        else:
            apart = near & ~touching
            kept[apart] = _gap_is_empty(first[apart], second[apart], tree)
        # The others are neighbours if they run side by side for more than a corner's length.
        corner = corner_share * width
        overlap = boxes[pairs, 2:].min(axis=1) - boxes[pairs, :2].max(axis=1)
        unsure = near & ~kept & (np.hypot(*overlap.T) > corner)
        alongside = _length_alongside(first[unsure], second[unsure], width[unsure], snap)
        kept[unsure] = alongside > corner[unsure]
        found.append(pairs[kept])
        touches.append(touching[kept])
    return np.vstack(found), np.concatenate(touches)


def blocks_of_shapes(shapes: Array, progress: Progress) -> Iterator[Ints]:
    """The rows in runs of about equal work, with a progress report before each."""
    work = shapely.get_num_coordinates(shapes).astype(np.int64) + _SHAPE_COST
    block_of = np.cumsum(work) // _BLOCK
    for block in np.split(np.arange(len(shapes)), np.flatnonzero(np.diff(block_of)) + 1):
        progress(block[0] / len(shapes))
        yield block


def _candidates(tree: shapely.STRtree, block: Ints, boxes: Floats) -> Ints:
    """The pairs of a polygon of `block` and a later one whose bounding box is near its own."""
    first, second = tree.query(shapely.box(*boxes[block].T))
    pairs = np.column_stack((block[first], second))
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    # Only the first of a pair is prepared, so it should be the more intricate one.
    vertices = shapely.get_num_coordinates(tree.geometries[pairs])
    return np.where(vertices[:, :1] < vertices[:, 1:], pairs[:, ::-1], pairs)


@contextmanager
def prepared(shapes: Array) -> Iterator[None]:
    """Indexes the shapes for many tests, and frees that memory afterwards."""
    unprepared = shapes[~shapely.is_prepared(shapes)]
    shapely.prepare(unprepared)
    try:
        yield
    finally:
        shapely.destroy_prepared(unprepared)


def _overlap_plainly(polygons: Array, pairs: Ints, bounds: Floats, corner: Floats) -> Bools:
    """A quick test that settles most pairs of overlapping polygons, such as buffers.

    Both hold the two ends of a line, longer than a corner, in the middle of their boxes' overlap.
    """
    low = bounds[pairs, :2].max(axis=1)
    high = bounds[pairs, 2:].min(axis=1)
    rows = np.flatnonzero((high - low).min(axis=1) > 2 * corner)
    with prepared(polygons[np.unique(pairs[rows])]):
        for side in (-0.5, 0.5):
            ends = (low[rows] + high[rows]) / 2 + side * corner[rows, None]
            inside = shapely.contains_xy(polygons[pairs[rows]], ends[:, :1], ends[:, 1:])
            rows = rows[inside.all(axis=1)]
    plain = np.zeros(len(pairs), dtype=bool)
    plain[rows] = True
    return plain


def _touching_and_near(first: Array, second: Array, tolerance: Floats) -> tuple[Bools, Bools]:
    with prepared(first):
        touching = shapely.intersects(first, second)
        apart = ~touching
        near = touching.copy()
        near[apart] = shapely.dwithin(first[apart], second[apart], tolerance[apart])
    return touching, near


def _gap_is_empty(first: Array, second: Array, tree: shapely.STRtree) -> Bools:
    """Across the short side of a third polygon there is no gap to close."""
    middles = shapely.centroid(shapely.shortest_line(first, second))
    filled = tree.query(middles, predicate="intersects")[0]
    return np.asarray(np.bincount(filled, minlength=len(middles)) == 0)


def _length_alongside(first: Array, second: Array, width: Floats, snap: float) -> Floats:
    """Half the perimeter of the strip of `first` that is within the tolerance of `second`."""
    tolerance = snap * width
    if snap > _MOST_DEPTH:
        tolerance = np.minimum(tolerance, shapely.distance(first, second) + _MOST_DEPTH * width)
    strips = shapely.intersection(first, shapely.buffer(second, tolerance, quad_segs=2))
    return np.asarray(shapely.length(strips) / 2)
