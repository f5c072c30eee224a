"""Opens, closes and swaps the sites of a cover with capacities."""

from __future__ import annotations

import heapq
from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ....progress import Progress
from ..problem import Problem
from .goal import Goal
from .loads import Loads
from .matrix.coverage import ROUNDING, Coverage

_STEP_TICKS = 60.0
_PAIR_TICKS = 0.002
_FEATURE_TICKS = 0.003
_SITES_TRIED = 4  # for opening in one step, of which the most promising is taken
_NEIGHBOUR_ODDS = 0.7  # that the site which makes way is one near the site that opens
_DETOUR_ODDS = 0.3  # that a site opens by a served feature, to free its site for a waiting one
_PATIENCE = 40  # steps without a gain, after which one that loses is taken


@dataclass(frozen=True)
class Served:
    sites: Ints  # the open ones
    site_of: Ints
    weight: float


class LoadSearch:
    """`best` is the best that has been seen, which need not meet the goal."""

    def __init__(
        self, problem: Problem, coverage: Coverage, goal: Goal, progress: Progress
    ) -> None:
        if problem.capacities is None:
            raise TypeError("This search is for sites with capacities.")
        self._problem = problem
        self._capacities = problem.capacities
        self._coverage = coverage
        self._goal = goal
        self._check = progress.part(0, 0)
        self._generator = np.random.default_rng(goal.seed)
        # All must be served whatever they weigh, and the large ones are the hard ones.
        self._stakes = problem.weights
        if goal.is_full:
            self._stakes = 1 + problem.sizes / (problem.sizes.mean() or 1)
        self._loads = Loads(coverage, self._stakes, problem.sizes, problem.capacities, self._check)
        self.best = self._snapshot()

    def build(self, start: Ints) -> None:
        """Opens the existing sites and `start`, and then more until the goal is met."""
        loads = self._loads
        for site in np.union1d(np.flatnonzero(self._problem.existing), start).tolist():
            loads.open(site)
        while True:
            blocked = loads.serve_waiting(evicting=True)
            loads.keep()
            if self._is_done() or not (self._open_for_waiting() or self._open_beside(blocked)):
                break
        self.best = self._snapshot()

    def improve(self, bound: float, ticks: float, progress: Progress) -> None:
        """Swaps sites, and closes one whenever the goal is met, until `bound` or `ticks`."""
        loads = self._loads
        start = loads.ticks
        failures = 0
        while loads.ticks - start < ticks and not self._reaches(bound):
            progress((loads.ticks - start) / ticks)
            movable = [site for site in loads.members if not self._problem.existing[site]]
            loads.ticks += _STEP_TICKS + len(movable) / 4 + _FEATURE_TICKS * len(loads.waiting)
            if self._goal.count is None and self._meets(self._weight(), loads.waiting.any()):
                if not movable:
                    break
                loads.close(self._lightest(movable))
                loads.serve_waiting(evicting=True)
            elif not loads.waiting.any():
                break
            elif self._swap(movable, forced=failures >= _PATIENCE):
                failures = 0
            else:
                failures += 1
            loads.keep()
            self._note_best()

    def is_met(self) -> bool:
        """Whether `best` serves as much as was asked."""
        return self._meets(self.best.weight, bool((self.best.site_of < 0).any()))

    def _meets(self, weight: float, any_waiting: bool | np.bool_) -> bool:
        if self._goal.is_full:
            return not any_waiting
        return self._goal.count is not None or weight >= self._goal.enough(self._problem)

    def _reaches(self, bound: float) -> bool:
        if self._goal.count is None:
            return len(self.best.sites) <= bound and self.is_met()
        return self.best.weight >= bound * (1 - ROUNDING)

    def _is_done(self) -> bool:
        if self._goal.count is None:
            return self._meets(self._weight(), self._loads.waiting.any())
        return len(self._loads.members) >= self._goal.count or not self._loads.waiting.any()

    def _weight(self) -> float:
        return float(self._problem.weights[self._loads.waiting == 0].sum())

    def _snapshot(self) -> Served:
        site_of = np.array(self._loads.site_of, dtype=np.int64)
        return Served(self._loads.sites(), site_of, self._weight())

    def _note_best(self) -> None:
        weight = self._weight()
        if self._goal.count is None and self._meets(weight, self._loads.waiting.any()):
            if len(self._loads.members) < len(self.best.sites) or not self.is_met():
                self.best = self._snapshot()
        elif weight > self.best.weight * (1 + ROUNDING) and (self._goal.count or not self.is_met()):
            self.best = self._snapshot()

    def _promise(self, site: int) -> float:
        """About how much waiting weight a site could take."""
        features = self._coverage.features_of[site]
        waiting = self._loads.waiting[features]
        wanted = float(self._problem.sizes[features[waiting > 0]].sum())
        self._loads.ticks += _STEP_TICKS / 6 + 4 * _PAIR_TICKS * len(features)
        capacity = float(self._capacities[site])
        return float(waiting.sum()) * (1.0 if wanted <= capacity else capacity / wanted)

    def _open_for_waiting(self) -> bool:
        """Opens sites greedily, and fills each. It stops halfway, to let chains do more."""
        loads = self._loads
        upper = self._coverage.by_site @ loads.waiting
        queue = [(-merit, site) for site, merit in enumerate(upper.tolist()) if merit > 0]
        heapq.heapify(queue)
        left = self._weight_to_go() / 2
        opened = False
        while queue and left >= 0 and len(loads.members) != self._goal.count:
            self._check(0)
            site = heapq.heappop(queue)[1]
            merit = 0.0 if site in loads.members else self._promise(site)
            if merit > 0 and queue and merit < -queue[0][0]:
                heapq.heappush(queue, (-merit, site))
            elif merit > 0:
                features = self._coverage.features_of[site]
                features = features[loads.waiting[features] > 0]
                if self._problem.sizes[features].min() > self._capacities[site]:
                    continue
                # Those with few other sites go first.
                order = np.lexsort((self._coverage.choices[features], -loads.waiting[features]))
                loads.open(site)
                loads.fill(site, features[order].tolist())
                loads.keep()
                left -= float(self._stakes[list(loads.members[site])].sum())
                opened = True
        return opened

    def _weight_to_go(self) -> float:
        if self._goal.count is None and not self._goal.is_full:
            return self._goal.enough(self._problem) - self._weight()
        return float(self._loads.waiting.sum())

    def _open_beside(self, blocked: list[int]) -> bool:
        """Opens the site that could take the most from full sites that keep features waiting."""
        stuck: Floats = np.zeros(self._coverage.feature_count)
        for site in blocked:
            features = list(self._loads.members[site])
            stuck[features] = self._problem.sizes[features]
        relief = np.minimum(self._coverage.by_site @ stuck, self._capacities)
        relief[self._loads.sites()] = 0
        if relief.max() <= 0:
            return False
        self._loads.open(int(relief.argmax()))
        return True

    def _swap(self, movable: list[int], *, forced: bool) -> bool:
        """Tries one swap in aid of a waiting feature. Returns whether it gained, or was forced."""
        loads = self._loads
        feature = self._draw(np.flatnonzero(loads.waiting))
        if self._goal.is_full:  # one that keeps waiting will in the end displace others
            loads.stress(feature, float(self._stakes[feature]))
        before = float(loads.waiting.sum())
        entering = self._entering(feature)
        if entering is not None and movable:
            loads.open(entering)
            loads.close(self._leaving(entering, movable))
        loads.serve_waiting(evicting=True)
        after = float(loads.waiting.sum())
        if after > before and not forced:
            loads.undo()
        return forced or after < before * (1 - ROUNDING)

    def _entering(self, feature: int) -> int | None:
        members = self._loads.members
        sites = self._coverage.sites_of(feature)
        busy = members.get(self._draw(sites)) if len(sites) else None
        if busy and (len(sites) == 1 or self._generator.random() > _DETOUR_ODDS):
            sites = self._coverage.sites_of(self._draw(list(busy)))
        drawn = [
            self._draw(sites) for _ in range(min(_SITES_TRIED, len(sites) // 2 + 1)) if len(sites)
        ]
        closed = [site for site in drawn if site not in members]
        return max(closed, key=self._promise) if closed else None

    def _leaving(self, entering: int, movable: list[int]) -> int:
        if self._generator.random() < _NEIGHBOUR_ODDS:
            features = self._coverage.features_of[entering]
            for _ in range(_SITES_TRIED):
                neighbour = self._loads.site_of[self._draw(features)]
                if neighbour >= 0 and not self._problem.existing[neighbour]:
                    return neighbour
        return self._lightest([self._draw(movable) for _ in range(_SITES_TRIED)])

    def _lightest(self, sites: list[int]) -> int:
        """The open site that serves the least."""
        loads = self._loads
        loads.ticks += sum(len(loads.members[site]) for site in sites) / 16
        return min(sites, key=lambda site: sum(loads.weights[one] for one in loads.members[site]))

    def _draw(self, among: Ints | list[int]) -> int:
        return int(among[int(self._generator.random() * len(among))])
