"""Sends the served features of a cover with capacities on the shortest trips that fit."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ....arraytypes import Floats, Ints
from ....blocks import blocks
from ....progress import Progress
from ....space.space import members
from ..capacity.packing import allocate
from ..problem import BLOCK_SIZE, NOT_SERVED, Distances, Problem
from ..work import Work
from .model import spread_sample

_MOST_CELLS = 4_000_000  # sites x features in one allocation; a larger one is done by districts
_FEWEST_SITES = 8  # in a district, on average


@dataclass(frozen=True)
class _WithinRadius(Distances):
    """Distances by which a site cannot reach what is beyond the radius."""

    whole: Distances
    radius: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.whole.shape

    def block(self, sites: Ints) -> Floats:
        table = self.whole.block(sites)
        table[table > self.radius] = np.inf
        return table

    def take(self, sites: Ints | None = None, features: Ints | None = None) -> _WithinRadius:
        return _WithinRadius(self.whole.take(sites, features), self.radius)


def reallocate(
    problem: Problem, radius: float, sites: Ints, site_of: Ints, ticks: float, progress: Progress
) -> Ints:
    """The same features at the same `sites`, with trips that are no longer in total."""
    site_of = site_of.copy()
    served = np.flatnonzero(site_of != NOT_SERVED)
    if len(served) == 0:
        return site_of
    trips = problem.distances.paired(site_of, progress.part(0, 0))
    count, district_of = _districts(problem, sites, served, progress.part(0, 0))
    features_in = members(district_of[np.searchsorted(sites, site_of[served])], count)
    for district, slots in enumerate(members(district_of, count)):
        features = served[features_in[district]]
        if len(slots) < 2 or len(features) == 0:
            continue
        part = problem.take(sites[slots], features)
        part = replace(part, distances=_WithinRadius(part.distances, radius))
        work = Work(ticks / count, progress.step(district, count))
        found = allocate(part, work, exact_below=0)
        if found.site_of is not None and found.total < (trips[features] * part.weights).sum():
            site_of[features] = sites[slots][found.site_of]
    return site_of


def _districts(problem: Problem, sites: Ints, served: Ints, progress: Progress) -> tuple[int, Ints]:
    """How many groups of neighbouring sites there are, and each site's group."""
    wanted = min(np.sqrt(len(sites) * len(served) / _MOST_CELLS), len(sites) / _FEWEST_SITES)
    seats = served[spread_sample(len(served), max(int(np.ceil(wanted)), 1))]
    distances = problem.distances.take(sites, seats)
    nearest = [
        distances.block(np.arange(part.start, part.stop)).argmin(axis=1)
        for part in blocks(len(sites), BLOCK_SIZE // len(seats), progress)
    ]
    return len(seats), np.concatenate(nearest)
