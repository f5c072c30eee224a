"""Chooses the number of classes. docs/class-count.md defines the criteria."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..centres.seeding import Sampler
from ..errors import TaxonomyError
from ..progress import Progress
from ..space.partition import Candidates, Family, Partition, Task
from ..spec.tool import Method
from ..text import tr
from .criteria import LOOKAHEAD, Compactness, Criterion, CriterionFall, TreeGaps
from .no_groups import warn_if_no_groups

_EVERY_COUNT = 60  # beyond it, counts are tried in growing steps and then around the best
_SAMPLE = 2500  # objects for trials that do not reuse a tree
_TRIAL_EFFORT = 0.1  # of a full run's restarts


def choose_count(method: Method, family: Family, task: Task) -> Partition:
    """The family's best partition with 2 to MAX_CLUSTERS classes, and the other candidates."""
    space, progress = task.space, task.progress
    if len(space) == 1:
        progress.warn(tr("There is only one distinct feature, so there is one class."))
        return family.cut(1, progress)
    # Classes of one row each say nothing, so on average they must have two.
    most = min(task.values["MAX_CLUSTERS"], len(space), max(int(space.counts.sum()) // 2, 2))
    trial_family, trial_task = _for_trials(method, family, task, most)
    trials = _Trials(trial_family, trial_task, most)
    trials.run(_ladder(trials.most), progress.part(0.05, 0.5).muted())
    if trials.most > _EVERY_COUNT:
        for stage in range(2):  # the best may move once its neighbours are known
            best = trials.candidates().chosen
            near = np.linspace(best * 0.9, best * 1.1, 25).round() if stage == 0 else [best]
            around = np.add.outer(near, (-1, 0, 1, 2, 3) if stage else (0,)).ravel()
            trials.run(around.astype(int).tolist(), progress.part(0.5, 0.6).step(stage, 2).muted())
    candidates = trials.candidates()
    found = family.cut(candidates.chosen, progress.part(0.6, 0.92))
    if task.values.get("GROUP_FIELD") is None:
        _tell(candidates, progress)
    warn_if_no_groups(replace(task, progress=progress.part(0.92, 1)))
    return replace(found, candidates=candidates)


class _Trials:
    """The counts tried so far, as one criterion sees them."""

    def __init__(self, family: Family, task: Task, most: int) -> None:
        self._family, self._size = family, len(task.space)
        self.most = min(most, self._size)
        self._tried: set[int] = set()
        self._refusal: TaxonomyError | None = None
        self._criterion: Criterion
        # A class for each distinct feature has no next cut to be measured against.
        if family.judge == "compactness" or self.most == self._size:
            self._criterion = Compactness(task.space)
        elif family.judge == "gaps" and family.heights is not None:
            self._criterion = TreeGaps(task.space, family.heights)
        else:
            self._criterion = CriterionFall(task.space, task.values.get("FUNCTIONAL") == "robust")

    def run(self, counts: list[int], progress: Progress) -> None:
        last = min(self.most + LOOKAHEAD, self._size)
        counts = sorted({count for count in counts if 2 <= count <= last} - self._tried)
        self._tried.update(counts)
        for at, count in enumerate(counts):
            progress(at / len(counts))
            try:
                self._criterion.add(self._family.cut(count, progress.step(at, len(counts))))
            except TaxonomyError as error:  # size limits rule some counts out
                self._refusal = self._refusal or error

    def candidates(self) -> Candidates:
        counts, scores = self._criterion.scores()
        allowed = counts <= self.most
        if not allowed.any() and self._refusal is not None:
            raise self._refusal
        if not allowed.any():  # the method missed every count, as FOREL can on a lattice
            return Candidates(self._criterion.name, np.array([2]), np.zeros(1), 2)
        counts, scores = counts[allowed], scores[allowed].round(9)  # last bits decide nothing
        return Candidates(self._criterion.name, counts, scores, int(counts[scores.argmax()]))


def _for_trials(method: Method, family: Family, task: Task, most: int) -> tuple[Family, Task]:
    """A family that is quick to try: the one given, or one with less effort, on a sample."""
    space, progress = task.space, task.progress.part(0, 0.05).muted()
    if family.cheap:
        return family, task
    size = max(_SAMPLE, 20 * most)
    # A sample would lose adjacency and sizes, and has no cells without means.
    if len(space) > 1.5 * size and space.has_means and task.sizes is None and task.places is None:
        rng = np.random.default_rng(task.values.get("SEED", 0))
        space = Sampler(space, most, rng, progress).sample(size)
    values = dict(task.values)
    if values.get("RESTARTS"):
        values["RESTARTS"] = max(
            round(values["RESTARTS"] * _TRIAL_EFFORT), min(values["RESTARTS"], 5)
        )
    share = task.share * _TRIAL_EFFORT
    task = replace(task, space=space, values=values, progress=progress, share=share, reported=False)
    lighter = method.cluster(task)
    if not isinstance(lighter, Family):
        raise TypeError("a method must give a family for any objects, or for none")
    return lighter, task


def _ladder(most: int) -> list[int]:
    counts = list(range(2, min(most, _EVERY_COUNT) + 1))
    while counts[-1] < most:
        counts.append(min(round(counts[-1] * 1.08), most))
    return [*counts, *range(most + 1, most + 1 + LOOKAHEAD)]


def _tell(candidates: Candidates, progress: Progress) -> None:
    ranked = candidates.counts[np.argsort(-candidates.scores, kind="stable")].tolist()
    message = tr("{count} classes were chosen by this criterion: {criterion}.").format(
        count=candidates.chosen, criterion=candidates.criterion
    )
    if len(ranked) > 1:
        others = ", ".join(map(str, ranked[1:4]))
        message += " " + tr("Next best: {counts}.").format(counts=others)
    progress.info(message)
