"""Finds the nearest of some fixed points, and of equally near ones those that come first.

Categories put thousands of points at one distance. A table of distances cannot settle such ties,
and a KD-tree on so many axes is a hundred times slower. So each fixed point is lifted a hair along
a further axis, the later ones more, and no ties are left.
"""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from .point_index import MANY_AXES, PointIndex

_PROBES = 9  # points, around which the distance of near points is measured
_NEAR = 0.01  # the quantile of the distances from a probe that counts as near
_LIFT = 1e-5  # of that distance's square: too little to matter, and far more than rounding


class OrderedIndex:
    """With few axes a tree is quick however many points tie, and so it chooses among them."""

    def __init__(self, points: Floats) -> None:
        self._lifted = points.shape[1] >= MANY_AXES
        if self._lifted:
            squared_heights = np.linspace(0, _LIFT * _near_square(points), len(points))
            points = np.column_stack((points, np.sqrt(squared_heights)))
        self._index = PointIndex(points)

    def nearest(self, points: Floats, count: int) -> Ints:
        """n x count positions, nearest first."""
        if self._lifted:
            points = np.column_stack((points, np.zeros(len(points))))
        return self._index.nearest(points, count)


def _near_square(points: Floats) -> float:
    probes = points[:: 1 + len(points) // _PROBES]
    table = scipy.spatial.distance.cdist(probes, points, "sqeuclidean")
    if not table.any():
        return 0.0
    return float(np.median([np.quantile(row[row > 0], _NEAR) for row in table if row.any()]))
