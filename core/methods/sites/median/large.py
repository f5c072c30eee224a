"""Improves the sites of a problem too large for one table of costs. It proves no bound.

Large classes each move their site to a better candidate, and the features then choose again
(Maranzana's alternation). Between rounds, sites that are little missed go to where they save more.
Small classes are then taken a few neighbours at a time, and get the full swap search (POPMUSIC, of
Taillard and Voss). Every feature counts in all three.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from ....arraytypes import Ints
from ....blocks import blocks
from ....space.space import members
from ..problem import BLOCK_SIZE, Problem
from ..work import Work
from .classes import Classes, classes_of
from .swaps import SwapSearch
from .uncapacitated import cost_table

_TRIED_CANDIDATES = 32  # for one class in one round
_TRIED_SECOND_SITES = 8
_UNREACHED = 1e150  # stands for an infinite trip, which cannot be subtracted
_LEAST_GAIN = 1e-5  # of the total; a round that gains less is the last
_LARGEST_SWAPPED_CLASS = 100  # features, on average
_WINDOW_FEATURES = 500  # a window stops growing at so many,
_FEWEST_WINDOW_CLASSES = 8  # if it has so many classes
_MOST_WINDOW_CELLS = 2**22
_ALTERNATION_UNTIL = 0.4  # of the work, where windows follow

_CLASS_TICKS = 100
_WINDOW_TICKS = 500
_DISTANCE_TICKS = 0.015


def improved(
    problem: Problem, sites: Ints, homes: Ints, rng: np.random.Generator, work: Work
) -> Ints:
    """`homes` has each feature's nearest candidate. A class picks among those of its members."""
    has_small_classes = len(homes) <= _LARGEST_SWAPPED_CLASS * len(sites)
    if problem.capacities is not None or not has_small_classes:
        return _alternated(problem, sites, homes, rng, work, until=1)
    sites = _alternated(problem, sites, homes, rng, work, until=_ALTERNATION_UNTIL)
    return _swapped_in_windows(problem, sites, homes, rng, work)


def _alternated(
    problem: Problem, sites: Ints, homes: Ints, rng: np.random.Generator, work: Work, until: float
) -> Ints:
    classes = None
    may_migrate = problem.capacities is None and len(sites) > 1
    while classes is None or work.used < until:
        if may_migrate:
            migrated = _migrated(problem, sites, homes, rng, work)
            may_migrate = classes is None or not np.array_equal(migrated, sites)
            sites = migrated
        before = classes
        classes = classes_of(problem.take(sites), work, None if before is None else before.prices)
        if before is not None and classes.total >= before.total * (1 - _LEAST_GAIN):
            break
        sites = _relocated(problem, sites, classes, homes, rng, work)
    return sites


def _migrated(
    problem: Problem, sites: Ints, homes: Ints, rng: np.random.Generator, work: Work
) -> Ints:
    """Closes the sites whose features lose least, and opens others in classes that gain more."""
    nearest, trips = problem.distances.take(sites).nearest(2, work.pause)
    work.spend(len(trips))
    of_class = members(nearest[:, 0], len(sites))
    costs = np.minimum(trips, _UNREACHED) * problem.weights[:, None]
    losses = np.bincount(nearest[:, 0], costs[:, 1] - costs[:, 0], len(sites))
    losses[problem.existing[sites]] = np.inf
    gains = np.zeros(len(sites))
    offers = sites.copy()  # the best second site for each class
    for slot in np.flatnonzero(np.bincount(nearest[:, 0], costs[:, 0]) > losses.min()).tolist():
        features = of_class[slot]
        paid = costs[features, 0]
        tried = homes[rng.choice(features, _TRIED_SECOND_SITES, p=paid / paid.sum())]
        table = problem.distances.take(tried, features).block(np.arange(len(tried)))
        work.spend(_CLASS_TICKS + _DISTANCE_TICKS * table.size)
        savings = np.maximum(paid - table * problem.weights[features], 0).sum(axis=1)
        gains[slot] = savings.max()
        offers[slot] = tried[savings.argmax()]
    sites = sites.copy()
    is_closed = np.zeros(len(sites), dtype=bool)
    is_needed = np.zeros(len(sites), dtype=bool)  # by a move already made, so it must stay open
    by_gain = deque(np.argsort(-gains, kind="stable").tolist())
    for slot in np.argsort(losses, kind="stable").tolist():
        while by_gain and (is_closed[by_gain[0]] or offers[by_gain[0]] in sites):
            by_gain.popleft()
        if not by_gain or gains[by_gain[0]] <= losses[slot]:
            break
        fallbacks = nearest[of_class[slot], 1]
        if is_needed[slot] or slot == by_gain[0] or is_closed[fallbacks].any():
            continue
        divided = by_gain.popleft()
        sites[slot] = offers[divided]
        is_closed[slot] = True
        is_needed[fallbacks] = True
        is_needed[divided] = True
    return sites


