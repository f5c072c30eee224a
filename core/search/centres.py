"""Finds each point's nearest centre, exactly, at the speed of single-precision BLAS."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..space.space import squared_lengths

_BLOCK = 2**16  # distances held at once; they should stay in the processor's cache
_ROUNDING = float(np.finfo(np.float32).eps)


def nearest_centres(points: Floats, centres: Floats) -> Ints:
    """The Euclidean nearest centre of each point; of equally near ones, the first."""
    return Screen(points).nearest(centres)[0]


def two_nearest(points: Floats, centres: Floats) -> tuple[Ints, Floats, Floats]:
    """Each point's nearest centre, and its squared distances to that and to the next."""
    if _suits_tree(len(points), centres):
        workers = -1 if len(points) > 5000 else 1
        tree = scipy.spatial.cKDTree(centres)  # ties in any order: settled below
        gaps, found = tree.query(points, 2, workers=workers)
        labels, first, second = found[:, 0], gaps[:, 0] ** 2, gaps[:, 1] ** 2
        tied = np.flatnonzero(second <= first * (1 + 1e-12))
        labels[tied] = _two_by_table(points[tied], centres)[0]
        return labels, first, second
    return _two_by_table(points, centres)


def _suits_tree(size: int, centres: Floats) -> bool:
    return size > 100 and len(centres) > 100 * 2 ** min(centres.shape[1], 20)


def _two_by_table(points: Floats, centres: Floats) -> tuple[Ints, Floats, Floats]:
    size, step = len(points), max(_BLOCK // len(centres), 1)
    labels, first, second = np.empty(size, dtype=np.int64), np.empty(size), np.empty(size)
    for start in range(0, size, step):
        block = slice(start, start + step)
        table = scipy.spatial.distance.cdist(points[block], centres, "sqeuclidean")
        rows = np.arange(len(table))
        labels[block] = best = table.argmin(axis=1)
        first[block], table[rows, best] = table[rows, best], np.inf
        second[block] = table[rows, table.argmin(axis=1)]
    return labels, first, second


class Screen:
    """Points made ready for many searches.

    A float32 matrix product settles the clear cases. Whatever its rounding leaves in doubt is
    measured again exactly, so the answer never depends on the BLAS library or its threads.
    """

    def __init__(self, points: Floats) -> None:
        self.points = points
        self._rows: Floats | None = None  # (x, |x|², 1), centred and scaled

    def nearest(self, centres: Floats, subset: Ints | None = None) -> tuple[Ints, Floats]:
        """The nearest centres, and for each point a lower bound on the lead over the next."""
        size = len(self.points if subset is None else subset)
        if size * len(centres) < 3000 or len(centres) == 1 or _suits_tree(size, centres):
            return self._exact(centres, subset)
        rows = self._prepared() if subset is None else self._prepared().take(subset, axis=0)
        scaled = (centres - self._origin) / self._scale
        if np.abs(scaled).max() > 1e15:  # their squares would not fit
            return self._exact(centres, subset)
        terms = np.column_stack((-2 * scaled, np.ones(len(scaled)), squared_lengths(scaled)))
        labels, leads = _screen(rows, terms.astype(np.float32))
        leads = leads.astype(float) * self._scale
        doubtful = np.flatnonzero(leads <= 0)
        if len(doubtful):
            again = doubtful if subset is None else subset[doubtful]
            labels[doubtful], leads[doubtful] = self._exact(centres, again)
        return labels, leads

    def _exact(self, centres: Floats, subset: Ints | None) -> tuple[Ints, Floats]:
        points = self.points if subset is None else self.points.take(subset, axis=0)
        labels, first, second = two_nearest(points, centres)
        return labels, np.sqrt(second) - np.sqrt(first) * (1 + 1e-9)

    def _prepared(self) -> Floats:
        if self._rows is None:
            # The median, so that a far outlier does not cost all the other points their digits.
            self._origin = np.median(self.points[:: 1 + len(self.points) // 200], axis=0)
            centred = self.points - self._origin
            self._scale = max(float(centred.max()), -float(centred.min())) or 1.0
            self._rows = np.ones((len(centred), centred.shape[1] + 2), dtype=np.float32)
            centred /= self._scale
            self._rows[:, :-2], self._rows[:, -2] = centred, squared_lengths(centred)
        return self._rows


def _screen(rows: Floats, terms: Floats) -> tuple[Ints, Floats]:
    size, count = len(rows), len(terms)
    step = max(2 * _BLOCK // count, 64)
    # Non-negative floats sort as their bits do. With the centre's number in the lowest bits, a
    # plain minimum finds the distance and the centre together, which is far faster than argmin.
    mask = np.int32(2 ** (count - 1).bit_length() - 1)
    numbers = np.arange(count, dtype=np.int32)[:, None]
    first, second = np.empty(size, dtype=np.int32), np.empty(size, dtype=np.int32)
    for start in range(0, size, step):
        block = slice(start, start + step)
        bits = (terms @ rows[block].T).view(np.int32)
        bits &= ~mask & 0x7FFFFFFF  # the sign too, which only rounding can have set
        bits |= numbers
        best = bits.min(axis=0, out=first[block])
        bits.ravel()[(best & mask) * len(best) + np.arange(len(best))] = 0x7F000000
        bits.min(axis=0, out=second[block])
    near, far = first.view(np.float32), second.view(np.float32)
    # A centre at distance d has |c|² <= 2|x|² + 2d², which bounds the product's rounding error.
    error = 4 * (rows.shape[1] + 2) * _ROUNDING
    slack, share = rows[:, -2] * error + 1e-30, error + 2 * _ROUNDING * (int(mask) + 2)
    leads = np.sqrt(np.maximum(far * (1 - share) - slack, 0)) - np.sqrt(near * (1 + share) + slack)
    return (first & mask).astype(np.int64), leads
