"""Which site covers which feature, as a sparse matrix, and the greedy cover of one."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from .....arraytypes import Bools, Floats, Ints
from .....progress import Progress

SparseMatrix = Any  # scipy.sparse.csr_matrix, which has no type stubs
NO_SITES: Ints = np.empty(0, dtype=np.int64)
ROUNDING = 1e-12  # relative; sums of weights that are so close count as equal
_STEPS_BETWEEN_CHECKS = 4096  # for cancelling


@dataclass(frozen=True)
class Coverage:
    """Its entries are all 1, so its products are plain sums, with the same bits on any system."""

    by_site: SparseMatrix  # a row for each site, and a column for each feature

    @staticmethod
    def of(sites: Ints, features: Ints, shape: tuple[int, int]) -> Coverage:
        """From pairs that are sorted by site, and then by feature."""
        starts = np.searchsorted(sites, np.arange(shape[0] + 1))
        return Coverage(scipy.sparse.csr_matrix((np.ones(len(sites)), features, starts), shape))

    @property
    def site_count(self) -> int:
        return int(self.by_site.shape[0])

    @property
    def feature_count(self) -> int:
        return int(self.by_site.shape[1])

    @property
    def pair_count(self) -> int:
        return int(self.by_site.nnz)

    @cached_property
    def by_feature(self) -> SparseMatrix:
        return self.by_site.T.tocsr()

    @cached_property
    def features_of(self) -> list[Ints]:
        """The features that each site covers."""
        return rows_of(self.by_site)

    def sites_of(self, feature: int) -> Ints:
        """The sites that cover a feature."""
        starts = self.by_feature.indptr
        sites: Ints = self.by_feature.indices[starts[feature] : starts[feature + 1]]
        return sites

    @cached_property
    def site_sizes(self) -> Ints:
        """How many features each site covers."""
        return np.asarray(np.diff(self.by_site.indptr), dtype=np.int64)

    @cached_property
    def choices(self) -> Ints:
        """How many sites cover each feature."""
        return np.bincount(self.by_site.indices, minlength=self.feature_count)

    def take(self, sites: Ints | None = None, features: Ints | None = None) -> Coverage:
        """The same for some sites and features, both rising. None is all."""
        matrix = self.by_site if sites is None else self.by_site[sites]
        return Coverage(matrix if features is None else matrix[:, features])

    def covered(self, sites: Ints) -> Bools:
        reached = np.zeros(self.feature_count, dtype=bool)
        reached[self.by_site[sites].indices] = True
        return reached

    def weight_covered(self, sites: Ints, weights: Floats) -> float:
        return float(weights[self.covered(sites)].sum())


def rows_of(matrix: SparseMatrix) -> list[Ints]:
    """The columns of each row's entries."""
    columns = matrix.indices.astype(np.intp)  # numpy would convert them at every look-up
    return [columns[start:stop] for start, stop in pairwise(matrix.indptr.tolist())]


def greedy_sites(
    coverage: Coverage,
    weights: Floats,
    progress: Progress,
    *,
    start: Ints = NO_SITES,
    count: float = np.inf,
    enough: float = np.inf,
    favour: Floats | None = None,
) -> Ints:
    """Adds to `start` the site that covers the most new weight, times its `favour`, and so on.

    It ends at `count` sites, at `enough` weight, or when no site adds anything. A site's gain can
    only fall, so it is brought up to date only when it heads the queue (Minoux's lazy greedy).
    """
    favour = np.ones(coverage.site_count) if favour is None else favour
    covered = coverage.covered(start)
    total = float(weights[covered].sum())
    left = np.where(covered, 0.0, weights)
    merits = (coverage.by_site @ left) * favour
    queue = [(-merit, site) for site, merit in enumerate(merits.tolist()) if merit > 0]
    heapq.heapify(queue)
    chosen = start.tolist()
    steps = 0
    while queue and len(chosen) < count and total < enough:
        steps += 1
        if steps % _STEPS_BETWEEN_CHECKS == 0:
            progress(0)
        site = heapq.heappop(queue)[1]
        features = coverage.features_of[site]
        gain = float(left[features].sum())
        merit = gain * float(favour[site])
        if gain == 0:
            continue
        if queue and merit < -queue[0][0]:
            heapq.heappush(queue, (-merit, site))
        else:
            chosen.append(site)
            total += gain
            left[features] = 0
    return np.array(chosen, dtype=np.int64)


def without_spare_sites(coverage: Coverage, sites: Ints) -> Ints:
    """Drops, from the last to the first, each site whose features all have another."""
    chosen = coverage.take(sites)
    times_covered = chosen.choices.copy()
    needed = np.ones(len(sites), dtype=bool)
    for place in reversed(range(len(sites))):
        features = chosen.features_of[place]
        if (times_covered[features] > 1).all():
            times_covered[features] -= 1
            needed[place] = False
    return sites[needed]