def _relocated(
    problem: Problem,
    sites: Ints,
    classes: Classes,
    homes: Ints,
    rng: np.random.Generator,
    work: Work,
) -> Ints:
    sites = sites.copy()
    is_open = np.zeros(len(problem.existing), dtype=bool)
    is_open[sites] = True
    for slot, features in enumerate(members(classes.site_of, len(sites))):
        if len(features) == 0 or problem.existing[sites[slot]]:
            continue
        # Most tries are near the site, where a better one is likely, and a few are far.
        by_trip = features[np.argsort(classes.trips[features], kind="stable")]
        steps = (np.arange(_TRIED_CANDIDATES) + rng.random(_TRIED_CANDIDATES)) / _TRIED_CANDIDATES
        ranks = np.arange(_TRIED_CANDIDATES) + (len(features) ** steps).astype(np.int64) - 1
        tried = np.unique(homes[by_trip[np.minimum(ranks, len(features) - 1)]])
        tried = tried[~is_open[tried]]
        if problem.capacities is not None:
            load = min(problem.sizes[features].sum(), problem.capacities[sites[slot]])
            tried = tried[problem.capacities[tried] >= load]
        tried = np.append(sites[slot], tried)
        distances = problem.distances.take(tried, features)
        totals = np.empty(len(tried))
        for part in blocks(len(tried), BLOCK_SIZE // len(features)):
            table = distances.block(np.arange(part.start, part.stop))
            totals[part] = (table * problem.weights[features]).sum(axis=1)
            work.spend(_CLASS_TICKS + _DISTANCE_TICKS * table.size)
        is_open[sites[slot]] = False
        sites[slot] = tried[totals.argmin()]
        is_open[sites[slot]] = True
    return sites


def _swapped_in_windows(
    problem: Problem, sites: Ints, homes: Ints, rng: np.random.Generator, work: Work
) -> Ints:
    sites = sites.copy()
    before = np.inf
    while work.used < 1:
        nearest, trips = problem.distances.take(sites).nearest(2, work.pause)
        work.spend(len(trips))
        total = float((trips[:, 0] * problem.weights).sum())
        if total >= before * (1 - _LEAST_GAIN):
            break
        before = total
        of_class = members(nearest[:, 0], len(sites))
        for slots in _windows(of_class, nearest[:, 1], rng):
            features = np.concatenate([of_class[slot] for slot in slots])
            candidates = np.union1d(sites[slots], np.setdiff1d(homes[features], sites))
            if work.used >= 1 or not 0 < len(features) * len(candidates) <= _MOST_WINDOW_CELLS:
                continue
            window = problem.take(candidates, features)
            costs = np.ascontiguousarray(cost_table(window, work.pause).T)
            work.spend(_WINDOW_TICKS + _DISTANCE_TICKS * costs.size)
            start = np.searchsorted(candidates, sites[slots])
            search = SwapSearch(costs, window.existing, start, work)
            search.descend()
            sites[slots] = candidates[search.sites]
    return sites


def _windows(of_class: list[Ints], seconds: Ints, rng: np.random.Generator) -> Iterator[list[int]]:
    """Divides the classes into windows. A class borders on its members' second-nearest sites."""
    is_taken = np.zeros(len(of_class), dtype=bool)
    for first in rng.permutation(len(of_class)).tolist():
        window: list[int] = []
        size = 0
        waiting = deque([first])
        while waiting and (size < _WINDOW_FEATURES or len(window) < _FEWEST_WINDOW_CLASSES):
            slot = waiting.popleft()
            if not is_taken[slot]:
                is_taken[slot] = True
                window.append(slot)
                size += len(of_class[slot])
                waiting.extend(np.unique(seconds[of_class[slot]]).tolist())
        if window:
            yield window
