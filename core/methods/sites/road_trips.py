"""Distances from sites to features along roads, which may be one-way."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...progress import Progress
from ...space.kinds.roads.catchments import SplitNetwork
from ...space.kinds.roads.searches import block_of, paired_costs
from ...space.kinds.roads.stops import Stops
from .problem import BLOCK_SIZE, NOT_SERVED, Distances, Pairs


@dataclass(frozen=True)
class RoadTrips(Distances):
    sites: Stops
    features: Stops
    pause: Progress  # lets a long block be cancelled

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sites), len(self.features)

    def block(self, sites: Ints) -> Floats:
        return block_of(self.sites.take(sites), self.features, self.pause)

    def take(self, sites: Ints | None = None, features: Ints | None = None) -> RoadTrips:
        return RoadTrips(
            self.sites if sites is None else self.sites.take(sites),
            self.features if features is None else self.features.take(features),
            self.pause,
        )

    def from_features(self) -> RoadTrips:
        return RoadTrips(self.features, self.features, self.pause)

    def within(self, radius: float, progress: Progress) -> Pairs:
        found = []
        for part in blocks(len(self.sites), BLOCK_SIZE // len(self.features), progress):
            sites = self.sites.take(np.arange(part.start, part.stop))
            table = block_of(sites, self.features, self.pause, radius)
            rows, features = np.nonzero(table <= radius)
            found.append((rows + part.start, features, table[rows, features]))
        return Pairs(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def nearest(self, count: int, progress: Progress) -> tuple[Ints, Floats]:
        if count > 1:
            return super().nearest(count, progress)
        split = SplitNetwork.of(Stops.joined([self.sites, self.features]))
        progress(0.5)
        sites, trips = split.catchments(np.arange(len(self.sites)))
        nodes = split.node_of[len(self.sites) :]
        sites = sites[nodes]
        trips = trips[nodes]
        # Among one-way streets, a site and a feature on one spot may have different stops.
        spots, first = np.unique(self.sites.spots, return_index=True)
        at = np.minimum(np.searchsorted(spots, self.features.spots), len(spots) - 1)
        at_site = spots[at] == self.features.spots
        sites[at_site] = first[at[at_site]]
        trips[at_site] = 0
        return sites[:, None], trips[:, None]

    def paired(self, sites: Ints, progress: Progress) -> Floats:
        trips = np.full(len(sites), np.nan)
        served = np.flatnonzero(sites != NOT_SERVED)
        trips[served] = paired_costs(self.sites, sites[served], self.features, served, progress)
        return trips
