"""A short record of a field's values, against which a later layer can be checked."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats

_STEPS = 40  # parts of equal size into which a field is cut


@dataclass(frozen=True)
class Distribution:
    """A number has the share of its values below each cut; a category, that of each level."""

    count: int
    mean: float  # 0 for a category, like the deviation
    deviation: float
    cuts: tuple[float, ...]
    shares: tuple[float, ...]


def number_distribution(present: Floats) -> Distribution:
    """`present` is sorted, so that its sums are the same in any row order, and not constant."""
    size = len(present)
    steps = present[np.arange(_STEPS, dtype=np.int64) * size // _STEPS]
    below = np.unique(np.searchsorted(present, steps, "right"))
    below = np.union1d(below[below < size], np.searchsorted(present, present[-1:]))
    # Midway between two values, so that rounding in another file format moves none across.
    cuts = present[below - 1] / 2 + present[below] / 2
    mean, deviation = mean_and_deviation(present)
    shares = np.searchsorted(present, cuts) / size
    return Distribution(size, mean, deviation, tuple(cuts.tolist()), tuple(shares.tolist()))


def category_distribution(counts: Floats) -> Distribution:
    return Distribution(int(counts.sum()), 0.0, 0.0, (), tuple((counts / counts.sum()).tolist()))


def mean_and_deviation(present: Floats) -> tuple[float, float]:
    """Of one or more sorted values. The deviation is the sample's, and 0 for a single value."""
    unit = power_of_two_unit(present)
    values = present / unit
    mean = float(values.mean())
    deviation = math.sqrt(((values - mean) ** 2).sum() / max(len(values) - 1, 1))
    return mean * unit, min(deviation * unit, float(np.finfo(float).max))


def power_of_two_unit(present: Floats) -> float:
    """Dividing sorted values by this loses no digit, and keeps their sums finite."""
    _, exponent = math.frexp(max(-present[0], present[-1]))
    return float(2.0 ** (exponent - 1))
