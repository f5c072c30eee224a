"""A fitted rule with what it needs to answer for new points, and how it is trained and scored."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ..arraytypes import Array, Bools, Floats, Ints
from ..errors import TaxonomyError
from ..progress import Progress
from ..text import tr
from .examples import AnnotatingRule, Examples, Rule, Trainer, deal, winners

FOLDS = 5
MOST_CLASSES = 1000
_ENOUGH_SCORED = 2000  # held-out rows; they give the accuracy to within about 2 points
_MARGIN = 0.25  # of an axis's training range; a point further out is unusual

Placer = Callable[[Ints], Floats]  # gives the points of these rows


@dataclass(frozen=True)
class Answers:
    predicted: Array  # classes from 0, or numbers
    unusual: Bools
    confidence: Floats | None
    annotations: dict[str, Array]  # the rule's own fields of text


@dataclass(frozen=True)
class Recogniser:
    rule: Rule
    count: int  # of classes; 0 for a number
    whole: bool  # the number is a whole one
    lows: Floats  # of the training points
    highs: Floats
    sharpness: float = 1.0  # the chances of the classes are softmax(sharpness * scores)

    def answer(self, size: int, points_of: Placer, progress: Progress) -> Answers:
        """Works in blocks, so that memory does not grow with rows times classes or examples."""
        predicted = np.empty(size, dtype=np.int64 if self.count or self.whole else float)
        unusual, confidence = np.empty(size, dtype=bool), np.empty(size)
        annotations: dict[str, Array] = {}
        rule = self.rule
        margin = _MARGIN * (self.highs - self.lows) + 1e-9 * np.abs(self.highs)
        for rows in _blocks(size, self.count, progress):
            points = points_of(rows)
            unusual[rows] = ((points < self.lows - margin) | (points > self.highs + margin)).any(1)
            if isinstance(rule, AnnotatingRule):
                scores, texts = rule.annotate(points)
                for name, text in texts.items():
                    if name not in annotations:
                        annotations[name] = np.empty(size, dtype=object)
                    annotations[name][rows] = text
            else:
                scores = rule.predict(points)
            predicted[rows] = self.choose(scores)
            chances = scipy.special.softmax(self.sharpness * scores, axis=1)
            confidence[rows] = chances.max(axis=1).round(4)
        return Answers(
            predicted,
            unusual,
            confidence if self.count else None,
            annotations,
        )

    def choose(self, scores: Floats) -> Array:
        if self.count:
            return winners(scores)
        return np.clip(scores[:, 0], -9e18, 9e18).round() if self.whole else scores[:, 0]


@dataclass(frozen=True)
class Scoring:
    """The known and the predicted targets of held-out rows."""

    known: Array
    predicted: Array
    folds: int

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.known == self.predicted))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        share, spread = self.accuracy, 1.96**2 / len(self.known)
        half = math.sqrt(spread * (share * (1 - share) + spread / 4))
        return (share + spread / 2 - half) / (1 + spread), (share + spread / 2 + half) / (
            1 + spread
        )

    @property
    def commonest(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(np.bincount(self.known).max() / len(self.known))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.known - self.predicted) ** 2)))


@dataclass(frozen=True)
class Lesson:
    """Rows with known targets. `scale(rows)` learns a scaling from those rows alone."""

    keys: list[Array]  # put the rows in an order of their own
    targets: Array
    count: int  # of classes; 0 for a number
    whole: bool
    scale: Callable[[Ints], Placer]


def learn(
    train: Trainer, most_rows: int, lesson: Lesson, final: Placer, seed: int, progress: Progress
) -> tuple[Recogniser, Scoring | None, int]:
    """The recogniser on the scaling `final`, its score, and the number of rows it learnt from.

    Scaling, tuning and fitting are all done again without each fold that is scored.
    """
    _check(lesson)
    order, turns = deal(lesson.keys, lesson.targets, lesson.count, seed)
    # Row numbers stand in for the points, which differ from fold to fold.
    dealt = Examples(order[:, None].astype(float), lesson.targets[order], lesson.count, turns)
    dealt = dealt.sample(most_rows)
    rows = dealt.points[:, 0].astype(np.int64)
    if len(rows) < len(order):
        message = tr("This method learns from a random {count} of the {known} known features.")
        progress.warn(message.format(count=len(rows), known=len(order)))

    def fit(kept: Bools, points_of: Placer, progress: Progress) -> Recogniser:
        examples = replace(dealt.take(kept), points=points_of(rows[kept]))
        rule = train(examples, progress)
        bounds = examples.points.min(axis=0), examples.points.max(axis=0)
        return Recogniser(rule, lesson.count, lesson.whole, *bounds)

    # With one example a class, whatever is held out is of a class that was never seen.
    folds = [] if lesson.count == len(order) else list(dealt.folds(FOLDS, _ENOUGH_SCORED))
    scores = []
    for number, held in enumerate(folds):
        part = progress.step(number, len(folds) + 1)
        points_of, scored = lesson.scale(rows[~held]), rows[held]
        rule = fit(~held, points_of, part.part(0, 0.9)).rule
        for block in _blocks(len(scored), lesson.count, part.part(0.9, 1)):
            scores.append(rule.predict(points_of(scored[block])))
    recogniser = fit(
        np.ones(len(rows), dtype=bool), final, progress.step(len(folds), len(folds) + 1)
    )
    if not folds:
        return recogniser, None, len(rows)
    known, stacked = np.concatenate([dealt.targets[held] for held in folds]), np.vstack(scores)
    if lesson.count:
        recogniser = replace(recogniser, sharpness=_sharpness(stacked, known))
    return recogniser, Scoring(known, recogniser.choose(stacked), len(folds)), len(rows)


def _check(lesson: Lesson) -> None:
    if (lesson.targets == lesson.targets[0]).all():
        raise TaxonomyError(
            tr(
                "All the usable known features have the same target, so there is nothing to tell "
                "apart. Give examples of at least two classes, or of two different values."
            )
        )
    size = len(lesson.targets)
    if lesson.count > MOST_CLASSES or lesson.count > max(50, 0.8 * size):
        message = tr(
            "The target has {count} different values in {size} features, which is too many for "
            "classes. Choose another field, or, to predict a number, use GMDH with “A number”."
        )
        raise TaxonomyError(message.format(count=lesson.count, size=size))
    if not lesson.count and np.abs(lesson.targets).max() > 1e100:
        raise TaxonomyError(tr("The target's values are too large. Divide them by a constant."))


def _blocks(size: int, classes: int, progress: Progress) -> Iterator[Ints]:
    step = min(8192, 10**6 // max(classes, 1))
    for start in range(0, size, step):
        progress(start / size)
        yield np.arange(start, min(start + step, size))


def _sharpness(scores: Floats, known: Ints) -> float:
    """The factor on the scores that makes the held-out classes likeliest."""
    doubt = 1 / (len(known) + 2)  # no mistakes in n rows is still no certainty
    aimed = (1 - doubt) * scores[np.arange(len(known)), known] + doubt * scores.mean(axis=1)

    def surprise(sharpness: float) -> float:
        return float(
            (scipy.special.logsumexp(sharpness * scores, axis=1) - sharpness * aimed).sum()
        )

    found = scipy.optimize.minimize_scalar(surprise, bounds=(0, 30), options={"xatol": 1e-3})
    return round(float(found.x), 2)
