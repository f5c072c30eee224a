"""Finds close pairs among points with many Euclidean axes, where boxes no longer rule much out.

The points are grouped in cells around centres. Two cells are at least as far apart as their
shadows on the line through their centres, and those that may hold a close pair are compared by the
float32 screen. The pairs that pass it are then measured exactly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..space.space import class_means, members, squared_lengths
from .centres import nearest_centres
from .screen import UNDERFLOW, lowered_squares, product_error, query_rows, target_rows

# These change only the speed, and were set by trial.
CELL = 256  # points, on average
MOST_CELLS = 2048  # as there is a table over all pairs of cells
BLOCK = 2**18  # products held at once
_SHORTEST_BLOCK = 16  # points
_LLOYD_ROUNDS = 2  # that make the cells compact
_BATCH_GROWTH = 3  # the first cells lower the limits most, so batches of cells start small

_MARGIN = 1e-9  # a share by which a gap between cells is understated, to cover rounding
_FARTHEST = 1e9  # in units of the limit: far enough to be ruled out, and safe to square

Pairs = tuple[Ints, Ints, Floats]


class Cells:
    """`points` must come in an order in which every so many of them sample the space evenly."""

    def __init__(self, points: Floats, progress: Progress) -> None:
        self.points = points
        labels, self._centres = _compact_cells(points, progress)
        self.members = members(labels, len(self._centres))
        self.sizes = np.bincount(labels)
        self._apart = scipy.spatial.distance.cdist(self._centres, self._centres)
        shadows = self._shadows(progress)
        self._gaps = self._apart * (1 - _MARGIN) - shadows - shadows.T

    def _shadows(self, progress: Progress) -> Floats:
        """How far each cell's points reach from its centre towards each other centre."""
        shadows: Floats = np.empty_like(self._apart)
        for cell, rows in enumerate(self.members):
            progress(0)
            centre = self._centres[cell]
            lengths = np.maximum(self._apart[cell], np.finfo(float).tiny)  # its own is zero
            directions = (self._centres - centre) / lengths[:, None]
            offsets = self.points[rows] - centre
            slack = _MARGIN * np.abs(offsets).max()
            shadows[cell] = (offsets @ directions.T).max(axis=0) + slack
        return shadows

    def around(self, cell: int) -> Ints:
        """All cells, the nearest first."""
        return np.argsort(self._apart[cell], kind="stable")

    def close_pairs(
        self,
        cell: int,
        rows: Ints,
        others: Ints,
        limits: Callable[[], Floats],
        fragment: Ints | None = None,
    ) -> Iterator[Pairs]:
        """Batches of a position in `rows`, a point of the cells `others`, and their distance.

        A pair is nearer than its row's limit, which may fall from batch to batch. Pairs within
        one `fragment` are left out.
        """
        start = 0
        while start < len(others):
            end = _BATCH_GROWTH * start + 1
            batch = others[start:end]
            start = end
            limit = limits()
            batch = batch[self._gaps[cell, batch] < limit.max()]
            if len(batch) == 0 or limit.max() == 0:
                continue
            targets = np.concatenate([self.members[other] for other in batch])
            at, found = self._screen(self._centres[cell], rows, limit, targets, fragment)
            lengths = np.sqrt(squared_lengths(self.points[rows[at]] - self.points[found]))
            kept = np.flatnonzero(lengths < limit[at])
            kept = kept[np.argsort(at[kept], kind="stable")]
            yield at[kept], found[kept], lengths[kept]

    def _screen(
        self, centre: Floats, rows: Ints, limit: Floats, targets: Ints, fragment: Ints | None
    ) -> tuple[Ints, Ints]:
        """All pairs within the limits, and a few that rounding leaves in doubt."""
        offsets = self.points[rows] - centre
        unit = max(float(limit.max()), float(np.abs(offsets).max()))
        offsets /= unit
        # With the squared limit taken off |q|², a product is at most zero for a pair within it.
        raised_limits = (limit / unit) ** 2 / (1 - product_error(len(centre)))
        queries = query_rows(offsets, lowered_squares(offsets) - raised_limits - UNDERFLOW)
        at = []
        found = []
        for block in blocks(len(targets), max(BLOCK // len(rows), _SHORTEST_BLOCK)):
            some = targets[block]
            theirs = (self.points.take(some, axis=0) - centre) / unit
            np.clip(theirs, -_FARTHEST, _FARTHEST, out=theirs)
            close: Bools = queries @ target_rows(theirs, lowered_squares(theirs)).T <= 0
            if fragment is not None:
                close &= fragment[rows, None] != fragment[some]
            row, column = np.divmod(np.flatnonzero(close), len(some))
            at.append(row)
            found.append(some[column])
        return np.concatenate(at), np.concatenate(found)


def _compact_cells(points: Floats, progress: Progress) -> tuple[Ints, Floats]:
    """Each point's cell, and the cells' centres. No cell is empty."""
    size = len(points)
    centres = points[:: max(CELL, size // MOST_CELLS)]
    labels: Ints = np.empty(size, dtype=np.int64)
    for _ in range(_LLOYD_ROUNDS):
        for block in blocks(size, BLOCK // 2, progress.part(0, 0)):
            labels[block] = nearest_centres(points[block], centres)
        labels = np.unique(labels, return_inverse=True)[1]
        centres = class_means(points, np.ones(size), labels, int(labels.max()) + 1)
    return labels, centres
