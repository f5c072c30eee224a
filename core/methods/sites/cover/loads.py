"""Who is served by which open site, when sites have capacities and a radius.

A feature that finds its sites full is served through a chain: one of their features moves to
another site, one of that site's to a third, and so on to a site with room. With equal sizes such
augmenting paths serve as much as can be served. With unequal ones that is bin packing, and they
are a heuristic.
"""

from __future__ import annotations

from collections import defaultdict, deque

import numpy as np

from ....arraytypes import Floats, Ints
from ....progress import Progress
from ..problem import NOT_SERVED
from .matrix.coverage import ROUNDING, Coverage

# Dictionaries stand for sets here, because they keep their order on every system.
Features = dict[int, None]

_MOST_LOOKED_AT = 24  # features, in a search for the best one to move between two sites
_MOST_EVICTED = 6  # features that make way for a heavier one
_TICKS_BETWEEN_CHECKS = 100_000  # for cancelling


class Loads:
    """Open sites and their features. Changes since `keep` can be undone."""

    def __init__(
        self,
        coverage: Coverage,
        weights: Floats,
        sizes: Floats,
        capacities: Floats,
        progress: Progress,
    ) -> None:
        self.coverage = coverage
        self.weights: list[float] = weights.tolist()
        self.waiting = weights.copy()  # each feature's weight, or 0 once it is served
        self.site_of = [NOT_SERVED] * len(weights)
        self.members: dict[int, Features] = {}  # of each open site
        self.ticks = 0.0
        self._sizes: list[float] = sizes.tolist()
        self._are_alike = bool(np.ptp(sizes) == 0)
        self._room: list[float] = (capacities * (1 + ROUNDING)).tolist()
        self._choices: list[tuple[int, ...]] = [()] * len(weights)  # each feature's open sites
        # For each open site and each other, the former's features that the latter covers.
        self._movable: dict[int, dict[int, Features]] = {}
        self._hopeful: Features = {}  # not served, but within the radius of an open site
        self._next_in_chain: dict[int, int] = {}  # where each site last passed a feature on to
        self._journal: list[tuple[int | None, int]] = []  # a feature and its former site, or a site
        self._progress = progress
        self._next_check = 0.0

    def sites(self) -> Ints:
        return np.array(sorted(self.members), dtype=np.int64)

    def keep(self) -> None:
        self._journal.clear()

    def undo(self, back_to: int = 0) -> None:
        while len(self._journal) > back_to:
            feature, site = self._journal.pop()
            if feature is None:
                self._toggle(site)
            else:
                self._put(feature, site)

    def stress(self, feature: int, more: float) -> None:
        """Makes a feature that is not served count for more."""
        self.weights[feature] += more
        self.waiting[feature] += more

    def open(self, site: int) -> None:
        self._journal.append((None, site))
        self._toggle(site)

    def close(self, site: int) -> None:
        for feature in list(self.members[site]):
            self.assign(feature, NOT_SERVED)
        self._journal.append((None, site))
        self._toggle(site)

    def assign(self, feature: int, site: int) -> None:
        self._journal.append((feature, self.site_of[feature]))
        self._put(feature, site)

    def fill(self, site: int, features: list[int]) -> None:
        """Gives an open site each of these waiting features that it still has room for."""
        for feature in features:
            if self._sizes[feature] <= self._room[site]:
                self.assign(feature, site)

    def serve_waiting(self, *, evicting: bool = False) -> list[int]:
        """Serves whom it can, heaviest first. Returns the full sites that stood in the way."""
        blocked: dict[int, float] = {}
        unyielding: dict[int, float] = {}
        sizes = self._sizes
        for feature in sorted(self._hopeful, key=lambda one: (-self.weights[one], -sizes[one])):
            if not self._serve(feature, blocked) and evicting:
                self._serve_by_evicting(feature, blocked, unyielding)
        return list(blocked)

    def _serve(self, feature: int, blocked: dict[int, float]) -> bool:
        """Searches breadth first for a chain. `blocked` has the least size that a site refused."""
        self._spend(1)
        if self._serve_as_before(feature, blocked):
            return True
        arrivals: dict[int, int] = dict.fromkeys(self._choices[feature], feature)
        queue = deque(arrivals)
        refused = {}
        while queue:
            site = queue.popleft()
            size = self._sizes[arrivals[site]]
            if size <= self._room[site]:
                self._shift(site, arrivals)
                return True
            if size >= blocked.get(site, np.inf):
                continue
            refused[site] = size
            self._spend(1 + len(self._movable[site]) / 4)
            for other, features in self._movable[site].items():
                if features and other not in arrivals:
                    leaving = self._smallest(features, size - self._room[site])
                    if leaving is not None:
                        arrivals[other] = leaving
                        queue.append(other)
        blocked.update(refused)
        return False

    def _serve_as_before(self, feature: int, blocked: dict[int, float]) -> bool:
        """Tries a site with room, or else the way that earlier chains took, without a search."""
        choices = self._choices[feature]
        site = max(choices, key=self._room.__getitem__, default=NOT_SERVED)
        if site == NOT_SERVED:
            return False
        arrivals = dict.fromkeys(choices, feature)
        passed = {site}
        while (lacking := self._sizes[arrivals[site]] - self._room[site]) > 0:
            self.ticks += 1
            other = self._next_in_chain.get(site, site)
            features = self._movable[site].get(other)
            if not features or site in blocked:
                return False
            leaving = self._smallest(features, lacking)
            if leaving is None or other in passed:
                return False
            passed.add(other)
            arrivals.setdefault(other, leaving)  # the feature goes straight to a site of its own
            site = other
        self._shift(site, arrivals)
        return True

    def _smallest(self, features: Features, least: float) -> int | None:
        """A small one of `features` that frees at least so much room."""
        best = None
        for looked_at, feature in enumerate(reversed(features)):
            size = self._sizes[feature]
            if size >= least and (best is None or size < self._sizes[best]):
                best = feature
            if self._are_alike or looked_at == _MOST_LOOKED_AT:
                break
        self.ticks += looked_at / 8
        return best

    def _shift(self, site: int, arrivals: dict[int, int]) -> None:
        """Makes the moves of a chain, from the site that has room back to the waiting feature."""
        while site != NOT_SERVED:
            feature = arrivals[site]
            former = self.site_of[feature]
            self.assign(feature, site)
            self._next_in_chain[former] = site
            site = former

    def _serve_by_evicting(
        self, feature: int, blocked: dict[int, float], unyielding: dict[int, float]
    ) -> None:
        """Takes the place of lighter features, if less weight is then left waiting.

        `unyielding` has the least size for which a site would not make way, for no lighter feature.
        """
        weights = self.weights
        sizes = self._sizes
        for site in self._choices[feature]:
            if sizes[feature] >= unyielding.get(site, np.inf):
                continue
            unyielding[site] = sizes[feature]
            own = self.members[site]
            self._spend(len(own) / 4)
            lighter = [
                one
                for one in own
                if (weights[one], sizes[one]) < (weights[feature], sizes[feature])
            ]
            lighter.sort(key=lambda one: weights[one] / (sizes[one] or ROUNDING))
            lacking = sizes[feature] - self._room[site]
            evicted = []
            for one in lighter[:_MOST_EVICTED]:
                if lacking > 0:
                    evicted.append(one)
                    lacking -= sizes[one]
            if lacking > 0:
                continue
            start = len(self._journal)
            for one in evicted:
                self.assign(one, NOT_SERVED)
            self.assign(feature, site)
            lost = sum(weights[one] for one in evicted if not self._serve(one, blocked))
            if lost < weights[feature]:
                del unyielding[site]
                return
            self.undo(start)

    def _put(self, feature: int, site: int) -> None:
        former = self.site_of[feature]
        choices = self._choices[feature]
        self._spend(2 + len(choices) / 2)
        if former == NOT_SERVED:
            self._hopeful.pop(feature, None)
        else:
            self._room[former] += self._sizes[feature]
            del self.members[former][feature]
            for other in choices:
                del self._movable[former][other][feature]
        self.site_of[feature] = site
        if site == NOT_SERVED:
            self._hopeful[feature] = None
            self.waiting[feature] = self.weights[feature]
        else:
            self._room[site] -= self._sizes[feature]
            self.members[site][feature] = None
            self.waiting[feature] = 0
            for other in choices:
                self._movable[site][other][feature] = None

    def _toggle(self, site: int) -> None:
        """Opens a closed site, or closes an open one that is empty."""
        features = self.coverage.features_of[site].tolist()
        self._spend(3 + len(features) / 2)
        if site in self.members:
            del self.members[site], self._movable[site]
            for feature in features:
                choices = self._choices[feature]
                self._choices[feature] = tuple(other for other in choices if other != site)
                if self.site_of[feature] != NOT_SERVED:
                    self._movable[self.site_of[feature]].pop(site, None)
                elif len(choices) == 1:
                    del self._hopeful[feature]
            return
        self.members[site] = {}
        self._movable[site] = defaultdict(dict)
        for feature in features:
            self._choices[feature] += (site,)
            if self.site_of[feature] == NOT_SERVED:
                self._hopeful[feature] = None
            else:
                self._movable[self.site_of[feature]][site][feature] = None

    def _spend(self, ticks: float) -> None:
        self.ticks += ticks
        if self.ticks > self._next_check:
            self._next_check = self.ticks + _TICKS_BETWEEN_CHECKS
            self._progress(0)
