"""Finds the nearest of some fixed points."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints


class Finder:
    """Finds the nearest of fixed points. Of equally near ones it always gives the same."""

    def __init__(self, points: Floats) -> None:
        self._tree = scipy.spatial.KDTree(points, leafsize=32, balanced_tree=False)

    def nearest(self, points: Floats, count: int) -> Ints:
        """n x count positions, nearest first."""
        workers = -1 if len(points) > 2000 else 1
        found = self._tree.query(np.clip(points, -1e150, 1e150), count, workers=workers)[1]
        return np.asarray(found).reshape(len(points), count)
