"""Searches for the connected regions with the least error.

A run merges neighbours by Ward's method, and then undoes the merging level by level, moving
first large blocks and last single objects across the borders. Later runs start from what two
earlier ones agree on.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ....arraytypes import Ints
from ....progress import Progress
from ....trees.spanning_tree import components
from .graph import Graph
from .merging import MergePlan
from .run import Aim, Zoning, one_run
from .windows import REGIONS_A_WINDOW, redrawn_by_windows

# All of these were set by trial; the comparisons in docs/methods/ guard them.
KEPT = 8  # different results from which later runs start
FRESH = 0.4  # the share of the runs that start from nothing
RESCUES = 12  # more runs, while no result has all its regions within the limits
MOST_FAILURES = 24  # runs, after which the limits are given up
TIGHT_RESCUES = 3  # tight runs are long, so they get as many again as were planned, and these
AGREEING = 7  # first runs that settle the matter, if they all give the same regions
TINY_GRAPH_RUNS = 15  # a tiny graph has few answers: it gets at most these runs,
NODE_PAIRS_A_RUN = 40  # and one more for so many pairs of nodes

# Noise on the costs of merges, as in MergePlan.
SLIGHT_NOISE = 0.2
FRESH_NOISE = (0.3, 1.2)  # the range from which a fresh run draws it
DETOUR_NOISE = 1.0
DETOUR_STEPS = (-2, -1, 1, 2)  # regions more or fewer
DETOUR_CHANCE = 0.5
EVENNESS_STEPS = 3  # the first rescues raise the evenness to 1 in so many steps,
RESCUE_EVENNESS = (0.3, 1)  # and later ones draw it from this range
TIGHT_EVENNESS = 0.5
WHOLE_EVERY = 4  # of the runs by windows, one in so many lets sizes flow across the whole layer


def best_regions(
    graph: Graph,
    count: int,
    aim: Aim,
    *,
    runs: int,
    seed: int,
    progress: Progress,
    quotas: Ints | None = None,
    start: Zoning | None = None,
) -> Zoning:
    """The graph may have no more pieces than `count`, and no fewer nodes.

    `quotas` are as in MergePlan. With a `start`, all the runs go into improving that.
    """
    pieces = int(components(len(graph), graph.pairs).max()) + 1
    search = _Search(graph, count, aim, pieces, quotas, np.random.default_rng(seed))
    runs = min(runs, TINY_GRAPH_RUNS + len(graph) ** 2 // NODE_PAIRS_A_RUN)
    if count in (pieces, len(graph)):  # there is only one answer
        runs = 1
    fresh_runs = FRESH * runs if start is None else 0
    rescues = runs + TIGHT_RESCUES if aim.tight else RESCUES
    by_windows = aim.tight and count >= 2 * REGIONS_A_WINDOW
    kept = [start or search.run(search.plain, progress.step(0, runs))]  # the best first
    for run in range(1, runs + rescues):
        failed = kept[0].breach > 0
        if run >= (MOST_FAILURES if failed else runs):
            break
        if run == AGREEING and len(kept) == 1 and not failed:
            break
        part = progress.step(min(run, runs - 1), runs)
        if by_windows and run % WHOLE_EVERY != 0:
            result = search.by_windows(kept[0], part)
        elif by_windows and not failed:
            result = search.from_earlier(kept[:1], part)
        elif failed:
            result = search.rescue(run, kept[0], part)
        elif run < fresh_runs:
            result = search.afresh(run, part)
        else:
            result = search.from_earlier(kept, part)
        if all(result.adds_to(other) for other in kept):
            kept = sorted([*kept, result])[:KEPT]
    return kept[0]


@dataclass(frozen=True)
class _Search:
    """The kinds of run."""

    graph: Graph
    count: int
    aim: Aim
    pieces: int
    quotas: Ints | None
    rng: np.random.Generator

    @property
    def plain(self) -> MergePlan:
        evenness = TIGHT_EVENNESS if self.aim.tight else 0.0
        return MergePlan(self.count, self.aim.limits[0], evenness=evenness, quotas=self.quotas)

    def run(self, plan: MergePlan, progress: Progress) -> Zoning:
        return one_run(self.graph, plan, self.aim, self.rng, progress)

    def rescue(self, run: int, nearest: Zoning, progress: Progress) -> Zoning:
        """Merges small blocks first, so that the regions may come within the limits."""
        if self.aim.tight and run % 2 == 0:
            return self.run(replace(self.plain, noise=DETOUR_NOISE, zones=nearest.labels), progress)
        evenness = run / EVENNESS_STEPS
        if run > EVENNESS_STEPS:
            evenness = self.rng.uniform(*RESCUE_EVENNESS)
        evenness = max(evenness, self.plain.evenness)
        return self.run(replace(self.plain, noise=SLIGHT_NOISE, evenness=evenness), progress)

    def afresh(self, run: int, progress: Progress) -> Zoning:
        """Noisy merging, which in every other run also favours even sizes."""
        plan = replace(self.plain, noise=self.rng.uniform(*FRESH_NOISE))
        evenness = self.rng.random()
        return self.run(replace(plan, evenness=evenness) if run % 2 == 1 else plan, progress)

    def by_windows(self, best: Zoning, progress: Progress) -> Zoning:
        plan = replace(self.plain, noise=self.rng.uniform(*FRESH_NOISE))
        return redrawn_by_windows(self.graph, best, plan, self.aim, self.rng, progress)

    def from_earlier(self, kept: list[Zoning], progress: Progress) -> Zoning:
        """Starts from what two earlier results agree on, or from one of them by way of a detour."""
        one = self._favouring_the_best(kept)
        other = self._favouring_the_best(kept)
        if one is not other and self.rng.random() >= DETOUR_CHANCE:
            overlaps = one.labels * self.count + other.labels
            return self.run(replace(self.plain, noise=SLIGHT_NOISE, zones=overlaps), progress)
        back = replace(self.plain, noise=DETOUR_NOISE, zones=one.labels)
        if self.aim.tight:  # the limits allow no other count
            return self.run(back, progress)
        # A detour through another count lets one region dissolve and one form elsewhere.
        other_count = self.count + int(self.rng.choice(DETOUR_STEPS))
        other_count = min(max(other_count, self.pieces), len(self.graph))
        free = Aim()
        outward = MergePlan(other_count, free.limits[0], noise=DETOUR_NOISE, zones=one.labels)
        between = one_run(self.graph, outward, free, self.rng, progress.part(0, 0.5))
        return self.run(replace(back, zones=between.labels), progress.part(0.5, 1))

    def _favouring_the_best(self, kept: list[Zoning]) -> Zoning:
        return kept[int(len(kept) * self.rng.random() ** 2)]
