"""Properties, the yes/no tests of limiting simplifications."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Bools, Floats, Ints

_FARTHEST = 1e150  # a coordinate whose square does not overflow
_ROUNDING = 1e-12  # relative; values closer than this count as equal


@dataclass(frozen=True)
class Property:
    """Holds where a measure of some axes is above `bound`, or else where it is not.

    The measure is Σ weight x, which on one axis is a plain threshold, or with a `centre` it is
    the squared distance Σ weight (x - centre)².
    """

    axes: Ints
    weights: Floats
    centre: Floats | None
    bound: float = 0.0
    above: bool = True

    @property
    def size(self) -> int:
        return len(self.axes)

    @property
    def free_numbers(self) -> int:
        """How many numbers were fitted to make it. A ball has a radius besides its centre."""
        return self.size if self.centre is None else self.size + 1

    def measure(self, points: Floats, rows: Ints | None = None) -> Floats:
        """At the points, or at those `rows` of them, whose other axes are then not copied."""
        values = points[:, self.axes] if rows is None else points[rows[:, None], self.axes]
        if self.centre is not None:
            values = np.minimum(np.abs(values - self.centre), _FARTHEST) ** 2
        return np.asarray(np.einsum("ij,j->i", values, self.weights))

    def holds(self, points: Floats, rows: Ints | None = None) -> Bools:
        return np.asarray((self.measure(points, rows) > self.bound) == self.above)


def apart(ordered: Floats) -> Bools:
    """Between which sorted values a bound can stand: those that differ by more than rounding."""
    quarter = ordered.shape[-1] // 4
    spread = ordered[..., -1 - quarter, None] - ordered[..., quarter, None]
    upper = ordered[..., 1:]
    return np.asarray(upper - ordered[..., :-1] > _ROUNDING * (np.abs(upper) + spread))
