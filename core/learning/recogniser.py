"""A fitted rule with what it needs to answer for new points, and how it is trained and scored."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from ..arraytypes import Array, Bools, Floats, Ints
from ..blocks import blocks
from ..errors import TaxonomyError
from ..progress import Progress
from ..text import tr
from ..threads import in_threads
from .examples import (
    FOLDS,
    AnnotatingRule,
    CompactableRule,
    DecisionRule,
    Examples,
    JointTrainer,
    Split,
    Trainer,
    stratified_order,
    winners,
)
from .folds import Blocking, choose_blocks
from .layout import Layout
from .scoring import Fold, Scoring

MOST_CLASSES = 1000
# A target with more classes than both of these is an id or a measurement, chosen by mistake.
_PLAUSIBLE_CLASSES = 50
_PLAUSIBLE_CLASSES_PER_ROW = 0.8
_LARGEST_TARGET = 1e100  # its squares must not overflow
_LARGEST_WHOLE = 9e18  # still fits a 64-bit integer
_BLOCK_ROWS = 8192  # predicted at once
_BLOCK_SCORES = 10**6  # rows times classes held at once
_BLOCK_COORDINATES = 2**15  # rows times axes; each may be compared with every example's
_BLOCKS_CHOSEN = 0.05  # the share of the work that is done by then
_FITTED = 0.85  # once every rule is fitted
_COMPACTED = 0.95  # and once the last one is made quick
_MOST_SHARPNESS = 30  # a score of 1 against 0 is then as good as certain
_UNMEASURED_DOUBT = 0.75  # where the folds flatter, CONFIDENCE keeps its order but is near chance
_ROUNDING = 1e-9  # relative error, by which a constant axis must not make its own value unusual
_ENOUGH_SCORED = 2000  # held-out rows; they give the accuracy to within about 2 points
_MARGIN = 0.25  # of an axis's training range; a point further out is unusual

PointsOf = Callable[[Ints], Floats]  # gives the points of these rows


@dataclass(frozen=True)
class Answers:
    predicted: Array  # classes from 0, or numbers
    unusual: Bools
    confidence: Floats | None
    annotations: dict[str, Array]  # the rule's own fields of text


@dataclass(frozen=True)
class Recogniser:
    """The names of these fields, and of the rule's, are keys in saved models: keep them."""

    rule: DecisionRule
    count: int  # of classes; 0 for a number
    whole: bool  # the number is a whole one
    lows: Floats  # of the training points
    highs: Floats
    sharpness: float = 1.0  # the chances of the classes are softmax(sharpness * scores)

    @property
    def numeric(self) -> bool:
        """Whether it predicts a number rather than a class."""
        return self.count == 0

    def answer(self, size: int, points_of: PointsOf, progress: Progress) -> Answers:
        """Works in blocks, so that memory does not grow with rows times classes or examples."""
        fractional = self.numeric and not self.whole
        predicted = np.empty(size, dtype=float if fractional else np.int64)
        unusual = np.empty(size, dtype=bool)
        confidence = np.empty(size)

        def answer_block(rows: Ints) -> dict[str, Array]:
            points = points_of(rows)
            scores, texts = self._scores_and_texts(points)
            predicted[rows] = self.choose(scores)
            unusual[rows] = self._out_of_range(points)
            chances = scipy.special.softmax(self.sharpness * scores, axis=1)
            confidence[rows] = chances.max(axis=1).round(4)
            return texts

        row_lists = list(row_blocks(size, len(self.lows), self.count, progress.part(0, 0)))
        by_block = in_threads(answer_block, row_lists, progress)
        names = by_block[0] if by_block else ()
        annotations = {name: np.concatenate([texts[name] for texts in by_block]) for name in names}
        return Answers(predicted, unusual, None if self.numeric else confidence, annotations)

    def choose(self, scores: Floats) -> Array:
        """The class or the number that the scores stand for."""
        if not self.numeric:
            return winners(scores)
        if self.whole:
            return np.clip(scores[:, 0], -_LARGEST_WHOLE, _LARGEST_WHOLE).round()
        return scores[:, 0]

    def _scores_and_texts(self, points: Floats) -> tuple[Floats, dict[str, Array]]:
        if isinstance(self.rule, AnnotatingRule):
            return self.rule.annotate(points)
        return self.rule.predict(points), {}

    def _out_of_range(self, points: Floats) -> Bools:
        margin = _MARGIN * (self.highs - self.lows) + _ROUNDING * np.abs(self.highs)
        outside = (points < self.lows - margin) | (points > self.highs + margin)
        return np.asarray(outside.any(axis=1))


@dataclass(frozen=True)
class TrainingSet:
    """Rows with known targets. `scale(rows)` learns a scaling from those rows alone."""

    keys: list[Array]  # put the rows in an order of their own
    targets: Array
    count: int  # of classes; 0 for a number
    whole: bool  # the number is a whole one
    scale: Callable[[Ints], PointsOf]
    layout: Layout = field(default_factory=Layout)

    @property
    def numeric(self) -> bool:
        return self.count == 0


@dataclass(frozen=True)
class Learning:
    recogniser: Recogniser
    scoring: Scoring | None  # None if the accuracy cannot be measured
    blocking: Blocking
    rows: int  # that were learnt from


