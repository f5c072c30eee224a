"""Finds each point's nearest centre."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints


def nearest_centres(points: Floats, centres: Floats) -> Ints:
    """The Euclidean nearest centre of each point; of equally near ones, the first."""
    blocks = np.array_split(points, 1 + len(points) * len(centres) // 2**18)
    cdist = scipy.spatial.distance.cdist
    return np.concatenate([cdist(block, centres, "sqeuclidean").argmin(axis=1) for block in blocks])
