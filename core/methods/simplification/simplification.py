"""Limiting simplifications: the fewest yes/no properties in which a fixed plane parts the classes.

The plane is "all hold". Clauses of that kind are tried in order, so that several of one class
make the other plane, "any holds". The rule is thus a decision list. It is grown by sequential
covering (`covering.py`) and then pruned (`pruning.py`), in a few ways. The list with the fewest
errors, plus a price for each property, is kept.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from .clauses import Clause, deciding_clauses
from .covering import Covering
from .pruning import Pruning
from .workload import check_workload

MOST_ROWS = 30_000
# How many of its own rows a clause gives up to shed a stranger. The first suits classes that
# overlap, and the second clean classes of awkward shape.
_LAX = 1.0
_STRICT = 5.0
_PRUNING_SWEEPS = 2  # the first changes which rows reach each clause
_FULL_PRICE_ROWS = 12  # a class of fewer examples could never pay the full price of a property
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
    class_sizes = np.bincount(examples.targets, minlength=examples.count)
    price_shares = np.minimum(class_sizes / _FULL_PRICE_ROWS, 1)
    pruning = Pruning(examples, price_shares)
    covering = Covering(examples, price_shares, kinds)
    attempts = [(covering, _LAX), (covering, _STRICT)]
    if "threshold" in kinds and len(kinds) > 1:
        # A slanted cut is often the best first step towards a box, and a poor last one.
        attempts.append((Covering(examples, price_shares, ["threshold"]), _STRICT))
    rules = []
    for number, (covering, strictness) in enumerate(attempts):
        part = progress.step(number, len(attempts))
        clauses = covering.clauses(strictness, max_clauses, part.part(0, 0.8))
        for sweep in range(_PRUNING_SWEEPS):
            clauses = pruning.pruned(clauses, part.part(0.8, 1).step(sweep, _PRUNING_SWEEPS))
        rules.append(clauses)
    clauses = min(rules, key=pruning.cost)
    cells = deciding_clauses(clauses, examples.points) * examples.count + examples.targets
    tallies = np.bincount(cells, minlength=len(clauses) * examples.count)
    return SimplificationRule(clauses, tallies.reshape(len(clauses), -1))
