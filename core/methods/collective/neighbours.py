"""Nearest neighbours: a point takes the class of most of the examples around it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples, loss
from ...progress import Progress
from ...search.point_index import PointIndex

_COUNTS = (1, 3, 5, 9, 15, 25, 41)


@dataclass(frozen=True)
class NeighbourRule:
    points: Floats
    classes: Ints
    count: int  # of classes
    neighbours: int

    @cached_property
    def _finder(self) -> PointIndex:
        return PointIndex(self.points)

    def predict(self, points: Floats) -> Floats:
        return _votes(self.classes[self._finder.nearest(points, self.neighbours)], self.count)


def fit(examples: Examples, progress: Progress) -> NeighbourRule:
    """The number of neighbours is chosen by validation."""
    counts = [count for count in _COUNTS if count <= max(len(examples) // 4, 1)]
    losses = np.zeros(len(counts))
    for held in examples.folds(5, enough=1000):
        progress(0.5)
        rest, scored = examples.take(~held), examples.take(held).sample(2000)
        found = PointIndex(rest.points).nearest(scored.points, min(counts[-1], len(rest)))
        around = rest.targets[found]
        losses += [loss(_votes(around[:, :k], examples.count), scored.targets) for k in counts]
    return NeighbourRule(examples.points, examples.targets, examples.count, counts[losses.argmin()])


def _votes(around: Ints, count: int) -> Floats:
    """Each class's share of the votes. A nearer neighbour's vote weighs more."""
    size, neighbours = around.shape
    weights = np.arange(neighbours, 0, -1) + 0.01 / np.arange(1, neighbours + 1)
    cells = (np.arange(size, dtype=np.int64)[:, None] * count + around).ravel()
    votes = np.bincount(cells, np.tile(weights / weights.sum(), size), size * count)
    return np.asarray(votes.reshape(size, count), dtype=float)
