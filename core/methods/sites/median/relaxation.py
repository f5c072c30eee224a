"""A lower bound on the total distance, by Lagrangian relaxation.

Drop the rule that each feature has exactly one site, and let it offer a *bid* to any site that
serves it. A site's *worth* is then the sum of (cost - bid) over the features that it gains by, as
far as its capacity goes. For any bids at all, their sum plus the worth of the best sites is at most
the least total (Cornuéjols, Fisher and Nemhauser, 1977). The volume algorithm (Barahona and Anbil,
2000) raises the bids of features that no chosen site takes, and lowers those that several take.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ..work import Work

# These were set by trial. They change how soon the bound rises, never whether it holds.
_STEPS = 30  # in one round
_HEADROOM = 0.25  # the share by which a bid may rise in one round; farther pairs are left out
_NEWEST_SHARE = 0.1  # of the latest step, in the running means
_FIRST_STRIDE = 0.1  # of the step that would close the gap if the bound were linear
_LONGEST_STRIDE = 2.0
_LONGER = 1.2  # the stride's factor after a step that gained,
_SHORTER = 0.66  # and after so many in a row that did not:
_PATIENCE = 10

_STEP_TICKS = 70
_PAIR_TICKS = 0.005
_FEATURE_TICKS = 0.05
_KNAPSACK_PAIR_TICKS = 0.12
_CELL_TICKS = 0.003


@dataclass(frozen=True)
class Branch:
    """The solutions that use only `sites`, and all the `forced` ones among them."""

    sites: Ints
    forced: Bools
    bids: Floats  # of each feature; the best so far
    shortfalls: Floats  # for each feature, the running mean of 1 - the sites that took it
    openness: Floats  # for each of `sites`, the running mean of whether it was chosen
    worths: Floats  # of each of `sites`, at these bids
    bound: float = -np.inf
    stride: float = _FIRST_STRIDE

    @staticmethod
    def whole(existing: Bools, bids: Floats) -> Branch:
        nothing = np.zeros(len(existing))
        return Branch(
            np.arange(len(existing)), existing, bids, np.zeros(len(bids)), nothing, nothing
        )

    def only(self, kept: Bools) -> Branch:
        return replace(
            self,
            sites=self.sites[kept],
            forced=self.forced[kept],
            openness=self.openness[kept],
            worths=self.worths[kept],
        )

    def best(self, scores: Floats, count: int) -> Ints:
        """The positions of the forced sites, and then of those with the least scores."""
        return np.argsort(np.where(self.forced, -np.inf, scores), kind="stable")[:count]

    def restarted(self) -> Branch:
        return replace(self, stride=max(self.stride, _FIRST_STRIDE))


@dataclass(frozen=True)
class Relaxation:
    costs: Floats  # a row for each site, and a column for each feature
    count: int  # of sites to open
    weights: Floats
    sizes: Floats
    capacities: Floats | None

    def bound_of(self, branch: Branch, work: Work) -> float:
        """What the branch's bids prove as they are."""
        return _NearPairs(self, branch, branch.bids, work).relax(branch.bids)[0]

    def raised(self, branch: Branch, target: float, work: Work) -> Branch:
        """The branch after a round of steps towards `target`, the total of a known solution."""
        typical_bids = self.weights * (target / self.weights.sum())
        ceilings = branch.bids + _HEADROOM * np.maximum(branch.bids, typical_bids)
        pairs = _NearPairs(self, branch, ceilings, work)
        bids = branch.bids
        bound, worths, _, shortfalls = pairs.relax(bids)
        direction = branch.shortfalls if branch.shortfalls.any() else shortfalls
        openness = branch.openness * 1.0
        stride = branch.stride
        failures = 0
        for _ in range(_STEPS):
            # A heavy feature's costs are large, and so its bid moves by as much more.
            slope = float((self.weights * direction**2).sum())
            if bound >= target or slope == 0:
                break
            step = stride * (target - bound) / slope
            tried = np.clip(bids + step * self.weights * direction, 0, ceilings)
            value, tried_worths, chosen, shortfalls = pairs.relax(tried)
            direction = direction + _NEWEST_SHARE * (shortfalls - direction)
            openness *= 1 - _NEWEST_SHARE
            openness[chosen] += _NEWEST_SHARE
            failures += 1
            if value > bound:
                bound = value
                bids = tried
                worths = tried_worths
                failures = 0
                if (self.weights * direction * shortfalls).sum() >= 0:
                    stride = min(stride * _LONGER, _LONGEST_STRIDE)
            elif failures % _PATIENCE == 0:
                stride *= _SHORTER
        return Branch(branch.sites, branch.forced, bids, direction, openness, worths, bound, stride)

    def narrowed(self, branch: Branch, cutoff: float) -> Branch:
        """Drops or forces each site whose other choice would lift the bound above `cutoff`."""
        order = branch.best(branch.worths, len(branch.sites))
        if np.count_nonzero(branch.forced) == self.count or len(order) == self.count:
            chosen = np.isin(np.arange(len(order)), order[: self.count])
            return replace(branch, forced=chosen).only(chosen)
        last_in, first_out = branch.worths[order[self.count - 1 : self.count + 1]]
        room = cutoff - branch.bound
        forced = branch.forced | (first_out - branch.worths > room)
        return replace(branch, forced=forced).only(forced | (branch.worths - last_in <= room))


