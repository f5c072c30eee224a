"""A set of open sites that knows what every swap of one site for another would gain."""

from __future__ import annotations

import numpy as np

from .....arraytypes import Floats, Ints
from .coverage import Coverage

# Each feature is kept in an account: one of these two, or else the slot of its only open site.
_UNCOVERED = 0
_SHARED = 1
_FIRST_SLOT = 2
_EMPTY = -1  # in place of a slot's site
_FEW_SLOTS = 200  # with more, a table of swaps has columns only for the sites near by
_PAIRS_A_STEP = 6000  # the most that one look at swaps reads; more sites are sampled

# What the work costs, in ticks.
_STEP_TICKS = 30.0
_PAIR_TICKS = 0.012
_FEATURE_TICKS = 0.001
_SLOT_TICKS = 0.01


class OpenSites:
    """Open sites in numbered slots. There can never be more than at the start."""

    def __init__(self, coverage: Coverage, weights: Floats, sites: Ints) -> None:
        self.coverage = coverage
        self.weights = weights.copy()
        self.ticks = 0.0  # the work done so far
        self._site_in: Ints = np.concatenate([np.full(_FIRST_SLOT, _EMPTY), sites]).astype(np.int64)
        slots = np.arange(_FIRST_SLOT, len(self._site_in), dtype=float)
        chosen = coverage.take(sites)
        self._times_covered = chosen.choices.astype(np.int64)
        # Where one site covers a feature, the sum of the slots that do is that site's slot.
        self._slot_sum = (chosen.by_site.T @ slots).astype(np.int64)
        self._account = _accounts(self._times_covered, self._slot_sum)
        self._balance = np.bincount(self._account, self.weights, len(self._site_in))
        self._closed = np.where(self._site_in == _EMPTY, np.inf, 0.0)
        self._is_open = np.zeros(coverage.site_count, dtype=bool)
        self._is_open[sites] = True

    def sites(self) -> Ints:
        return np.compress(self._site_in != _EMPTY, self._site_in)

    def uncovered(self) -> Ints:
        self.ticks += _FEATURE_TICKS * len(self._account)
        return np.flatnonzero(self._account == _UNCOVERED)

    @property
    def uncovered_weight(self) -> float:
        return float(self._balance[_UNCOVERED])

    def least_loss(self) -> float:
        """The least weight that any open site covers alone."""
        return float((self._balance + self._closed).min())

    def closed_among(self, sites: Ints) -> Ints:
        self.ticks += _STEP_TICKS / 10
        return sites[~self._is_open[sites]]

    def stress(self, uncovered: Ints) -> None:
        """Adds 1 to the weight of each of these uncovered features."""
        self.weights[uncovered] += 1
        self._balance[_UNCOVERED] += len(uncovered)

    def close_cheapest(self) -> None:
        """Closes the site that alone covers the least weight."""
        slot = int(np.argmin(self._balance + self._closed))
        self._count(slot, -1)
        self._site_in[slot] = _EMPTY
        self._closed[slot] = np.inf
        self.ticks += _STEP_TICKS / 2

    def sites_for(self, feature: int, generator: np.random.Generator) -> Ints:
        """The sites that cover a feature, or as many of them as one step can afford."""
        sites = self.coverage.sites_of(feature)
        stride = 1 + len(sites) * int(self.coverage.site_sizes[sites[0]]) // _PAIRS_A_STEP
        if stride == 1:
            return sites
        stride = min(stride, len(sites))
        return sites[int(generator.random() * stride) :: stride]

    def best_swap(self, entering: Ints, kept_slot: int = _UNCOVERED) -> tuple[float, int, int]:
        """The weight gained by the best swap, its site from `entering`, and the slot that it takes.

        A swap gains what was uncovered, loses what the leaving site alone covered, and wins back
        the part of that which the entering site covers too. `kept_slot` may not be taken.
        """
        features_of = self.coverage.features_of
        features = np.concatenate([features_of[site] for site in entering.tolist()])
        accounts = self._account[features]
        losses = self._balance + self._closed
        losses[kept_slot] = np.inf
        slots = None
        if len(losses) > _FEW_SLOTS:
            listed = np.zeros(len(losses), dtype=bool)
            listed[accounts] = True
            listed[[_UNCOVERED, int(losses.argmin())]] = True
            slots = listed.nonzero()[0]
            accounts = slots.searchsorted(accounts)
            losses = losses[slots]
        width = len(losses)
        row_starts = np.arange(0, len(entering) * width, width, dtype=np.int64)
        cells = row_starts.repeat(self.coverage.site_sizes[entering]) + accounts
        table = np.bincount(cells, self.weights[features], len(entering) * width).reshape(-1, width)
        gains = table + table[:, _UNCOVERED, None] - losses
        row, column = divmod(int(gains.argmax()), width)
        self.ticks += _STEP_TICKS + _PAIR_TICKS * len(features) + _SLOT_TICKS * len(self._closed)
        slot = column if slots is None else int(slots[column])
        return float(gains[row, column]), int(entering[row]), slot

    def swap(self, site: int, slot: int) -> int:
        """Opens `site` in `slot`, and returns the site that was there."""
        left = int(self._site_in[slot])
        self._count(slot, -1)
        self._site_in[slot] = site
        self._count(slot, 1)
        self.ticks += _STEP_TICKS
        return left

    def _count(self, slot: int, sign: int) -> None:
        """Enters the slot's site in the books, or with a sign of -1 strikes it out."""
        site = self._site_in[slot]
        self._is_open[site] = sign > 0
        features = self.coverage.features_of[site]
        weights = self.weights[features]
        times_covered = self._times_covered[features] + sign
        slot_sum = self._slot_sum[features] + sign * slot
        accounts = _accounts(times_covered, slot_sum)
        self._balance -= np.bincount(self._account[features], weights, len(self._balance))
        self._balance += np.bincount(accounts, weights, len(self._balance))
        self._times_covered[features] = times_covered
        self._slot_sum[features] = slot_sum
        self._account[features] = accounts


def _accounts(times_covered: Ints, slot_sum: Ints) -> Ints:
    return np.where(times_covered > 1, _SHARED, slot_sum)  # an empty sum is _UNCOVERED
