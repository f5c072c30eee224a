"""Weighs candidate partners under Ward's linkage, and keeps the cheapest.

Searches only propose candidates. Their costs are computed here, one way, and ties are broken
here, one way, so the answer does not depend on the search, on BLAS or on threads.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...arraytypes import Array, Floats, Ints
from ...space.space import squared_lengths

SURE = 1 - 1e-9  # shrinks a bound by more than its rounding error


class Choices:
    """The best partner so far for each of `rows`. Methods take positions `at` among those."""

    def __init__(
        self,
        centres: Floats,
        lightness: Floats,
        names: Ints,
        rows: Ints,
        barred: Ints | None,
        tick: Callable[[], None],
    ) -> None:
        self.centres, self.lightness, self.rows = centres, lightness, rows
        self.partner, self.cost = rows.copy(), np.full(len(rows), np.inf)
        self._names, self._barred, self._tick = names, barred, tick

    def weigh(self, at: Ints, candidates: Ints) -> None:
        """Takes the best of each column of `candidates`, unless the best so far is better."""
        rows = self.rows[at]
        candidates = np.vstack((self.partner[at], candidates))
        gaps = self.centres.take(candidates, axis=0)
        gaps -= self.centres.take(rows, axis=0)
        costs = squared_lengths(gaps.reshape(-1, gaps.shape[2])).reshape(candidates.shape)
        costs /= self.lightness.take(candidates) + self.lightness.take(rows)
        np.putmask(costs, candidates == rows, np.inf)
        if self._barred is not None:
            np.putmask(costs, candidates == self._barred[at], np.inf)
        self.cost[at] = least = costs.min(axis=0)
        best = costs == least
        partner = (candidates * best).max(axis=0)
        tied = np.flatnonzero((best & (candidates != partner)).any(axis=0))
        if len(tied):
            rivals = candidates[:, tied]
            # The same lot from both ends, so that the best of all pairs is mutual.
            lots = _scrambled(self._names[rivals]) ^ _scrambled(self._names[rows[tied]])
            partner[tied] = rivals[(lots * best[:, tied]).argmax(axis=0), np.arange(len(tied))]
        self.partner[at] = partner

    def in_blocks(self, work: Callable[[Ints], None], at: Ints, step: int) -> None:
        """Calls `work` on at most `step` positions at a time, on all cores."""
        if len(at) <= step:
            self._tick()
            return work(at) if len(at) else None
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
            for _ in threads.map(work, np.array_split(at, -(-len(at) // step))):
                self._tick()  # a cancel raises here, which drops the blocks not yet begun
        return None


def _scrambled(names: Ints) -> Array:
    """Distinct numbers in no pattern. Ties broken by position would give one pair a round."""
    mixed = names.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed
