"""Among equally good covers, looks for one with shorter trips.

One site at a time moves to where its features travel least, provided that none is left unserved.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....progress import Progress
from ....space.space import members
from ..problem import NOT_SERVED, Problem
from ..straight_lines import straight_lines, with_sites_at
from .model import spread_sample

_MOST_ROUNDS = 12
_SITE_TICKS = 250.0  # in one round
_FEATURE_TICKS = 5.0
_TABLE_SIZE = 200_000  # distances that are worked out for one move
_FEWEST_TRIED = 24  # places for a site, however many features it has
_TESTED_FIRST = 24  # of a site's farthest features, which rule out most places cheaply
_LEAST_GAIN = 1e-6  # relative
# Of the radius. A site that stands anywhere keeps its features so far inside, since other programs
# measure the ground a little differently.
_CLEARANCE = 1 - 1e-4
_STEP_LENGTHS = 0.5 ** np.arange(8)  # as shares of the way to a target
_TARGETS = 6  # of a site's features, towards which it tries to step


@dataclass(frozen=True)
class _Trips:
    """For each feature its site and its second choice, as positions among the open sites."""

    first: Ints  # the number of open sites for a feature that is not served
    second: Ints  # likewise, for one that has no other site within the radius
    to_first: Floats
    to_second: Floats


def shorten_trips(
    problem: Problem,
    radius: float,
    sites: Ints,
    site_of: Ints | None,
    ticks: float,
    progress: Progress,
) -> tuple[Problem, Ints]:
    """The problem, with more places if sites stand anywhere, and what each of `sites` became.

    Features go to their nearest site, unless `site_of` ties each to one.
    """
    sites = sites.copy()
    if problem.existing[sites].all():
        return problem, sites
    tied_to = None
    if site_of is not None:
        tied_to = np.where(site_of == NOT_SERVED, len(sites), np.searchsorted(sites, site_of))
    cost = _SITE_TICKS * len(sites) + _FEATURE_TICKS * len(problem.weights)
    rounds = int(np.clip(ticks / cost, 1, _MOST_ROUNDS))
    generator = np.random.default_rng(0)
    for number in range(rounds):
        step = progress.step(number, rounds)
        trips = _trips(problem, radius, sites, tied_to, step.part(0, 0))
        served_by = members(trips.first, len(sites) + 1)
        movable = [
            slot
            for slot, site in enumerate(sites)
            if len(served_by[slot]) and not problem.existing[site]
        ]
        if not movable:
            break
        features = [served_by[slot] for slot in movable]
        if problem.anywhere:
            problem, options = _places_near(problem, sites[movable], features, generator, step)
        else:
            options = _candidates_near(problem, radius, features, trips, step.part(0, 0))
        mover = _Mover(problem, radius, sites, trips, tied_to is not None)
        for done, slot in enumerate(movable):
            step(done / len(movable))
            mover.move(slot, served_by[slot], options[done])
        if not mover.moved.any():
            break
    return problem, sites


def _trips(
    problem: Problem, radius: float, sites: Ints, tied_to: Ints | None, progress: Progress
) -> _Trips:
    distances = problem.distances.take(sites)
    size = len(problem.weights)
    slots = np.full((size, 2), len(sites), dtype=np.int64)
    lengths = np.full((size, 2), np.inf)
    if tied_to is None:
        count = min(2, len(sites))
        slots[:, :count], lengths[:, :count] = distances.nearest(count, progress)
    else:
        slots[:, 0] = tied_to
        lengths[:, 0] = distances.paired(
            np.where(tied_to < len(sites), tied_to, NOT_SERVED), progress
        )
    beyond = ~(lengths <= radius)
    slots[beyond] = len(sites)
    lengths[beyond] = np.inf
    return _Trips(slots[:, 0], slots[:, 1], lengths[:, 0], lengths[:, 1])


def _candidates_near(
    problem: Problem, radius: float, features: list[Ints], trips: _Trips, progress: Progress
) -> list[Ints]:
    """For each site's `features`, the candidates that cover the one that most depends on it."""
    anchors = [own[np.lexsort((trips.to_first[own], trips.to_second[own]))[-1]] for own in features]
    pairs = problem.distances.take(features=np.array(anchors)).within(radius, progress)
    return [pairs.sites[rows] for rows in members(pairs.features, len(anchors))]


def _places_near(
    problem: Problem,
    sites: Ints,
    features: list[Ints],
    generator: np.random.Generator,
    progress: Progress,
) -> tuple[Problem, list[Ints]]:
    """New places for each site: towards its features' mean, the heaviest, and some others."""
    lines = straight_lines(problem)
    points = lines.space.points
    places = []
    for site, own in zip(sites, features, strict=True):
        progress(0)
        weights = problem.weights[own]
        mean = (points[own] * weights[:, None]).sum(axis=0) / weights.sum()
        drawn = own[(generator.random(_TARGETS) * len(own)).astype(np.int64)]
        targets = np.vstack([mean, points[own[weights.argmax()]], points[drawn]])
        here = lines.site_points[site]
        steps = (targets - here)[:, None] * _STEP_LENGTHS[:, None]
        places.append(here + steps.reshape(-1, len(here)))
    numbers = len(lines.site_points) + np.arange(len(places) * len(places[0]), dtype=np.int64)
    problem = with_sites_at(problem, lines.space.settle(np.vstack(places)))
    return problem, list(numbers.reshape(len(places), -1))


class _Mover:
    """One round of moves, which changes `sites` in place. `trips` are from before the round."""

    def __init__(
        self, problem: Problem, radius: float, sites: Ints, trips: _Trips, keep_loads: bool
    ) -> None:
        self._problem = problem
        self._limit = radius * _CLEARANCE if problem.anywhere else radius
        self._sites = sites
        self._trips = trips
        self._capacities = problem.capacities if keep_loads else None
        self._second_for = members(trips.second, len(sites) + 1)
        self._is_open = np.zeros(len(problem.existing), dtype=bool)
        self._is_open[sites] = True
        self.moved: Bools = np.zeros(len(sites) + 1, dtype=bool)
        self._relied_on = np.zeros(
            len(sites) + 1, dtype=bool
        )  # by features that a move left behind

    def move(self, slot: int, own: Ints, options: Ints) -> None:
        if self._relied_on[slot]:
            return
        trips = self._trips
        fallback = np.where(self.moved[trips.second[own]], np.inf, trips.to_second[own])
        options = self._feasible(options, own, own[np.isinf(fallback)])
        if len(options) == 0:
            return
        # Its neighbours' features may come over to it.
        others = self._second_for[slot]
        others = others[~self.moved[trips.first[others]]]
        features = np.concatenate([own, others])
        tried = max(_TABLE_SIZE // len(features), _FEWEST_TRIED)
        options = options[spread_sample(len(options), tried)]
        table = self._table(options, features)
        table[table > self._limit] = np.inf
        weights = self._problem.weights[features]
        lengths = np.minimum(table, np.concatenate([fallback, trips.to_first[others]]))
        totals = (lengths * weights).sum(axis=1)
        # The first of those that are equal but for rounding.
        best = int(np.argmax(totals <= totals.min() * (1 + _LEAST_GAIN / 2)))
        if totals[best] < (trips.to_first[features] * weights).sum() * (1 - _LEAST_GAIN):
            self._is_open[[self._sites[slot], options[best]]] = False, True
            self._sites[slot] = options[best]
            self.moved[slot] = True
            self._relied_on[trips.second[own[table[best, : len(own)] > fallback]]] = True

    def _feasible(self, options: Ints, own: Ints, dependent: Ints) -> Ints:
        """The closed options that hold the site's load, and reach its farthest `dependent` ones."""
        options = options[~self._is_open[options]]
        if self._capacities is not None:
            options = options[self._capacities[options] >= self._problem.sizes[own].sum()]
        if len(options) <= _FEWEST_TRIED or len(dependent) == 0:
            return options
        order = np.argsort(self._trips.to_first[dependent], kind="stable")
        table = self._table(options, dependent[order[-_TESTED_FIRST:]])
        return options[(table <= self._limit).all(axis=1)]

    def _table(self, sites: Ints, features: Ints) -> Floats:
        return self._problem.distances.take(sites, features).block(np.arange(len(sites)))
