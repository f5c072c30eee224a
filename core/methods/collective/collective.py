"""A collective of decision rules, each of which decides where it is the most competent.

This is the method of Rastrigin and Erenshtein, known also as dynamic classifier selection by
local accuracy. Each member is fitted on all the rows, and again without each fold, to learn which
rows it gets right. `competence.py` turns that into an accuracy around each of those rows, the
*anchors*. A point's scores are the members' scores, weighted as at its nearest anchor.

The constants were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import scipy

from ...arraytypes import Array, Bools, Floats, Ints
from ...blocks import blocks
from ...learning.examples import Examples, winners
from ...progress import Progress
from ...search.point_index import PointIndex
from ...text import tr
from ..gmdh import gmdh
from ..gmdh.spec import TOOL as GMDH
from ..gmdh.wiring import gmdh_trainer
from ..potential import potential
from ..potential.spec import TOOL as POTENTIAL
from ..potential.wiring import potential_settings
from ..simplification import simplification
from ..simplification.spec import TOOL as SIMPLIFICATION
from ..simplification.wiring import simplification_trainer
from . import centre, neighbours
from .competence import local_competence

MOST_ROWS = 50_000
_MOST_JUDGED = 12_000  # rows on which competence is measured
_FOLDS = 3
# These members make a model for each class, which for many small classes is slow and poor.
_CLASS_BY_CLASS = ("simplification", "gmdh")
_MANY_CLASSES = 40
_SMALL_CLASS = 25  # rows, on average
_BLOCK_ROWS = 2000  # predicted between checks for cancelling
_SHARPNESS = 25  # a vote weighs e times less for each 4 points of accuracy below the best
_TRUST = 10  # likewise for a member's say in the confidence, at 10 points
_LEAST_SUPPORT = 0.05  # keeps the members' agreement above 0, which would erase the scores

Member = (
    potential.PotentialRule
    | simplification.SimplificationRule
    | gmdh.GmdhRule
    | centre.CentreRule
    | neighbours.NeighbourRule
)
# The members that are tools themselves have those tools' defaults.
_POTENTIAL_SETTINGS = potential_settings(POTENTIAL.defaults())
_TRAINERS: dict[str, Callable[[Examples, Progress], Member]] = {
    "potential": partial(potential.fit, settings=_POTENTIAL_SETTINGS),
    "simplification": simplification_trainer(SIMPLIFICATION.defaults()),
    "gmdh": gmdh_trainer(GMDH.defaults()),
    "centre": centre.fit,
    "neighbours": neighbours.fit,
}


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

    @cached_property
    def _index(self) -> PointIndex:
        return PointIndex(self.anchors)

    def predict(self, points: Floats) -> Floats:
        return self.decide(points)[0]

    def annotate(self, points: Floats) -> tuple[Floats, dict[str, Array]]:
        scores, deciders = self.decide(points)
        return scores, {"DECIDED_BY": np.array(self.names, dtype=object)[deciders]}

    def decide(self, points: Floats) -> tuple[Floats, Ints]:
        """The scores, and the member that did most for the winning class."""
        weights = self.weights[self._index.nearest(points, 1)[:, 0]]
        # points x members x classes
        opinions = np.stack([member.predict(points) for member in self.members], axis=1)
        scores = np.einsum("imc,im->ic", opinions, weights)
        support = opinions[np.arange(len(points)), :, winners(scores)]
        deciders = np.where(weights > 0, weights * support, -np.inf).round(9).argmax(axis=1)
        # The others' doubt changes no class, but flattens the scores and so the confidence.
        trust = scipy.special.softmax(_TRUST * self.accuracies)
        agreement = np.einsum("im,m->i", np.clip(support, _LEAST_SUPPORT, 1), trust)
        return scores * agreement[:, None], deciders


def fit(
    examples: Examples, progress: Progress, *, names: list[str], voting: bool
) -> CollectiveRule:
    examples = examples.sample(MOST_ROWS)
    names = _taking_part(names, examples, progress)
    folds = list(examples.folds(_FOLDS, enough=_MOST_JUDGED))
    steps = len(names) + 1
    members = []
    right = np.zeros((len(examples), len(names)), dtype=bool)
    for number, name in enumerate(names):
        member, right[:, number] = _member(name, examples, folds, progress.step(number, steps))
        members.append(member)
    judged = np.flatnonzero(np.any(folds, axis=0)) if folds else np.arange(len(examples))
    judged = judged[:_MOST_JUDGED]
    right = right[judged]
    anchors = examples.points[judged]
    neighbourhood, competence = local_competence(
        anchors, examples.fold_keys[judged], right, progress.step(len(names), steps)
    )
    if voting:
        weights = np.exp(_SHARPNESS * (competence - 1))
        weights /= weights.sum(axis=1, keepdims=True)
    else:
        weights = np.eye(len(names))[winners(competence)]
    if neighbourhood == 0:
        anchors = anchors[:1]  # the weights are the same everywhere
    accuracies = right.mean(axis=0)
    return CollectiveRule(
        names, members, examples.count, accuracies, neighbourhood, anchors, weights
    )


def _taking_part(chosen: list[str], examples: Examples, progress: Progress) -> list[str]:
    names = [name for name in _TRAINERS if name in chosen]
    quick = [name for name in names if name not in _CLASS_BY_CLASS]
    small_classes = examples.count > _MANY_CLASSES and len(examples) < _SMALL_CLASS * examples.count
    if not small_classes or not quick or quick == names:
        return names
    progress.info(
        tr(
            "With so many small classes, limiting simplifications and GMDH are slow and seldom "
            "right, so the collective leaves them out."
        )
    )
    return quick


def _member(
    name: str, examples: Examples, folds: list[Bools], progress: Progress
) -> tuple[Member, Bools]:
    """The member fitted on all rows, and the rows that it gets right when fitted without them."""
    member = _TRAINERS[name](examples, progress.part(0, 0.4))
    right = np.zeros(len(examples), dtype=bool)
    for number, held in enumerate(folds):
        part = progress.part(0.4, 1).step(number, len(folds))
        refitted = _refitted(name, member, examples.take(~held), part)
        held_rows = np.flatnonzero(held)
        for block in blocks(len(held_rows), _BLOCK_ROWS, part.part(1, 1)):
            rows = held_rows[block]
            right[rows] = winners(refitted.predict(examples.points[rows])) == examples.targets[rows]
    return member, right


def _refitted(name: str, member: Member, examples: Examples, progress: Progress) -> Member:
    """The member on other examples. One that tunes itself keeps its tuning, to save time."""
    if isinstance(member, potential.PotentialRule):
        return potential.fit_with(
            examples, _POTENTIAL_SETTINGS, member.alpha, member.passes, progress
        )
    if isinstance(member, neighbours.NeighbourRule):
        count = min(member.neighbours, len(examples))
        return replace(member, points=examples.points, classes=examples.targets, neighbours=count)
    return _TRAINERS[name](examples, progress)
