"""The distance measures, each as a Minkowski power over suitably mapped points."""

from __future__ import annotations

import math

import numpy as np

from ..arraytypes import Floats
from .distinct import sort_rows
from .space import HAMMING


def power_of(metric: str, minkowski: float | None) -> float:
    powers = {"manhattan": 1.0, "chebyshev": math.inf, "minkowski": minkowski, "hamming": HAMMING}
    power = powers.get(metric)
    return 2.0 if power is None else power


def stretch(weight: float, power: float) -> float:
    """The factor on an axis that multiplies its term in the distance by `weight`."""
    return weight if math.isinf(power) else float(weight ** (1 / power))


def whitening(points: Floats) -> Floats:
    """The d x r map after which Euclidean distance is Mahalanobis distance.

    Directions in which the points do not vary, as with collinear fields, are dropped.
    """
    ordered = points[sort_rows(list(points.T))[0]]
    centred = ordered - ordered.mean(axis=0)
    covariance = np.einsum("ij,ik->jk", centred, centred) / max(len(points) - 1, 1)
    spread = np.sqrt(np.diag(covariance))
    spread[spread == 0] = 1
    variances, directions = np.linalg.eigh(covariance / np.outer(spread, spread))
    kept = variances > 1e-10
    if not kept.any():
        return np.zeros((points.shape[1], 1))
    # LAPACK's last bits vary with the system, and would decide between equal distances.
    stretched = (directions[:, kept] / np.sqrt(variances[kept])).round(11)
    return np.asarray(stretched / spread[:, None])


def unwhitened(whitened: Floats, points: Floats, matrix: Floats) -> Floats:
    """Whitened positions in the units of the `points` from which `matrix` was made."""
    mean = points.mean(axis=0)
    centred = points - mean
    # The whitened axes are uncorrelated and of variance 1, so their covariances with the fields
    # are the way back, even where collinear fields leave the matrix without an inverse.
    back = mapped(centred, matrix).T @ centred / max(len(points) - 1, 1)
    return np.asarray(mean + (whitened - mean @ matrix) @ back)


def mapped(points: Floats, matrix: Floats) -> Floats:
    # Not BLAS, whose last bits depend on a row's position: identical rows must stay identical.
    return np.asarray(np.einsum("ij,jk->ik", points, matrix))
