"""A decision list: clauses that are tried in order, until one holds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from .properties import Property


@dataclass(frozen=True)
class Clause:
    label: int
    properties: list[Property]  # none in the last clause, which takes all that is left

    def holds(self, points: Floats, rows: Ints | None = None) -> Bools:
        holds = np.ones(len(points if rows is None else rows), dtype=bool)
        for test in self.properties:
            holds &= test.holds(points, rows)
        return holds


def deciding_clauses(clauses: list[Clause], points: Floats) -> Ints:
    """The first clause that holds at each point."""
    deciding = np.zeros(len(points), dtype=np.int64)
    left = np.arange(len(points))
    for number, clause in enumerate(clauses):
        deciding[left] = number
        left = left[~clause.holds(points, left)]
    return deciding
