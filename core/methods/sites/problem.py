"""A siting problem, its solution, and the one way in which solvers learn distances.

*Features* are the demand, and *sites* the places that may serve it: the existing sites and the
candidates. Both are numbered from 0, in an order that does not depend on the rows' order.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...blocks import blocks
from ...progress import Progress
from ...space.partition import NO_CLASS

NOT_SERVED = NO_CLASS  # in place of a feature's site
BLOCK_SIZE = 2**21  # distances held at a time by a loop over blocks: 16 MB
PROVEN_GAP = 1e-9  # relative; a criterion so near its bound differs from it by rounding alone


class Pairs(NamedTuple):
    """Pairs of a site and a feature, sorted by site and then by feature."""

    sites: Ints
    features: Ints
    distances: Floats


class Distances(ABC):
    """Distances from sites to features, in the units that users read.

    They need not be symmetric, and are infinite where a site cannot reach a feature.
    `block` and `take` are all that a kind of distance must give; the rest it may do faster.
    """

    reach_everywhere: ClassVar[bool] = False  # no distance of this kind is ever infinite

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of sites, and of features."""

    @abstractmethod
    def block(self, sites: Ints) -> Floats:
        """A new array with a row for each of `sites` and a column for every feature."""

    @abstractmethod
    def take(self, sites: Ints | None = None, features: Ints | None = None) -> Distances:
        """The same for some sites and features, numbered in the order given. None is all."""

    def from_features(self) -> Distances | None:
        """The distances with the features themselves as the sites, if those are known."""
        return None

    def within(self, radius: float, progress: Progress) -> Pairs:
        """Every pair that is no farther apart than `radius`."""
        site_count, feature_count = self.shape
        found = []
        for part in blocks(site_count, BLOCK_SIZE // feature_count, progress):
            table = self.block(np.arange(part.start, part.stop, dtype=np.int64))
            rows, features = np.nonzero(table <= radius)
            found.append((rows + part.start, features, table[rows, features]))
        return Pairs(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def nearest(self, count: int, progress: Progress) -> tuple[Ints, Floats]:
        """Each feature's `count` nearest sites and how far: features x count, nearest first.

        `count` is at most the number of sites. To ask among the open sites, `take` them first.
        """
        site_count, feature_count = self.shape
        sites = np.empty((0, feature_count), dtype=np.int64)
        trips = np.empty((0, feature_count))
        for part in blocks(site_count, max(BLOCK_SIZE // feature_count, count), progress):
            more = np.arange(part.start, part.stop, dtype=np.int64)
            sites = np.vstack([sites, np.broadcast_to(more[:, None], (len(more), feature_count))])
            trips = np.vstack([trips, self.block(more)])
            if count == 1:  # the same, without the sorting
                order = trips.argmin(axis=0)[None]
            else:
                order = np.argsort(trips, axis=0, kind="stable")[:count]
            sites = np.take_along_axis(sites, order, axis=0)
            trips = np.take_along_axis(trips, order, axis=0)
        return sites.T, trips.T

    def paired(self, sites: Ints, progress: Progress) -> Floats:
        """The distance to each feature from its own entry of `sites`; NaN for `NOT_SERVED`."""
        trips = np.full(len(sites), np.nan)
        used = np.unique(sites[sites != NOT_SERVED])
        for part in blocks(len(used), BLOCK_SIZE // len(sites), progress):
            features = np.flatnonzero(np.isin(sites, used[part]))
            rows = np.searchsorted(used[part], sites[features])
            trips[features] = self.block(used[part])[rows, features]
        return trips


@dataclass(frozen=True)
class Problem:
    """Who needs serving, and from where they can be served."""

    distances: Distances
    weights: Floats  # of each feature, all above zero: what its trip or its cover counts for
    sizes: Floats  # what each feature uses of its site's capacity
    existing: Bools  # of each site: it is open whatever happens
    capacities: Floats | None = None  # of each site, infinite for no limit; None if none has one
    # New sites may stand anywhere. `distances` is then a `StraightLines`, and the candidates, which
    # are the features' own places, are only starts.
    anywhere: bool = False
    new_capacity: float = np.inf  # of a site that is placed anywhere

    def take(self, sites: Ints | None = None, features: Ints | None = None) -> Problem:
        """The problem of some sites and features, numbered in the order given. None is all."""
        of_sites = slice(None) if sites is None else sites
        of_features = slice(None) if features is None else features
        return replace(
            self,
            distances=self.distances.take(sites, features),
            weights=self.weights[of_features],
            sizes=self.sizes[of_features],
            existing=self.existing[of_sites],
            capacities=None if self.capacities is None else self.capacities[of_sites],
        )


@dataclass(frozen=True)
class Solution:
    """Open sites, and who goes to which. An open site may serve nobody."""

    sites: Ints  # the open ones, rising, with every existing one among them
    site_of: Ints  # for each feature one of `sites`, or NOT_SERVED
    criterion: float  # the total weighted distance, the number of sites, or the weight covered
    bound: float | None  # proven: no solution has a better criterion. None if nothing is proven
    # The points of new sites that stand anywhere, in the space's coordinates. They are numbered
    # after the problem's own sites, as `straight_lines.with_sites_at` numbers them.
    placed: Floats | None = None
