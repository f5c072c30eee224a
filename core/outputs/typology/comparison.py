"""Two classifications of the same features: which classes match, and where they disagree."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...arraytypes import Bools, Floats, Ints
from ..criteria import adjusted_rand, cross_table
from ..outcome import Outcome
from ..quality import Quality

_MOST_MATCHED_EXACTLY = 4_000_000  # cells of the cross table; a larger one is matched greedily
UNMATCHED = -1


@dataclass(frozen=True)
class Comparison:
    """Both outcomes cover the same rows: those that have a class in both fields."""

    own: Outcome
    reference: Outcome
    own_quality: Quality | None  # only a report needs these
    reference_quality: Quality | None

    @cached_property
    def weights(self) -> Floats | None:
        weights = self.own.dataset.weights
        return None if weights is None else weights[self.own.rows]

    @cached_property
    def adjusted_rand(self) -> float:
        return adjusted_rand(self.own.labels, self.reference.labels, self.weights)

    @cached_property
    def matches(self) -> Ints:
        """For each own class, its reference class or `UNMATCHED`."""
        return matched_classes(self.own.labels, self.reference.labels, self.weights)

    @cached_property
    def agrees(self) -> Bools:
        return np.asarray(self.matches[self.own.labels] == self.reference.labels)

    @cached_property
    def shared(self) -> Floats:
        """For each own class, the weight that it has in common with its match."""
        weights = self.agrees if self.weights is None else self.agrees * self.weights
        return np.bincount(self.own.labels, weights, self.own.count).astype(float)

    @property
    def agreement(self) -> float:
        """The share of the weight that is in matched classes."""
        return float(self.shared.sum() / (self.own.weights.sum() or 1))


def matched_classes(first: Ints, second: Ints, weights: Floats | None) -> Ints:
    """Pairs classes one to one, so that the most weight is in both classes of a pair."""
    rows, columns, amounts = cross_table(first, second, weights)
    amounts = (amounts / (amounts.max() or 1)).round(12)  # the rows' order must settle no tie
    shape = (int(rows.max()) + 1, int(columns.max()) + 1)
    matches = np.full(shape[0], UNMATCHED, dtype=np.int64)
    if shape[0] * shape[1] <= _MOST_MATCHED_EXACTLY:
        table = np.zeros(shape)
        table[rows, columns] = amounts
        down, across = linear_sum_assignment(table, maximize=True)
        overlap = table[down, across] > 0
        matches[down[overlap]] = across[overlap]
        return matches
    taken = set()
    order = np.argsort(-amounts, kind="stable")
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if matches[row] == UNMATCHED and column not in taken:
            matches[row] = column
            taken.add(column)
    return matches
