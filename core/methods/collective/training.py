"""Fits a collective, and with it the collectives that measure its accuracy.

The members are fitted once on all the rows, and once without each fold. The *verdicts* say which
rows they then get right, and give the competences. The collective that is scored on a fold has the
members that were fitted without it, and the competences from the other folds' verdicts.
Those were given by members that had seen the fold, which is put right where it matters: in regions.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Bools
from ...learning.examples import FOLDS, Examples, Split, winners
from ...progress import Progress
from .collective import MOST_ROWS, CollectiveRule
from .competence import local_competence
from .members import REMEMBER_ROWS, Member, fit_members, refit_members, taking_part, verdicts
from .neighbours import NeighbourRule

_MOST_JUDGED = 12_000  # rows on which competence is measured
_TWO_FOLDS = 1.5 / FOLDS  # of the rows: a scored fold needs the verdicts of another
_SHARPNESS = 25  # a vote weighs e times less for each 4 points of accuracy below the best
_FITTED = 0.9  # the share of the work that is done once the members are fitted and judged


@dataclass(frozen=True)
class CollectiveTrainer:
    names: list[str]
    voting: bool

    def __call__(self, examples: Examples, progress: Progress) -> CollectiveRule:
        return self.fit_jointly(examples.sample(MOST_ROWS), [], progress)[-1]

    def fit_jointly(
        self, examples: Examples, splits: list[Split], progress: Progress
    ) -> list[CollectiveRule]:
        """A collective for each split, and last the one for all the examples."""
        names = taking_part(self.names, examples, progress)
        judging = splits + _further_splits(examples, splits)
        fitting = progress.part(0, _FITTED)
        fits = len(judging) + 1
        final = fit_members(names, examples, fitting.step(0, fits))
        by_split = []
        right = np.zeros((len(examples), len(names)), dtype=bool)
        judged = np.zeros(len(examples), dtype=bool)
        for number, split in enumerate(judging):
            part = fitting.step(number + 1, fits)
            if number < len(splits):  # it is scored, so not even the tuning may see its fold
                members = fit_members(names, split.rest(examples), part.part(0, 0.9))
                by_split.append(members)
            else:
                members = refit_members(final, split.rest(examples), part.part(0, 0.9))
            held = replace(examples, points=split.points).take(split.held)
            right[split.held] = verdicts(members, held, part.part(0.9, 1))
            judged |= split.held

        weighing = progress.part(_FITTED, 1)
        rules = []
        for number, (split, members) in enumerate(zip(splits, by_split, strict=True)):
            scaled = replace(examples, points=split.points)
            others = judged & ~split.held
            part = weighing.step(number, len(splits) + 1)
            rule = self._weighed(members, scaled.take(others), right[others], part.part(0, 0.1))
            if rule.neighbourhood:
                folds = [other.held for other in judging if other is not split]
                unseen = _without(split.held, right, members, scaled, folds, part.part(0.1, 0.9))
                rule = self._weighed(
                    members, scaled.take(others), unseen[others], part.part(0.9, 1)
                )
            rules.append(rule)
        if not judging:
            judged[:] = True  # nothing can be held out, and all the members count as equal
        part = weighing.step(len(splits), len(splits) + 1)
        return [*rules, self._weighed(final, examples.take(judged), right[judged], part)]

    def _weighed(
        self, members: dict[str, Member], judged: Examples, right: Bools, progress: Progress
    ) -> CollectiveRule:
        """The collective of members that have these verdicts on the `judged` rows."""
        right = right[:_MOST_JUDGED]
        anchors = judged.points[:_MOST_JUDGED]
        neighbourhood, competence = local_competence(
            anchors, judged.fold_keys[:_MOST_JUDGED], right, progress
        )
        if self.voting:
            weights = np.exp(_SHARPNESS * (competence - 1))
            weights /= weights.sum(axis=1, keepdims=True)
        else:
            weights = np.eye(len(members))[winners(competence)]
        if neighbourhood == 0:
            anchors = anchors[:1]  # the weights are the same everywhere
        # A vote that decides nowhere only tempers the confidence, which is not worth a long search.
        kept = [
            member.thinned() if isinstance(member, NeighbourRule) and not decides else member
            for member, decides in zip(members.values(), weights.any(axis=0), strict=True)
        ]
        return CollectiveRule(
            list(members),
            kept,
            judged.count,
            right.mean(axis=0),
            neighbourhood,
            anchors,
            weights,
        )


def _without(
    unseen: Bools,
    right: Bools,
    members: dict[str, Member],
    examples: Examples,
    folds: list[Bools],
    progress: Progress,
) -> Bools:
    """The verdicts on `folds`, given anew by the members that remember rows, less the `unseen`.

    Such a member is right on a row when the rows beside it agree with it. Its regions would thus
    give away the classes of the rows that it has seen.
    """
    right = right.copy()
    remembering = {name: members[name] for name in members if name in REMEMBER_ROWS}
    columns = [number for number, name in enumerate(members) if name in remembering]
    for number, held in enumerate(folds):
        part = progress.step(number, len(folds))
        refitted = refit_members(remembering, examples.take(~held & ~unseen), part.part(0, 0.9))
        right[np.ix_(held, columns)] = verdicts(refitted, examples.take(held), part.part(0.9, 1))
    return right


def _further_splits(examples: Examples, splits: list[Split]) -> list[Split]:
    """Folds to judge the members on besides those that are scored, which may be just one."""
    enough = max(_MOST_JUDGED, _TWO_FOLDS * examples.worth)
    return [
        Split(held, examples.points)
        for held in examples.folds(FOLDS, enough)
        if not any(split.held[held].any() for split in splits)
    ]
