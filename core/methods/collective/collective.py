"""A collective of decision rules, each of which decides where it is the most competent.

This is the method of Rastrigin and Erenshtein, known also as dynamic classifier selection by
local accuracy. `training.py` learns which rows each member gets right when it is fitted without
them. `competence.py` turns that into an accuracy around each of those rows, the *anchors*.
A point's scores are the members' scores, weighted as at its nearest anchor.

The constants were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from ...arraytypes import Array, Floats, Ints
from ...learning.examples import winners
from ...progress import Progress
from ...search.ordered_index import OrderedIndex
from ...search.point_index import PointIndex
from ..potential.potential import PotentialRule
from .members import Member

MOST_ROWS = 50_000
_TRUST = 10  # a member's say in the confidence is e times less for each 10 points of accuracy
_LEAST_SUPPORT = 0.05  # keeps the members' agreement above 0, which would erase the scores


@dataclass(frozen=True)
class CollectiveRule:
    """A point has the weights of its nearest anchor. They sum to 1."""

    names: list[str]
    members: list[Member]
    count: int  # of classes
    accuracies: Floats  # of each member, on rows that it was not fitted on
    neighbourhood: int  # the rows over which competence was measured; 0 for all
    anchors: Floats
    weights: Floats  # anchors x members
    ties_in_order: bool = True  # False in older saved models, where the KD-tree chooses

    @cached_property
    def _index(self) -> OrderedIndex | PointIndex:
        return OrderedIndex(self.anchors) if self.ties_in_order else PointIndex(self.anchors)

    def predict(self, points: Floats) -> Floats:
        return self.decide(points)[0]

    def annotate(self, points: Floats) -> tuple[Floats, dict[str, Array]]:
        scores, deciders = self.decide(points)
        return scores, {"DECIDED_BY": np.array(self.names, dtype=object)[deciders]}

    def compacted(self, progress: Progress) -> CollectiveRule:
        members = [
            member.compacted(progress) if isinstance(member, PotentialRule) else member
            for member in self.members
        ]
        return replace(self, members=members)

    def decide(self, points: Floats) -> tuple[Floats, Ints]:
        """The scores, and the member that did most for the winning class."""
        weights = self.weights  # one row of them serves all points
        if len(weights) > 1:
            weights = weights[self._index.nearest(points, 1)[:, 0]]
        # points x members x classes
        opinions = np.stack([member.predict(points) for member in self.members], axis=1)
        scores = np.einsum("...mc,...m->...c", opinions, weights)
        support = opinions[np.arange(len(points)), :, winners(scores)]
        deciders = np.where(weights > 0, weights * support, -np.inf).round(9).argmax(axis=1)
        # The others' doubt changes no class, but flattens the scores and so the confidence.
        trust = scipy.special.softmax(_TRUST * self.accuracies)
        agreement = np.einsum("im,m->i", np.clip(support, _LEAST_SUPPORT, 1), trust)
        return scores * agreement[:, None], deciders
