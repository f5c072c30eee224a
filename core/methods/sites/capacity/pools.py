"""Features that have the very same moves, as those at one address do, move as one pool.

Thousands of them that are torn between the same sites would take the solver minutes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ....space.distinct import distinct


@dataclass(frozen=True)
class Pools:
    """A pool's moves are those of its first feature."""

    moves: Ints  # which of all the moves those are
    sizes: Floats  # for each of them, the size of its pool
    _pool_starts: Ints  # and the first of the same pool
    _pooled: Ints  # for each of all the moves, the pool's move that it is part of
    _own_sizes: Floats

    @staticmethod
    def of(features: Ints, traits: list[Floats | Ints], sizes: Floats) -> Pools:
        """All three are over the moves, which are in order of feature and then of target."""
        _, starts, feature_of = np.unique(features, return_index=True, return_inverse=True)
        # A feature is known by the sum of a random 64-bit number for each of its kinds of move.
        kinds = distinct(traits).of_row
        kind_count = int(kinds.max()) + 1
        marks = np.random.default_rng(0).integers(2**64, size=kind_count, dtype=np.uint64)
        signatures = np.add.reduceat(marks[kinds], starts)
        _, firsts, pool_of = np.unique(signatures, return_index=True, return_inverse=True)
        ranks = np.arange(len(features)) - starts[feature_of]
        leading = starts[firsts][pool_of][feature_of] + ranks
        moves, pooled = np.unique(leading, return_inverse=True)
        pool_starts = np.arange(len(moves)) - ranks[moves]
        return Pools(moves, np.bincount(pooled, sizes), pool_starts, pooled, sizes)

    def shared_out(self, amounts: Floats) -> Floats:
        """What each feature's move takes of its pool's, so that each move splits one at most.

        The pool's features stand in a line, and each of its moves takes the next stretch of it.
        """
        before = np.cumsum(amounts) - amounts
        stretch_starts = (before - before[self._pool_starts])[self._pooled]
        order = np.argsort(self._pooled, kind="stable")
        ends = np.empty(len(order))
        ends[order] = np.cumsum(self._own_sizes[order])
        ends -= (np.cumsum(self.sizes) - self.sizes)[self._pooled]
        overlaps = np.minimum(ends, stretch_starts + amounts[self._pooled])
        overlaps -= np.maximum(ends - self._own_sizes, stretch_starts)
        return np.asarray(overlaps.clip(0))
