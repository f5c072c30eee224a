"""Finds the class with which each class merges at least cost under Ward's linkage.

With few dimensions it looks in KD-trees, and with many it uses ward_screen.py. The constants here
change only the speed. They were set by trial, and `benchmarks/bench_hierarchical.py` guards them.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...arraytypes import Floats, Ints
from ...kd_tree import KdTree, kd_tree
from ...progress import Progress
from .ward_costs import BLOCK, SAFE_BOUND, BestPartners
from .ward_screen import weigh_by_product

_SMALL_LEAF = 16  # classes in a leaf of the tree
_LARGE_LEAF = 40
_LARGE_LEAF_AXES = 5  # from here on, larger leaves pay

_FIRST_LOOK = 6  # neighbours: on a square lattice, the class, four that tie, and one beyond
_WIDENING = 3  # each further look takes so many times the neighbours
_BAND = 4  # the weights in one band differ by at most this factor
_BAND_FIRST_LOOK = 3  # neighbours, in a tree of light classes
_BAND_WIDENING = 4
_CHEAP_LOOK = 32  # neighbours; a longer list is worth it only
_POOL_A_NEIGHBOUR = 100  # if the pool has so many classes for each


class Partners:
    """The classes of one round, ready to be searched."""

    def __init__(
        self,
        centres: Floats,
        weights: Floats,
        names: Ints,
        by_tree: bool,
        progress: Progress,
    ) -> None:
        """`names` are distinct numbers that break ties."""
        self.centres = centres
        self.weights = weights
        self._inverse_weights = 1 / weights
        self._names = names
        self._by_tree = by_tree
        self._progress = progress

    def cheapest(self, rows: Ints, barred: Ints | None = None) -> tuple[Ints, Floats]:
        """The cheapest partner of each of `rows`, other than its `barred` one, and the cost."""
        best = BestPartners(
            self.centres, self._inverse_weights, self._names, rows, barred, self._progress
        )
        if len(rows) and self._by_tree:
            _TreeSearch(best, self._tree).run()
        elif len(rows):
            weigh_by_product(best, np.arange(len(rows)), np.arange(len(self.centres)))
        return best.partner, best.cost

    @cached_property
    def _tree(self) -> KdTree:
        return _tree_of(self.centres)


def _tree_of(centres: Floats) -> KdTree:
    leaf_size = _SMALL_LEAF if centres.shape[1] < _LARGE_LEAF_AXES else _LARGE_LEAF
    return kd_tree(centres, leaf_size, tight_boxes=False)


class _TreeSearch:
    """Looks at nearest neighbours until no class beyond them can be cheaper.

    A class further than r costs at least r² / (1/w + 1/w'), so only a light one can undercut the
    best so far. Light classes get trees of their own, in which few neighbours reach far.
    """

    def __init__(self, best: BestPartners, whole: KdTree) -> None:
        self._best = best
        self._whole = whole
        self._own = best.inverse_weights[best.rows]  # 1/w
        self._lightest = float(best.inverse_weights.max())  # the largest 1/w'
        self._reach = np.zeros(len(best.rows))  # r²: within it, nothing is left to see

    def run(self) -> None:
        inverse_weights = self._best.inverse_weights
        pool: Ints = np.arange(len(inverse_weights))
        at = self._among_all(pool)
        # Band by band, the heaviest classes are ruled out as partners, and leave the pool.
        while len(pool) and len(at):
            band = min(_BAND * float(inverse_weights[pool].min()), self._lightest)
            self._rule_out(band, at, pool)
            pool = pool[inverse_weights[pool] > band]
            at = self._unsure(self._lightest, at)

    def _among_all(self, pool: Ints) -> Ints:
        """Looks in the tree of all classes while that is cheap, and gives those still unsure."""
        at: Ints = np.arange(len(self._own))
        self._look(at, self._whole, pool, _FIRST_LOOK)
        at = self._unsure(self._lightest, at)
        count = _WIDENING * _FIRST_LOOK
        halfway = 2 * self._reach[at] > self._needed_reach(self._lightest, at)
        self._look(at[halfway], self._whole, pool, count)
        while True:
            at = self._unsure(self._lightest, at)
            count *= _WIDENING
            # Looking further costs less than another tree while few classes are left.
            if len(at) == 0 or len(at) * count >= len(pool):
                return at
            self._look(at, self._whole, pool, count)

    def _rule_out(self, band: float, at: Ints, pool: Ints) -> None:
        """Looks until no unseen class of the pool whose 1/w is at most `band` can be cheaper."""
        unsure = self._unsure(band, at)
        if len(unsure) == 0:
            return
        if len(pool) == self._whole.n:
            tree = self._whole
            count = _BAND_WIDENING * _FIRST_LOOK
        else:
            tree = _tree_of(self._best.centres.take(pool, axis=0))
            count = _BAND_FIRST_LOOK
        while len(unsure) and (count < _CHEAP_LOOK or _POOL_A_NEIGHBOUR * count < len(pool)):
            self._look(unsure, tree, pool, count)
            unsure = self._unsure(band, unsure)
            count *= _BAND_WIDENING
        if len(unsure):
            weigh_by_product(self._best, unsure, pool)
            self._reach[unsure] = np.inf

    def _needed_reach(self, rival: float, at: Ints) -> Floats:
        """The r² beyond which a class whose 1/w is `rival` costs more than the best so far."""
        return np.asarray(self._best.cost[at] * (self._own[at] + rival))

    def _unsure(self, rival: float, at: Ints) -> Ints:
        return at.compress(self._reach[at] * SAFE_BOUND <= self._needed_reach(rival, at))

    def _look(self, at: Ints, tree: KdTree, pool: Ints, count: int) -> None:
        """Weighs the `count` nearest classes in the `tree` of the `pool`."""
        best = self._best

        def work(block: Ints) -> None:
            asking = best.centres.take(best.rows[block], axis=0)
            lengths, near = tree.query(asking, range(1, min(count, tree.n) + 1))
            best.weigh(block, near.T if tree is self._whole else pool[near.T])
            seen = lengths[:, -1] ** 2 if count < tree.n else np.inf
            self._reach[block] = np.maximum(self._reach[block], seen)

        best.in_blocks(work, at, max(BLOCK // count // best.centres.shape[1], 1))
