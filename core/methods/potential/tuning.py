"""Chooses the steepness α and the number of passes, by their loss on held-out rows.

The values of α that may be tried form a ladder: rung k is the widest α times `_RUNG_RATIO` ** k.
The constants were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Bools
from ...learning.examples import Examples, loss
from ...progress import Progress
from ...search.point_index import PointIndex
from ...space.distinct import distinct
from ...space.space import squared_lengths
from .charges import Potentials
from .training import PotentialSettings, charges_by_pass, class_scores

_RUNG_RATIO = 2.5  # between neighbouring values of alpha
_WIDEST = 0.1  # alpha r² at the edge of the data, on the first rung
_NARROWEST = 2.0  # alpha r² between close neighbours, on the last rung
_GAP_PROBES = 200  # points whose nearest neighbours give the size of the gaps
_SURVEY_ROWS = 1000
_MANY_CLASSES = 50  # a pass costs in proportion to the classes, so beyond these tuning is sparing
_ENOUGH_IN_BLOCKS = 2000  # rows to tune on, where more would only fill the same few blocks
_FLAWLESS = 0.5  # a loss with no error and hardly any doubt in it; the search may stop
_FEW_ROWS = 100  # up to here there are three folds rather than five
_ENOUGH_HELD = 450  # held-out rows, after which no further fold is tried
_ENOUGH_OF_MANY_CLASSES = 300
_MOST_HELD = 1500  # rows of one fold that are scored
# Another pass is made while the loss falls by this share of itself, plus this amount.
_LEAST_RELATIVE_FALL = 0.002
_LEAST_FALL = 0.01


@dataclass(frozen=True)
class _AlphaTrial:
    loss: float  # the least on held-out rows
    passes: int  # that give it


def tune(examples: Examples, settings: PotentialSettings, progress: Progress) -> tuple[float, int]:
    """Alpha and the number of passes.

    The whole range of alpha is surveyed on a sample. More rows bear a narrower potential, so
    the search then goes on from there with all of them. Of many classes, some stand for all in
    that search, each with all its rows.
    """
    examples = examples.sample(max(examples.worth, _ENOUGH_IN_BLOCKS))
    if settings.alpha is not None:
        return settings.alpha, _trial(examples, settings, settings.alpha, progress).passes
    if examples.count > _MANY_CLASSES:
        alpha, _ = tune(_of_few_classes(examples), settings, progress.part(0, 0.3))
        return alpha, _trial(examples, settings, alpha, progress.part(0.3, 1)).passes
    alphas = _ladder(examples)
    survey = examples.sample(_SURVEY_ROWS)
    trials: dict[int, _AlphaTrial] = {}  # by rung
    for rung in range(0, len(alphas), 2):
        part = progress.part(0, 0.2).step(rung, len(alphas))
        trials[rung] = _trial(survey, settings, alphas[rung], part)
        if trials[rung].loss < _FLAWLESS:
            break
    start = min(trials, key=lambda rung: trials[rung].loss)
    if len(survey) < len(examples):
        trials.clear()  # losses on different rows cannot be compared

    stages = _shrinking_stages(progress.part(0.2, 1))

    def loss_at(rung: int) -> float:
        if rung not in trials:
            trials[rung] = _trial(examples, settings, alphas[rung], next(stages))
        return trials[rung].loss

    best = _downhill(loss_at, start, range(start + 1, len(alphas)))
    if best == start:
        best = _downhill(loss_at, start, range(start - 1, -1, -1))
    return alphas[best], trials[best].passes


def _of_few_classes(examples: Examples) -> Examples:
    """The rows of the classes that come first."""
    classes, first_rows = np.unique(examples.targets, return_index=True)
    kept = classes[np.argsort(first_rows, kind="stable")[:_MANY_CLASSES]]
    few = examples.take(np.isin(examples.targets, kept))
    return replace(few, targets=np.unique(few.targets, return_inverse=True)[1], count=len(kept))


def _downhill(loss_at: Callable[[int], float], start: int, onward: range) -> int:
    """The rung at which the loss stops falling."""
    best = start
    for rung in onward:
        if loss_at(best) < _FLAWLESS or loss_at(best) <= loss_at(rung):
            break
        best = rung
    return best


def _shrinking_stages(progress: Progress) -> Iterator[Progress]:
    """Parts of the progress bar for an unknown number of trials. Each takes some of the rest."""
    while True:
        yield progress.part(0, 0.3)
        progress = progress.part(0.3, 1)


def _ladder(examples: Examples) -> list[float]:
    """Two or more alphas, from a potential as wide as the data to one as narrow as its gaps."""
    points = examples.points[distinct(list(examples.points.T)).rows]
    if len(points) < 2:
        return [1.0, _RUNG_RATIO]
    probes = points[:: 1 + len(points) // _GAP_PROBES]
    neighbours = PointIndex(points).nearest(probes, 2)[:, 1]  # the first is the probe itself
    squared_gaps = squared_lengths(probes - points[neighbours])
    squared_radii = squared_lengths(points - np.median(points, axis=0))
    # Quartiles ignore outliers and near twins. The floors keep the ladder finite and short.
    spread = max(float(np.quantile(squared_radii, 0.75)), 1e-200)
    gap = max(float(np.quantile(squared_gaps, 0.25)), spread * 1e-10)
    last_rung = max(math.ceil(math.log(_NARROWEST / _WIDEST * spread / gap, _RUNG_RATIO)), 1)
    return [_WIDEST / spread * _RUNG_RATIO**rung for rung in range(last_rung + 1)]


def _trial(
    examples: Examples, settings: PotentialSettings, alpha: float, progress: Progress
) -> _AlphaTrial:
    enough = _ENOUGH_HELD if examples.count <= _MANY_CLASSES else _ENOUGH_OF_MANY_CLASSES
    folds = list(examples.folds(5 if len(examples) > _FEW_ROWS else 3, enough))
    if not folds:
        return _AlphaTrial(0.0, settings.passes)
    by_fold = [
        _losses_by_pass(examples, held, settings, alpha, progress.step(number, len(folds)))
        for number, held in enumerate(folds)
    ]
    # A fold that stopped early keeps its last loss.
    longest = max(map(len, by_fold))
    padded = [losses + [losses[-1]] * (longest - len(losses)) for losses in by_fold]
    totals = np.sum(padded, axis=0)
    return _AlphaTrial(float(totals.min()), int(totals.argmin()) + 1)


def _losses_by_pass(
    examples: Examples, held: Bools, settings: PotentialSettings, alpha: float, progress: Progress
) -> list[float]:
    """The loss on the `held` rows after each pass over the others, until it stops falling."""
    rest = examples.take(~held)
    potentials = Potentials(rest.points, settings.kernel, alpha)
    at_held = potentials.at(potentials.probes(examples.points[held][:_MOST_HELD]), slice(None))
    targets = examples.targets[held][:_MOST_HELD]
    losses: list[float] = []
    for charges in charges_by_pass(potentials, rest, settings, settings.passes, progress):
        losses.append(float(loss(class_scores(at_held @ charges, settings.learning), targets)))
        if len(losses) > 1 and losses[-1] > losses[-2] * (1 - _LEAST_RELATIVE_FALL) - _LEAST_FALL:
            break
    return losses
