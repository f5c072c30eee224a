"""A smaller problem that stands in for a large one, and first sites where none can."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....arraytypes import Floats, Ints
from ....progress import Progress
from ..problem import Distances, Problem

_ROUNDS = 6  # of drawing; each sees which features the ones before left far away
_MOST_SEARCHED = 200_000  # features; among more, the drawing looks at a sample
_CROWDED_SHARE = 0.5  # with capacities, so many are drawn by size, as crowds need many sites


def coarsened(
    problem: Problem, cells: int, candidates: int, rng: np.random.Generator, progress: Progress
) -> tuple[Problem, Ints]:
    """A problem of about `cells` features and `candidates` sites, and which sites those are.

    A feature that is kept carries the weight and size of those nearest it. Where distances between
    features are not known, the features are a sample.
    """
    site_count, size = problem.distances.shape
    among_features = problem.distances.from_features()
    if size <= cells:
        features: Ints = np.arange(size)
        weights = problem.weights
        sizes = problem.sizes
    elif among_features is None:
        features, copies = _sample(problem.weights, cells, rng)
        weights = problem.weights[features] * copies
        sizes = problem.sizes[features] * copies
        sizes *= problem.sizes.sum() / (sizes.sum() or 1.0)
    else:
        own = replace(problem, distances=among_features, existing=np.zeros(size, dtype=bool))
        features = spread_sites(own, cells, np.arange(size), rng, progress.part(0, 0.6))
        cell_of = among_features.take(features).nearest(1, progress.part(0.6, 0.9))[0][:, 0]
        weights = np.bincount(cell_of, problem.weights, len(features))
        sizes = np.bincount(cell_of, problem.sizes, len(features))
        is_used = weights > 0  # of two features at one place, only one has a cell
        features = features[is_used]
        weights = weights[is_used]
        sizes = sizes[is_used]
    sites: Ints = np.arange(site_count)
    if site_count > candidates:
        near = problem.distances.take(features=features).nearest(1, progress.part(0.9, 1))[0]
        sites = np.unique(near)
        if len(sites) > candidates:
            sites = rng.choice(sites, candidates, replace=False)
        sites = np.union1d(sites, np.flatnonzero(problem.existing))
        sites = _filled_up(sites, candidates // 2, site_count, rng)
    coarse = replace(problem.take(sites, features), weights=weights, sizes=sizes, anywhere=False)
    if coarse.capacities is not None:  # a cell, unlike a feature, need not go to one site whole
        coarse = replace(coarse, sizes=np.minimum(sizes, coarse.capacities.max()))
    return coarse, sites


def spread_sites(
    problem: Problem, count: int, homes: Ints, rng: np.random.Generator, progress: Progress
) -> Ints:
    """`count` sites, with the existing ones: the `homes` of features that are drawn by their cost.

    A feature's home is its nearest candidate. As in k-means++, far and heavy features are likely.
    """
    seen, copies = _sample(problem.weights, max(_MOST_SEARCHED, 4 * count), rng)
    distances = problem.distances.take(features=seen)
    weights = problem.weights[seen] * copies
    sites = np.flatnonzero(problem.existing)
    if problem.capacities is not None and problem.sizes.any():
        crowded = _sample(problem.sizes, int(_CROWDED_SHARE * (count - len(sites))), rng)[0]
        sites = np.union1d(sites, homes[crowded])
    for done in range(_ROUNDS):
        wanted = (count - len(sites)) // (_ROUNDS - done)
        costs = weights * _trips(distances, sites, progress.step(done, _ROUNDS))
        if costs.any():
            sites = np.union1d(sites, homes[seen[_sample(costs, wanted, rng)[0]]])
    return _filled_up(sites, count, len(problem.existing), rng)


def _trips(distances: Distances, sites: Ints, progress: Progress) -> Floats:
    """From each feature to the nearest of `sites`. If some are not reached, only those count."""
    if len(sites) == 0:
        return np.ones(distances.shape[1])
    trips = distances.take(sites).nearest(1, progress)[1][:, 0]
    return np.isinf(trips).astype(float) if np.isinf(trips).any() else trips


def _sample(masses: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most `count` positions at even steps of mass, and how many of its like each stands for."""
    if count >= len(masses):
        return np.arange(len(masses)), np.ones(len(masses))
    step = masses.sum() / max(count, 1)
    marks = (np.arange(count) + rng.random(count)) * step
    drawn = np.searchsorted(np.cumsum(masses), marks, side="right")
    drawn, hits = np.unique(np.minimum(drawn, np.flatnonzero(masses)[-1]), return_counts=True)
    return drawn, hits * step / masses[drawn]


def _filled_up(sites: Ints, count: int, site_count: int, rng: np.random.Generator) -> Ints:
    if len(sites) >= count:
        return sites
    unused = np.setdiff1d(np.arange(site_count), sites)
    return np.union1d(sites, rng.choice(unused, count - len(sites), replace=False))
