"""Quick fits of one small space, for the many class counts that CLUSTERS=0 tries.

Each count also starts from the fit of the next lower one, with its worst classes split. That start
is seldom beaten, so few restarts and relocations are needed.
"""

from __future__ import annotations

import numpy as np

from ...centres.lloyd import Lloyd, LloydFit
from ...centres.seeding import seed_centres
from ...effort import Effort
from ...progress import Progress
from ...space.partition import Partition
from ...space.space import Space
from .kmeans import as_partition, runs_in_budget, transferred_if_small
from .moves import relocate, with_splits

# These were set by trial. `benchmarks/bench_reuse.py quality` measures the counts that they give.
_TOLERANCE = 2e-4  # of the error: Lloyd's iteration stops once a step gains less
_MOST_RESTARTS = 3
_MOST_RELOCATIONS = 30
_PATIENCE = 2  # vain relocations after which the search stops
_VAIN_GAIN = 1e-2  # of the error: a relocation that gains less was in vain
_FEW_MEMBERS = 15  # objects a class, below which Hartigan's move can change the choice


class CountTrials:
    """It remembers its fits, so the counts should come in rising order."""

    def __init__(self, space: Space, effort: Effort, seed: int) -> None:
        self._lloyd = Lloyd(space)
        self._effort = effort
        self._rng = np.random.default_rng(seed)
        self._fits: dict[int, LloydFit] = {}  # by count

    def partition(self, clusters: int, progress: Progress) -> Partition:
        space = self._lloyd.space
        if clusters == len(space):
            return Partition(np.arange(clusters), space.points, 0.0)
        best = self._best_start(clusters, progress.part(0, 0.5))
        best = self._relocated(best, progress.part(0.5, 1))
        if len(space) < _FEW_MEMBERS * clusters:
            best = transferred_if_small(self._lloyd, best, progress.part(1, 1))
        self._fits[clusters] = best
        return as_partition(best)

    def _best_start(self, clusters: int, progress: Progress) -> LloydFit:
        space = self._lloyd.space
        affordable = runs_in_budget(self._effort, len(space), len(space), clusters)
        restarts = self._effort.restarts or min(affordable, _MOST_RESTARTS)
        starts = [seed_centres(space, clusters, self._rng, progress) for _ in range(restarts)]
        lower = max((count for count in self._fits if count < clusters), default=None)
        if lower is not None:
            grown = with_splits(space, self._fits[lower], clusters - lower, self._rng)
            if len(grown) == clusters:  # too few classes may have had members to split
                starts.append(grown)
        fits = [self._lloyd.run(start, _TOLERANCE, progress) for start in starts]
        return min(fits, key=lambda fit: fit.error)

    def _relocated(self, best: LloydFit, progress: Progress) -> LloydFit:
        patience = _PATIENCE
        for _ in range(_MOST_RELOCATIONS):
            fit = relocate(self._lloyd, best, 1, _TOLERANCE, self._rng, progress)
            if fit.error >= best.error * (1 - _VAIN_GAIN):
                patience -= 1
            if fit.error < best.error:
                best = fit
            if patience == 0:
                break
        return best
