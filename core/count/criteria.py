"""The criteria by which class counts are compared. A higher score is better."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..space.flat import flat_view
from ..space.partition import Partition
from ..space.principal_axes import principal_variances
from ..space.scatter import sums_of_squares
from ..space.space import Space
from ..text import tr

LOOKAHEAD = 3  # a count is judged by how little the next few add

_HANDFUL = 5  # classes; where the data does not decide, more than this are hard to read
_COST_OF_MANY = 0.3
_COST_OF_TWO = 0.15
_NOTHING_LEFT = 1e-4  # of the sum of squares; a smaller share tells no more


class Criterion(Protocol):
    name: str

    def add(self, partition: Partition) -> None: ...

    def scores(self) -> tuple[Ints, Floats]:
        """The counts in rising order, and a finite score for each."""


class Compactness:
    """How much more the classes tighten the data than as many would tighten one cloud.

    The gain of a partition is ln(total / within sum of squares). Crumbs are left out of it, or
    setting one stray feature apart would be the best of all classifications.
    """

    def __init__(self, space: Space) -> None:
        self.name = tr("compactness compared with a structureless cloud")
        self._space = space
        self._objects, self._points = flat_view(space)
        self._weights = space.weights[self._objects]
        self._variances = principal_variances(self._points, self._weights)
        # Uneven weights leave fewer rows that count.
        shares = self._weights / self._weights.sum()
        self._rows = 1 / float((shares**2 / space.counts[self._objects]).sum())
        self._seen: dict[int, tuple[int, float, float]] = {}  # real classes, gain, a cloud's gain

    def add(self, partition: Partition) -> None:
        if partition.count < 2 or partition.count in self._seen:
            return
        real = _real_classes(self._space, partition, 0.01)
        points, weights, labels = self._points, self._weights, partition.labels[self._objects]
        variances, kept = self._variances, real[labels]
        if kept.any() and not kept.all():
            points, weights, labels = points[kept], weights[kept], labels[kept]
            variances = principal_variances(points, weights)
        count = int(np.count_nonzero(np.bincount(labels)))
        between, within = sums_of_squares(points, labels, weights)
        self._seen[partition.count] = (1, 0.0, 1.0)
        if count > 1 and between > 0 and len(variances):
            gain = -math.log(within / (between + within) + _NOTHING_LEFT)
            rows = self._rows * float(weights.sum() / self._weights.sum())
            self._seen[partition.count] = (count, gain, _gain_of_cloud(variances, count, rows))

    def scores(self) -> tuple[Ints, Floats]:
        counts = np.array(sorted(self._seen), dtype=np.int64)
        reals, gains, clouds = np.reshape([self._seen[count] for count in counts], (-1, 3)).T
        # A count that only adds crumbs to a lower one has gained nothing.
        real, first, of_count = np.unique(reals, return_index=True, return_inverse=True)
        elbows = np.zeros(len(real))
        several = real > 1
        elbows[several] = _elbows(
            real[several], gains[first][several], clouds[first][several], self._rows
        )
        merits = np.log(np.maximum(gains / clouds, 0.05))[first] - _COST_OF_TWO * (real == 2)
        many = np.maximum(np.log(counts / _HANDFUL), 0) * (1 - elbows[of_count])
        crowding = np.minimum(counts / self._rows, 1)
        crumbs = 1 - reals / counts
        return counts, merits[of_count] - _COST_OF_MANY * (many + crumbs) - crowding


def _gain_of_cloud(variances: Floats, count: int, rows: float) -> float:
    """About what k-means gains on a Gaussian cloud with these falling principal variances.

    The classes cut the widest axes down to one common variance, as in rate-distortion theory.
    The two corrections, for few classes and for few rows, are fitted to k-means on such clouds.
    """
    rate = math.log(count) - 0.45 * (1 - 1 / count)
    levels = np.exp((np.cumsum(np.log(variances)) - 2 * rate) / np.arange(1, len(variances) + 1))
    cut = max(int(np.count_nonzero(levels <= variances)), 1)
    left = np.minimum(variances, levels[cut - 1]).sum() / variances.sum()
    by_chance = 1.5 * min((count - 1) / rows, 0.5) ** 1.25 * (1 + 5 / cut)
    return float(by_chance - math.log(left))


def _elbows(counts: Floats, gains: Floats, clouds: Floats, rows: float) -> Floats:
    """From 0 to 1: how clearly the gain stops growing at each count."""
    # A poor trial must not make an elbow: it counts as the best before it, and what follows an
    # elbow is taken to gain at least half of what a cloud would.
    steps = np.diff(np.log(counts), prepend=0)
    slopes = np.maximum(np.diff(np.maximum.accumulate(gains), prepend=0) / steps, 1e-3)
    least = clouds / np.log(counts) / 2
    bends = np.zeros(len(counts))
    for at in range(len(counts) - 1):
        before = min(slopes[at], slopes[max(at - 1, 0) : at + 1].mean())
        bends[at] = math.log(before / max(slopes[at + 1 : at + 1 + LOOKAHEAD].mean(), least[at]))
    # With few rows a class, bends come by chance.
    return np.asarray(np.clip((bends - 2 * np.sqrt(counts / rows)) / 0.4, 0, 1))


class TreeGaps:
    """How much higher a cut is than the next one that parts real classes and not just crumbs."""

    def __init__(self, space: Space, heights: Floats) -> None:
        self.name = tr("gap to the next cut of the tree")
        self._space, self._heights = space, heights
        self._real: dict[int, int] = {}

    def add(self, partition: Partition) -> None:
        self._real[partition.count] = int(_real_classes(self._space, partition, 0.1).sum())

    def scores(self) -> tuple[Ints, Floats]:
        counts = np.array(sorted(self._real), dtype=np.int64)
        parts = np.diff([self._real[count] for count in counts], prepend=1) > 0
        heights = self._heights[: counts.max(initial=1)]
        logs = np.log(np.maximum(heights, max(heights[0] * 1e-9, 1e-300)))
        logs = np.append(logs, logs[-1])
        scores = 0.1 * (logs[counts - 2] - logs[counts - 1])  # crumbs win where nothing else does
        real = counts[parts]
        scores[parts] = -np.diff(logs[np.append(real - 2, counts[-1:] - 1)])
        return counts, scores - 0.03 * np.log(counts / 2)  # of like gaps, take the first


def _real_classes(space: Space, partition: Partition, least_share: float) -> Bools:
    """Which classes are more than crumbs: a few rows' weight, and a share of the mean class."""
    rows = int(space.counts.sum())
    sizes = np.bincount(partition.labels, space.weights) * (rows / space.weights.sum())
    return sizes >= max(2.5 if rows >= 30 else 1.5, least_share * rows / len(sizes))