def learn(
    train: Trainer,
    most_rows: int,
    training: TrainingSet,
    final: PointsOf,
    seed: int,
    progress: Progress,
) -> Learning:
    """Makes the recogniser on the scaling `final`, and scores it.

    Scaling, tuning and fitting are all done again without each fold that is scored.
    """
    _check(training)
    keys = [*training.keys, training.targets, *training.layout.keys]
    progress(0)
    order, fold_keys = stratified_order(keys, training.targets, training.count, seed)
    progress(0)
    # Row numbers stand in for the points, which differ from fold to fold.
    row_numbers = order[:, None].astype(float)
    sample = Examples(row_numbers, training.targets[order], training.count, fold_keys)
    sample = sample.sample(most_rows)
    rows = sample.points[:, 0].astype(np.int64)
    if len(rows) < len(order):
        message = tr("This method learns from a random {count} of the {known} known features.")
        progress.warn(message.format(count=len(rows), known=len(order)))
    sample = replace(sample, points=final(rows))
    progress(0)
    fold_keys, blocking = choose_blocks(
        sample,
        [key[rows] for key in training.keys],
        training.layout.take(rows),
        seed,
        progress.part(0, _BLOCKS_CHOSEN),
    )
    sample = replace(sample, fold_keys=fold_keys)

    # With one example a class, whatever is held out is of a class that was never seen.
    one_example_a_class = training.count == len(order)
    folds = [] if one_example_a_class else list(sample.folds(FOLDS, _ENOUGH_SCORED))
    splits = []
    for held in folds:
        progress(_BLOCKS_CHOSEN)
        splits.append(Split(held, training.scale(rows[~held])(rows)))
    *fold_rules, rule = _rules(train, sample, splits, progress.part(_BLOCKS_CHOSEN, _FITTED))
    if isinstance(rule, CompactableRule):  # it would not pay for the folds' few rows
        rule = rule.compacted(progress.part(_FITTED, _COMPACTED))
    scores = []
    fitted = []
    for number, (split, fold_rule) in enumerate(zip(splits, fold_rules, strict=True)):
        fitted.append(Fold(fold_rule, rows[~split.held], rows[split.held]))
        points = split.points[split.held]
        part = progress.part(_COMPACTED, 1).step(number, len(splits))
        for block in row_blocks(len(points), points.shape[1], training.count, part):
            scores.append(fold_rule.predict(points[block]))

    lows, highs = sample.points.min(axis=0), sample.points.max(axis=0)
    recogniser = Recogniser(rule, training.count, training.whole, lows, highs)
    if not folds:
        return Learning(recogniser, None, blocking, len(rows))
    known = np.concatenate([sample.targets[held] for held in folds])
    held_scores = np.vstack(scores)
    if not training.numeric:
        # No mistakes in n rows is still no certainty.
        doubt = 1 / (len(known) + 2) if blocking.measurable else _UNMEASURED_DOUBT
        recogniser = replace(recogniser, sharpness=_sharpness(held_scores, known, doubt))
    held_keys = np.concatenate([fold_keys[held] for held in folds])
    held_blocks = np.unique(held_keys, return_inverse=True)[1]
    scoring = Scoring(known, recogniser.choose(held_scores), held_blocks, fitted)
    return Learning(recogniser, scoring if blocking.measurable else None, blocking, len(rows))


def _rules(
    train: Trainer, examples: Examples, splits: list[Split], progress: Progress
) -> Sequence[DecisionRule]:
    """A rule for each split, and last the rule for all the examples."""
    if isinstance(train, JointTrainer):
        return train.fit_jointly(examples, splits, progress)
    fits = len(splits) + 1
    rules = [
        train(split.rest(examples), progress.step(number, fits))
        for number, split in enumerate(splits)
    ]
    return [*rules, train(examples, progress.step(fits - 1, fits))]


def _check(training: TrainingSet) -> None:
    if (training.targets == training.targets[0]).all():
        raise TaxonomyError(
            tr(
                "All the usable known features have the same target, so there is nothing to tell "
                "apart. Give examples of at least two classes, or of two different values."
            )
        )
    size = len(training.targets)
    plausible = max(_PLAUSIBLE_CLASSES, _PLAUSIBLE_CLASSES_PER_ROW * size)
    if training.count > min(MOST_CLASSES, plausible):
        message = tr(
            "The target has {count} different values in {size} features, which is too many for "
            "classes. Choose another field, or, to predict a number, use “Predict numbers or "
            "classes” with “A number”."
        )
        raise TaxonomyError(message.format(count=training.count, size=size))
    if training.numeric and np.abs(training.targets).max() > _LARGEST_TARGET:
        raise TaxonomyError(tr("The target's values are too large. Divide them by a constant."))


def row_blocks(size: int, axes: int, scores: int, progress: Progress) -> Iterator[Ints]:
    """Rows to predict at once: so few that any rule is soon done, and the run can be cancelled.

    Each has so many `axes`, and gets so many `scores`.
    """
    length = min(_BLOCK_ROWS, _BLOCK_COORDINATES // axes, _BLOCK_SCORES // max(scores, 1))
    for block in blocks(size, length, progress):
        yield np.arange(block.start, block.stop)


def _sharpness(scores: Floats, known: Ints, doubt: float) -> float:
    """The factor on the scores that makes the held-out classes likeliest (temperature scaling).

    The share `doubt` of the rows are taken to be of any class, whatever their scores.
    """
    aimed = (1 - doubt) * scores[np.arange(len(known)), known] + doubt * scores.mean(axis=1)

    def log_loss(sharpness: float) -> float:
        normalisers = scipy.special.logsumexp(sharpness * scores, axis=1)
        return float((normalisers - sharpness * aimed).sum())

    found = scipy.optimize.minimize_scalar(
        log_loss, bounds=(0, _MOST_SHARPNESS), options={"xatol": 1e-3}
    )
    return round(float(found.x), 2)
