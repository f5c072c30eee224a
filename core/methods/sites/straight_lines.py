"""Distances between points of a space: on the ground, or between rows of fields."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...kd_tree import kd_tree
from ...progress import Progress
from ...search.point_index import PointIndex
from ...search.queries import query_blocks
from ...space.distinct import distinct
from ...space.space import Space
from .problem import NOT_SERVED, Distances, Pairs, Problem

_LEAF_SIZE = 32  # points in a leaf of the KD-tree
_SITES_AT_A_TIME = 1024  # whose pairs are found between two checks for cancelling
_TREE_MARGIN = 1 + 1e-9  # the tree looks a little farther, so that its rounding loses no pair


@dataclass(frozen=True)
class StraightLines(Distances):
    """From `site_points` to the points of `space`, which has the metric.

    On a curved surface the points are Earth-centred, and `space.inward` gives a distance's chord.
    """

    reach_everywhere: ClassVar[bool] = True

    space: Space
    site_points: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.site_points), len(self.space)

    def block(self, sites: Ints) -> Floats:
        return self.space.outward(self.space.cross(self.site_points[sites], self.space.points))

    def take(self, sites: Ints | None = None, features: Ints | None = None) -> StraightLines:
        return StraightLines(
            self.space if features is None else self.space.take(features),
            self.site_points if sites is None else self.site_points[sites],
        )

    def from_features(self) -> StraightLines:
        return StraightLines(self.space, self.space.points)

    def within(self, radius: float, progress: Progress) -> Pairs:
        if not self.space.has_means:
            return super().within(radius, progress)
        tree = kd_tree(self.space.points, _LEAF_SIZE)
        reach = self.space.inward(radius) * _TREE_MARGIN
        found = []
        for part in blocks(len(self.site_points), _SITES_AT_A_TIME, progress):
            near = kd_tree(self.site_points[part], _LEAF_SIZE).sparse_distance_matrix(
                tree, reach, p=self.space.power, output_type="ndarray"
            )
            keys = np.sort((near["i"].astype(np.int64) + part.start) * len(self.space) + near["j"])
            sites, features = np.divmod(keys, len(self.space))
            trips = self._between(sites, features)
            kept = trips <= radius
            found.append((sites[kept], features[kept], trips[kept]))
        return Pairs(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def nearest(self, count: int, progress: Progress) -> tuple[Ints, Floats]:
        if not self.space.has_means:
            return self._nearest_code(progress) if count == 1 else super().nearest(count, progress)
        index = PointIndex(self.site_points, self.space.power)
        # Each place once, or every feature of a stack would be compared with every site in it.
        places = distinct(list(self.space.points.T))
        points = self.space.points[places.rows]
        sites = np.empty((len(points), count), dtype=np.int64)
        trips = np.empty((len(points), count))
        for part in query_blocks(points, len(self.site_points), progress):
            sites[part], trips[part] = index.at_ranks(points[part], range(1, count + 1))
        return sites[places.of_row], self.space.outward(trips[places.of_row])

    def _nearest_code(self, progress: Progress) -> tuple[Ints, Floats]:
        """Hamming has no tree, but a feature that equals a site needs no search at all."""
        site_count, size = self.shape
        objects = distinct(list(np.vstack([self.site_points, self.space.points]).T))
        sites = objects.rows[objects.of_row[site_count:], None]  # the first of its equals
        trips = np.zeros((size, 1))
        others = np.flatnonzero(sites >= site_count)
        if len(others):
            rest = self.take(features=others)
            sites[others], trips[others] = Distances.nearest(rest, 1, progress)
        return sites, trips

    def paired(self, sites: Ints, progress: Progress) -> Floats:
        trips = self._between(sites, np.arange(len(sites), dtype=np.int64))
        return np.where(sites == NOT_SERVED, np.nan, trips)

    def _between(self, sites: Ints, features: Ints) -> Floats:
        differences = self.site_points.take(sites, axis=0) - self.space.points.take(
            features, axis=0
        )
        return self.space.outward(self.space.lengths(differences))


def straight_lines(problem: Problem) -> StraightLines:
    """The distances of a problem whose sites may stand anywhere."""
    if not isinstance(problem.distances, StraightLines):
        raise TypeError("Only straight lines let a site stand anywhere.")
    return problem.distances


def with_sites_at(problem: Problem, points: Floats) -> Problem:
    """The problem with more candidates, at `points`, numbered after its own sites."""
    lines = straight_lines(problem)
    capacities = problem.capacities
    if capacities is not None:
        capacities = np.append(capacities, np.full(len(points), problem.new_capacity))
    return replace(
        problem,
        distances=StraightLines(lines.space, np.vstack([lines.site_points, points])),
        existing=np.append(problem.existing, np.zeros(len(points), dtype=bool)),
        capacities=capacities,
    )
