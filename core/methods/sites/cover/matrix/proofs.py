"""Finds a better cover or proves that none exists, by Lagrangian branch and bound.

HiGHS would prove somewhat more. But it can spend seconds on the first node of a cover with under
200 features, during which a run could not be cancelled, and its answers vary with its version.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .....arraytypes import Floats, Ints
from ...work import Work
from .coverage import NO_SITES, ROUNDING, Coverage
from .reduction import reduce_full_cover
from .relaxation import SAFETY, Market, Relaxation, relax_fewest, relax_most

_MOST_PAIRS = 50_000  # in a larger cover too few branches could be afforded to prove anything
_RELAXATION_TICKS = 6000.0  # of one branch
_BRANCH_TICKS = 6000.0
_PAIR_TICKS = 0.5
_UNDERSHOOT = 1e-3  # relative


@dataclass(frozen=True)
class Verdict:
    sites: Ints | None = None  # a cover of the kind that was sought
    is_impossible: bool = False  # proven: there is none


@dataclass(frozen=True)
class _Branch:
    """What is left to decide once some sites are open and others ruled out."""

    coverage: Coverage
    sites: Ints  # the numbers that its sites have in the whole
    prices: Floats  # of its features, from which its relaxation starts
    weights: Floats  # of its features
    opened: Ints
    gained: float = 0.0  # the weight that the open sites cover

    @staticmethod
    def whole(coverage: Coverage, prices: Floats, weights: Floats) -> _Branch:
        return _Branch(coverage, np.arange(coverage.site_count), prices, weights, NO_SITES)

    def narrowed(self, opened: Ints, allowed: Ints) -> _Branch:
        covered = self.coverage.covered(opened)
        left = np.flatnonzero(~covered)
        return _Branch(
            self.coverage.take(allowed, left),
            self.sites[allowed],
            self.prices[left],
            self.weights[left],
            np.append(self.opened, self.sites[opened]),
            self.gained + float(self.weights[covered].sum()),
        )


def seek_full_cover(coverage: Coverage, count: int, prices: Floats, work: Work) -> Verdict:
    """Looks for at most `count` sites that cover every feature."""
    check = work.progress.part(0, 0)
    branches = [_Branch.whole(coverage, prices, np.ones(len(prices)))]
    while branches and _can_afford(branches[-1], work):
        branch = branches.pop()
        if not branch.coverage.choices.all():
            continue
        forced, rest = reduce_full_cover(branch.coverage, check)
        opened = np.append(branch.opened, branch.sites[forced])
        left = count - len(opened)
        if left < 0:
            continue
        if len(rest.features) == 0:
            return Verdict(opened)
        relaxed = relax_fewest(
            Market(rest.coverage), left + 1, _RELAXATION_TICKS, check, branch.prices[rest.features]
        )
        weights = branch.weights[rest.features]
        branch = _Branch(rest.coverage, branch.sites[rest.sites], relaxed.prices, weights, opened)
        branches += _split(branch, relaxed, relaxed.worths - 1, left - relaxed.bound * (1 - SAFETY))
    return Verdict(is_impossible=not branches)


def seek_weight(
    coverage: Coverage, weights: Floats, count: int, enough: float, prices: Floats, work: Work
) -> Verdict:
    """Looks for at most `count` sites that cover `enough` weight."""
    check = work.progress.part(0, 0)
    if (weights == np.floor(weights)).all():
        enough = float(np.ceil(enough))
    branches = [_Branch.whole(coverage, prices, weights)]
    while branches and _can_afford(branches[-1], work):
        branch = branches.pop()
        wanted = enough - branch.gained
        left = count - len(branch.opened)
        if left >= 0 and wanted <= 0:
            return Verdict(branch.opened)
        if left <= 0 or branch.coverage.pair_count == 0:
            continue
        # Aiming a little lower makes the relaxation's steps long enough to get past `wanted`.
        aim = wanted * (1 - _UNDERSHOOT)
        market = Market(branch.coverage)
        relaxed = relax_most(
            market, branch.weights, left, aim, _RELAXATION_TICKS, check, branch.prices
        )
        # The relaxation opens the sites of most worth. Any worth between theirs and the others'
        # serves as a site's cost.
        worths = np.append(np.sort(relaxed.worths)[::-1], np.zeros(left + 1))
        cost = (worths[left - 1] + worths[left]) / 2
        slack = relaxed.bound + ROUNDING * enough - wanted
        branch = replace(branch, prices=relaxed.prices)
        branches += _split(branch, relaxed, relaxed.worths - cost, slack)
    return Verdict(is_impossible=not branches)


def _can_afford(branch: _Branch, work: Work) -> bool:
    work.spend(_BRANCH_TICKS + _PAIR_TICKS * branch.coverage.pair_count)
    return work.used < 1 and branch.coverage.pair_count <= _MOST_PAIRS


def _split(branch: _Branch, relaxed: Relaxation, profits: Floats, slack: float) -> list[_Branch]:
    """The branches with and without the most doubtful site; none if the bound rules out both.

    To go against the relaxation's choice of a site costs its profit or loss. Where that is more
    than the `slack` between the bound and a better cover, the choice is settled.
    """
    if slack < 0:
        return []
    opened = np.flatnonzero(profits > slack)
    free = np.flatnonzero((np.abs(profits) <= slack) & (branch.coverage.site_sizes > 0))
    if len(free) == 0:
        return [branch.narrowed(opened, NO_SITES)]
    shares = relaxed.shares[free]
    site = free[np.argmax(shares * (1 - shares) * branch.coverage.site_sizes[free])]
    others = free[free != site]
    return [branch.narrowed(opened, others), branch.narrowed(np.append(opened, site), others)]
