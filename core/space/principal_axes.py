"""Principal component analysis (PCA), and the whitening behind the Mahalanobis distance."""

from __future__ import annotations

import numpy as np

from ..arraytypes import Floats
from ..blocks import blocks
from .distinct import sort_rows

# An axis that falls below these is rounding error, as collinear fields leave.
_LEAST_CORRELATION_EIGENVALUE = 1e-10
_LEAST_VARIANCE_SHARE = 1e-12  # of the first axis's variance
_LEAST_LENGTH_SHARE = 1e-6  # of the first axis's length: the square root of the share above

# LAPACK's last bits vary with the system, and would decide between equal distances.
_WHITENING_DECIMALS = 11
_BLOCK_ROWS = 2**15  # centred at a time, so that the points are never copied whole


def whitening(points: Floats) -> Floats:
    """The d x r map after which Euclidean distance is Mahalanobis distance.

    It is the same on every system and in any row order. Directions in which the points do not
    vary, as with collinear fields, are dropped.
    """
    order, _ = sort_rows(list(points.T))
    ordered = points[order]
    centred = ordered - ordered.mean(axis=0)
    covariance = np.einsum("ij,ik->jk", centred, centred) / max(len(points) - 1, 1)
    matrix = covariance_whitening(covariance, decimals=_WHITENING_DECIMALS)
    if matrix.shape[1] == 0:  # the points are all the same, but a space needs an axis
        return np.zeros((points.shape[1], 1))
    return matrix


def covariance_whitening(covariance: Floats, *, decimals: int | None = None) -> Floats:
    """The d x r matrix W for which W' C W is the identity, where C has rank r, perhaps 0.

    It goes by way of the correlations, so that the fields' units decide neither the rank nor
    what rounding to `decimals` loses.
    """
    deviations = np.sqrt(np.diag(covariance))
    deviations[deviations == 0] = 1
    variances, directions = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    kept = variances > _LEAST_CORRELATION_EIGENVALUE
    matrix = directions[:, kept] / np.sqrt(variances[kept])
    if decimals is not None:
        matrix = matrix.round(decimals)
    return np.asarray(matrix / deviations[:, None])


def mapped(points: Floats, matrix: Floats) -> Floats:
    """The product `points @ matrix`, in which identical rows stay identical."""
    # Not BLAS, whose last bits depend on a row's position.
    return np.asarray(np.einsum("ij,jk->ik", points, matrix))


def unwhitened(whitened: Floats, points: Floats, matrix: Floats) -> Floats:
    """Whitened positions in the units of the `points` from which `matrix` was made."""
    mean = points.mean(axis=0)
    centred = points - mean
    # The whitened axes are uncorrelated and of variance 1, so their covariances with the fields
    # are the way back, even where collinear fields leave the matrix without an inverse.
    back = mapped(centred, matrix).T @ centred / max(len(points) - 1, 1)
    return np.asarray(mean + (whitened - mean @ matrix) @ back)


def principal_variances(points: Floats, weights: Floats) -> Floats:
    """The weighted variances along the principal axes, falling, without those that are nothing."""
    shares = weights / weights.sum()
    mean = shares @ points
    covariance = np.zeros((points.shape[1], points.shape[1]))
    for block in blocks(len(points), _BLOCK_ROWS):
        centred = (points[block] - mean) * np.sqrt(shares[block])[:, None]
        covariance += centred.T @ centred
    variances = np.linalg.eigvalsh(covariance)[::-1]
    return np.asarray(variances[variances > max(_LEAST_VARIANCE_SHARE * variances[0], 0)])


def principal_components(points: Floats, most: int) -> tuple[Floats, Floats]:
    """Up to `most` components (n x r), each a column of length 1, and their true lengths (r).

    The product of the two is the centred points, turned onto their principal axes.
    """
    components, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    rank = int(np.count_nonzero(lengths > _LEAST_LENGTH_SHARE * lengths[0]))
    kept = min(rank, most)
    return components[:, :kept], lengths[:kept]


def principal_plane(points: Floats) -> Floats:
    """The points on their first two principal axes (n x 2), to draw them."""
    centred = points - points.mean(axis=0)
    if centred.shape[1] == 1:
        centred = np.column_stack((centred, np.zeros(len(centred))))
    _, by_rising_variance = np.linalg.eigh(centred.T @ centred)
    directions = by_rising_variance[:, [-1, -2]]
    # LAPACK may point an axis either way. Make its largest loading positive on every system.
    largest_loadings = directions[np.abs(directions).argmax(axis=0), [0, 1]]
    return np.asarray(centred @ (directions * np.sign(largest_loadings)))


def colouring(covariance: Floats) -> Floats:
    """The opposite of whitening: the d x d map that gives white noise this covariance."""
    variances, directions = np.linalg.eigh(covariance)
    return np.asarray((directions * np.sqrt(np.maximum(variances, 0))) @ directions.T)
