"""Stops: the points at which features join the network."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....arraytypes import Array, Floats, Ints
from .network import Network, rounded


@dataclass(frozen=True)
class Stops:
    """One for each feature. Pairs of rows are about the tail of its edge, and then the head."""

    network: Network
    edges: Ints
    offsets: Floats  # the length from the edge's tail
    hops: Floats  # the cost of the straight way between the feature and its stop
    places: Floats  # of the features, on the ground
    # Their coordinates as x + iy, which compare and sort as one value. Features on one spot are at
    # no distance from each other, as they need no road.
    spots: Array

    def __len__(self) -> int:
        return len(self.edges)

    def take(self, rows: Ints) -> Stops:
        return Stops(
            self.network,
            self.edges[rows],
            self.offsets[rows],
            self.hops[rows],
            self.places.take(rows, axis=0),
            self.spots[rows],
        )

    @staticmethod
    def joined(lists: list[Stops]) -> Stops:
        return Stops(
            lists[0].network,
            np.concatenate([stops.edges for stops in lists]),
            np.concatenate([stops.offsets for stops in lists]),
            np.concatenate([stops.hops for stops in lists]),
            np.concatenate([stops.places for stops in lists]),
            np.concatenate([stops.spots for stops in lists]),
        )

    @property
    def xy(self) -> Floats:
        return np.column_stack((self.spots.real, self.spots.imag))

    @cached_property
    def ends(self) -> Ints:
        return self.network.ends.take(self.edges, axis=1)

    @cached_property
    def along(self) -> Floats:
        """The cost of the stretch between the tail and the stop: forward, and backward."""
        return rounded(self.offsets * self.network.paces.take(self.edges, axis=1))

    @cached_property
    def leaving(self) -> Floats:
        """The cost from the stop to each end; infinite against a one-way street."""
        to_head = self.network.costs[0, self.edges] - self.along[0]
        costs = np.stack((self.along[1], to_head))
        return np.where(self.network.is_open[::-1, self.edges] | (costs == 0), costs, np.inf)

    @cached_property
    def arriving(self) -> Floats:
        """The cost from each end to the stop."""
        from_head = self.network.costs[1, self.edges] - self.along[1]
        costs = np.stack((self.along[0], from_head))
        return np.where(self.network.is_open[:, self.edges] | (costs == 0), costs, np.inf)


def within_edge(sources: Stops, first: Ints, targets: Stops, second: Ints) -> Floats:
    """The cost from stop to stop without passing a junction, for pairs that share an edge."""
    way = np.where(targets.offsets[second] >= sources.offsets[first], 0, 1)
    costs = np.abs(targets.along[way, second] - sources.along[way, first])
    is_open = sources.network.is_open[way, sources.edges[first]]
    return np.where(is_open | (costs == 0), costs, np.inf)
