"""The fewest sites that cover every feature: the location set covering problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .....arraytypes import Ints
from .....progress import Progress
from ...work import Work
from .coverage import Coverage, greedy_sites, without_spare_sites
from .proofs import seek_full_cover
from .reduction import connected_parts, reduce_full_cover
from .relaxation import Market, relax_fewest, rounded_up
from .swaps import OpenSites

_BOUND_SHARE = 0.15  # of the ticks, for the relaxation
_SHARE_BEFORE_PROOF = 0.03  # of the search, after which a tighter bound may spare the rest
_WIDEST_GAP = 3  # sites, between a cover and its bound, that branching may hope to close
_PROOF_SHARE = 0.3  # of the ticks, in addition
_TICKS_A_PAIR = 1500.0  # the most that a search gets: a small cover needs no long one
_LEAST_FAVOUR = 0.02  # of a site that the relaxation never chose
_STEPS_BETWEEN_CHECKS = 256  # for cancelling


@dataclass(frozen=True)
class Cover:
    sites: Ints
    bound: float  # proven: no cover has fewer sites, or none of this count covers more weight


def fewest_sites(
    coverage: Coverage, ticks: float, progress: Progress, *, seed: int, enough: int = 0
) -> Cover:
    """Covers each feature that some site covers. It may stop once `enough` sites do.

    >>> three = Coverage.of(np.array([0, 0, 1, 2, 2]), np.array([0, 1, 1, 1, 2]), (3, 3))
    >>> fewest_sites(three, 1e6, Progress(), seed=0).sites.tolist()
    [0, 2]
    """
    coverage = coverage.take(features=np.flatnonzero(coverage.choices))
    forced, rest = reduce_full_cover(coverage, progress)
    sites = [forced]
    bound = float(len(forced))
    parts = sorted(connected_parts(rest), key=lambda part: part.coverage.pair_count)
    features = sum(part.coverage.feature_count for part in parts)
    done = 0.0
    for part in parts:
        share = part.coverage.feature_count / features
        spare = enough - sum(map(len, sites)) if part is parts[-1] else 0
        cover = _cover_part(
            part.coverage, ticks * share, progress.part(done, done + share), seed, spare
        )
        sites.append(part.sites[cover.sites])
        bound += cover.bound
        done += share
    return Cover(np.sort(np.concatenate(sites)), bound)


def _cover_part(
    coverage: Coverage, ticks: float, progress: Progress, seed: int, enough: int
) -> Cover:
    progress(0)
    proof_ticks = ticks * _PROOF_SHARE
    ticks = min(ticks, _TICKS_A_PAIR * coverage.pair_count)
    sites = without_spare_sites(coverage, greedy_sites(coverage, 1 / coverage.choices, progress))
    relaxed = relax_fewest(
        Market(coverage), len(sites), ticks * _BOUND_SHARE, progress.part(0, _BOUND_SHARE)
    )
    bound = rounded_up(relaxed.bound)
    if len(sites) <= max(bound, enough):
        return Cover(sites, bound)
    progress = progress.part(_BOUND_SHARE, 1)
    guided = greedy_sites(
        coverage,
        relaxed.prices + _LEAST_FAVOUR * relaxed.prices.mean(),
        progress,
        favour=relaxed.shares + _LEAST_FAVOUR,
    )
    search = _WeightingSearch(
        coverage, min(sites, without_spare_sites(coverage, guided), key=len), seed
    )
    search.run(max(bound, enough), ticks * _SHARE_BEFORE_PROOF, progress.part(0, 0.1))
    work = Work(proof_ticks, progress.part(0.1, 0.4))
    while max(bound, enough) < len(search.best) <= bound + _WIDEST_GAP:
        verdict = seek_full_cover(coverage, bound, relaxed.prices, work)
        if verdict.sites is not None:
            return Cover(verdict.sites, bound)
        if not verdict.is_impossible:
            break
        bound += 1
    search.run(max(bound, enough), ticks, progress.part(0.4, 1))
    return Cover(search.best, bound)


class _WeightingSearch:
    """Closes a site whenever all is covered, and swaps sites until all is covered again.

    Features that stay uncovered grow heavier, until covering them is worth uncovering others.
    This is the vertex weighting tabu search of Zhang, Lü, Su and others.
    """

    def __init__(self, coverage: Coverage, start: Ints, seed: int) -> None:
        self.best = start
        self._open = OpenSites(coverage, np.ones(coverage.feature_count), start)
        self._generator = np.random.default_rng(seed)

    def run(self, enough: float, ticks: float, progress: Progress) -> None:
        """Goes on until `enough` sites cover all, or `ticks` have been spent since the start."""
        state = self._open
        just_left = -1
        just_filled = 0
        steps = 0
        while len(self.best) > max(enough, 1) and state.ticks < ticks:
            steps += 1
            if steps % _STEPS_BETWEEN_CHECKS == 0:
                progress(state.ticks / ticks)
            uncovered = state.uncovered()
            if len(uncovered) == 0:
                self.best = state.sites()
                if len(self.best) > 1:
                    state.close_cheapest()
                continue
            feature = uncovered[int(self._generator.random() * len(uncovered))]
            entering = state.sites_for(feature, self._generator)
            if len(entering) > 1:
                entering = entering[entering != just_left]
            gain, site, slot = state.best_swap(entering, just_filled)
            if gain == -np.inf:  # the only open site is the one that just came
                gain, site, slot = state.best_swap(entering)
            just_left = state.swap(site, slot)
            just_filled = slot
            if gain <= 0:
                state.stress(state.uncovered())