class _NearPairs:
    """The pairs that cost less than the feature's ceiling. Below it, no other pair counts."""

    def __init__(self, whole: Relaxation, branch: Branch, ceilings: Floats, work: Work) -> None:
        table = whole.costs if len(branch.sites) == len(whole.costs) else whole.costs[branch.sites]
        near = table < ceilings
        near[:, 0] = True  # so that no site's run of pairs is empty, which reduceat cannot sum
        cells = np.flatnonzero(near)
        self._costs = table.take(cells)
        self._lengths = np.count_nonzero(near, axis=1)
        self._starts = np.cumsum(self._lengths, dtype=np.int64) - self._lengths
        self._sites = np.repeat(np.arange(len(table), dtype=np.int64), self._lengths)
        self._features = cells - self._sites * table.shape[1]
        self._whole = whole
        self._branch = branch
        self._work = work
        work.spend(_STEP_TICKS + _CELL_TICKS * table.size + 3 * _PAIR_TICKS * len(cells))

    def relax(self, bids: Floats) -> tuple[float, Floats, Ints, Floats]:
        """The bound, each site's worth, the chosen sites, and each feature's shortfall."""
        savings = bids.take(self._features)
        np.subtract(self._costs, savings, out=savings)
        np.minimum(savings, 0, out=savings)
        shares = None
        if self._whole.capacities is not None:
            shares = self._shares_that_fit(savings, self._whole.capacities[self._branch.sites])
            savings *= shares
        worths = np.add.reduceat(savings, self._starts)
        chosen = self._branch.best(worths, self._whole.count)
        pairs = self._pairs_of(chosen)
        pairs = pairs[savings[pairs] < 0]
        taken = np.bincount(
            self._features[pairs], None if shares is None else shares[pairs], len(bids)
        )
        self._work.spend(_STEP_TICKS + _PAIR_TICKS * len(savings) + _FEATURE_TICKS * len(bids))
        return float(bids.sum() + worths[chosen].sum()), worths, chosen, 1.0 - taken

    def _pairs_of(self, sites: Ints) -> Ints:
        lengths = self._lengths[sites]
        ends = np.cumsum(lengths, dtype=np.int64)
        return np.asarray(
            np.repeat(self._starts[sites] + lengths - ends, lengths) + np.arange(ends[-1])
        )

    def _shares_that_fit(self, savings: Floats, capacities: Floats) -> Floats:
        """Each site takes the features that save most per unit of size, and part of the last."""
        shares = np.ones(len(savings))
        sizes = self._whole.sizes[self._features] * (savings < 0)
        overfull = np.add.reduceat(sizes, self._starts) > capacities
        pairs = np.flatnonzero(overfull[self._sites] & (sizes > 0))
        pairs = pairs[np.lexsort((savings[pairs] / sizes[pairs], self._sites[pairs]))]
        sites = self._sites[pairs]
        before = np.cumsum(sizes[pairs]) - sizes[pairs]
        before -= before[np.searchsorted(sites, sites)]
        shares[pairs] = np.clip((capacities[sites] - before) / sizes[pairs], 0, 1)
        self._work.spend(
            _STEP_TICKS + 2 * _PAIR_TICKS * len(savings) + _KNAPSACK_PAIR_TICKS * len(pairs)
        )
        return shares
