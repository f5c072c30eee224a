"""Limiting simplifications: the fewest yes/no properties in which a fixed plane parts the classes.

The plane is "all hold". Clauses of that kind are tried in order, so that several of one class
make the other plane, "any holds". The rule is thus a decision list. It is grown by sequential
covering (`covering.py`) and then pruned (`pruning.py`), in a few ways. The list with the fewest
errors, plus a price for each property, is kept. Rows that come in parcels count as one example
each (`parcels.py`).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from .clauses import Clause, deciding_clauses
from .covering import Covering
from .parcels import parcel_means
from .pruning import Pruning
from .workload import check_workload

MOST_ROWS = 30_000
# How many of its own rows a clause gives up to shed a stranger. The first suits classes that
# overlap, and the second clean classes of awkward shape.
_LAX = 1.0
_STRICT = 5.0
_PRUNING_SWEEPS = 2  # the first changes which rows reach each clause
_FULL_PRICE_ROWS = 12  # a class of fewer examples could never pay the full price of a property
_PARCEL_PRICE = 0.3  # of a property's price; held-out parcels guard against too long a list
_PARCEL_FOLDS = 3
_CLEAR_LEAD = 1.5  # standard errors
_ENOUGH_PARCELS = 200  # held out, to choose between two lists
_TIE_BREAK = 0.01  # of a vote, by which a clause's own class leads


@dataclass(frozen=True)
class SimplificationRule:
    clauses: list[Clause]
    tallies: Ints  # clauses x classes: the examples that each clause decided

    def predict(self, points: Floats) -> Floats:
        """The classes' shares in the deciding clause, with one example spread over them all."""
        votes = self.tallies + 1 / self.tallies.shape[1]
        labels = [clause.label for clause in self.clauses]
        votes[np.arange(len(votes)), labels] = votes.max(axis=1) + _TIE_BREAK
        shares = votes / votes.sum(axis=1, keepdims=True)
        return np.asarray(shares[deciding_clauses(self.clauses, points)])


def fit(
    examples: Examples, progress: Progress, *, kinds: list[str], max_clauses: int | None
) -> SimplificationRule:
    examples = examples.sample(MOST_ROWS)
    check_workload(examples)
    parcels = parcel_means(examples)
    clauses = None
    if parcels is not None:
        clauses = _list_for_parcels(parcels, kinds, max_clauses, progress.part(0, 0.5))
        progress = progress.part(0.5, 1)
    if clauses is None:
        clauses = _best_list(examples, progress, kinds=kinds, most=max_clauses, price=1)
    cells = deciding_clauses(clauses, examples.points) * examples.count + examples.targets
    tallies = np.bincount(cells, minlength=len(clauses) * examples.count)
    return SimplificationRule(clauses, tallies.reshape(len(clauses), -1))


def _best_list(
    examples: Examples, progress: Progress, *, kinds: list[str], most: int | None, price: float
) -> list[Clause]:
    """`price` is the share of their prices that properties pay while clauses grow."""
    price_shares = _price_shares(examples)
    pruning = Pruning(examples, price_shares)
    covering = Covering(examples, price * price_shares, kinds)
    attempts = [(covering, _LAX), (covering, _STRICT)]
    if "threshold" in kinds and len(kinds) > 1:
        # A slanted cut is often the best first step towards a box, and a poor last one.
        attempts.append((Covering(examples, price * price_shares, ["threshold"]), _STRICT))
    rules = []
    for number, (covering, strictness) in enumerate(attempts):
        part = progress.step(number, len(attempts))
        clauses = covering.clauses(strictness, most, part.part(0, 0.8))
        for sweep in range(_PRUNING_SWEEPS):
            clauses = pruning.pruned(clauses, part.part(0.8, 1).step(sweep, _PRUNING_SWEEPS))
        rules.append(clauses)
    return min(rules, key=pruning.cost)


def _plainest_list(
    examples: Examples, progress: Progress, *, kinds: list[str], most: int | None, price: float
) -> list[Clause]:
    """Just enough clauses to name every class, of one property each."""
    price_shares = _price_shares(examples)
    covering = Covering(examples, price * price_shares, kinds, longest=1)
    enough = examples.count - 1
    clauses = covering.clauses(_LAX, min(enough, most or enough), progress.part(0, 0.8))
    return Pruning(examples, price_shares).pruned(clauses, progress.part(0.8, 1))


def _list_for_parcels(
    parcels: Examples, kinds: list[str], most: int | None, progress: Progress
) -> list[Clause] | None:
    """The plainest list, unless a free one is clearly better on parcels that are held out.

    None if neither is clearly better than a guess, as on a chessboard, which takes more rows.
    """
    makers = [
        partial(make, kinds=kinds, most=most, price=_PARCEL_PRICE)
        for make in (_plainest_list, _best_list)
    ]
    tests = []
    for number, held in enumerate(parcels.folds(_PARCEL_FOLDS, _ENOUGH_PARCELS)):
        part = progress.step(number, _PARCEL_FOLDS + 1)
        rest = parcels.take(~held)
        points = parcels.points[held]
        predicted = [np.full(len(points), np.bincount(rest.targets).argmax())]
        for step, make in enumerate(makers):
            clauses = make(rest, part.step(step, len(makers)))
            labels = np.array([clause.label for clause in clauses])
            predicted.append(labels[deciding_clauses(clauses, points)])
        tests.append(np.array(predicted) == parcels.targets[held])
    if not tests:
        return None
    by_guess, by_plainest, by_free = np.hstack(tests)
    make, right = makers[0], by_plainest
    if _lead(by_free, by_plainest) > 1:
        make, right = makers[1], by_free
    if _lead(right, by_guess) < _CLEAR_LEAD:
        return None
    return make(parcels, progress.step(_PARCEL_FOLDS, _PARCEL_FOLDS + 1))


def _lead(first: Bools, second: Bools) -> float:
    """How much more often the first is right, in standard errors (McNemar's statistic)."""
    disputed = max(int(np.count_nonzero(first != second)), 1)
    return float((np.count_nonzero(first) - np.count_nonzero(second)) / np.sqrt(disputed))


def _price_shares(examples: Examples) -> Floats:
    class_sizes = np.bincount(examples.targets, minlength=examples.count)
    return np.minimum(class_sizes / _FULL_PRICE_ROWS, 1)
