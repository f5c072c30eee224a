"""The distance measures, each as a Minkowski power over suitably mapped points."""

from __future__ import annotations

import math

from .space import HAMMING


def power_of(metric: str, minkowski: float | None) -> float:
    """The metric's power. Mahalanobis is Euclidean on whitened points, so it has 2."""
    powers = {"manhattan": 1.0, "chebyshev": math.inf, "minkowski": minkowski, "hamming": HAMMING}
    power = powers.get(metric)
    return 2.0 if power is None else power


def stretch(weight: float, power: float) -> float:
    """The factor on an axis that multiplies its term in the distance by `weight`."""
    return weight if math.isinf(power) else float(weight ** (1 / power))
