"""Weighs candidate partners under Ward's linkage, and keeps the cheapest.

Searches only propose candidates. Their costs are computed here, one way, and ties are broken
here, one way, so the answer does not depend on the search, on BLAS or on threads.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...arraytypes import Array, Floats, Ints
from ...progress import Progress
from ...space.space import squared_lengths
from ...threads import in_threads

SAFE_BOUND = 1 - 1e-9  # shrinks a bound by more than its rounding error
BLOCK = 2**17  # numbers held at once; they should stay in the processor's cache
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: multiplying by it mixes bits


class BestPartners:
    """The best partner so far for each of `rows`. Methods take positions `at` among those."""

    def __init__(
        self,
        centres: Floats,
        inverse_weights: Floats,
        names: Ints,
        rows: Ints,
        barred: Ints | None,
        progress: Progress,
    ) -> None:
        """`barred` names, for each of `rows`, one class that may not be its partner."""
        self.centres = centres
        self.inverse_weights = inverse_weights
        self.rows = rows
        self.partner = rows.copy()
        self.cost = np.full(len(rows), np.inf)
        self._names = names
        self._barred = barred
        self._progress = progress

    def weigh(self, at: Ints, candidates: Ints) -> None:
        """Takes the best of each column of `candidates`, unless the best so far is better."""
        rows = self.rows[at]
        candidates = np.vstack((self.partner[at], candidates))
        gaps = self.centres.take(candidates, axis=0)
        gaps -= self.centres.take(rows, axis=0)
        costs = squared_lengths(gaps.reshape(-1, gaps.shape[2])).reshape(candidates.shape)
        costs /= self.inverse_weights.take(candidates) + self.inverse_weights.take(rows)
        np.putmask(costs, candidates == rows, np.inf)
        if self._barred is not None:
            np.putmask(costs, candidates == self._barred[at], np.inf)
        least = costs.min(axis=0)
        self.cost[at] = least
        best = costs == least
        partner = np.where(best, candidates, 0).max(axis=0)
        tied = np.flatnonzero((best & (candidates != partner)).any(axis=0))
        if len(tied):
            rivals = candidates[:, tied]
            # A pair has the same priority from both ends, so that the best of all pairs is mutual.
            priorities = _scrambled(self._names[rivals]) ^ _scrambled(self._names[rows[tied]])
            priorities[~best[:, tied]] = 0
            partner[tied] = rivals[priorities.argmax(axis=0), np.arange(len(tied))]
        self.partner[at] = partner

    def in_blocks(self, work: Callable[[Ints], None], at: Ints, step: int) -> None:
        """Calls `work` on at most `step` positions at a time, on all cores."""
        pieces = np.array_split(at, math.ceil(len(at) / step)) if len(at) else []
        in_threads(work, pieces, self._progress)


def _scrambled(names: Ints) -> Array:
    """Distinct numbers in no pattern. Ties broken by position would give one pair a round."""
    mixed = names.astype(np.uint64)
    for _ in range(2):
        mixed *= _GOLDEN
        mixed ^= mixed >> np.uint64(29)
    return mixed
