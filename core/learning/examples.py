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

TIE = 1e-9  # scores closer than this differ by rounding alone
_KEPT_OF_A_CLASS = 10


class Rule(Protocol):
    def predict(self, points: Floats) -> Floats:
        """n x classes scores, about 1 for a sure class and 0 for the rest; n x 1 for a number."""


@runtime_checkable
class AnnotatingRule(Rule, Protocol):
    def annotate(self, points: Floats) -> tuple[Floats, dict[str, Array]]:
        """The scores, and fields of text that go beside the prediction."""


@dataclass(frozen=True)
class Examples:
    """Rows with known targets, shuffled so that each stretch of them has every class's share."""

    points: Floats
    targets: Array  # classes from 0, of which some may be absent; or numbers
    count: int  # of classes; 0 for numbers
    turns: Ints  # dealing these out like cards gives folds that have every class's share

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def wanted(self) -> Floats:
        """The scores of a perfect rule."""
        if not self.count:
            return self.targets[:, None]
        return np.asarray(self.targets[:, None] == np.arange(self.count), dtype=float)

    def take(self, rows: Ints | Bools) -> Examples:
        turns = np.unique(self.turns[rows], return_inverse=True)[1]
        return replace(self, points=self.points[rows], targets=self.targets[rows], turns=turns)

    def sample(self, size: int) -> Examples:
        """About `size` rows at most, among them a few of even the rarest class."""
        if len(self) <= size:
            return self
        kept = np.arange(len(self)) < size
        for rows in members(self.targets, self.count) if self.count else ():
            kept[rows[:_KEPT_OF_A_CLASS]] = True
        return self.take(kept)

    def folds(self, count: int, enough: float = math.inf) -> Iterator[Bools]:
        """The rows to hold out, fold by fold, until `enough` rows have been held out."""
        for fold in range(min(count, math.ceil(count * min(enough / len(self), 1)))):
            held = self.turns % count == fold
            if held.any() and not held.all():
                yield held


Trainer = Callable[[Examples, Progress], Rule]


def deal(keys: Sequence[Array], targets: Array, count: int, seed: int) -> tuple[Ints, Ints]:
    """A random order of the rows that depends on their values alone, and the turns along it."""
    objects = distinct([*keys, targets])
    size = len(objects.rows)
    # Where something is measured finely, equal rows are copies of one feature, and a copy must
    # not vouch for its twin. Where only categories and counts are compared, they are chance.
    if size < 30 or all(2 * len(np.unique(key)) < size for key in keys):
        objects = distinct([*keys, targets], merge=False)
        size = len(objects.rows)
    generator = np.random.default_rng(seed)
    classes = targets[objects.rows] if count else np.zeros(size, dtype=np.int64)
    turns = np.empty(size, dtype=np.int64)
    turns[np.lexsort((generator.random(size), classes))] = np.arange(size)
    sizes = np.bincount(classes)
    places = (turns - (np.cumsum(sizes) - sizes)[classes] + generator.random(size)) / sizes[classes]
    order = objects.order[np.argsort(places[objects.of_row[objects.order]], kind="stable")]
    return order, turns[objects.of_row[order]]


def winners(scores: Floats) -> Ints:
    """The highest score along the last axis; of equal ones, the first."""
    return np.asarray((scores >= scores.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1))


def loss(scores: Floats, targets: Ints) -> Floats:
    """What tuning minimises: errors, plus squared error, which is steadier on few rows.

    `scores` is n x classes, or a stack of such.
    """
    gaps = np.clip(scores, 0, 1) - (targets[:, None] == np.arange(scores.shape[-1]))
    errors = (winners(scores) != targets).sum(axis=-1)
    return np.asarray(np.round(errors + (gaps**2).sum(axis=(-2, -1)), 6))
