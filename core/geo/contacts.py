"""Which polygons in a plane are neighbours, on borders as people really draw them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import shapely

from ..arraytypes import Array, Bools, Floats, Ints
from ..progress import Progress
from .pairs import pair_codes, pieces_of
from .piles import across_pieces, piles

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
    layer = _Layer(polygons, rook, snap)
    progress(0)
    piled, near, overlapping = piles(layer.tree, layer.overlap_plainly, progress.part(0, 0.1))
    found = [(near[overlapping], overlapping[overlapping])]
    unsettled = near[~overlapping]
    for block in _equal_work(layer.vertices[unsettled[:, 0]], progress.part(0.1, 0.1)):
        found.append(layer.neighbours_among(unsettled[block], progress.part(0.1, 0.1)))
    # From west to east, so that a block's polygons are mostly each other's neighbours.
    rows = np.flatnonzero(~piled)
    rows = rows[np.argsort(layer.bounds[rows, 0], kind="stable")]
    stage = progress.part(0.1, 1)
    for block in _equal_work(layer.vertices[rows], stage):
        first, second = layer.tree.query(layer.reaches(rows[block]))
        pairs = np.column_stack((rows[block][first], second))
        pairs = pairs[(pairs[:, 0] < second) | piled[second]]
        done = block[0] / len(rows)
        found.append(layer.neighbours_among(pairs, stage.part(done, done)))
    if piled.any():  # what was left out within the piles must not part the layer
        last = progress.part(1, 1)
        rows = np.flatnonzero(piled)
        pieces = pieces_of(np.vstack([pairs for pairs, _ in found]), len(polygons))
        for pairs in across_pieces(layer.reaches(rows), pieces[rows], last):
            found.append(layer.neighbours_among(rows[pairs], last))
    all_pairs, touching = zip(*found, strict=True)
    return np.vstack(all_pairs), np.concatenate(touching)


class _Layer:
    """The polygons with their sizes, and the tests of a pair from the quickest to the slowest."""

    def __init__(self, polygons: Array, rook: bool, snap: float) -> None:
        self.polygons = polygons
        self.tree = shapely.STRtree(polygons)
        self.bounds = shapely.bounds(polygons)
        self.vertices = shapely.get_num_coordinates(polygons)
        self._rook = rook
        self._snap = snap
        widths = np.sqrt(shapely.area(polygons))
        # A sliver is given the tolerance of an ordinary polygon.
        self._widths = np.maximum(widths, np.median(widths))
        self._boxes = self.bounds + (snap * self._widths)[:, None] * [-1, -1, 1, 1]
        corner_share = min(np.interp(snap, _SNAPS, _CORNER_TOLERANCES) * snap, _LONGEST_CORNER)
        self._corners = corner_share * self._widths

    def reaches(self, rows: Ints) -> Array:
        """The polygons' boxes, widened by their tolerances."""
        return np.asarray(shapely.box(*self._boxes[rows].T))

    def neighbours_among(self, pairs: Ints, progress: Progress) -> tuple[Ints, Bools]:
        """Those of the pairs that are neighbours, and whether each of them touches."""
        # Only the first of a pair is prepared, so it should be the more intricate one.
        vertices = self.vertices[pairs]
        pairs = np.where(vertices[:, :1] < vertices[:, 1:], pairs[:, ::-1], pairs)
        if self._rook:
            at_a_point = (_overlaps(self.bounds, pairs) <= 0).all(axis=1)
            pairs = pairs[~at_a_point | self._longer_than_corner(pairs)]
        kept = _share_an_edge(self.polygons, pairs)
        kept[~kept] = self.overlap_plainly(pairs[~kept])
        touching = kept.copy()
        rest = np.flatnonzero(~kept)
        kept[rest], touching[rest] = self._examined(pairs[rest], progress)
        return pairs[kept], touching[kept]

    def overlap_plainly(self, pairs: Ints) -> Bools:
        """A quick test that settles most pairs of overlapping polygons, such as buffers.

        Both hold the ends of a line, longer than a corner, in the middle of their boxes' overlap.
        """
        corner = self._corners[pairs].min(axis=1)
        low = self.bounds[pairs, :2].max(axis=1)
        high = self.bounds[pairs, 2:].min(axis=1)
        rows = np.flatnonzero((high - low).min(axis=1) > 2 * corner)
        with prepared(self.polygons[np.unique(pairs[rows])]):
            for side in (-0.5, 0.5):
                ends = (low[rows] + high[rows]) / 2 + side * corner[rows, None]
                inside = shapely.contains_xy(self.polygons[pairs[rows]], ends[:, :1], ends[:, 1:])
                rows = rows[inside.all(axis=1)]
        plain = np.zeros(len(pairs), dtype=bool)
        plain[rows] = True
        return plain

    def _examined(self, pairs: Ints, progress: Progress) -> tuple[Bools, Bools]:
        """Whether each pair are neighbours, and whether they touch."""
        first, second = self.polygons[pairs].T
        width = self._widths[pairs].min(axis=1)
        touching, near = _touching_and_near(first, second, self._snap * width)
        kept = np.zeros_like(touching) if self._rook else touching.copy()
        long_enough = self._longer_than_corner(pairs)
        corner = self._corners[pairs].min(axis=1)
        rows = np.flatnonzero(near & ~kept)
        for block in _equal_work(self.vertices[pairs[rows, 0]], progress):
            some = rows[block]
            if self._rook:
                met = some[touching[some]]
                kept[met] = shapely.relate_pattern(first[met], second[met], _SHARED_LINE)
            else:
                kept[some] = _gap_is_empty(first[some], second[some], self.tree)
            # The others are neighbours if they run side by side for more than a corner's length.
            unsure = some[~kept[some] & long_enough[some]]
            alongside = _length_alongside(first[unsure], second[unsure], width[unsure], self._snap)
            kept[unsure] = alongside > corner[unsure]
        return kept, touching

    def _longer_than_corner(self, pairs: Ints) -> Bools:
        """Whether the pair's widened boxes have room for a contact that is no corner."""
        diagonals = np.hypot(*_overlaps(self._boxes, pairs).T)
        return np.asarray(diagonals > self._corners[pairs].min(axis=1))


