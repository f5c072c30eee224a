"""Swaps sites to cover more weight, by threshold accepting (Dueck and Scheuer)."""

from __future__ import annotations

import numpy as np

from .....arraytypes import Floats, Ints
from .....progress import Progress
from .coverage import ROUNDING, Coverage
from .swaps import OpenSites

_FIRST_THRESHOLD = 0.25  # of what the least useful site covers alone: the loss allowed at first
_TICKS_A_SITE = 6000.0  # of one cooling; a longer search is several
_COLD_SHARE = 0.15  # of a cooling, at its end, in which no loss is allowed
_LEAST_FAVOUR = 0.02  # of a site that the relaxation never chose
_DRAWS = 128  # steps whose random numbers are drawn at once, and between checks for cancelling
_SITES_A_STEP = 6


def anneal(
    coverage: Coverage,
    weights: Floats,
    start: Ints,
    shares: Floats,
    goal: float,
    seed: int,
    ticks: float,
    progress: Progress,
) -> Ints:
    """As many sites as `start`, which cover no less. It stops early at `goal`.

    Sites with high `shares` in the relaxation are tried most often.
    """
    generator = np.random.default_rng(seed)
    total = float(weights.sum())
    odds = np.cumsum(shares + _LEAST_FAVOUR)
    best = start
    coolings = max(int(ticks / (_TICKS_A_SITE * len(start))), 1)
    for cooling in range(coolings):
        state = OpenSites(coverage, weights, best)
        least_left = state.uncovered_weight
        first_threshold = _FIRST_THRESHOLD * state.least_loss() * generator.random()
        while state.ticks < ticks / coolings:
            done = state.ticks / (ticks / coolings)
            progress((cooling + done) / coolings)
            threshold = first_threshold * max(1 - done / (1 - _COLD_SHARE), 0)
            draws = np.searchsorted(odds, generator.random((_DRAWS, _SITES_A_STEP)) * odds[-1])
            for entering, allowed in zip(draws, threshold * generator.random(_DRAWS), strict=True):
                entering = state.closed_among(entering)
                if len(entering) == 0:
                    continue
                gain, site, slot = state.best_swap(entering)
                if gain < -allowed:
                    continue
                state.swap(site, slot)
                if state.uncovered_weight < least_left - ROUNDING * total:
                    least_left = state.uncovered_weight
                    best = state.sites()
                    if total - least_left >= goal:
                        return best
    return best
