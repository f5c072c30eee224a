"""Finds, for new points, the nearest saved point or the first saved sphere."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.distinct import distinct
from ..space.space import Space, squared_lengths

_FEW_PAIRS = 2**14  # with no more, making a tree costs more than it saves
_CELLS = 2**21  # distances held at once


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
        step = max(_CELLS // len(saved), 1)
        for start in range(0, len(points), step):
            progress(start / len(points))
            at = slice(start, start + step)
            distances = space.cross(points[at], saved)
            for _ in range(rank - 1):
                distances[np.arange(len(distances)), distances.argmin(axis=1)] = np.inf
            found[at], gaps[at] = distances.argmin(axis=1), distances.min(axis=1)
    return found[objects.of_row], gaps[objects.of_row]


def first_spheres(points: Floats, centres: Floats, radius: float, progress: Progress) -> Ints:
    """The first sphere that holds each point; len(centres) where none does."""
    count, tree = len(centres), scipy.spatial.cKDTree(centres)  # ties in any order: settled below
    first = np.full(len(points), count)
    for at in batches(len(points), progress):
        rows, width = np.arange(*at.indices(len(points))), 4
        while len(rows):
            parts = np.array_split(rows, 1 + len(rows) * width // _CELLS)
            crowded = []
            for part in parts:
                gaps, near = tree.query(
                    points[part],
                    width,
                    distance_upper_bound=radius * (1 + 1e-9) + 1e-150,
                    workers=-1 if len(part) > 2000 else 1,
                )
                crowded.append(part[near[:, -1] < count])
                # On the very surface, only FOREL's own arithmetic gives FOREL's answer.
                row, column = np.nonzero((gaps > radius * (1 - 1e-9)) & (near < count))
                offsets = points[part[row]] - centres[near[row, column]]
                outside = squared_lengths(offsets) > radius**2
                near[row[outside], column[outside]] = count
                first[part] = near.min(axis=1)
            rows, width = np.concatenate(crowded), width * 4
    return first
