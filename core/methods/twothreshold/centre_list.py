"""The index of moving centres for many axes, where a grid's cell has too many neighbours.

A matrix product bounds the distances to all centres from below. With many axes most centres are
about equally far, so a point is shown only those that could be the very nearest.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from ...arraytypes import Floats
from ...blocks import blocks
from ...search.screen import central_origin, product_error, query_rows
from ...space.space import squared_lengths
from .moving_centres import MovingCentre, Point

# These change only the speed, and were set by trial.
_POINTS_AT_ONCE = 64  # that are measured to every centre in one call
_FEW_CENTRES = 40  # with fewer, Python looks at all more quickly than numpy picks some
_ORIGIN_SAMPLE = 200  # points

_UNDERFLOW = 1e-300  # more than a product can lose near zero
_FARTHEST = 1e150  # beyond any distance between points, and safe to square


class CentreList:
    """Centres stay within the `leash` of where they were filed."""

    def __init__(self, points: Floats, join: float, merge: float, leash: float) -> None:
        self._leash = leash
        self._joining_reach = min(join + leash, _FARTHEST)
        self._merging_reach = min(merge + 2 * leash, _FARTHEST)  # both centres may move
        self._origin = central_origin(points, _ORIGIN_SAMPLE)
        size, axes = points.shape
        # The rows that screen.py multiplies, in double precision: the centres', and one point's.
        self._rows = np.ones((size, axes + 2))
        self._query = np.ones(axes + 2)
        self._lowering = 1 - product_error(axes, np.float64)  # for squares, to cover rounding
        self._centres = np.empty(size, dtype=object)
        self._slots: dict[MovingCentre, int] = {}
        self._changed: dict[MovingCentre, None] = {}  # filed or removed since the last product

    def near_each(self, points: Floats) -> Iterator[Iterable[MovingCentre]]:
        """At least each point's nearest centre, if it may be joined, when the answer is drawn."""
        for block in blocks(len(points), _POINTS_AT_ONCE):
            self._changed.clear()
            for row, (likely, rivals) in enumerate(self._candidates(points[block]), block.start):
                if likely not in self._changed:
                    yield [*rivals, *self._changed]
                elif len(self._slots) < _FEW_CENTRES:
                    yield self._slots
                else:  # it may have left, and then one that it ruled out is the nearest
                    yield next(self._candidates(points[row : row + 1]))[1]

    def _candidates(
        self, points: Floats
    ) -> Iterator[tuple[MovingCentre | None, list[MovingCentre]]]:
        """For each point, the centre that was filed nearest, and all that could be nearer now."""
        if not self._slots:
            return ((None, []) for _ in points)
        offsets = points - self._origin
        queries = query_rows(offsets, squared_lengths(offsets) * self._lowering, np.float64)
        least_squares = queries @ self._rows[: len(self._slots)].T
        likely = least_squares.argmin(axis=1)
        gaps = np.sqrt(squared_lengths(offsets - self._rows[likely, :-2]))
        reaches = np.minimum(gaps + 2 * self._leash, self._joining_reach)
        near = least_squares <= np.square(reaches)[:, None] + _UNDERFLOW
        rows, slots = np.divmod(np.flatnonzero(near), len(self._slots))
        found = self._centres[slots].tolist()
        ends = np.searchsorted(rows, np.arange(len(points) + 1)).tolist()
        rivals = (found[start:end] for start, end in pairwise(ends))
        return zip(self._centres[likely].tolist(), rivals, strict=True)

    def near(self, point: Point) -> Iterable[MovingCentre]:
        """At least the centres with which one at this point could merge before it is filed anew."""
        if len(self._slots) < _FEW_CENTRES:
            return self._slots
        offset = point - self._origin
        self._query[:-2] = -2 * offset
        self._query[-1] = offset.dot(offset) * self._lowering
        least_squares = self._rows[: len(self._slots)].dot(self._query)
        near = least_squares <= self._merging_reach**2 + _UNDERFLOW
        return list(self._centres[near.nonzero()[0]])

    def file(self, centre: MovingCentre) -> None:
        slot = self._slots.setdefault(centre, len(self._slots))
        centre.filed_at = centre.at
        offset = centre.at - self._origin
        self._rows[slot, :-2] = offset
        self._rows[slot, -2] = offset.dot(offset) * self._lowering
        self._centres[slot] = centre
        self._changed[centre] = None

    def remove(self, centre: MovingCentre) -> None:
        centre.at = (math.inf,) * len(centre.at)  # answers that are already made may still list it
        self._changed[centre] = None
        slot = self._slots.pop(centre)
        last = len(self._slots)
        if slot != last:  # the last centre fills the hole
            self._rows[slot] = self._rows[last]
            self._centres[slot] = self._centres[last]
            self._slots[self._centres[slot]] = slot
