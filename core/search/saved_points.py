"""Finds, for new points, the nearest saved point."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.distinct import distinct
from ..space.space import Space

_FEW_PAIRS = 2**14  # with no more, making a tree costs more than it saves
CELLS = 2**21  # distances held at once


def batches(size: int, progress: Progress) -> Iterator[slice]:
    """Slices that each take a fraction of a second, as a row's cost varies a thousandfold."""
    start, length = 0, 256
    while start < size:
        progress(start / size)
        began = time.monotonic()
        yield slice(start, start + length)
        start += length
        quick = time.monotonic() - began < 0.2
        length = min(length * 2, 2**17) if quick else max(length // 2, 16)


def nearest_saved(
    space: Space, saved: Floats, progress: Progress, rank: int = 1
) -> tuple[Ints, Floats]:
    """For each object, the `rank`-th nearest of the `saved` points, and its distance."""
    # Sorted points walk the tree in order, and repeated ones are looked up once.
    objects = distinct(list(space.points.T))
    points = space.points[objects.rows]
    found, gaps = np.empty(len(points), dtype=np.int64), np.empty(len(points))
    if space.has_means and len(points) * len(saved) > _FEW_PAIRS:
        tree = scipy.spatial.cKDTree(saved, leafsize=32, balanced_tree=False)
        for at in batches(len(points), progress):
            near = tree.query(points[at], [rank], p=space.power, workers=-1)
            gaps[at], found[at] = near[0][:, 0], near[1][:, 0]
    else:
        step = max(CELLS // len(saved), 1)
        for start in range(0, len(points), step):
            progress(start / len(points))
            at = slice(start, start + step)
            distances = space.cross(points[at], saved)
            for _ in range(rank - 1):
                distances[np.arange(len(distances)), distances.argmin(axis=1)] = np.inf
            found[at], gaps[at] = distances.argmin(axis=1), distances.min(axis=1)
    return found[objects.of_row], gaps[objects.of_row]
