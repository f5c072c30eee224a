"""Finds close pairs among points with many Euclidean axes, where boxes no longer rule much out.

The points are grouped in cells around centres. Two cells are at least as far apart as their
shadows on the line through their centres, and those that may hold a close pair are compared by a
float32 matrix product. It only screens: the pairs are then measured exactly, so the answer never
depends on the BLAS library or its threads.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..progress import Progress
from ..space.space import class_means, members, squared_lengths
from .centres import nearest_centres

CELL = 256  # points, on average
MOST_CELLS = 2048
BLOCK = 2**18  # products held at once

Pairs = tuple[Ints, Ints, Floats]


class Cells:
    """`points` must come in an order in which every so many of them sample the space evenly."""

    def __init__(self, points: Floats, progress: Progress) -> None:
        self.points, size = points, len(points)
        centres = points[:: max(CELL, size // MOST_CELLS)]
        for _ in range(2):
            labels = np.empty(size, dtype=np.int64)
            for start in range(0, size, BLOCK // 2):
                progress(0)
                block = slice(start, start + BLOCK // 2)
                labels[block] = nearest_centres(points[block], centres)
            labels = np.unique(labels, return_inverse=True)[1]
            centres = class_means(points, np.ones(size), labels, int(labels.max()) + 1)
        self.members, self._centres = members(labels, len(centres)), centres
        self.sizes = np.bincount(labels)
        self._apart = scipy.spatial.distance.cdist(centres, centres)
        shadows = np.empty_like(self._apart)
        for cell, rows in enumerate(self.members):
            progress(0)
            toward = (centres - centres[cell]) / np.maximum(self._apart[cell], 1e-300)[:, None]
            offsets = points[rows] - centres[cell]
            slack = 1e-9 * np.abs(offsets).max()
            shadows[cell] = (offsets @ toward.T).max(axis=0) + slack
        self._gaps = self._apart * (1 - 1e-9) - shadows - shadows.T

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
            batch, start, limit = others[start : 3 * start + 1], 3 * start + 1, limits()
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
        dimensions = self.points.shape[1]
        sure = 1 - 4 * (dimensions + 4) * float(np.finfo(np.float32).eps)
        unit = max(float(limit.max()), float(np.abs(self.points[rows] - centre).max()))
        own = (self.points[rows] - centre) / unit
        spare = sure * squared_lengths(own) - (limit / unit) ** 2 / sure - 1e-30
        left = np.column_stack((-2 * own, np.ones(len(rows)), spare)).astype(np.float32)
        at, found, step = [], [], max(BLOCK // len(rows), 16)
        for start in range(0, len(targets), step):
            some = targets[start : start + step]
            right = np.ones((len(some), dimensions + 2), dtype=np.float32)
            offsets = (self.points.take(some, axis=0) - centre) / unit
            right[:, :-2] = np.clip(offsets, -1e9, 1e9, out=offsets)  # far is far; no overflow
            right[:, -2] = sure * squared_lengths(offsets)
            close: Bools = left @ right.T <= 0
            if fragment is not None:
                close &= fragment[rows, None] != fragment[some]
            row, column = np.divmod(np.flatnonzero(close), len(some))
            at.append(row)
            found.append(some[column])
        return np.concatenate(at), np.concatenate(found)