def blocks_of_shapes(shapes: Array, progress: Progress) -> Iterator[Ints]:
    """The rows in runs of about equal work, with a progress report before each."""
    return _equal_work(shapely.get_num_coordinates(shapes), progress)


def _equal_work(vertices: Ints, progress: Progress) -> Iterator[Ints]:
    if len(vertices) == 0:
        return
    block_of = np.cumsum(vertices.astype(np.int64) + _SHAPE_COST) // _BLOCK
    for block in np.split(np.arange(len(vertices)), np.flatnonzero(np.diff(block_of)) + 1):
        progress(block[0] / len(vertices))
        yield block


def _overlaps(boxes: Floats, pairs: Ints) -> Floats:
    """The width and height that each pair of boxes has in common; below 0 if there is a gap."""
    one = boxes[pairs[:, 0]]
    other = boxes[pairs[:, 1]]
    return np.asarray(np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2]))


def _share_an_edge(polygons: Array, pairs: Ints) -> Bools:
    """A quick test that settles most neighbours in a clean layer.

    It reads each polygon once, where GEOS would read a sea again for each of its islands.
    """
    rows = np.unique(pairs)
    parts, owners = shapely.get_parts(polygons[rows], return_index=True)
    twins = rows[owners[shared_borders(parts)[0]]]
    return np.isin(pair_codes(pairs, len(polygons)), pair_codes(twins, len(polygons)))


def shared_borders(faces: Array) -> tuple[Ints, Floats]:
    """For each edge that two single polygons share, vertex for vertex: the two, and its length."""
    rings, face_of = shapely.get_rings(faces, return_index=True)
    xy, ring_of = shapely.get_coordinates(rings, return_index=True)
    points = xy[:, 0] + 1j * xy[:, 1]
    vertices = np.unique(points, return_inverse=True)[1]
    starts = np.flatnonzero((np.diff(ring_of) == 0) & (np.diff(vertices) != 0))
    codes = pair_codes(vertices[np.column_stack((starts, starts + 1))], len(xy))
    order = np.argsort(codes, kind="stable")
    twins = np.flatnonzero(np.diff(codes[order]) == 0)
    owners = face_of[ring_of[starts[order]]]
    x, y = np.diff(xy, axis=0)[starts[order[twins]]].T
    return np.column_stack((owners[twins], owners[twins + 1])), np.sqrt(x * x + y * y)


@contextmanager
def prepared(shapes: Array) -> Iterator[None]:
    """Indexes the shapes for many tests, and frees that memory afterwards."""
    unprepared = shapes[~shapely.is_prepared(shapes)]
    shapely.prepare(unprepared)
    try:
        yield
    finally:
        shapely.destroy_prepared(unprepared)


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
