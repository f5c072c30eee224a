"""The criteria by which class counts are compared. A higher score is better.

The formulas are this project's own, and docs/class-count.md gives them. Both discount *tiny*
classes, or setting one stray feature apart would be the best of all classifications.

The constants here were set by trial, with the public FCPS and SIPU sets in view.
tests/core/test_class_count.py guards them, and `benchmarks/bench_reuse.py quality` measures how
often the count is right.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..space.flat import flat_view
from ..space.partition import NO_CLASS, Partition
from ..space.principal_axes import principal_variances
from ..space.scatter import sums_of_squares
from ..space.space import Space, class_argmin
from ..text import tr
from .cloud_gain import cloud_gain

LOOKAHEAD = 3  # a count is judged by how little the next few add

# A class is tiny with the weight of two rows or less; in a small layer, of one.
_SMALL_LAYER_ROWS = 30
_FEWEST_ROWS_WITH_STRAYS = 8
_LEAST_ROWS = 2.5
_LEAST_ROWS_IN_SMALL_LAYER = 1.5
# It is also tiny below this share of the mean class. Trees shed strays readily, so theirs is more.
_LEAST_SHARE_FOR_COMPACTNESS = 0.01
_LEAST_SHARE_FOR_GAPS = 0.1

# Compactness. Costs are taken off ln(gain / cloud's gain).
_HANDFUL = 5  # classes; where the data does not decide, more than this are hard to read
_COST_OF_MANY = 0.3  # for each unit of ln(count / handful), and for the share of tiny classes
_COST_OF_TWO = 0.15  # two classes say little, so they must win clearly
_NOTHING_LEFT = 1e-4  # of the sum of squares; a smaller share tells no more
_LEAST_GAIN_RATIO = 0.05  # keeps the score of a useless partition finite

# Elbows. A slope is gain for each unit of ln(count), and a bend is ln(slope before / slope after).
_LEAST_SLOPE = 1e-3  # keeps a bend finite
_CHANCE_BEND = 2  # times √(classes per row): with few rows a class, bends come by chance
_TRIAL_ERROR = 0.004  # of gain: a quick trial may leave this share more squares than the best would
_ERROR_WITH_STRAYS = 0.05  # where tiny classes come and go, so that gains are of different rows
_CLEAR_BEND = 0.4  # beyond chance, for an elbow of 1

# Gaps in a tree, which are in ln(height).
_TINY_CUT_CREDIT = 0.1  # of its gap: a cut that parts a tiny class wins where nothing else does
_COST_OF_LATER_GAP = 0.03  # for each unit of ln(count / 2): of like gaps, take the first
_LEAST_HEIGHT_SHARE = 1e-9  # of the highest cut; lower ones are rounding error
_LEAST_HEIGHT = 1e-300  # keeps the logarithm finite when all are zero


class Criterion(Protocol):
    """Is shown a partition for each count, and then scores the counts against each other."""

    name: str

    def add(self, partition: Partition) -> None: ...

    def scores(self) -> tuple[Ints, Floats]:
        """The counts in rising order, and a finite score for each."""


class _Gain(NamedTuple):
    """What a partition achieves without its tiny classes."""

    classes: int
    of_data: float
    of_cloud: float


_NO_GAIN = _Gain(classes=1, of_data=0.0, of_cloud=1.0)


class Compactness:
    """How much more the classes tighten the data than as many would tighten one cloud.

    The gain of a partition is ln(total / within-class sum of squares). The score is
    ln(gain / a Gaussian cloud's gain), less costs for counts that are hard to use or to believe.
    """

    def __init__(self, space: Space) -> None:
        self.name = tr("compactness compared with a structureless cloud")
        self._space = space
        self._objects, self._points = flat_view(space)
        self._weights = space.weights[self._objects]
        self._variances = principal_variances(self._points, self._weights)
        # Kish's effective sample size: uneven weights leave fewer rows that count.
        shares = self._weights / self._weights.sum()
        self._rows = 1 / float((shares**2 / space.counts[self._objects]).sum())
        self._gains: dict[int, _Gain] = {}  # by count

    def add(self, partition: Partition) -> None:
        if partition.count >= 2 and partition.count not in self._gains:
            self._gains[partition.count] = self._gain_of(partition)

    def scores(self) -> tuple[Ints, Floats]:
        counts = np.array(sorted(self._gains), dtype=np.int64)
        table = np.reshape([self._gains[count] for count in counts], (-1, len(_NO_GAIN)))
        sizeable = table[:, 0]

        # A count that only adds tiny classes to a lower one has gained nothing. So each number of
        # sizeable classes is judged once, by its best trial: strays that one trial leaves in its
        # classes must not count against it, when a higher number has shed them.
        numbers, judged_as = np.unique(sizeable, return_inverse=True)
        ratios = table[:, 1] / table[:, 2]  # the data's gain over the cloud's
        best = class_argmin(-ratios, judged_as, len(numbers), counts.astype(float))
        classes, gains, cloud_gains = table[best].T
        merits = np.log(np.maximum(gains / cloud_gains, _LEAST_GAIN_RATIO))
        merits[classes == 2] -= _COST_OF_TWO
        elbows = np.zeros(len(classes))
        several = classes > 1
        errors = _gain_errors(gains[several], (counts[best] - classes)[several])
        elbows[several] = _elbows(
            classes[several], gains[several], errors, cloud_gains[several], self._rows
        )

        # Many classes cost nothing at a clear elbow, where the data shows them.
        beyond_handful = np.maximum(np.log(counts / _HANDFUL), 0) * (1 - elbows[judged_as])
        tiny_share = 1 - sizeable / counts
        classes_per_row = np.minimum(counts / self._rows, 1)
        cost = _COST_OF_MANY * (beyond_handful + tiny_share)
        return counts, merits[judged_as] - cost - classes_per_row

    def _gain_of(self, partition: Partition) -> _Gain:
        points = self._points
        weights = self._weights
        variances = self._variances
        labels = partition.labels[self._objects]
        kept = _sizeable_classes(self._space, partition, _LEAST_SHARE_FOR_COMPACTNESS)[labels]
        if kept.any() and not kept.all():
            points, weights, labels = points[kept], weights[kept], labels[kept]
            variances = principal_variances(points, weights)

        classes = int(np.count_nonzero(np.bincount(labels)))
        between, within = sums_of_squares(points, labels, weights)
        if not (classes > 1 and between > 0 and len(variances) > 0):
            return _NO_GAIN
        gain = -math.log(within / (between + within) + _NOTHING_LEFT)
        rows = self._rows * float(weights.sum() / self._weights.sum())
        return _Gain(classes, gain, cloud_gain(variances, classes, rows))


def _gain_errors(gains: Floats, tiny_classes: Floats) -> Floats:
    """How far the gains around each count may be off. A gain that falls shows that much error."""
    shortfalls = np.maximum.accumulate(gains) - gains
    errors = np.zeros(len(gains))
    for at in range(len(gains)):
        around = slice(max(at - 2, 0), at + 1 + LOOKAHEAD)
        usual = _ERROR_WITH_STRAYS if np.ptp(tiny_classes[around]) else _TRIAL_ERROR
        errors[at] = max(usual, float(shortfalls[around].max()))
    return errors


def _elbows(
    counts: Floats, gains: Floats, errors: Floats, cloud_gains: Floats, rows: float
) -> Floats:
    """From 0 to 1: how clearly the gain stops growing at each count. It is 0 at the last."""
    # A poor trial must not make an elbow. So it counts as the best before it, the slope up to a
    # count is evened out with the one before, what follows is taken to gain at least half of
    # what a cloud would, and a trial's error counts against the bend on either side.
    steps = np.diff(np.log(counts), prepend=0)
    slopes = np.diff(np.maximum.accumulate(gains), prepend=0) / steps
    cloud_slopes = cloud_gains / np.log(counts)
    bends = np.zeros(len(counts))
    for at in range(len(counts) - 1):
        last_two = slice(max(at - 1, 0), at + 1)
        next_few = slice(at + 1, at + 1 + LOOKAHEAD)
        before = min(slopes[at], slopes[last_two].mean()) - errors[at] / steps[last_two].sum()
        after = slopes[next_few].mean() + errors[at] / steps[next_few].sum()
        bends[at] = math.log(max(before, _LEAST_SLOPE) / max(after, cloud_slopes[at] / 2))
    by_chance = _CHANCE_BEND * np.sqrt(counts / rows)
    return np.asarray(np.clip((bends - by_chance) / _CLEAR_BEND, 0, 1))


class TreeGaps:
    """How much higher a cut is than the next one that parts more than a tiny class.

    `heights` are those of the cuts, in the order in which they are made.
    """

    def __init__(self, space: Space, heights: Floats) -> None:
        self.name = tr("gap to the next cut of the tree")
        self._space = space
        self._heights = heights
        self._sizeable: dict[int, int] = {}  # how many classes are not tiny, by count

    def add(self, partition: Partition) -> None:
        sizeable = _sizeable_classes(self._space, partition, _LEAST_SHARE_FOR_GAPS)
        self._sizeable[partition.count] = int(np.count_nonzero(sizeable))

    def scores(self) -> tuple[Ints, Floats]:
        counts = np.array(sorted(self._sizeable), dtype=np.int64)
        heights = self._heights[: counts.max(initial=1)]
        lowest = max(heights[0] * _LEAST_HEIGHT_SHARE, _LEAST_HEIGHT)
        log_heights = np.log(np.maximum(heights, lowest))
        log_heights = np.append(log_heights, log_heights[-1])  # no gap follows the tree's last cut
        last_cuts = counts - 2  # the first cut, number 0, makes two classes
        scores = _TINY_CUT_CREDIT * (log_heights[last_cuts] - log_heights[last_cuts + 1])

        # A cut that adds a sizeable class is measured to the next such cut instead, and the last
        # of them to the first cut that was not tried.
        adds_class = np.diff([self._sizeable[count] for count in counts], prepend=1) > 0
        compared = np.append(last_cuts[adds_class], last_cuts[-1:] + 1)
        scores[adds_class] = -np.diff(log_heights[compared])
        return counts, scores - _COST_OF_LATER_GAP * np.log(counts / 2)


def stray_objects(space: Space, partition: Partition) -> Bools:
    """Which objects are in tiny classes. None are in a layer of a few rows."""
    strays = np.zeros(len(space), dtype=bool)
    classified = partition.labels != NO_CLASS
    if space.counts.sum() >= _FEWEST_ROWS_WITH_STRAYS and partition.count > 1:
        # Tiny both in rows and in weight: neither one great city nor many hamlets are strays.
        rows = int(space.counts.sum())
        by_weight = partition.sizes(space.weights) * (rows / space.weights.sum())
        sizes = np.maximum(partition.sizes(space.counts), by_weight)
        tiny = sizes < _least_size(rows, partition.count, _LEAST_SHARE_FOR_COMPACTNESS)
        strays[classified] = tiny[partition.labels[classified]]
    return strays


def _sizeable_classes(space: Space, partition: Partition, least_share: float) -> Bools:
    """Which classes are not tiny. `least_share` is of the mean class."""
    rows = int(space.counts.sum())
    sizes_in_rows = np.bincount(partition.labels, space.weights) * (rows / space.weights.sum())
    return sizes_in_rows >= _least_size(rows, len(sizes_in_rows), least_share)


def _least_size(rows: int, classes: int, least_share: float) -> float:
    """Of a class that is not tiny, in rows."""
    least_rows = _LEAST_ROWS if rows >= _SMALL_LAYER_ROWS else _LEAST_ROWS_IN_SMALL_LAYER
    return max(least_rows, least_share * rows / classes)
