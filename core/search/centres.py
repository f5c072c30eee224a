"""Finds each point's nearest centre, exactly, at the speed of single-precision BLAS."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..kd_tree import kd_tree
from ..space.space import squared_lengths
from .queries import workers_for
from .screen import UNDERFLOW, central_origin, product_error, query_rows, target_rows

# These choose the quickest way to the same answer. They were set by trial.
_BLOCK = 2**16  # float64 distances held at once; they should stay in the processor's cache
_SHORTEST_BLOCK = 64  # points
_FEW_PAIRS = 3000  # of a point and a centre: fewer are quicker to measure than to screen
_TREE_POINTS = 100  # a KD-tree pays for more points than this,
_TREE_CENTRES = 100  # and more centres than this, doubled for each axis
_ORIGIN_SAMPLE = 200  # points

_TIED = 1e-12  # squared distances that differ by a smaller share may be equal but for rounding
_LEAD_MARGIN = 1e-9  # of the distance: keeps an exact lead a lower bound despite rounding
_FARTHEST = 1e15  # scaled coordinates; beyond it, their squares would not fit in float32
_ALL_BUT_SIGN = 0x7FFFFFFF  # bits of a float32
_HUGE = 0x7F000000  # the bits of a float32 near the largest


def nearest_centres(points: Floats, centres: Floats) -> Ints:
    """The Euclidean nearest centre of each point; of equally near ones, the first."""
    return Screen(points).nearest(centres)[0]


def two_nearest(points: Floats, centres: Floats) -> tuple[Ints, Floats, Floats]:
    """Each point's nearest centre, and its squared distances to that and to the next."""
    if not _suits_tree(len(points), centres):
        return _two_by_table(points, centres)
    gaps, found = kd_tree(centres).query(points, 2, workers=workers_for(points))
    labels = found[:, 0]
    first = gaps[:, 0] ** 2
    second = gaps[:, 1] ** 2
    tied = np.flatnonzero(second <= first * (1 + _TIED))  # a tree gives these in any order
    labels[tied] = _two_by_table(points[tied], centres)[0]
    return labels, first, second


def _suits_tree(size: int, centres: Floats) -> bool:
    count, axes = centres.shape
    return size > _TREE_POINTS and count > _TREE_CENTRES << axes


def _two_by_table(points: Floats, centres: Floats) -> tuple[Ints, Floats, Floats]:
    labels = np.empty(len(points), dtype=np.int64)
    first = np.empty(len(points))
    second = np.empty(len(points))
    for block in blocks(len(points), _BLOCK // len(centres)):
        table = scipy.spatial.distance.cdist(points[block], centres, "sqeuclidean")
        rows = np.arange(len(table))
        best = table.argmin(axis=1)
        labels[block] = best
        first[block] = table[rows, best]
        table[rows, best] = np.inf
        second[block] = table[rows, table.argmin(axis=1)]
    return labels, first, second


@dataclass(frozen=True)
class _Scaled:
    """Points, centred and scaled to within 1, as the screen takes them."""

    origin: Floats
    scale: float
    rows: Floats


class Screen:
    """Points made ready for many searches.

    The float32 screen settles the clear cases, and whatever it leaves in doubt is measured exactly.
    """

    def __init__(self, points: Floats) -> None:
        self.points = points
        self._searched = 0  # points so far

    def nearest(self, centres: Floats, subset: Ints | None = None) -> tuple[Ints, Floats]:
        """The nearest centres, and for each point a lower bound on its *lead*.

        The lead is how much further away the next centre is.
        """
        size = len(self.points if subset is None else subset)
        if size * len(centres) < _FEW_PAIRS or len(centres) == 1 or _suits_tree(size, centres):
            return self._exact(centres, subset)
        self._searched += size
        if subset is not None and self._searched < len(self.points):  # too few yet to scale all
            return Screen(self.points.take(subset, axis=0)).nearest(centres)
        scaled = self._scaled
        scaled_centres = (centres - scaled.origin) / scaled.scale
        if np.abs(scaled_centres).max() > _FARTHEST:
            return self._exact(centres, subset)
        rows = scaled.rows if subset is None else scaled.rows.take(subset, axis=0)
        labels, leads = _screen(rows, query_rows(scaled_centres, squared_lengths(scaled_centres)))
        leads = leads.astype(float) * scaled.scale
        doubtful = np.flatnonzero(leads <= 0)
        if len(doubtful):
            again = doubtful if subset is None else subset[doubtful]
            labels[doubtful], leads[doubtful] = self._exact(centres, again)
        return labels, leads

    def _exact(self, centres: Floats, subset: Ints | None) -> tuple[Ints, Floats]:
        points = self.points if subset is None else self.points.take(subset, axis=0)
        labels, first, second = two_nearest(points, centres)
        return labels, np.sqrt(second) - np.sqrt(first) * (1 + _LEAD_MARGIN)

    @cached_property
    def _scaled(self) -> _Scaled:
        origin = central_origin(self.points, _ORIGIN_SAMPLE)
        centred = self.points - origin
        scale = max(float(centred.max()), -float(centred.min())) or 1.0
        centred /= scale
        return _Scaled(origin, scale, target_rows(centred, squared_lengths(centred)))


def _screen(point_rows: Floats, centre_rows: Floats) -> tuple[Ints, Floats]:
    """Each point's likely centre, and a lower bound on its lead. A positive one proves it."""
    size = len(point_rows)
    count = len(centre_rows)
    # Non-negative floats sort as their bits do. With the centre's number in the lowest bits, a
    # plain minimum finds the distance and the centre together, which is far faster than argmin.
    number_bits = np.int32(2 ** (count - 1).bit_length() - 1)
    numbers = np.arange(count, dtype=np.int32)[:, None]
    first = np.empty(size, dtype=np.int32)
    second = np.empty(size, dtype=np.int32)
    for block in blocks(size, max(2 * _BLOCK // count, _SHORTEST_BLOCK)):
        bits = (centre_rows @ point_rows[block].T).view(np.int32)
        bits &= ~number_bits & _ALL_BUT_SIGN  # only rounding can have set the sign
        bits |= numbers
        best = bits.min(axis=0, out=first[block])
        bits.ravel()[(best & number_bits) * len(best) + np.arange(len(best))] = _HUGE
        bits.min(axis=0, out=second[block])
    # A centre at distance d has |c|² <= 2|x|² + 2d², so the error has a part that goes with the
    # point's |x|², and one that goes with d². The overwritten bits add to the latter.
    error = product_error(point_rows.shape[1] - 2)
    slack = point_rows[:, -2] * error + UNDERFLOW
    share = error + 2 * float(np.finfo(np.float32).eps) * (int(number_bits) + 2)
    nearest_at_most = np.sqrt(first.view(np.float32) * (1 + share) + slack)
    next_at_least = np.sqrt(np.maximum(second.view(np.float32) * (1 - share) - slack, 0))
    return (first & number_bits).astype(np.int64), next_at_least - nearest_at_most
