"""What a recogniser learns from, and what it gives back."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..progress import Progress
from ..space.distinct import distinct
from ..space.space import members

FOLDS = 5
TIE = 1e-9  # scores closer than this differ by rounding alone
_KEPT_OF_A_CLASS = 10  # rows that a sample keeps of even the rarest class: two for each fold
_ROWS_WORTH_A_BLOCK = 3  # rows of one block are alike, so that more of them tell little more
_LOSS_DECIMALS = 6  # so that the last bits of a matrix product choose no setting


class DecisionRule(Protocol):
    def predict(self, points: Floats) -> Floats:
        """n x classes scores, about 1 for a sure class and 0 for the rest; n x 1 for a number."""


@runtime_checkable
class AnnotatingRule(DecisionRule, Protocol):
    def annotate(self, points: Floats) -> tuple[Floats, dict[str, Array]]:
        """The scores, and fields of text that go beside the prediction."""


@runtime_checkable
class CompactableRule(DecisionRule, Protocol):
    def compacted(self, progress: Progress) -> DecisionRule:
        """A rule with nearly the same scores, that is quicker on many points."""


@dataclass(frozen=True)
class Examples:
    """Rows with known targets, shuffled so that each stretch of them has every class's share."""

    points: Floats
    targets: Array  # classes from 0, of which some may be absent; or numbers
    count: int  # of classes; 0 for numbers
    fold_keys: Ints  # a row's fold is its key modulo the number of folds; a block shares a key

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def numeric(self) -> bool:
        """Whether the targets are numbers rather than classes."""
        return self.count == 0

    @property
    def worth(self) -> int:
        """About how many independent rows these are worth, given their blocks."""
        return min(len(self), _ROWS_WORTH_A_BLOCK * (int(self.fold_keys.max()) + 1))

    @property
    def perfect_scores(self) -> Floats:
        """n x classes, 1 for the row's own class and 0 for the rest; or n x 1, its number."""
        if self.numeric:
            return self.targets[:, None]
        return np.asarray(self.targets[:, None] == np.arange(self.count), dtype=float)

    def take(self, rows: Ints | Bools) -> Examples:
        # The keys are numbered anew, or the rows outside one fold would leave a new fold empty.
        fold_keys = np.unique(self.fold_keys[rows], return_inverse=True)[1]
        return replace(
            self, points=self.points[rows], targets=self.targets[rows], fold_keys=fold_keys
        )

    def sample(self, size: int) -> Examples:
        """About `size` rows at most, among them a few of even the rarest class."""
        if len(self) <= size:
            return self
        kept = np.arange(len(self)) < size
        if self.numeric:
            return self.take(kept)
        for rows in members(self.targets, self.count):
            kept[rows[:_KEPT_OF_A_CLASS]] = True
        return self.take(kept)

    def folds(self, count: int, enough: float = math.inf) -> Iterator[Bools]:
        """The rows to hold out, fold by fold, until they are worth `enough` independent ones."""
        share_needed = min(enough / self.worth, 1)
        for fold in range(math.ceil(count * share_needed)):
            held = self.fold_keys % count == fold
            if held.any() and not held.all():
                yield held


Trainer = Callable[[Examples, Progress], DecisionRule]


@dataclass(frozen=True)
class Split:
    """The examples, with one fold held out."""

    held: Bools
    points: Floats  # of every example, on a scaling that was learnt without that fold

    def rest(self, examples: Examples) -> Examples:
        """The examples that are left to learn from."""
        return replace(examples, points=self.points).take(~self.held)


@runtime_checkable
class JointTrainer(Protocol):
    """A trainer that needs held-out rows itself, and saves fits by using those of the scoring."""

    def fit_jointly(
        self, examples: Examples, splits: list[Split], progress: Progress
    ) -> Sequence[DecisionRule]:
        """A rule for each split, and last the rule for all the examples."""


def stratified_order(
    keys: Sequence[Array], targets: Array, count: int, seed: int
) -> tuple[Ints, Ints]:
    """A random order of the rows that depends on their values alone, and a fold key for each."""
    objects = distinct([*keys, targets], merge=False)
    size = len(objects.rows)
    generator = np.random.default_rng(seed)
    classes = targets[objects.rows] if count > 0 else np.zeros(size, dtype=np.int64)

    # Numbered class by class, so that every fifth key takes a fifth of each class.
    fold_keys = np.empty(size, dtype=np.int64)
    fold_keys[np.lexsort((generator.random(size), classes))] = np.arange(size)

    # Each class is spread evenly from 0 to 1, so that any stretch of the order has its share.
    class_sizes = np.bincount(classes)
    class_starts = np.cumsum(class_sizes) - class_sizes
    rank_in_class = fold_keys - class_starts[classes]
    positions = (rank_in_class + generator.random(size)) / class_sizes[classes]
    row_positions = positions[objects.of_row[objects.order]]
    order = objects.order[np.argsort(row_positions, kind="stable")]
    return order, fold_keys[objects.of_row[order]]


def dealt(blocks: Ints, examples: Examples, seed: int) -> Ints:
    """Fold keys that keep each block whole, and give the folds like classes and like sizes."""
    sizes = np.bincount(blocks)
    if len(sizes) == len(blocks):
        return examples.fold_keys  # single rows are dealt already
    classes: Ints = np.zeros_like(sizes)
    if not examples.numeric:
        classes = commonest_classes(blocks, examples.targets)
    luck = np.random.default_rng(seed).random(len(sizes))
    keys = np.empty(len(sizes), dtype=np.int64)
    keys[np.lexsort((luck, -sizes, classes))] = np.arange(len(sizes))
    return keys[blocks]


def commonest_classes(groups: Ints, targets: Ints) -> Ints:
    """The commonest class of each group; of equally common ones, the first."""
    pairs = distinct([groups, targets])
    order = np.lexsort((-np.bincount(pairs.of_row), groups[pairs.rows]))
    rows = pairs.rows[order]
    return targets[rows[np.unique(groups[rows], return_index=True)[1]]]


def winners(scores: Floats) -> Ints:
    """The highest score along the last axis; of equal ones, the first."""
    return np.asarray((scores >= scores.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1))


def loss(scores: Floats, targets: Ints) -> Floats:
    """What tuning minimises: errors, plus squared error, which is steadier on few rows.

    `scores` is n x classes, or a stack of such.
    """
    perfect = targets[:, None] == np.arange(scores.shape[-1])
    gaps = np.clip(scores, 0, 1) - perfect
    errors = (winners(scores) != targets).sum(axis=-1)
    return np.asarray(np.round(errors + (gaps**2).sum(axis=(-2, -1)), _LOSS_DECIMALS))
