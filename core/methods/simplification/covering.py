"""Sequential covering: takes the purest clause of any class, sets its rows aside, and goes on.

The constants were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
"""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from .clauses import Clause
from .cuts import best_property
from .properties import Property

_SEARCH_ROWS = 3000  # of each side, when a property is looked for
LONGEST = 8  # properties in a clause
_MOST_ON_CREDIT = 3  # properties that a clause may take before they have paid their price
# Purity is counted with these imagined rows, so that a tiny clause does not look perfect.
_PRIOR_OWN = 1
_PRIOR_ROWS = 4


@dataclass(frozen=True)
class _Offer:
    """A class's best clause for the rows that were left at some time."""

    clause: Clause | None
    purity: float


_NO_CLAUSE = _Offer(None, -math.inf)
_NOT_YET_ASKED = _Offer(None, math.inf)


class Covering:
    """`price_shares` is the share of a property's price that each class pays."""

    def __init__(
        self, examples: Examples, price_shares: Floats, kinds: list[str], longest: int = LONGEST
    ) -> None:
        self._points = examples.points
        self._targets = examples.targets
        self._count = examples.count
        self._price_shares = price_shares
        self._kinds = kinds
        self._longest = longest
        # A cache by class and rows. Growing ignores the strictness, so lists can share it.
        self._grown: dict[tuple[int, bytes], list[Property]] = {}

    def clauses(self, strictness: float, most: int | None, progress: Progress) -> list[Clause]:
        """Up to `most` clauses, and a last one that gives what is left its commonest class."""
        left = np.arange(len(self._targets))
        clauses: list[Clause] = []
        offers = [_NOT_YET_ASKED] * self._count
        while most is None or len(clauses) < most:
            done = 1 - len(left) / len(self._targets)
            clause = self._purest(left, offers, strictness, progress.part(done, done))
            if clause is None:
                break
            clauses.append(clause)
            left = left[~clause.holds(self._points, left)]
        commonest = int(np.bincount(self._targets[left], minlength=1).argmax())
        return [*clauses, Clause(commonest, [])]

    def _purest(
        self, rows: Ints, offers: list[_Offer], strictness: float, progress: Progress
    ) -> Clause | None:
        """The next clause, if there is one. It updates `offers`, which has each class's latest.

        An offer is costly, so an old one is made anew only when it comes to the top.
        """
        sizes = np.bincount(self._targets[rows], minlength=self._count)
        present = np.flatnonzero(sizes).tolist()
        if len(present) < 2:
            return None
        outdated = list(present)
        while True:
            progress(0)
            # Of equally pure offers, that of the smaller class.
            label = max(present, key=lambda label: (offers[label].purity, -sizes[label]))
            if label not in outdated:
                if offers[label].clause is not None or not outdated:
                    return offers[label].clause
                label = outdated[0]  # it had no clause before, but may have one now
            offers[label] = self._offer(rows, label, strictness)
            outdated.remove(label)

    def _offer(self, rows: Ints, label: int, strictness: float) -> _Offer:
        """The class's clause, cut off at the length at which it leaves the fewest errors."""
        key = (label, hashlib.sha256(rows.tobytes()).digest())  # the rows would fill the memory
        if key not in self._grown:
            self._grown[key] = self._grow(rows, label)
        tests = self._grown[key]
        offer = _NO_CLAUSE
        best_worth = -math.inf
        for length, test in enumerate(tests, start=1):
            rows = rows[test.holds(self._points, rows)]
            sizes = np.bincount(self._targets[rows], minlength=self._count)
            own = int(sizes[label])
            worth = own - strictness * (len(rows) - own)
            if own == sizes.max() and worth > best_worth:
                best_worth = worth
                purity = (own + _PRIOR_OWN) / (len(rows) + _PRIOR_ROWS)
                offer = _Offer(Clause(label, tests[:length]), purity)
        return offer

    def _grow(self, rows: Ints, label: int) -> list[Property]:
        """Adds the property that best sheds the other classes, until none of them is left.

        The first few may be taken on credit, which the next ones must repay.
        """
        tests: list[Property] = []
        total_worth = 0.0
        paid = 0  # how many of the tests have together paid their price
        while len(tests) < min(self._longest, paid + _MOST_ON_CREDIT):
            own = self._targets[rows] == label
            if own.all() or not own.any():
                break
            rank_in_side = np.where(own, np.cumsum(own), np.cumsum(~own))
            seen = rank_in_side <= _SEARCH_ROWS
            found = best_property(
                self._points[rows[seen]], own[seen], self._kinds, self._price_shares[label]
            )
            if found is None:
                break
            test, worth = found
            if paid > 0 and worth <= 0:
                break
            tests.append(test)
            total_worth += worth
            if total_worth > 0:
                paid = len(tests)
            rows = rows[test.holds(self._points, rows)]
        return tests[:paid]
