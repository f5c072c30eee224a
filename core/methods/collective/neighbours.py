"""Nearest neighbours: a point takes the class of most of the examples around it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples, loss
from ...learning.recogniser import row_blocks
from ...progress import Progress
from ...search.ordered_index import OrderedIndex
from ...search.point_index import PointIndex

_COUNTS = (1, 3, 5, 9, 15, 25, 41)  # of neighbours, that are tried
_ROWS_PER_NEIGHBOUR = 4  # a vote of more than a quarter of the examples is no longer local
_ENOUGH_HELD = 1000  # held-out rows, after which no further fold is tried
_MOST_HELD = 2000  # rows of one fold that are scored
_THINNED = 1000  # examples
_TIE_BREAK = 0.01  # of a vote; it gives an even vote to the class of the nearer neighbours


@dataclass(frozen=True)
class NeighbourRule:
    points: Floats
    classes: Ints
    count: int  # of classes
    neighbours: int
    ties_in_order: bool = True  # False in older saved models, where the KD-tree chooses

    @cached_property
    def _index(self) -> OrderedIndex | PointIndex:
        return OrderedIndex(self.points) if self.ties_in_order else PointIndex(self.points)

    def predict(self, points: Floats) -> Floats:
        return _votes(self.classes[self._index.nearest(points, self.neighbours)], self.count)

    def thinned(self) -> NeighbourRule:
        """A rougher and quicker vote: as far around, but among a sample of the examples."""
        share = min(_THINNED / len(self.points), 1)
        return replace(
            self,
            points=self.points[:_THINNED],  # any stretch of them has every class's share
            classes=self.classes[:_THINNED],
            neighbours=math.ceil(share * self.neighbours),
        )


def fit(examples: Examples, progress: Progress) -> NeighbourRule:
    """The number of neighbours is chosen by validation."""
    most = max(len(examples) // _ROWS_PER_NEIGHBOUR, 1)
    counts = [count for count in _COUNTS if count <= most]
    losses = np.zeros(len(counts))
    for held in examples.folds(5, enough=_ENOUGH_HELD):
        rest = examples.take(~held)
        scored = examples.take(held).sample(_MOST_HELD)
        index = OrderedIndex(rest.points)
        for rows in row_blocks(len(scored), rest.points.shape[1], rest.count, progress.part(0, 0)):
            around = rest.targets[index.nearest(scored.points[rows], min(counts[-1], len(rest)))]
            targets = scored.targets[rows]
            losses += [loss(_votes(around[:, :k], examples.count), targets) for k in counts]
    return NeighbourRule(examples.points, examples.targets, examples.count, counts[losses.argmin()])


def _votes(around: Ints, count: int) -> Floats:
    """Each class's share of the votes. A nearer neighbour's vote weighs more."""
    size, neighbours = around.shape
    weights = np.arange(neighbours, 0, -1) + _TIE_BREAK / np.arange(1, neighbours + 1)
    cells = (np.arange(size, dtype=np.int64)[:, None] * count + around).ravel()
    votes = np.bincount(cells, np.tile(weights / weights.sum(), size), size * count)
    return np.asarray(votes.reshape(size, count), dtype=float)
