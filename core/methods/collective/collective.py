"""A collective of decision rules, each of which decides where it is the most competent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import scipy

from ...arraytypes import Array, Bools, Floats, Ints
from ...learning.examples import Examples, winners
from ...progress import Progress
from ...search.point_index import PointIndex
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

MOST_ROWS = 50_000
_MOST_JUDGED = 12_000  # rows on which competence is measured
_NEIGHBOURHOODS = (12, 30, 75, 180)
_PRIOR = 3  # rows' worth of a member's overall accuracy in its local accuracy
_SHARPNESS = 25  # a vote weighs e times less for each 4 points of accuracy below the best
_TRUST = 10  # likewise for a member's say in the confidence, at 10 points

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
    def _finder(self) -> PointIndex:
        return PointIndex(self.anchors)

    def predict(self, points: Floats) -> Floats:
        return self.decide(points)[0]

    def annotate(self, points: Floats) -> tuple[Floats, dict[str, Array]]:
        scores, deciders = self.decide(points)
        return scores, {"DECIDED_BY": np.array(self.names, dtype=object)[deciders]}

    def decide(self, points: Floats) -> tuple[Floats, Ints]:
        """The scores, and the member that did most for the winning class."""
        weights = self.weights[self._finder.nearest(points, 1)[:, 0]]
        opinions = np.stack([member.predict(points) for member in self.members], axis=1)
        scores = np.einsum("imc,im->ic", opinions, weights)
        support = opinions[np.arange(len(points)), :, winners(scores)]
        deciders = np.where(weights > 0, weights * support, -np.inf).round(9).argmax(axis=1)
        # The others' doubt changes no class, but flattens the scores and so the confidence.
        trust = scipy.special.softmax(_TRUST * self.accuracies)
        agreement = np.einsum("im,m->i", np.clip(support, 0.05, 1), trust)
        return scores * agreement[:, None], deciders


def fit(
    examples: Examples, progress: Progress, *, names: list[str], voting: bool
) -> CollectiveRule:
    examples = examples.sample(MOST_ROWS)
    names = [name for name in _TRAINERS if name in names]
    folds = list(examples.folds(3, enough=_MOST_JUDGED))
    members, hits = [], np.zeros((len(examples), len(names)), dtype=bool)
    for number, name in enumerate(names):
        member, hits[:, number] = _member(
            name, examples, folds, progress.step(number, len(names) + 1)
        )
        members.append(member)
    judged = np.flatnonzero(np.any(folds, axis=0)) if folds else np.arange(len(examples))
    judged = judged[:_MOST_JUDGED]
    hits, anchors = hits[judged], examples.points[judged]
    neighbourhood, competence = _competence(
        anchors, examples.turns[judged], hits, progress.step(len(names), len(names) + 1)
    )
    if voting:
        weights = np.exp(_SHARPNESS * (competence - 1))
        weights /= weights.sum(axis=1, keepdims=True)
    else:
        weights = np.eye(len(names))[winners(competence)]
    accuracies = hits.mean(axis=0)
    return CollectiveRule(
        names, members, examples.count, accuracies, neighbourhood, anchors[: len(weights)], weights
    )


def _member(
    name: str, examples: Examples, folds: list[Bools], progress: Progress
) -> tuple[Member, Bools]:
    """The member fitted on all rows, and the rows that it gets right when fitted without them."""
    train = _TRAINERS[name]
    member = train(examples, progress.part(0, 0.4))
    hits = np.zeros(len(examples), dtype=bool)
    for number, held in enumerate(folds):
        rest, part = examples.take(~held), progress.part(0.4, 1).step(number, len(folds))
        without: Member
        if isinstance(member, potential.PotentialRule):
            without = potential.fit_with(
                rest, _POTENTIAL_SETTINGS, member.alpha, member.passes, part
            )
        elif isinstance(member, neighbours.NeighbourRule):
            count = min(member.neighbours, len(rest))
            without = replace(member, points=rest.points, classes=rest.targets, neighbours=count)
        else:
            without = train(rest, part)
        for rows in np.array_split(np.flatnonzero(held), 1 + int(held.sum()) // 2000):
            part(1)
            hits[rows] = winners(without.predict(examples.points[rows])) == examples.targets[rows]
    return member, hits


def _competence(points: Floats, turns: Ints, hits: Bools, progress: Progress) -> tuple[int, Floats]:
    """The size of neighbourhood that serves best, and each member's accuracy around each row.

    A size is judged by letting each row's neighbours choose its member. Unless one clearly beats
    the best single member, the differences between places are chance: the size is then 0, and
    there is one row of overall accuracies.
    """
    overall = hits.mean(axis=0)
    # The members stand in the order in which they usually do, which a lead by luck must not upset.
    top = hits[:, overall.argmax()]
    champion = next(n for n, hit in enumerate(hits.T) if _clear_lead(top, hit) <= 0)
    overall[champion] = overall.max() + 1e-6
    sizes = [size for size in _NEIGHBOURHOODS if 3 * size <= len(points)]
    best: tuple[int, Floats] = (0, overall[None])
    if not sizes or hits.shape[1] == 1:
        return best
    finder, rows = PointIndex(points), np.arange(len(points))
    right = np.zeros((len(sizes), *hits.shape))
    counted = np.zeros((len(sizes), len(points), 1))
    for block in np.array_split(rows, 1 + len(rows) // 1000):
        progress(block[0] / len(rows))
        around = finder.nearest(points[block], sizes[-1] + 1)
        others = turns[around] != turns[block, None]  # neither the row itself nor its copies
        votes = hits[around] & others[..., None]
        for number, size in enumerate(sizes):
            right[number, block] = votes[:, : size + 1].sum(axis=1)
            counted[number, block, 0] = others[:, : size + 1].sum(axis=1)
    most = 0.0
    for size, around_right, count in zip(sizes, right, counted, strict=True):
        chosen = hits[rows, winners(around_right + _PRIOR * overall)]
        lead = _clear_lead(chosen, hits[:, champion])
        if lead > most:
            local = (around_right + hits + _PRIOR * overall) / (count + 1 + _PRIOR)
            best, most = (size, local), lead
    return best


def _clear_lead(first: Bools, second: Bools) -> float:
    """How many more rows `first` has right, less what chance alone could well give."""
    return int(first.sum()) - int(second.sum()) - 1.5 * float(np.sqrt((first != second).sum()))
