"""Turns distances into a coverage matrix, and coarsens a problem whose matrix would be too large.

Coarsening lays a grid over the features and another over the candidates, and lets one member
stand for each cell.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ....arraytypes import Floats, Ints
from ....blocks import blocks
from ....kd_tree import kd_tree
from ....progress import Progress
from ....space.space import Space, class_means
from ..problem import BLOCK_SIZE, Distances, Problem
from ..straight_lines import StraightLines
from .matrix.coverage import Coverage

_MOST_PAIRS = 4_000_000  # of a site and a feature that it covers
_PAIRS_A_FEATURE = 10  # the limit instead, where that is more: fewer leave no choice of sites
_SAMPLED_SITES = 200  # from which the pairs are estimated
_FINEST_SIDE = 1 / 64  # of the radius: the side of the first grid that is tried
_COARSEST_FEATURE_SIDE = 1 / 6  # of the radius; larger cells would waste too much of a site's reach
_SITE_SIDE = 1.5  # of the features' side
_GROWTH = 1.15  # the least, from one side that is tried to the next
_SURELY_INSIDE = 1 - 1e-9  # of the radius, against rounding


@dataclass(frozen=True)
class Model:
    coverage: Coverage
    weights: Floats  # of its features, or cells of them
    sites: Ints  # the numbers that its sites have in the problem
    # Whatever any site can cover, one of these covers. It is None if there is no such matrix,
    # and so no bound.
    generous: Coverage | None
    is_coarse: bool = True


@dataclass(frozen=True)
class Cells:
    """The occupied cells of a grid."""

    cell_of: Ints  # for each point
    delegates: Ints  # for each cell, the point nearest to its mean
    spreads: Floats  # how far from that one the others are, at most


def most_pairs(distances: Distances) -> int:
    return max(_MOST_PAIRS, _PAIRS_A_FEATURE * distances.shape[1])


def estimate_pairs(distances: Distances, radius: float, progress: Progress) -> float:
    """About how many pairs of a site and a feature are within the radius."""
    site_count = distances.shape[0]
    sample = spread_sample(site_count, _SAMPLED_SITES)
    return float(count_within(distances, sample, radius, progress).sum()) * site_count / len(sample)


def count_within(distances: Distances, sample: Ints, radius: float, progress: Progress) -> Ints:
    """How many features are within the radius of each site of a small `sample`."""
    feature_count = distances.shape[1]
    if isinstance(distances, StraightLines) and distances.space.has_means:
        space = distances.space
        tree = kd_tree(space.points, tight_boxes=False)
        reach = space.inward(radius)
        points = distances.site_points[sample]
        found = [
            tree.query_ball_point(points[part], reach, space.power, return_length=True)
            for part in blocks(len(sample), 8 * BLOCK_SIZE // feature_count, progress.part(0, 0))
        ]
    else:
        found = [
            np.count_nonzero(distances.block(sample[part]) <= radius, axis=1)
            for part in blocks(len(sample), BLOCK_SIZE // feature_count, progress.part(0, 0))
        ]
    return np.concatenate(found)


def spread_sample(size: int, count: int) -> Ints:
    """At most `count` of `size` positions, rising, and the same on every run."""
    if count >= size:
        return np.arange(size, dtype=np.int64)
    return np.sort(np.random.default_rng(0).choice(size, count, replace=False))


def coverage_within(distances: Distances, radius: float, progress: Progress) -> Coverage:
    pairs = distances.within(radius, progress)
    return Coverage.of(pairs.sites, pairs.features, distances.shape)


def model_of(
    problem: Problem, radius: float, progress: Progress, *, cautious: bool, margin: float = 0.0
) -> Model:
    """The matrix of a problem. With `cautious`, a site covers a cell only if it covers all of it.

    `margin` is a distance by which the sites may be off the places that they stand for.
    """
    distances = problem.distances
    site_count = distances.shape[0]
    excess = estimate_pairs(distances, radius, progress) / most_pairs(distances)
    if excess <= 1:
        pairs = distances.within(radius + margin, progress)
        generous = Coverage.of(pairs.sites, pairs.features, distances.shape)
        inside = pairs.distances <= radius
        coverage = generous
        if not inside.all():
            coverage = Coverage.of(pairs.sites[inside], pairs.features[inside], distances.shape)
        every = np.arange(site_count, dtype=np.int64)
        return Model(coverage, problem.weights, every, generous, is_coarse=False)
    if isinstance(distances, StraightLines) and distances.space.has_means and radius > 0:
        return _coarse_model(distances, problem.weights, radius + margin, cautious, progress)
    sites = spread_sample(site_count, max(int(site_count / excess), 1))
    coverage = coverage_within(distances.take(sites), radius, progress)
    return Model(coverage, problem.weights, sites, None)


def cells_of(space: Space, points: Floats, side: float) -> Cells:
    cell_of = np.zeros(len(points), dtype=np.int64)
    for axis in points.T:
        steps = np.unique(np.floor((axis - axis.min()) / side), return_inverse=True)[1]
        cell_of = np.unique(cell_of * len(points) + steps, return_inverse=True)[1].astype(np.int64)
    count = int(cell_of.max()) + 1
    means = class_means(points, np.ones(len(points)), cell_of, count)
    order = np.lexsort((space.lengths(points - means[cell_of]), cell_of))
    starts = np.searchsorted(cell_of[order], np.arange(count))
    delegates = order[starts]
    away = space.lengths(points - points[delegates[cell_of]])
    return Cells(cell_of, delegates, np.maximum.reduceat(away[order], starts))


def _coarse_model(
    lines: StraightLines, weights: Floats, radius: float, cautious: bool, progress: Progress
) -> Model:
    # Chords obey the triangle inequality, on which all below rests.
    reach = lines.space.inward(radius)
    space = replace(lines.space, surface=None)
    side = reach * _FINEST_SIDE
    feature_side = 0.0
    while True:
        progress(0)
        if feature_side < reach * _COARSEST_FEATURE_SIDE:
            feature_side = min(side, reach * _COARSEST_FEATURE_SIDE)
            features = cells_of(space, space.points, feature_side)
        progress(0)
        sites = cells_of(space, lines.site_points, side * _SITE_SIDE)
        coarse = StraightLines(space.take(features.delegates), lines.site_points[sites.delegates])
        excess = estimate_pairs(coarse, reach, progress) / most_pairs(coarse)
        if excess <= 1:
            break
        side *= max(excess**0.25, _GROWTH)  # on a map, pairs fall with the side's fourth power

    # With cells so wide, the generous matrix would be several times larger, and prove little.
    slack = float(sites.spreads.max() + features.spreads.max())
    bounded = slack < reach / 2 and estimate_pairs(coarse, reach + slack, progress) < (
        2 * most_pairs(coarse)
    )
    pairs = coarse.within(reach + slack if bounded else reach, progress)
    spreads = features.spreads[pairs.features]

    def coverage_where(limits: Floats | float) -> Coverage:
        inside = pairs.distances <= limits
        return Coverage.of(pairs.sites[inside], pairs.features[inside], coarse.shape)

    generous = None
    if bounded:
        # A full cover covers the delegates, so their cells' spread need not be granted.
        granted = sites.spreads[pairs.sites] + (0 if cautious else spreads)
        generous = coverage_where((reach + granted) / _SURELY_INSIDE)
    coverage = coverage_where(reach * _SURELY_INSIDE - (spreads if cautious else 0))
    cell_weights = np.bincount(features.cell_of, weights).astype(float)
    return Model(coverage, cell_weights, sites.delegates, generous)
