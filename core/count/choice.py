"""Chooses the number of classes. docs/class-count.md defines the criteria."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..centres.seeding import Sampler
from ..errors import TaxonomyError
from ..progress import Progress
from ..space.partition import Candidates, Partition
from ..space.space import Space
from ..text import tr
from .criteria import LOOKAHEAD, Compactness
from .family import Cut, Family

# Up to this count, every one is tried. Beyond it they are tried in steps, then around the best.
_EVERY_COUNT = 60
_COUNT_STEP = 1.08  # each count over the one before
_NEARBY_SHARE = 0.1  # of the best count, on either side: more than one step
_NEARBY_COUNTS = 25

_SAMPLE = 2500  # objects for trials that do not reuse a tree
_SAMPLED_PER_CLASS = 20  # at least, when many classes are tried
_WORTH_SAMPLING = 1.5  # times the sample's size; for fewer objects, it would save little

_SCORE_DECIMALS = 9  # last bits vary with the system, and must decide nothing
_RUNNERS_UP = 3  # that the log names


def choose_count(
    family: Family, space: Space, most: int, seed: int, progress: Progress
) -> Partition:
    """The family's best partition with 2 to `most` classes, and the other candidates."""
    if len(space) == 1:
        progress.warn(tr("There is only one distinct feature, so there is one class."))
        return family.cut(1, progress)
    # Classes of one row each say nothing, so on average they must have two.
    most = min(most, len(space), max(int(space.counts.sum()) // 2, 2))
    quiet = progress.muted()
    if family.trial_cut_of is None:
        trials = _Trials(family, family.trial_cut or family.cut, space, most)
    else:
        sample = _sample(space, most, seed, quiet.part(0, 0.05))
        trials = _Trials(family, family.trial_cut_of(sample), sample, most)
    trials.run(_first_counts(trials.most), quiet.part(0.05, 0.55))
    if trials.most > _EVERY_COUNT:
        _try_around_best(trials, quiet.part(0.55, 0.65))
    candidates = trials.candidates()
    return replace(family.cut(candidates.chosen, progress.part(0.65, 1)), candidates=candidates)


class _Trials:
    """The counts tried so far, as one criterion sees them."""

    def __init__(self, family: Family, cut: Cut, space: Space, most: int) -> None:
        self.most = min(most, len(space))
        self._cut = cut
        self._size = len(space)
        self._tried: set[int] = set()
        self._refusal: TaxonomyError | None = None
        # A class for each distinct feature has no next cut to be measured against.
        self._criterion = Compactness(space) if self.most == len(space) else family.criterion(space)

    def run(self, counts: list[int], progress: Progress) -> None:
        """Tries those of `counts` that are new. A few beyond `most` serve to judge it."""
        last = min(self.most + LOOKAHEAD, self._size)
        counts = sorted({count for count in counts if 2 <= count <= last} - self._tried)
        self._tried.update(counts)
        for at, count in enumerate(counts):
            progress(at / len(counts))
            try:
                self._criterion.add(self._cut(count, progress.step(at, len(counts))))
            except TaxonomyError as error:  # size limits rule some counts out
                self._refusal = self._refusal or error

    def candidates(self) -> Candidates:
        counts, scores = self._criterion.scores()
        allowed = counts <= self.most
        if not allowed.any() and self._refusal is not None:
            raise self._refusal
        if not allowed.any():  # the method missed every count, as some can on a lattice
            return Candidates(self._criterion.name, np.array([2]), np.zeros(1), 2)
        counts = counts[allowed]
        scores = scores[allowed].round(_SCORE_DECIMALS)
        return Candidates(self._criterion.name, counts, scores, int(counts[scores.argmax()]))


def _try_around_best(trials: _Trials, progress: Progress) -> None:
    """Fills in counts that the steps skipped: the best may move once its neighbours are known."""
    best = trials.candidates().chosen
    nearby = np.linspace(best * (1 - _NEARBY_SHARE), best * (1 + _NEARBY_SHARE), _NEARBY_COUNTS)
    trials.run(nearby.round().astype(np.int64).tolist(), progress.part(0, 0.5))
    best = trials.candidates().chosen
    trials.run(list(range(best - 1, best + LOOKAHEAD + 1)), progress.part(0.5, 1))


def _sample(space: Space, most: int, seed: int, progress: Progress) -> Space:
    """Objects on which to try up to `most` classes: all of them, unless a sample is far smaller."""
    size = max(_SAMPLE, _SAMPLED_PER_CLASS * most)
    if len(space) <= _WORTH_SAMPLING * size:
        return space
    return Sampler(space, most, np.random.default_rng(seed), progress).sample(size)


def _first_counts(most: int) -> list[int]:
    """Every low count, higher ones in growing steps, and a few beyond `most` to judge it by."""
    counts = list(range(2, min(most, _EVERY_COUNT) + 1))
    while counts[-1] < most:
        counts.append(min(round(counts[-1] * _COUNT_STEP), most))
    return [*counts, *range(most + 1, most + 1 + LOOKAHEAD)]


def log_choice(candidates: Candidates, progress: Progress) -> None:
    ranked = candidates.counts[np.argsort(-candidates.scores, kind="stable")].tolist()
    message = tr("{count} classes were chosen by this criterion: {criterion}.").format(
        count=candidates.chosen, criterion=candidates.criterion
    )
    if len(ranked) > 1:
        others = ", ".join(map(str, ranked[1 : 1 + _RUNNERS_UP]))
        message += " " + tr("Next best: {counts}.").format(counts=others)
    progress.info(message)
