"""Judges whether a KD-tree would rule out enough, from the dimensions that the points really fill.

The answer changes only the speed of a search. The constants were set by trial.
"""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats
from ..space.space import squared_lengths

_FEW_AXES = 3  # with no more, a tree always wins
_TREE_POINTS = 200  # a tree pays from so many points, doubled for each dimension
_MEASURED_FROM = 1000  # points; fewer are taken to fill all their axes
_SAMPLE = 50_000  # points, at most, among which dimensions are measured
_PROBES = 32  # points around which they are measured
_RANKS = (4, 32)  # the two neighbours whose distances are compared
_LEAST_GROWTH = 0.01  # in the logarithm of those distances; it is zero where they tie
_MARGIN = 1.25  # on the estimate


def tree_pays(points: Floats) -> bool:
    """Whether a KD-tree finds the points' neighbours more quickly than matrix products do.

    A tree's work for a point about doubles with each dimension.
    """
    size, axes = points.shape
    affordable = np.log2(size / _TREE_POINTS)
    if axes <= max(_FEW_AXES, affordable):
        return True
    return size > _MEASURED_FROM and bool(_MARGIN * _dimension(points) <= affordable)


def _dimension(points: Floats) -> float:
    sample = points[:: 1 + len(points) // _SAMPLE]
    probes = sample[:: len(sample) // _PROBES]
    squares = scipy.spatial.distance.cdist(probes, sample, "sqeuclidean")
    # In d dimensions, the count of neighbours grows as the d-th power of the distance.
    near, far = np.partition(squares, _RANKS)[:, _RANKS].T + np.finfo(float).tiny
    growth = np.mean(np.log(far) - np.log(near)) / 2
    by_growth = np.log(_RANKS[1] / _RANKS[0]) / max(growth, _LEAST_GROWTH)
    # That overlooks a category's many levels, which are equally far but each on an axis of its own.
    around = [np.flatnonzero(row <= most) for row, most in zip(squares, far, strict=True)]
    by_directions = np.mean([_directions(sample[rows[: 2 * _RANKS[1]]]) for rows in around])
    return float(max(by_growth, by_directions))


def _directions(points: Floats) -> float:
    """In how many directions the points spread: the participation ratio of their variances."""
    offsets = points - points.mean(axis=0)
    if not offsets.any():
        return 0
    offsets /= np.abs(offsets).max()
    products = np.einsum("ik,jk->ij", offsets, offsets)
    return float(np.trace(products) ** 2 / squared_lengths(products).sum())
