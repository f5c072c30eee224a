"""Rising functions that a scaling puts a field through before it shifts and divides it.

Each is fitted to sorted values that are not all equal. docs/models.md has the formulas.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arraytypes import Bools, Floats

_LARGEST = float(np.finfo(float).max)

_SKEWED = 1.0  # the usual rule of thumb for a highly skewed distribution
_KNEE_PERCENTILE = 10  # of the sizes of the values that are not zero
_SIGNED_KNEE_PERCENTILE = 75  # with negative values: a lower knee would split the field at zero
_DEEPEST_KNEE = 0.01  # of the first: one value next to zero must not become an outlier

_MOST_RANKED = 2000  # distinct values that get their exact rank; others lie between those

_FENCE = 1.5  # interquartile ranges beyond a quartile, where Tukey's outliers begin

# Ranks and damping bring any value near the others, so distances no longer show what is unusual.
_UNUSUAL_MARGIN = 0.25  # of the range that was seen, beyond either end


@dataclass(frozen=True)
class Logarithm:
    """ln(x) from the `knee` up. Below, it runs straight through zero and on as its mirror image."""

    scaling: ClassVar[str] = "log"
    knee: float

    @staticmethod
    def fit(values: Floats) -> Logarithm:
        sizes = np.abs(values[values != 0])
        if values[0] < 0:
            return Logarithm(float(np.percentile(sizes, _SIGNED_KNEE_PERCENTILE)))
        small = float(np.percentile(sizes, _KNEE_PERCENTILE))
        if values[0] == 0:
            return Logarithm(small)
        return Logarithm(max(float(values[0]), _DEEPEST_KNEE * small))

    def __call__(self, values: Floats) -> Floats:
        sizes = np.abs(values)
        straight = np.minimum(sizes, self.knee) / self.knee
        curved = np.log(np.maximum(sizes, self.knee)) - math.log(self.knee)
        return np.asarray(self._at_zero + np.sign(values) * (straight + curved))

    def undo(self, value: float) -> float:
        size = abs(value - self._at_zero)
        if size <= 1:
            return (value - self._at_zero) * self.knee
        with np.errstate(over="ignore"):
            return math.copysign(np.exp(size + self._at_zero), value - self._at_zero)

    def hides(self, values: Floats) -> Bools:
        return np.zeros(len(values), dtype=bool)

    @property
    def _at_zero(self) -> float:
        return math.log(self.knee) - 1


@dataclass(frozen=True)
class Ranks:
    """The percentile rank, from 0 to 100. Equal values share the middle of their ranks."""

    scaling: ClassVar[str] = "ranks"
    values: tuple[float, ...]
    ranks: tuple[float, ...]

    @staticmethod
    def fit(values: Floats) -> Ranks:
        knots = np.unique(values)
        if len(knots) > _MOST_RANKED:
            knots = np.unique(
                values[np.linspace(0, len(values) - 1, _MOST_RANKED).astype(np.int64)]
            )
        below = np.searchsorted(values, knots, "left")
        up_to = np.searchsorted(values, knots, "right")
        ranks = 50 * (below / len(values) + up_to / len(values))
        return Ranks(tuple(knots.tolist()), tuple(ranks.tolist()))

    def __call__(self, values: Floats) -> Floats:
        # Halved, here and below: a difference of values near 1e308 must not overflow.
        return np.asarray(np.interp(values / 2, np.divide(self.values, 2), self.ranks))

    def undo(self, value: float) -> float:
        return 2 * float(np.interp(value, self.ranks, np.divide(self.values, 2)))

    def hides(self, values: Floats) -> Bools:
        """Which values are far outside those that were seen."""
        return _far_outside(values, self.values[0], self.values[-1])


@dataclass(frozen=True)
class Damping:
    """Leaves values between two fences alone, and draws the others to within `width` of them."""

    scaling: ClassVar[str] = "robust"
    low: float
    high: float
    width: float
    least: float  # of the values that were seen
    most: float

    @staticmethod
    def fit(values: Floats) -> Damping:
        halves = values / 2
        lower, upper = np.percentile(halves, (25, 75)).tolist()
        width = upper - lower
        if width == 0:  # mostly one value, so the others set the scale
            width = float(np.percentile(np.abs(halves[halves != lower] - lower), 50))
        return Damping(
            low=max(2 * (lower - _FENCE * width), -_LARGEST),
            high=min(2 * (upper + _FENCE * width), _LARGEST),
            width=min(2 * width, _LARGEST),
            least=float(values[0]),
            most=float(values[-1]),
        )

    def __call__(self, values: Floats) -> Floats:
        inside = np.clip(values, self.low, self.high)
        excess = values / 2 - inside / 2
        return np.asarray(inside + self.width * (excess / (self.width / 2 + np.abs(excess))))

    def undo(self, value: float) -> float:
        inside = min(max(value, self.low), self.high)
        share = (value - inside) / self.width
        if abs(share) >= 1:
            return math.copysign(math.inf, share)
        return inside + self.width * share / (1 - abs(share))

    def hides(self, values: Floats) -> Bools:
        """Which values are far outside those that were seen."""
        damped = (values < self.low) | (values > self.high)
        return np.asarray(damped & _far_outside(values, self.least, self.most))


Transform = Logarithm | Ranks | Damping


def fit_transform(values: Floats, scaling: str, is_amount: bool) -> Transform | None:
    """What `scaling` does to this field, if anything. A date or a time is no amount."""
    if scaling == "ranks":
        return Ranks.fit(values)
    if scaling == "robust":
        return Damping.fit(values)
    if scaling == "log" and is_amount:
        skew = _skewness(values)
        if skew > _SKEWED:
            logarithm = Logarithm.fit(values)
            if _skewness(logarithm(values)) < skew:
                return logarithm
    return None


def _skewness(values: Floats) -> float:
    """Its size, rounded so that last bits decide nothing."""
    values = values / np.abs(values).max()
    deviations = values - values.mean()
    squares = deviations * deviations
    if not squares.any():
        return math.inf
    return round(abs(float((squares * deviations).mean() / squares.mean() ** 1.5)), 6)


def _far_outside(values: Floats, least: float, most: float) -> Bools:
    margin = _UNUSUAL_MARGIN * most - _UNUSUAL_MARGIN * least
    return np.asarray((values < least - margin) | (values > most + margin))
