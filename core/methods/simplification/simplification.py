"""Limiting simplifications: the fewest yes/no properties in which a fixed plane parts the classes.

The plane is "all hold". Clauses of that kind are tried in order, so that several of one class
make the other plane, "any holds".
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from .properties import Property, apart, best_property

MOST_ROWS = 30_000
_SEARCH_ROWS = 3000  # of each side, when a property is looked for
_LONGEST = 8  # properties in a clause
# How many of its own rows a clause gives up to shed a stranger. The first suits classes that
# overlap, and the second clean classes of awkward shape.
_LAX, _STRICT = 1.0, 5.0


@dataclass(frozen=True)
class Clause:
    label: int
    properties: list[Property]  # none in the last clause, which takes all that is left

    def holds(self, points: Floats) -> Bools:
        holds = np.ones(len(points), dtype=bool)
        for test in self.properties:
            holds &= test.holds(points)
        return holds


@dataclass(frozen=True)
class SimplificationRule:
    clauses: list[Clause]
    tallies: Ints  # clauses x classes: the examples that each clause decided

    def predict(self, points: Floats) -> Floats:
        votes = self.tallies + 1 / self.tallies.shape[1]
        labels = [clause.label for clause in self.clauses]
        votes[np.arange(len(votes)), labels] = votes.max(axis=1) + 0.01
        shares = votes / votes.sum(axis=1, keepdims=True)
        return np.asarray(shares[_deciding(self.clauses, points)])


def fit(
    examples: Examples, progress: Progress, *, kinds: list[str], max_clauses: int | None
) -> SimplificationRule:
    examples = examples.sample(MOST_ROWS)
    most = max_clauses or math.inf
    search = _Search(examples, kinds, most)
    attempts = [(search, _LAX), (search, _STRICT)]
    if "threshold" in kinds and len(kinds) > 1:
        # A slanted cut is often the best first step towards a box, and a poor last one.
        attempts.append((_Search(examples, ["threshold"], most), _STRICT))
    rules = []
    for number, (search, strictness) in enumerate(attempts):
        part = progress.step(number, len(attempts))
        clauses = search.cover(strictness, part.part(0, 0.8))
        for sweep in range(2):
            clauses = search.simplify(clauses, part.part(0.8, 1).step(sweep, 2))
        rules.append(clauses)
    clauses = min(rules, key=search.cost)
    cells = _deciding(clauses, examples.points) * examples.count + examples.targets
    tallies = np.bincount(cells, minlength=len(clauses) * examples.count)
    return SimplificationRule(clauses, tallies.reshape(len(clauses), -1))


def _deciding(clauses: list[Clause], points: Floats) -> Ints:
    """The first clause that holds at each point."""
    deciding, left = np.zeros(len(points), dtype=np.int64), np.arange(len(points))
    for number, clause in enumerate(clauses):
        deciding[left] = number
        left = left[~clause.holds(points[left])]
    return deciding


class _Search:
    def __init__(self, examples: Examples, kinds: list[str], most_clauses: float) -> None:
        self.points, self.targets, self.count = examples.points, examples.targets, examples.count
        self.kinds, self.most_clauses = kinds, most_clauses
        # A class of a few examples could never pay the full price of a property.
        self.lenience = np.minimum(np.bincount(self.targets, minlength=self.count) / 12, 1)
        self.grown: dict[tuple[int, bytes], list[Property]] = {}

    def price(self, test: Property, label: int, errors: float) -> float:
        """The errors that a property must remove to stay: more where chance alone removes more."""
        return float(self.lenience[label] * (0.6 + 0.2 * math.sqrt(errors)) * math.sqrt(test.size))

    def cost(self, clauses: list[Clause]) -> float:
        labels = np.array([clause.label for clause in clauses])
        errors = int(np.count_nonzero(labels[_deciding(clauses, self.points)] != self.targets))
        each = errors / len(clauses)
        return errors + sum(self.price(p, c.label, each) for c in clauses for p in c.properties)

    def cover(self, strictness: float, progress: Progress) -> list[Clause]:
        """Takes the purest clause that any class offers, sets its rows aside, and goes on."""
        left = np.arange(len(self.targets))
        clauses: list[Clause] = []
        offers: dict[int, tuple[float, int, Clause | None]] = {}  # purity, when made, clause
        while len(clauses) < self.most_clauses:
            sizes = np.bincount(self.targets[left], minlength=self.count)
            present = np.flatnonzero(sizes).tolist()
            if len(present) < 2:
                break
            # Offers are made anew only when they come to the top, or when none is left.
            now, unknown = len(clauses), (2.0, -1, None)
            while True:
                progress(1 - len(left) / len(self.targets))
                label = max(present, key=lambda c: (offers.get(c, unknown)[0], -sizes[c]))
                _, made, clause = offers.get(label, unknown)
                if made == now and clause is None:
                    label = next((c for c in present if offers[c][1] < now), -1)
                if label < 0 or (made == now and clause is not None):
                    break
                purity, clause = self._offer(left, label, strictness, progress)
                offers[label] = (purity, now, clause)
            if clause is None:
                break
            clauses.append(clause)
            left = left[~clause.holds(self.points[left])]
        return [*clauses, Clause(int(np.bincount(self.targets[left], minlength=1).argmax()), [])]

    def _offer(
        self, rows: Ints, label: int, strictness: float, progress: Progress
    ) -> tuple[float, Clause | None]:
        """The class's clause, cut off at the length at which it leaves the fewest errors."""
        key = (label, rows.tobytes())
        if key not in self.grown:
            self.grown[key] = self._grow(rows, label)
        tests, best = self.grown[key], -math.inf
        offer: tuple[float, Clause | None] = (-1.0, None)
        for length, test in enumerate(tests, start=1):
            rows = rows[test.holds(self.points[rows])]
            sizes = np.bincount(self.targets[rows], minlength=self.count)
            own = int(sizes[label])
            worth = own - strictness * (len(rows) - own)
            if own == sizes.max() and worth > best:
                best, offer = worth, ((own + 1) / (len(rows) + 4), Clause(label, tests[:length]))
        return offer

    def _grow(self, rows: Ints, label: int) -> list[Property]:
        """Adds the property that best sheds the other classes, until none of them is left."""
        tests: list[Property] = []
        total, paid = 0.0, 0  # properties taken on credit must be repaid by the next ones
        while len(tests) < min(_LONGEST, paid + 3):
            own = self.targets[rows] == label
            if own.all() or not own.any():
                break
            seen = np.where(own, np.cumsum(own), np.cumsum(~own)) <= _SEARCH_ROWS
            found = best_property(
                self.points[rows[seen]], own[seen], self.kinds, self.lenience[label]
            )
            if found is None or (paid and found[1] <= 0):
                break
            tests.append(found[0])
            total += found[1]
            paid = len(tests) if total > 0 else paid
            rows = rows[found[0].holds(self.points[rows])]
        return tests[:paid]

    def simplify(self, clauses: list[Clause], progress: Progress) -> list[Clause]:
        """From the last clause up, moves each bound to where the whole rule errs least, and
        drops the properties and clauses that do not pay their price."""
        deciding = _deciding(clauses, self.points)
        kept = clauses[-1:]
        right = self.targets == kept[0].label  # by the clauses below
        for number in range(len(clauses) - 2, -1, -1):
            progress(1 - number / len(clauses))
            label, reaching = clauses[number].label, deciding >= number
            gains = (self.targets == label).astype(np.int64) - right
            rows = np.flatnonzero(reaching & (gains != 0))  # the rest fare the same either way
            clause = self._tightened(clauses[number], self.points[rows], gains[rows])
            if clause is None:
                continue
            kept = [clause, *kept] if clause.properties else [clause]
            right = np.where(clause.holds(self.points), self.targets == label, right)
        return kept

    def _tightened(self, clause: Clause, points: Floats, gains: Ints) -> Clause | None:
        tests, label = list(clause.properties), clause.label
        holds = [test.holds(points) for test in tests]
        for position in range(len(tests) - 1, -1, -1):
            others = np.ones(len(gains), dtype=bool)
            for mask in holds[:position] + holds[position + 1 :]:
                others &= mask
            test = _best_bound(tests[position], points[others], gains[others])
            tests[position], holds[position] = test, test.holds(points)
            shed = gains[others & ~holds[position]]
            if -shed.sum() <= self.price(test, label, 4 * int((shed > 0).sum())):
                del tests[position], holds[position]
        clause = Clause(label, tests)
        taken = gains[clause.holds(points)]
        errors = 4 * int((taken < 0).sum())
        pays = taken.sum() > sum(self.price(test, label, errors) for test in tests)
        return clause if pays else None


def _best_bound(test: Property, points: Floats, gains: Ints) -> Property:
    """The property with the bound at which the rows that it admits gain most."""
    if len(gains) < 2:
        return test
    measures = test.measure(points)
    order = np.argsort(measures, kind="stable")
    ordered, below = measures[order], np.cumsum(gains[order])[:-1]
    cuts = np.flatnonzero(apart(ordered))
    if len(cuts) == 0:
        return test
    totals = gains.sum() - below[cuts] if test.above else below[cuts]
    if totals.max() <= gains[(measures > test.bound) == test.above].sum():
        return test
    tied = cuts[totals == totals.max()]
    cut = tied[len(tied) // 2]
    return replace(test, bound=float(ordered[cut] + ordered[cut + 1]) / 2)
