"""Finds close pairs among points with many axes, where boxes no longer rule much out.

The points are grouped in cells around centres. A point is at least as far from a cell as their
shadows on the line through two centres are, and the cells that may hold a close pair are screened.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..space.space import class_means, members
from .centres import nearest_centres
from .pair_screen import Pairs, PairScreen, Targets

# These change only the speed, and were set by trial.
CELL = 256  # points, on average
MOST_CELLS = 2048  # as there is a table over all pairs of cells
_BLOCK = 2**15  # points that are put in their cells between two checks for a cancel
_LLOYD_ROUNDS = 2  # that make the cells compact
_BATCH_GROWTH = 3  # the first cells lower the limits most, so batches of cells start small
_LONGEST_BATCH = 128  # cells
_BATCH_WORK = 2**34  # coordinates multiplied for a batch of queries: a fraction of a second
_WITHOUT_PRODUCT = 16  # times as long does a table of distances take
_FEWEST_QUERIES = 16  # in such a batch

_MARGIN = 1e-9  # a share by which a gap between cells is understated, to cover rounding


class Cells:
    """`points` should come in an order in which every so many of them sample the space evenly."""

    def __init__(self, points: Floats, power: float, progress: Progress) -> None:
        self.points = points
        self.power = power
        # The powers of shorter distances underflow, so those cannot be told from zero.
        self.resolution = float(np.finfo(float).tiny) ** (
            1 / power if 2 < power < math.inf else 0.5
        )
        self._targets = Targets(points, power)
        labels, self.centres = _compact_cells(points, progress)
        self.members = members(labels, len(self.centres))
        self.sizes = np.bincount(labels)
        self._apart = scipy.spatial.distance.cdist(self.centres, self.centres, "minkowski", p=power)
        # How far each cell's points reach from its centre towards each other centre.
        self._reaches: Floats = np.empty_like(self._apart)
        for cell, rows in enumerate(self.members):
            progress(0)
            self._reaches[cell] = self._shadows(cell, points[rows], slice(None)).max(axis=0)

    def _shadows(self, cell: int, points: Floats, others: Ints | slice) -> Floats:
        """How far each point lies from the cell's centre towards each of the other centres."""
        centre = self.centres[cell]
        lengths = np.maximum(self._apart[cell, others], self.resolution)  # its own is zero
        directions = _dual((self.centres[others] - centre) / lengths[:, None], self.power)
        offsets = points - centre
        return np.asarray(offsets @ directions.T + _MARGIN * np.abs(offsets).max())

    def gaps(self) -> Floats:
        """For each two cells, a length that no distance between their points is below."""
        gaps = self._apart * (1 - _MARGIN) - self._reaches - self._reaches.T
        return np.asarray(np.maximum(gaps, 0))

    def around(self, cell: int) -> Ints:
        """All cells, the nearest first."""
        return np.argsort(self._apart[cell], kind="stable")

    def batches(self, rows: Ints) -> list[Ints]:
        """`rows` in parts, each of which is soon compared with all the points."""
        work = self.points.size if self.power == 2 else _WITHOUT_PRODUCT * self.points.size
        length = min(2 * CELL, max(_BATCH_WORK // work, _FEWEST_QUERIES))
        return list(np.array_split(rows, math.ceil(len(rows) / length))) if len(rows) else []

    def close_pairs(
        self,
        cell: int,
        queries: Floats,
        others: Ints,
        limits: Callable[[], Floats],
        fragments: tuple[Ints, Ints] | None = None,
    ) -> Iterator[Pairs]:
        """Batches of a position in `queries`, a point of the cells `others`, and their distance.

        The queries should lie in or near the `cell`. A pair is nearer than its query's limit, which
        may fall from batch to batch. With `fragments` for the queries and for all points, pairs
        within one fragment are left out.
        """
        clearances = self._apart[cell, others] * (1 - _MARGIN) - self._reaches[others, cell]
        gaps = np.maximum(clearances - self._shadows(cell, queries, others), 0)
        start = 0
        while start < len(others):
            batch = slice(start, min(_BATCH_GROWTH * start + 1, start + _LONGEST_BATCH))
            start = batch.stop
            limit = limits()
            within = gaps[:, batch] < limit[:, None]
            asking = np.flatnonzero(within.any(axis=1))
            if len(asking) == 0:
                continue
            reached = others[batch][within.any(axis=0)]
            targets = np.concatenate([self.members[other] for other in reached])
            screen = PairScreen(self._targets, queries[asking], limit[asking], self.centres[cell])
            sides = None if fragments is None else (fragments[0][asking], fragments[1])
            at, found, lengths = screen.close_pairs(targets, sides)
            if len(at):
                yield asking[at], found, lengths


def _dual(directions: Floats, power: float) -> Floats:
    """For each unit vector, one whose product with it is 1, and with no vector above its length.

    That is the case of equality in Hölder's inequality. In Euclidean space it is the vector itself.
    """
    if power == 2:
        return directions
    sizes = np.abs(directions)
    if math.isinf(power):
        longest = np.arange(sizes.shape[1]) == sizes.argmax(axis=1)[:, None]
        return np.asarray(np.sign(directions) * longest)
    return np.asarray(np.sign(directions) * sizes ** (power - 1))


def _compact_cells(points: Floats, progress: Progress) -> tuple[Ints, Floats]:
    """Each point's cell, and the cells' centres. No cell is empty."""
    size = len(points)
    centres = points[:: max(CELL, size // MOST_CELLS)]
    labels: Ints = np.empty(size, dtype=np.int64)
    for _ in range(_LLOYD_ROUNDS):
        for block in blocks(size, _BLOCK, progress.part(0, 0)):
            labels[block] = nearest_centres(points[block], centres)
        labels = np.unique(labels, return_inverse=True)[1]
        centres = class_means(points, np.ones(size), labels, int(labels.max()) + 1)
    return labels, centres
