"""Simplifies a decision list. Prices are in errors on the training rows.

A row's *gain* from a clause is 1 if the clause has it right and those below have it wrong, -1 the
other way round, and otherwise 0.
The constants were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from .clauses import Clause, deciding_clauses
from .properties import Property, apart

# A property on one axis must remove this many errors, plus this many times the root of the errors
# around it, which is how the number that chance alone removes grows.
_BASE_PRICE = 0.6
_CHANCE_PRICE = 0.2
_ERRORS_PER_LOSS = 4  # taken to be around a property, for each row that it makes worse


@dataclass(frozen=True)
class Pruning:
    examples: Examples
    price_shares: Floats  # the share of a property's price that each class pays

    def cost(self, clauses: list[Clause]) -> float:
        """The list's errors, plus the prices of its properties."""
        labels = np.array([clause.label for clause in clauses])
        predicted = labels[deciding_clauses(clauses, self.examples.points)]
        errors = int(np.count_nonzero(predicted != self.examples.targets))
        return errors + sum(
            self._price(test, clause.label, errors / len(clauses))
            for clause in clauses
            for test in clause.properties
        )

    def pruned(self, clauses: list[Clause], progress: Progress) -> list[Clause]:
        """The list with each clause tightened or dropped, from the last one up."""
        points = self.examples.points
        targets = self.examples.targets
        deciding = deciding_clauses(clauses, points)
        kept = [clauses[-1]]
        right_below = targets == kept[0].label  # by the clauses kept so far
        for number in reversed(range(len(clauses) - 1)):
            progress(1 - number / len(clauses))
            right_here = targets == clauses[number].label
            gains = right_here.astype(np.int64) - right_below.astype(np.int64)
            # Other rows never reach this clause, or fare the same either way.
            rows = np.flatnonzero((deciding >= number) & (gains != 0))
            clause = self._tightened(clauses[number], points[rows], gains[rows])
            if clause is None:
                continue
            # A clause with no property left always holds, so none below it is ever reached.
            kept = [clause, *kept] if clause.properties else [clause]
            right_below = np.where(clause.holds(points), right_here, right_below)
        return kept

    def _tightened(self, clause: Clause, points: Floats, gains: Ints) -> Clause | None:
        """Moves each bound to where the whole list errs least, and drops what does not pay."""
        label = clause.label
        tests = list(clause.properties)
        holds = [test.holds(points) for test in tests]
        for position in reversed(range(len(tests))):
            others_hold = np.ones(len(gains), dtype=bool)
            for mask in holds[:position] + holds[position + 1 :]:
                others_hold &= mask
            test = _best_bound(tests[position], points[others_hold], gains[others_hold])
            tests[position] = test
            holds[position] = test.holds(points)
            shed = gains[others_hold & ~holds[position]]
            errors = _ERRORS_PER_LOSS * int(np.count_nonzero(shed > 0))
            if -shed.sum() <= self._price(test, label, errors):
                del tests[position], holds[position]
        clause = Clause(label, tests)
        taken = gains[clause.holds(points)]
        errors = _ERRORS_PER_LOSS * int(np.count_nonzero(taken < 0))
        pays = taken.sum() > sum(self._price(test, label, errors) for test in tests)
        return clause if pays else None

    def _price(self, test: Property, label: int, errors: float) -> float:
        """The errors that a property must remove to stay."""
        on_one_axis = _BASE_PRICE + _CHANCE_PRICE * math.sqrt(errors)
        return float(self.price_shares[label] * on_one_axis * math.sqrt(test.size))


def _best_bound(test: Property, points: Floats, gains: Ints) -> Property:
    """The property with the bound at which the rows that it admits gain most."""
    if len(gains) < 2:
        return test
    measures = test.measure(points)
    order = np.argsort(measures, kind="stable")
    ordered = measures[order]
    below = np.cumsum(gains[order])[:-1]
    cuts = np.flatnonzero(apart(ordered))
    if len(cuts) == 0:
        return test
    totals = gains.sum() - below[cuts] if test.above else below[cuts]
    if totals.max() <= gains[(measures > test.bound) == test.above].sum():
        return test
    tied = cuts[totals == totals.max()]
    cut = tied[len(tied) // 2]
    return replace(test, bound=float(ordered[cut] + ordered[cut + 1]) / 2)
