"""The arrays that a function of `core` is given, and their checks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arraytypes import Floats
from ..errors import TaxonomyError
from ..space.principal_axes import mapped


@dataclass(frozen=True)
class ArrayInputs:
    """What a tool reads from a field or a second layer comes to `core` as an array."""

    points: Floats  # as they were given
    whitening: Floats | None  # maps them into the space, for the Mahalanobis distance
    given: Mapping[str, Any]  # the other arrays by keyword, unchecked; None if not given

    def more_points(self, keyword: str) -> Floats | None:
        """Other points with the same columns, placed in the space."""
        if self.given[keyword] is None:
            return None
        points = checked_array(keyword, self.given[keyword], 2)
        if points.shape[1] != self.points.shape[1]:
            raise TaxonomyError(f"{keyword} must have as many columns as points.")
        return points if self.whitening is None else mapped(points, self.whitening)

    def amounts(self, keyword: str) -> Floats | None:
        """A weight or a size for each point."""
        if self.given[keyword] is None:
            return None
        amounts = checked_array(keyword, self.given[keyword], 1)
        if len(amounts) != len(self.points) or amounts.min() < 0:
            raise TaxonomyError(f"{keyword} must have one value, zero or above, for each point.")
        return amounts


def checked_array(name: str, given: Any, dimensions: int) -> Floats:
    array = np.ascontiguousarray(given, dtype=float)
    if array.ndim != dimensions or array.size == 0:
        raise TaxonomyError(f"{name} must be a non-empty array of {dimensions} dimension(s).")
    if not np.isfinite(array).all():
        raise TaxonomyError(f"{name} must not hold NaN or infinity.")
    return array
