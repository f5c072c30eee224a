"""Potential functions: each example is a charge, and a point takes the class that pulls most."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples, loss
from ...progress import Progress
from ...search.point_index import PointIndex
from ...space.distinct import distinct
from ...space.space import class_sums, squared_lengths
from .charges import Potentials, train

MOST_ROWS = 12_000  # every one of them is visited for every feature that is classified
_SURVEY_ROWS = 1000
_FLAWLESS = 0.5  # a loss with no error and hardly any doubt in it; the search may stop
_STEP = 2.5  # between the values of alpha that are tried


@dataclass(frozen=True)
class Settings:
    kernel: str
    learning: str
    alpha: float | None  # None to choose it by validation
    damping: float
    passes: int  # at most


@dataclass(frozen=True)
class PotentialRule:
    kernel: str
    learning: str
    alpha: float
    passes: int
    sources: Floats
    classes: Ints  # of the sources
    charges: Floats  # sources x classes

    @cached_property
    def _potentials(self) -> Potentials:
        return Potentials(self.sources, self.kernel, self.alpha)

    @cached_property
    def _finder(self) -> PointIndex:
        return PointIndex(self.sources)

    def predict(self, points: Floats) -> Floats:
        sums = self._potentials.sums(points, self.charges)
        scores = _scores(sums, self.learning)
        # Where every potential has died away, the nearest example decides, by a hair.
        faded = np.flatnonzero(np.abs(sums).max(axis=1) < _faint(self.learning))
        if len(faded):
            scores[faded] = 0
            scores[faded, self.classes[self._finder.nearest(points[faded], 1)[:, 0]]] = 1e-3
        return scores


def fit(examples: Examples, progress: Progress, *, settings: Settings) -> PotentialRule:
    examples = examples.sample(MOST_ROWS)
    alpha, passes = tune(examples, settings, progress.part(0, 0.7))
    return fit_with(examples, settings, alpha, passes, progress.part(0.7, 1))


def fit_with(
    examples: Examples, settings: Settings, alpha: float, passes: int, progress: Progress
) -> PotentialRule:
    examples = examples.sample(MOST_ROWS)
    potentials = Potentials(examples.points, settings.kernel, alpha)
    for made, latest in enumerate(_passes(potentials, examples, settings, passes, progress), 1):
        passes, charges = made, latest
    # Identical examples become one source, with their commonest class.
    objects, ones = distinct(list(examples.points.T)), np.ones(len(examples))
    charges, votes = (
        class_sums(columns, ones, objects.of_row, len(objects.rows))
        for columns in (charges, examples.wanted)
    )
    sources, classes = examples.points[objects.rows], votes.argmax(axis=1)
    return PotentialRule(
        settings.kernel, settings.learning, alpha, passes, sources, classes, charges
    )


def tune(examples: Examples, settings: Settings, progress: Progress) -> tuple[float, int]:
    """Alpha and the number of passes, by validation.

    The whole range of alpha is surveyed on a sample. More rows bear a narrower potential, so
    the search then goes on from there with all of them.
    """
    examples = examples.sample(MOST_ROWS)
    if settings.alpha is not None:
        return settings.alpha, _trial(examples, settings, settings.alpha, progress)[1]
    survey = examples.sample(_SURVEY_ROWS)
    widest, steps = _range_of_alpha(examples)
    trials: dict[int, tuple[float, int]] = {}

    def tried(rows: Examples, step: int, progress: Progress) -> float:
        if step not in trials:
            trials[step] = _trial(rows, settings, widest * _STEP**step, progress)
        return trials[step][0]

    for step in range(0, steps + 1, 2):
        if tried(survey, step, progress.part(0, 0.2).step(step, steps + 1)) < _FLAWLESS:
            break
    best = min(trials, key=lambda step: trials[step][0])
    if len(survey) < len(examples):
        trials.clear()
    stages = (progress.part(1 - 0.8 * 0.7**n, 1 - 0.8 * 0.7 ** (n + 1)) for n in count())
    start = best
    for direction in (1, -1):
        while 0 <= best + direction <= steps:
            here = tried(examples, best, next(stages))
            if here < _FLAWLESS or here <= tried(examples, best + direction, next(stages)):
                break
            best += direction
        if best != start:
            break
    return widest * _STEP**best, trials[best][1]


def _range_of_alpha(examples: Examples) -> tuple[float, int]:
    """From a potential as wide as the data, the steps to one as narrow as the gaps in it."""
    points = examples.points[distinct(list(examples.points.T)).rows]
    if len(points) < 2:
        return 1.0, 1
    probes = points[:: 1 + len(points) // 200]
    gaps = squared_lengths(probes - points[PointIndex(points).nearest(probes, 2)[:, 1]])
    squares = squared_lengths(points - np.median(points, axis=0))
    spread = max(float(np.quantile(squares, 0.75)), 1e-200)
    gap = max(float(np.quantile(gaps, 0.25)), spread * 1e-10)
    return 0.1 / spread, max(math.ceil(math.log(20 * spread / gap, _STEP)), 1)


def _trial(
    examples: Examples, settings: Settings, alpha: float, progress: Progress
) -> tuple[float, int]:
    """The least loss on held-out rows at this alpha, and the number of passes that gives it."""
    most, learning = settings.passes, settings.learning
    folds = list(examples.folds(5 if len(examples) > 100 else 3, enough=450))
    by_fold = []
    for number, held in enumerate(folds):
        rest, losses = examples.take(~held), []
        potentials = Potentials(rest.points, settings.kernel, alpha)
        probes = potentials.probes(examples.points[held][:1500])
        across, targets = potentials.at(probes, 0, len(rest)), examples.targets[held][:1500]
        for charges in _passes(potentials, rest, settings, most, progress.step(number, len(folds))):
            losses.append(float(loss(_scores(across @ charges, learning), targets)))
            if len(losses) > 1 and losses[-1] > losses[-2] * (1 - 0.002) - 0.01:
                break
        by_fold.append(losses)
    if not by_fold:
        return 0.0, most
    longest = max(map(len, by_fold))
    totals = np.sum([losses + losses[-1:] * (longest - len(losses)) for losses in by_fold], axis=0)
    return float(totals.min()), int(totals.argmin()) + 1


def _passes(
    potentials: Potentials, examples: Examples, settings: Settings, passes: int, progress: Progress
) -> Iterator[Floats]:
    if settings.learning == "sum":
        return iter([examples.wanted])
    damping = settings.damping if settings.learning == "residuals" else None
    return train(potentials, examples.points, examples.wanted, damping, passes, progress)


def _faint(learning: str) -> float:
    # Trained charges have both signs, so their far field says nothing about the classes.
    return 1e-25 if learning == "sum" else 1e-3


def _scores(sums: Floats, learning: str) -> Floats:
    if learning == "sum":
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))
    if learning == "errors":
        return np.asarray(0.5 + 0.5 * sums / (0.25 + np.abs(sums)))
    return sums
