"""Swap search without capacities: close one site and open another, for as long as that gains.

Each feature keeps the cost of its nearest and second-nearest open site (Whitaker's fast
interchange). The change from any swap is then the sum of two tables, and a swap makes only the rows
of the classes around it out of date.
"""

from __future__ import annotations

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....blocks import blocks
from ..work import Work

_LEAST_GAIN = 1e-12  # of the total; less may be rounding alone
_CACHED_CELLS = 2**16  # of the costs, taken at a time so that they stay in the cache
_CELL_TICKS = 0.004
_CLASS_TICKS = 25
_SWAP_TICKS = 100


def greedy_sites(costs: Floats, existing: Bools, count: int, work: Work) -> Ints:
    """The existing sites, and then the one that saves most, until there are `count`."""
    is_open = existing.copy()
    paid = costs[:, existing].min(axis=1) if existing.any() else costs.max(axis=1)
    # What each site would change: the sum of min(cost, paid) - paid over the features.
    changes = _capped_sums(costs, np.arange(len(costs)), paid, work) - paid.sum()
    for _ in range(count - np.count_nonzero(existing)):
        site = np.where(is_open, np.inf, changes).argmin()
        is_open[site] = True
        won = np.flatnonzero(costs[:, site] < paid)
        changes -= _capped_sums(costs, won, paid, work) - paid[won].sum()
        paid[won] = costs[won, site]
        changes += _capped_sums(costs, won, paid, work) - paid[won].sum()
    return np.flatnonzero(is_open)


def _capped_sums(costs: Floats, features: Ints, caps: Floats, work: Work) -> Floats:
    """For each site, the sum over `features` of their cost there, or their cap if that is less."""
    sums = np.zeros(costs.shape[1])
    for part in blocks(len(features), _CACHED_CELLS // costs.shape[1]):
        rows = costs.take(features[part], axis=0)
        sums += np.minimum(rows, caps[features[part], None], out=rows).sum(axis=0)
    work.spend(_CLASS_TICKS / 2 + _CELL_TICKS / 2 * len(features) * len(sums))
    return sums


class SwapSearch:
    """`costs` has a row for each feature and a column for each site. *Slots* hold open sites."""

    def __init__(self, costs: Floats, existing: Bools, sites: Ints, work: Work) -> None:
        size, site_count = costs.shape
        self.sites = sites.copy()
        self._costs = costs
        self._existing = existing
        self._work = work
        self._slots = np.zeros(size, dtype=np.int64)  # of each feature's nearest site
        self._nearest = np.zeros(size)
        self._second = np.zeros(size)
        # By slot and site: the change in the cost of the slot's features if that site opens, and
        # the further change if the slot's own site then closes.
        self._opening = np.zeros((len(sites), site_count))
        self._closing = np.zeros((len(sites), site_count))
        self._opening_total = np.zeros(site_count)
        self._find_nearest(np.arange(size))
        self._tabulate(np.arange(len(sites)))

    @property
    def total(self) -> float:
        return float(self._nearest.sum())

    def descend(self) -> None:
        """Swaps until no swap gains."""
        movable = np.flatnonzero(~self._existing[self.sites])
        swapped = True
        while swapped:
            swapped = False
            self._opening_total = self._opening.sum(axis=0)  # afresh, so that no rounding builds up
            least_changes = (self._closing + self._opening_total).min(axis=1)[movable]
            self._work.spend(_CELL_TICKS * self._closing.size)
            threshold = -_LEAST_GAIN * self.total
            order = np.argsort(least_changes, kind="stable")
            for slot in movable[order[least_changes[order] < threshold]]:
                changes = self._closing[slot] + self._opening_total
                changes[self.sites] = np.inf
                site = int(changes.argmin())
                if changes[site] < threshold and self._gains(slot, site):
                    self._swap(slot, site)
                    swapped = True

    def _gains(self, slot: int, site: int) -> bool:
        """Whether a swap truly gains. With very large costs the tables may err by rounding."""
        others = np.where(self._slots == slot, self._second, self._nearest)
        return bool(np.minimum(others, self._costs[:, site]).sum() < self.total)

    def _swap(self, slot: int, site: int) -> None:
        old_and_new = self._costs[:, [self.sites[slot], site]].min(axis=1)
        touched = np.flatnonzero(old_and_new <= self._second)
        slots_before = self._slots[touched]
        self.sites[slot] = site
        self._find_nearest(touched)
        self._tabulate(np.union1d(slots_before, self._slots[touched]))
        self._work.spend(_SWAP_TICKS + 10 * _CELL_TICKS * len(self._slots))

    def _find_nearest(self, features: Ints) -> None:
        table = self._costs[np.ix_(features, self.sites)]
        rows = np.arange(len(features))
        slots = table.argmin(axis=1)
        self._slots[features] = slots
        self._nearest[features] = table[rows, slots]
        table[rows, slots] = np.inf
        self._second[features] = table.min(axis=1)  # infinite if only one site is open
        self._work.spend(2 * _CELL_TICKS * table.size)

    def _tabulate(self, slots: Ints) -> None:
        for slot in slots:
            features = np.flatnonzero(self._slots == slot)
            with_own = _capped_sums(self._costs, features, self._nearest, self._work)
            without_own = _capped_sums(self._costs, features, self._second, self._work)
            opening = with_own - self._nearest[features].sum()
            self._opening_total += opening - self._opening[slot]
            self._opening[slot] = opening
            self._closing[slot] = without_own - with_own
