"""The most weight that a number of sites can cover, and the fewest sites for a given weight.

The first is Church and ReVelle's maximal covering location problem. The second solves it for one
count after another.
"""

from __future__ import annotations

import numpy as np

from .....arraytypes import Floats, Ints
from .....progress import Progress
from ...work import Work
from .annealing import anneal
from .coverage import NO_SITES, ROUNDING, Coverage, greedy_sites
from .fewest import Cover, fewest_sites
from .proofs import Verdict, seek_weight
from .reduction import merge_like_features, useful_sites
from .relaxation import SAFETY, Market, Relaxation, fewest_for_weight, relax_most, rounded_down
from .swaps import OpenSites

_BOUND_SHARE = 0.2  # of the ticks, for the relaxation
_PROOF_SHARE = 0.3  # of the ticks, in addition
_TICKS_A_PAIR = 1000.0  # the most that a search gets: a small cover needs no long one
_FAVOURS = (0.01, 0.1, 1.0)  # of a site that the relaxation never chose; each makes one start
_NEARLY_ALL = 0.98  # of the weight: from here on a full cover is a good start
_COUNTS_TRIED = 3  # about how many counts a partial cover searches at


def most_weight(
    coverage: Coverage, weights: Floats, count: int, ticks: float, progress: Progress, *, seed: int
) -> Cover:
    """At most `count` sites: fewer only if more would cover nothing more."""
    if count == 0 or coverage.pair_count == 0:
        return Cover(NO_SITES, 0.0)
    search = _Search(coverage, weights, seed, ticks, progress)
    sites = search.greedy(count=count)
    relaxed = search.relax(count, sites, progress.part(0, _BOUND_SHARE))
    bound = rounded_down(relaxed.bound, search.weights)
    starts = [sites, *search.guided_starts(relaxed, count)]
    if bound >= _NEARLY_ALL * search.total:
        starts.append(search.shrunk(search.full_cover(count, progress.part(0.2, 0.5)), count))
    sites = search.improved(starts, relaxed, bound, progress.part(0.5, 0.8))
    while (better := search.weight(sites) * (1 + SAFETY / 2)) <= bound:
        verdict = search.seek(relaxed, count, better, progress.part(0.8, 1))
        if verdict.is_impossible:
            break
        if verdict.sites is None:
            return Cover(search.numbers[sites], bound)
        sites = search.greedy(start=verdict.sites, count=count)
    return Cover(search.numbers[sites], search.weight(sites))


def fewest_for_share(
    coverage: Coverage,
    weights: Floats,
    enough: float,
    ticks: float,
    progress: Progress,
    *,
    seed: int,
) -> Cover:
    """The fewest sites that cover `enough` weight, which all sites together must."""
    if enough <= 0 or coverage.pair_count == 0:
        return Cover(NO_SITES, 0.0)
    search = _Search(coverage, weights, seed, ticks / _COUNTS_TRIED, progress)
    best = search.greedy(enough=enough)
    if enough >= _NEARLY_ALL * search.total:
        best = min(
            best, search.trimmed(search.full_cover(0, progress.part(0, 0.3)), enough), key=len
        )
    bound = 1
    progress = progress.part(0.3, 1)
    tries = 0
    while len(best) > bound:
        step = progress.step(min(tries, _COUNTS_TRIED), _COUNTS_TRIED + 1)
        tries += 1
        if tries > _COUNTS_TRIED:
            search.ticks /= 2  # so that the sum stays bounded however many counts succeed
        count = len(best) - 1
        sites = search.shrunk(best, count)
        relaxed = search.relax(count, sites, step.part(0, _BOUND_SHARE))
        bound = max(bound, fewest_for_weight(search.market, relaxed, search.weights, enough))
        if bound > count:
            break
        starts = [sites, *search.guided_starts(relaxed, count)]
        # With many sites, one fewer is soon found, and the search goes on to spare several.
        goal = enough if count - bound < _COUNTS_TRIED else relaxed.bound
        sites = search.improved(starts, relaxed, goal, step.part(_BOUND_SHARE, 1))
        if search.weight(sites) < enough:
            verdict = search.seek(relaxed, count, enough, step.part(1, 1))
            if verdict.is_impossible:
                bound = len(best)
            if verdict.sites is None or search.weight(verdict.sites) < enough:
                break
            sites = verdict.sites
        best = search.trimmed(sites, enough)
    return Cover(search.numbers[best], bound)


class _Search:
    """A cover without its needless sites and with like features merged, and steps to solve it."""

    def __init__(
        self, coverage: Coverage, weights: Floats, seed: int, ticks: float, progress: Progress
    ) -> None:
        self._seed = seed
        self.numbers = useful_sites(coverage, progress)  # of our sites, in the whole cover
        self.coverage, self.weights = merge_like_features(coverage.take(self.numbers), weights)
        self.market = Market(self.coverage)
        self.total = float(self.weights.sum())
        self.ticks = min(ticks, _TICKS_A_PAIR * self.coverage.pair_count)
        self._proof_work = Work(ticks * _PROOF_SHARE, progress)
        self._check = progress.part(0, 0)

    def weight(self, sites: Ints) -> float:
        return self.coverage.weight_covered(sites, self.weights)

    def greedy(self, count: float = np.inf, enough: float = np.inf, start: Ints = NO_SITES) -> Ints:
        return greedy_sites(
            self.coverage, self.weights, self._check, start=start, count=count, enough=enough
        )

    def full_cover(self, enough: int, progress: Progress) -> Ints:
        return fewest_sites(
            self.coverage, self.ticks, progress, seed=self._seed, enough=enough
        ).sites

    def relax(self, count: int, known: Ints, progress: Progress) -> Relaxation:
        ticks = self.ticks * _BOUND_SHARE
        return relax_most(self.market, self.weights, count, self.weight(known), ticks, progress)

    def guided_starts(self, relaxed: Relaxation, count: int) -> list[Ints]:
        """Greedy covers that favour the sites which the relaxation chose."""
        return [
            greedy_sites(
                self.coverage, self.weights, self._check, count=count, favour=relaxed.shares + least
            )
            for least in _FAVOURS
        ]

    def shrunk(self, sites: Ints, count: int) -> Ints:
        """`sites` without the least useful, so that at most `count` are left."""
        state = OpenSites(self.coverage, self.weights, sites)
        for _ in range(len(sites) - count):
            self._check(0)
            state.close_cheapest()
        return state.sites()

    def trimmed(self, sites: Ints, enough: float) -> Ints:
        """`sites` without the least useful, for as long as `enough` weight stays covered."""
        state = OpenSites(self.coverage, self.weights, sites)
        while len(sites) > 1:
            self._check(0)
            state.close_cheapest()
            if self.total - state.uncovered_weight < enough + ROUNDING * self.total:
                return state.sites() if self.weight(state.sites()) >= enough else sites
            sites = state.sites()
        return sites

    def improved(
        self, starts: list[Ints], relaxed: Relaxation, goal: float, progress: Progress
    ) -> Ints:
        """The best start, annealed until it covers `goal` or the ticks are spent."""
        start = max(starts, key=self.weight)
        goal *= 1 - SAFETY if goal >= relaxed.bound else 1
        if self.weight(start) >= goal:
            return start
        promising = np.union1d(self._promising(relaxed, len(start), self.weight(start)), start)
        coverage, weights = merge_like_features(self.coverage.take(promising), self.weights)
        found = anneal(
            coverage,
            weights,
            np.searchsorted(promising, start),
            relaxed.shares[promising],
            goal,
            self._seed,
            self.ticks,
            progress,
        )
        return promising[found]

    def seek(self, relaxed: Relaxation, count: int, enough: float, progress: Progress) -> Verdict:
        """Branches for `count` sites that cover `enough`. All calls share one allowance."""
        promising = self._promising(relaxed, count, enough)
        coverage = self.coverage.take(promising)
        self._proof_work.progress = progress
        verdict = seek_weight(
            coverage, self.weights, count, enough, relaxed.prices, self._proof_work
        )
        return verdict if verdict.sites is None else Verdict(promising[verdict.sites])

    def _promising(self, relaxed: Relaxation, count: int, known: float) -> Ints:
        """The sites that can be in a cover of more than `known` weight.

        To open another in place of the least of the `count` best lowers the bound to that or less.
        """
        least_chosen = np.sort(relaxed.worths)[-min(count, len(relaxed.worths))]
        bound_with = relaxed.bound - np.maximum(least_chosen - relaxed.worths, 0)
        return np.flatnonzero(bound_with * (1 + SAFETY) > known)
