"""Random clouds without groups: the null hypotheses of the no-groups check.

One shape is not enough. Evenly spread data divides better than a bell-shaped cloud does, and so
does data with a long tail, yet neither has groups.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arraytypes import Floats
from ..space.principal_axes import colouring, principal_components

CloudShape = Callable[[np.random.Generator], Floats]  # draws as many points as the data has

_LEAST_DEVIATION = 1e-9  # of an axis that varies, where the widest axis has a range of 1
# In the log-normal's sigma. Below it, a skewness of about 0.45, the bell-shaped cloud will do.
_NOTABLE_SIGMA = 0.15
_LEAST_SIGMA = 1e-6  # it is divided by


def cloud_shapes(points: Floats, axis_lengths: Floats) -> list[CloudShape]:
    """Gaussian, uniform and, if the data is skewed, log-normal.

    `points` are the data, centred, and `axis_lengths` those of their principal axes.
    """
    size = (len(points), len(axis_lengths))

    def gaussian(generator: np.random.Generator) -> Floats:
        return generator.normal(size=size) * axis_lengths

    def uniform(generator: np.random.Generator) -> Floats:
        return generator.random(size) * axis_lengths

    log_normal = _log_normal_like(points)
    if log_normal is None:
        return [gaussian, uniform]
    return [gaussian, uniform, log_normal]


def draw_cloud(shape: CloudShape, axis_lengths: Floats, generator: np.random.Generator) -> Floats:
    """A cloud stretched to exactly the data's covariance, so that only its shape differs."""
    components, _ = principal_components(shape(generator), len(axis_lengths))
    return components * axis_lengths[: components.shape[1]]


def _log_normal_like(points: Floats) -> CloudShape | None:
    """The shape with each axis as skewed as that of the centred `points`; None if none is skewed.

    It is made on the data's own axes, not the principal ones, as it is fields that have tails.
    """
    points = points[:, points.std(axis=0) > _LEAST_DEVIATION]
    deviations = points.std(axis=0)
    standardised = points / deviations
    sigmas = _log_normal_sigmas((standardised**3).mean(axis=0))
    if np.abs(sigmas).max() <= _NOTABLE_SIGMA:
        return None
    correlate = colouring(standardised.T @ standardised / len(points))

    def log_normal(generator: np.random.Generator) -> Floats:
        normal = generator.normal(size=points.shape) @ correlate
        skewed = np.expm1(normal * sigmas) / sigmas  # tends to `normal` as sigma goes to 0
        return np.asarray(skewed / skewed.std(axis=0) * deviations)

    return log_normal


def _log_normal_sigmas(skewness: Floats) -> Floats:
    """The sigma of the log-normal distribution with each skewness; negative for a left tail."""
    # Its skewness is v³ + 3v, where v² = exp(sigma²) − 1. This is the cubic's one real root.
    v = 2 * np.sinh(np.arcsinh(skewness / 2) / 3)
    return np.asarray(np.copysign(np.sqrt(np.log1p(v**2)) + _LEAST_SIGMA, v))
