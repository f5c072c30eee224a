"""Lagrangian bounds on covers, by Barahona and Anbil's volume algorithm.

Each feature gets a price, and a site is worth the prices of the features that it can serve. Any
prices at all prove a bound, so the proof does not depend on how well they were chosen.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .....arraytypes import Bools, Floats, Ints
from .....progress import Progress
from .coverage import Coverage

SAFETY = 1e-9  # relative; a bound is loosened by this, which is more than its sums can be off
_FEWEST_STEPS = 30
_MOST_STEPS = 1500
_STEP_TICKS = 50.0
_ENTRY_TICKS = 0.02  # for each site and each feature
_SCALINGS = 6  # of the first prices
_MEMORY = 0.05  # the share of the newest choice of sites in their running average
_FIRST_STRIDE = 0.1  # of the step that would close the gap if the bound were linear
_LONGEST_STRIDE = 2.0
_SHORTEST_STRIDE = 1e-4
_LENGTHEN = 1.1  # after a step that improved the bound
_SHORTEN = 0.66  # after `_PATIENCE` steps that did not
_PATIENCE = 15

# From the sites that open, with a 1 each, to how often they serve each feature.
Supply = Callable[[Floats], Floats]


class Market:
    """Sites without capacities, none of which is open yet."""

    pair_ticks = 0.002  # in one step

    def __init__(self, coverage: Coverage) -> None:
        self.coverage = coverage
        self.existing: Bools = np.zeros(coverage.site_count, dtype=bool)

    def offers(self, prices: Floats) -> tuple[Floats, Supply]:
        """What each site is worth at these prices, and whom the sites would serve for that."""
        return self.coverage.by_site @ prices, self.coverage.by_feature.dot


@dataclass(frozen=True)
class Relaxation:
    bound: float
    prices: Floats  # of each feature
    worths: Floats  # of each site
    shares: Floats  # of each site, from 0 to 1: about its value in the linear programme


def relax_fewest(
    market: Market, known: int, ticks: float, progress: Progress, start: Floats | None = None
) -> Relaxation:
    """A number of sites below which no full cover exists. `known` sites are enough.

    A full cover earns every price, and its sites cost 1 each. So it costs at least the sum of the
    prices, less the profit of every site that is worth more than it costs.
    """

    def choose(prices: Floats, worths: Floats) -> tuple[float, Ints]:
        sites = np.flatnonzero((worths > 1) | market.existing)
        return float(prices.sum() - (worths[sites] - 1).sum()), sites

    prices = _first_prices(market) if start is None else start
    ones = np.ones(len(prices))
    settled = known - 1 + 1e-3  # a bound above this rounds up to `known`
    return _ascend(market, choose, prices, ones, (settled, known), ticks, progress)


def relax_most(
    market: Market,
    weights: Floats,
    count: int,
    known: float,
    ticks: float,
    progress: Progress,
    start: Floats | None = None,
) -> Relaxation:
    """A weight above which `count` sites cannot cover. They can cover `known`.

    They cover at most what is left of the weights above the prices, and the best sites' worths.
    """

    def choose(prices: Floats, worths: Floats) -> tuple[float, Ints]:
        sites = _largest(np.where(market.existing, np.inf, worths), count)
        return -float((weights - prices).sum() + worths[sites].sum()), sites

    goals = (-known * (1 + SAFETY), -known)
    prices = weights / 2 if start is None else start
    best = _ascend(market, choose, prices, weights, goals, ticks, progress)
    return Relaxation(-best.bound, best.prices, best.worths, best.shares)


def fewest_for_weight(market: Market, relaxed: Relaxation, weights: Floats, enough: float) -> int:
    """A number of sites below which `enough` weight cannot be covered, by `relax_most`'s prices."""
    anyway = (weights - relaxed.prices).sum() + relaxed.worths[market.existing].sum()
    best_first = np.sort(relaxed.worths[~market.existing])[::-1]
    most = np.cumsum(np.append(anyway, best_first))
    return int(np.count_nonzero(market.existing) + np.searchsorted(most * (1 + SAFETY), enough))


def rounded_up(bound: float) -> int:
    """A bound on the number of sites, as a whole number."""
    return math.ceil(bound * (1 - SAFETY))


def rounded_down(bound: float, weights: Floats) -> float:
    """A bound on the weight, tightened by the total, and to a whole number if the weights are."""
    if (weights == np.floor(weights)).all():
        bound = float(np.floor(bound * (1 + SAFETY)))
    return min(bound, float(weights.sum()))


def _first_prices(market: Market) -> Floats:
    """Prices at which each feature's best site is worth about what it costs."""
    by_feature = market.coverage.by_feature
    prices = np.ones(by_feature.shape[0])
    for _ in range(_SCALINGS):
        worths = market.offers(prices)[0]
        prices /= np.maximum.reduceat(worths[by_feature.indices], by_feature.indptr[:-1])
    return prices


def _largest(values: Floats, count: int) -> Ints:
    """The positions of the `count` largest values; of equal ones, the first."""
    if count >= len(values):
        return np.arange(len(values))
    least = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > least)
    return np.concatenate([above, np.flatnonzero(values == least)[: count - len(above)]])


def _ascend(
    market: Market,
    choose: Callable[[Floats, Floats], tuple[float, Ints]],
    prices: Floats,
    ceilings: Floats,
    goals: tuple[float, float],
    ticks: float,
    progress: Progress,
) -> Relaxation:
    """The highest value that `choose` gave, and how often it chose each site.

    Prices rise where the chosen sites have lately served a feature less than once, and fall where
    more. `goals` are a value that is high enough to stop at, and one that cannot be passed.
    """
    coverage = market.coverage

    def outcome(prices: Floats) -> tuple[float, Floats, Floats, Floats]:
        worths, supply = market.offers(prices)
        value, sites = choose(prices, worths)
        opened = np.zeros(coverage.site_count)
        opened[sites] = 1
        return value, worths, opened, supply(opened)

    settled, limit = goals
    entries = coverage.site_count + coverage.feature_count
    cost = _STEP_TICKS + market.pair_ticks * coverage.pair_count + _ENTRY_TICKS * entries
    steps = int(np.clip(ticks / cost, _FEWEST_STEPS, _MOST_STEPS))
    best, best_worths, shares, served = outcome(prices)
    stride = _FIRST_STRIDE
    failures = 0
    for step in range(steps):
        progress(step / steps)
        lack = 1 - served
        lack[np.where(lack > 0, prices >= ceilings, prices <= 0)] = 0
        direction = lack * ceilings
        slope = float((direction * lack).sum())
        if best >= settled or slope == 0 or stride < _SHORTEST_STRIDE:
            break
        trial = np.clip(prices + direction * (stride * (limit - best) / slope), 0, ceilings)
        value, worths, opened, supplied = outcome(trial)
        shares += _MEMORY * (opened - shares)
        served += _MEMORY * (supplied - served)
        if value > best:
            best = value
            best_worths = worths
            prices = trial
            stride = min(stride * _LENGTHEN, _LONGEST_STRIDE)
            failures = 0
        else:
            failures += 1
            if failures % _PATIENCE == 0:
                stride *= _SHORTEN
    return Relaxation(best, prices, best_worths, shares)
