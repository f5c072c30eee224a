"""Euclidean coordinates for any space, for figures that need sums of squares."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from .space import Space

_MOST_SCALED = 1000  # objects; scaling takes cubic time
_FEWEST_SCALED = 200  # objects, however dear their distances
_MOST_AXES = 30
_LEAST_EIGENVALUE_SHARE = 1e-9  # of the largest; smaller ones are rounding error


def flat_view(space: Space) -> tuple[Ints, Floats]:
    """Objects and their points. Without means, a sample placed by classical scaling."""
    if space.has_means:
        return np.arange(len(space)), space.points
    size = int(min(len(space), _MOST_SCALED, max(space.pairwise.quick_rows, _FEWEST_SCALED)))
    objects = np.sort(np.random.default_rng(0).choice(len(space), size, replace=False))
    if space.measure is None:
        squares = space.between(objects, objects)  # a count of differences is a sum of squares
    else:
        distances = space.between(objects, objects)
        squares = (distances / (distances.max() or 1)) ** 2
    return objects, _classical_scaling(squares)


def _classical_scaling(squares: Floats) -> Floats:
    """Points with about these squared distances, on one axis or more (Torgerson's method)."""
    means = squares.mean(axis=0)
    inner_products = (means + means[:, None] - squares - means.mean()) / 2  # double centring
    values, vectors = scipy.linalg.eigh(inner_products)  # rising
    # Negative values show how far the distances are from Euclidean; axes no larger are noise.
    noise = max(-values[0], _LEAST_EIGENVALUE_SHARE * values[-1])
    kept = np.flatnonzero(values > noise)[-_MOST_AXES:]
    if len(kept) == 0:
        return np.asarray(vectors[:, -1:] * np.sqrt(max(values[-1], 0)))
    return np.asarray(vectors[:, kept] * np.sqrt(values[kept]))
