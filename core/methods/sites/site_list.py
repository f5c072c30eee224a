"""The sites that a run is given, and the problem that they make with one group's features."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Array, Bools, Floats, Ints
from ...space.dataset import Dataset
from ...space.distinct import distinct
from ...space.kinds.roads.along_roads import AlongRoads
from ...space.kinds.roads.stops import Stops
from ...space.space import Space
from .distance_table import DistanceTable
from .problem import Distances, Problem
from .road_trips import RoadTrips
from .straight_lines import StraightLines

# Where a site comes from.
EXISTING = 0
CANDIDATES = 1
INPUT = 2
ANYWHERE = 3


@dataclass(frozen=True)
class SiteList:
    """Each array has an entry for each site."""

    origins: Ints
    rows: Ints  # in the layer or array of its origin; -1 for a site that was placed anywhere
    points: Floats  # in the space of the features
    capacities: Floats  # infinite for no limit
    groups: Array  # the text of the only group that it serves, or None for every group
    trips: Floats | None = None  # from a distance table: a column for each usable feature
    stops: Stops | None = None  # on a road network; `points` are then their places on the ground

    @staticmethod
    def of(origin: int, rows: Ints, points: Floats, capacities: Floats | float) -> SiteList:
        size = len(rows)
        everyone = np.broadcast_to(np.array(None), size)
        return SiteList(np.full(size, origin), rows, points, np.full(size, capacities), everyone)

    @staticmethod
    def joined(lists: list[SiteList]) -> SiteList:
        if len(lists) == 1:
            return lists[0]
        tables = [sites.trips for sites in lists if sites.trips is not None]
        stops = [sites.stops for sites in lists if sites.stops is not None]
        return SiteList(
            np.concatenate([sites.origins for sites in lists]),
            np.concatenate([sites.rows for sites in lists]),
            np.vstack([sites.points for sites in lists]),
            np.concatenate([sites.capacities for sites in lists]),
            np.concatenate([sites.groups for sites in lists]),
            np.vstack(tables) if tables else None,
            Stops.joined(stops) if stops else None,
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_new(self) -> Bools:
        return np.asarray(self.origins != EXISTING)

    def take(self, sites: Ints, features: Ints | None = None) -> SiteList:
        """Some of the sites, with the trips to `features` only."""
        trips = self.trips
        if trips is not None:
            trips = trips[sites] if features is None else trips[np.ix_(sites, features)]
        return SiteList(
            self.origins[sites],
            self.rows[sites],
            self.points[sites],
            self.capacities[sites],
            self.groups[sites],
            trips,
            None if self.stops is None else self.stops.take(sites),
        )

    def in_own_order(self, tie_breakers: list[Array]) -> SiteList:
        """Sorted, so that the order of a layer's rows changes nothing."""
        keys = [*self.points.T, *tie_breakers, self.capacities]
        return self.take(distinct(keys, merge=False).rows)


@dataclass(frozen=True)
class Inputs:
    """What the tool reads besides the features' space, for the whole layer."""

    given: list[SiteList]  # the existing sites, and then the candidates, as far as there are any
    own: SiteList | None  # the usable features as candidates, if they are
    sizes: Floats | None  # of the usable features
    layers: dict[int, Dataset]  # by origin; empty for arrays

    def has(self, origin: int) -> bool:
        return any(sites.origins[0] == origin for sites in self.given)

    def of_group(self, group: str | None, features: Ints) -> SiteList:
        """The sites for one group. `features` are its positions among the usable ones, in order."""
        lists = []
        for sites in self.given:
            serving = [text is None or text == group for text in sites.groups]
            lists.append(sites.take(np.flatnonzero(serving), features))
        if self.own is not None:
            lists.append(self.own.take(features, features))
        return SiteList.joined(lists)


def posed(space: Space, sizes: Floats, sites: SiteList) -> tuple[Problem, SiteList, Ints]:
    """The problem, its sites, and the feature of the problem that stands for each object.

    Without capacities, identical objects become one feature and identical candidates one site.
    """
    weights = space.weights
    roads = space.measure if isinstance(space.measure, AlongRoads) else None
    stand_ins = np.arange(len(space))
    has_capacities = bool((sites.capacities < sizes.sum()).any())  # that can bind
    if not has_capacities:
        # Objects come sorted, so identical ones are neighbours.
        described = space.points if sites.trips is None else sites.trips.T
        if roads is not None:
            described = roads.stops.places
        is_first = np.append(True, (described[1:] != described[:-1]).any(axis=1))
        stand_ins = np.cumsum(is_first, dtype=np.int64) - 1
        weights = np.bincount(stand_ins, weights)
        sizes = np.bincount(stand_ins, sizes)
        kept = np.flatnonzero(is_first)
        space = replace(replace(space, measure=None).take(kept), weights=weights)
        roads = None if roads is None else roads.take(kept)
        sites = sites.take(np.flatnonzero(~_are_copies(sites)), kept)
    distances: Distances = StraightLines(space, sites.points)
    if sites.trips is not None:
        distances = DistanceTable(sites.trips)
    elif roads is not None and sites.stops is not None:
        distances = RoadTrips(sites.stops, roads.stops, roads.progress)
    capacities = sites.capacities if has_capacities else None
    problem = Problem(distances, weights, sizes, ~sites.is_new, capacities)
    return problem, replace(sites, trips=None), stand_ins


def _are_copies(sites: SiteList) -> Bools:
    """Which candidates stand where an earlier site does."""
    is_copy = np.ones(len(sites), dtype=bool)
    if sites.trips is None:
        is_copy[distinct(list(sites.points.T)).rows] = False
    else:
        is_copy[0] = False
        is_copy[1:] = (sites.trips[1:] == sites.trips[:-1]).all(axis=1)
    return is_copy & sites.is_new
