"""Ward's linkage of points: exact, in rounds, and without a matrix.

Merging two classes adds |c_i - c_j|² / (1/w_i + 1/w_j) to the sum of squares: that is its cost.
A union is never cheaper for a third class than both its parts were. So two classes that are each
other's cheapest partner will merge whatever happens elsewhere, and a round merges all such pairs.
"""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...progress import Progress
from ...search.dimension import tree_pays
from ...space.space import squared_lengths
from ...trees.dendrogram import Dendrogram
from .ward_islands import islands
from .ward_partners import Partners

_SLOW_ROUND = 16  # a round is slow if it has fewer pairs than one for this many classes
_WAVE = 4  # a wave is followed among one in this many classes
_FEW = 64  # classes, for which even a slow round takes next to no time


def ward(points: Floats, weights: Floats, progress: Progress) -> Dendrogram:
    """The tree of n x d points, with scipy's heights: the root of twice each merge's cost."""
    # Powers of two rescale exactly, and keep the costs clear of overflow and underflow.
    length = np.frexp(np.abs(points).max())[1]
    mass = np.frexp(weights.max())[1]
    points = np.ldexp(points, -length)
    weights = np.ldexp(weights, -mass)
    rounds = _Rounds(points, weights, progress)
    for island, ceiling in islands(points, weights, progress.part(0, 0)):
        rounds.merge_up_to(ceiling, island)
    rounds.merge_up_to(np.inf, np.flatnonzero(~rounds.absorbed))
    heights = np.ldexp(np.sqrt(np.ldexp(rounds.costs, mass + 1)), length)
    return Dendrogram.by_height(rounds.pairs, heights)


class _Rounds:
    """Arrays over objects hold the class that the object heads."""

    def __init__(self, points: Floats, weights: Floats, progress: Progress) -> None:
        size = len(points)
        self.pairs = np.empty((size - 1, 2), dtype=np.int64)
        self.costs = np.empty(size - 1)
        self._centres = points
        self._weights = weights
        self._progress = progress
        self._formed_at = np.zeros(size)  # the cost of the merge that made each class
        self.absorbed = np.zeros(size, dtype=bool)
        self._made = 0

    def merge_up_to(self, ceiling: float, heads: Ints) -> None:
        """Makes every merge among these classes that costs no more than `ceiling`."""
        partner = np.zeros(len(heads), dtype=np.int64)
        cost = np.zeros(len(heads))
        stale = np.ones(len(heads), dtype=bool)  # whose partner must be looked for again
        judged = math.inf  # the number of classes when the way to search was last chosen
        while len(heads) > 1:
            centres = self._centres.take(heads, axis=0)
            if 2 * len(heads) <= judged:  # larger classes can fill more dimensions, or fewer
                by_tree = tree_pays(centres)
                judged = len(heads)
            done = self._made / len(self._weights)
            progress = self._progress.part(done, done)
            search = Partners(centres, self._weights[heads], heads, by_tree, progress)
            rows = np.flatnonzero(stale)
            partner[rows], cost[rows] = search.cheapest(rows)
            within = cost <= ceiling
            mutual = within & (partner[partner] == np.arange(len(heads)))
            first = np.flatnonzero(mutual & (partner > np.arange(len(heads))))
            if not within.any():
                return
            if len(first) == 0:  # ties with new classes have led the old choices in a circle
                stale[:] = True
                continue
            if _is_slow(len(first), len(heads)):
                first = np.append(first, _next_in_line(search, partner, cost, mutual, within))
            self._merge(heads[first], heads[partner[first]], cost[first])
            changed = ~within
            changed[first] = True
            changed[partner[first]] = True
            if _is_slow(len(first), len(heads)):
                changed |= self._follow_wave(ceiling, heads, cost)
            # Whoever changed, or had chosen one that changed, chooses again.
            left = within & ~self.absorbed[heads]
            stale = (changed | changed[partner])[left]
            partner = (np.cumsum(left) - 1)[partner[left]]  # renumbered among those left
            heads = heads[left]
            cost = cost[left]

    def _follow_wave(self, ceiling: float, heads: Ints, cost: Floats) -> Bools:
        """Makes the merges among the cheapest classes, and marks the classes that took part.

        Merges spread as a wave from the cheapest classes. No class takes part in one below its
        own cost, so the wave can be followed among those few alone.
        """
        rank = len(cost) // _WAVE
        lower_ceiling = np.partition(cost, rank)[rank]
        few: Bools = cost <= lower_ceiling
        if lower_ceiling >= ceiling or np.count_nonzero(few) >= len(heads) / 2:
            return np.zeros(len(heads), dtype=bool)
        self.merge_up_to(lower_ceiling, heads[few & ~self.absorbed[heads]])
        return few

    def _merge(self, kept: Ints, absorbed: Ints, costs: Floats) -> None:
        centres = self._centres
        weights = self._weights
        formed_at = self._formed_at
        centres[kept], weights[kept] = _united(centres, weights, kept, absorbed)
        # Rounding must not put a merge below one that it builds on.
        formed_at[kept] = np.maximum(costs, np.maximum(formed_at[kept], formed_at[absorbed]))
        self.absorbed[absorbed] = True
        steps = slice(self._made, self._made + len(kept))
        self.pairs[steps, 0] = kept
        self.pairs[steps, 1] = absorbed
        self.costs[steps] = formed_at[kept]
        self._made += len(kept)


def _is_slow(pairs: int, classes: int) -> bool:
    return classes > _FEW and pairs * _SLOW_ROUND < classes


def _united(centres: Floats, weights: Floats, first: Ints, second: Ints) -> tuple[Floats, Floats]:
    total = weights[first] + weights[second]
    start = centres.take(first, axis=0)
    share = weights[second] / total
    return start + share[:, None] * (centres.take(second, axis=0) - start), total


def _next_in_line(
    search: Partners, partner: Ints, cost: Floats, mutual: Bools, within: Bools
) -> Ints:
    """The classes that will merge with their partner once the pairs ahead of them have merged.

    Along a line of growing gaps, a -> b -> c -> d, only the last two are mutual. But if c and d
    merge, and b then likes a better than their union and than any other, a and b merge too.
    """
    a = np.flatnonzero(within & ~mutual[partner])
    b = partner[a]
    c = partner[b]
    centres, weights = _united(search.centres, search.weights, c, partner[c])
    to_union = squared_lengths(search.centres[b] - centres) / (1 / search.weights[b] + 1 / weights)
    freed = (to_union > cost[a]) & (partner[c] != a)
    ahead = np.arange(len(partner))  # for a, the c that it waits for; others point to themselves
    ahead[a[freed]] = c[freed]

    def behind_mutual(doublings: int) -> Bools:
        """Those whose line reaches a mutual pair within 2^doublings pairs."""
        far_ahead = ahead
        for _ in range(doublings):
            far_ahead = far_ahead[far_ahead]
        return mutual[far_ahead] & ~mutual

    # Most lines break within a few pairs, which spares the search for all that stand behind.
    any_length = len(partner).bit_length()
    for doublings in (2, any_length):
        a = np.flatnonzero(behind_mutual(doublings))
        broken = a[search.cheapest(partner[a], barred=ahead[a])[0] != a]
        ahead[broken] = broken
    return np.flatnonzero(behind_mutual(any_length))
