"""Finds the class with which each class merges at least cost under Ward's linkage.

A KD-tree or a matrix product only proposes candidates. Their costs are then computed one way,
and ties are broken one way, so the answer does not depend on the route or on BLAS.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ..arraytypes import Array, Floats, Ints
from ..space.space import squared_lengths

_SURE = 1 - 1e-9  # shrinks a bound by more than its rounding error
_BLOCK = 2**17  # candidates weighed at a time


@dataclass
class _Found:
    """The best so far for each of `rows`."""

    rows: Ints
    barred: Ints
    partner: Ints
    cost: Floats


class Partners:
    def __init__(
        self, centres: Floats, weights: Floats, names: Ints, tick: Callable[[], None]
    ) -> None:
        """`names` are distinct numbers that break ties. `tick` is called between blocks."""
        self.centres, self.weights, self._names, self._tick = centres, weights, names, tick
        self._lightness = 1 / weights

    def cheapest(self, rows: Ints, barred: Ints | None = None) -> tuple[Ints, Floats]:
        """The cheapest partner of each of `rows`, other than its `barred` one, and the cost."""
        barred = rows if barred is None else barred
        found = _Found(rows, barred, rows.copy(), np.full(len(rows), np.inf))
        self._by_tree(found)
        return found.partner, found.cost

    def _by_tree(self, found: _Found) -> None:
        lightness = self._lightness
        own = lightness[found.rows]
        reach = np.zeros(len(own))
        at = np.arange(len(own))
        pool = np.arange(len(lightness))
        tree = scipy.spatial.KDTree(self.centres, balanced_tree=False)
        count = 6
        while len(at):
            reach[at] = self._look(found, at, tree, pool, count)
            at = at[reach[at] * _SURE <= found.cost[at] * (own[at] + lightness.max())]
            count *= 4

    def _look(self, found: _Found, at: Ints, tree: Any, pool: Ints, count: int) -> Floats:
        count = min(count, len(pool))
        reach = np.full(len(at), np.inf)
        step = max(_BLOCK // count, 1)
        for start in range(0, len(at), step):
            self._tick()
            block = at[start : start + step]
            lengths, near = tree.query(self.centres[found.rows[block]], range(1, count + 1))
            self._weigh(found, block, pool[near])
            if count < len(pool):
                reach[start : start + step] = lengths[:, -1] ** 2
        return reach

    def _weigh(self, found: _Found, at: Ints, candidates: Ints) -> None:
        rows = found.rows[at][:, None]
        costs = ((self.centres[candidates] - self.centres[rows]) ** 2).sum(axis=2)
        costs /= self._lightness[candidates] + self._lightness[rows]
        costs[(candidates == rows) | (candidates == found.barred[at][:, None])] = np.inf
        least = costs.min(axis=1)
        lots = _scrambled(self._names[candidates]) ^ _scrambled(self._names[rows])
        lots[costs > least[:, None]] = 2**64 - 1
        found.partner[at] = candidates[np.arange(len(at)), lots.argmin(axis=1)]
        found.cost[at] = least


def _scrambled(names: Ints) -> Array:
    """Distinct numbers in no pattern. Ties broken by position would give one pair a round."""
    mixed = names.astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed
