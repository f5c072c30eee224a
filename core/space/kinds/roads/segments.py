"""Finds the straight segments near points, in the plane or in Earth-centred coordinates."""

from __future__ import annotations

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....blocks import blocks
from ....kd_tree import kd_tree
from ....progress import Progress
from ...space import squared_lengths
from .ragged import runs

# These change only the speed.
_FIRST_WIDTH = 6  # pieces listed for each point
_WIDENING = 4
_BLOCK = 2**18  # entries of such lists at a time


class SegmentIndex:
    """A KD-tree of the midpoints of short pieces, into which the segments are cut."""

    def __init__(self, starts: Floats, ends: Floats) -> None:
        self._starts = starts
        self._steps = ends - starts
        self._squares = np.maximum(squared_lengths(self._steps), np.finfo(float).tiny)
        lengths = np.sqrt(self._squares)
        longest = lengths.mean()  # so there are at most twice as many pieces as segments
        counts = np.ceil(lengths / longest).astype(np.int64)
        self._segment_of, place = runs(counts)
        shares = (place + 0.5) / counts[self._segment_of]
        middles = starts[self._segment_of] + shares[:, None] * self._steps[self._segment_of]
        self._tree = kd_tree(middles)
        self._half_piece = longest / 2

    def nearest(
        self, points: Floats, limit: float, progress: Progress
    ) -> tuple[Ints, Floats, Floats]:
        """Each point's nearest segment, the share of it before the nearest point, and how far.

        The distance is infinite where it is over `limit`. Of equally near segments, the first.
        """
        segments = np.zeros(len(points), dtype=np.int64)
        asking = kd_tree(points).indices  # near ones together, to stay in the cache
        width = _FIRST_WIDTH
        while len(asking):
            width = min(width, self._tree.n)
            unproven = []
            for block in blocks(len(asking), _BLOCK // width, progress):
                rows = asking[block]
                segments[rows], proven = self._nearest_listed(points[rows], width, limit)
                unproven.append(rows[~proven])
            asking = np.concatenate(unproven)
            width *= _WIDENING
            progress = progress.part(1, 1)
        shares, gaps = self._projected(points, segments)
        return segments, shares, np.where(gaps <= limit, gaps, np.inf)

    def touching(self, points: Floats, tolerance: float) -> tuple[Ints, Ints, Floats]:
        """Each pair of a point and a segment within `tolerance`, and the share before the point."""
        near = kd_tree(points).sparse_distance_matrix(
            self._tree, self._half_piece + tolerance, output_type="ndarray"
        )
        rows = near["i"].astype(np.int64)
        segments = self._segment_of[near["j"]]
        shares, gaps = self._projected(points[rows], segments)
        kept = gaps <= tolerance
        return rows[kept], segments[kept], shares[kept]

    def _nearest_listed(self, points: Floats, width: int, limit: float) -> tuple[Ints, Bools]:
        apart, pieces = self._tree.query(
            points, np.arange(1, width + 1), distance_upper_bound=limit + self._half_piece
        )
        # Where a list is short, the last piece stands in. It is too far to be chosen.
        listed = np.sort(self._segment_of[np.minimum(pieces, self._tree.n - 1)], axis=1)
        gaps = self._projected(points.repeat(width, axis=0), listed.ravel())[1].reshape(-1, width)
        # No point of a piece is more than half a piece nearer than its middle.
        proven = gaps.min(axis=1) < apart[:, -1] - self._half_piece
        nearest = listed[np.arange(len(listed)), gaps.argmin(axis=1)]
        return nearest, proven | (width == self._tree.n)

    def _projected(self, points: Floats, segments: Ints) -> tuple[Floats, Floats]:
        offsets = points - self._starts.take(segments, axis=0)
        steps = self._steps.take(segments, axis=0)
        shares = np.clip(np.einsum("ij,ij->i", offsets, steps) / self._squares[segments], 0, 1)
        return shares, np.sqrt(squared_lengths(offsets - shares[:, None] * steps))
