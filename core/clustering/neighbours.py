"""Each object's few nearest others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.space import Space

BLOCK = 2**20  # distances held at once


@dataclass(frozen=True)
class Neighbours:
    """Row r is about the object `order[r]`, and names its neighbours by their rows.

    In that order neighbours in space are neighbours in memory, which makes every use faster.
    """

    order: Ints
    near: Ints  # n x k, nearest first
    apart: Floats


def nearest_neighbours(space: Space, count: int, progress: Progress) -> Neighbours:
    """`count` must be below the number of objects."""
    size, dimensions = space.points.shape
    near, apart = np.empty((size, count), dtype=np.int32), np.empty((size, count))
    if space.has_means:
        order = _index(space.points).indices
        index = _index(space.points.take(order, axis=0))
        step = max(2**17 >> max(dimensions - 4, 0), 2**9)  # a search costs more with each axis
        workers = -1 if space.points.size > 10_000 else 1
    else:
        order, step = np.arange(size), max(BLOCK // size, 1)
    for start in range(0, size, step):
        progress(start / size)
        rows = slice(start, start + step)
        if space.has_means:
            gaps, found = index.query(index.data[rows], count + 1, p=space.power, workers=workers)
        else:
            gaps, found = _least(space.between(rows, slice(None)), count + 1)
        # An object finds itself first, unless another is at no distance from it.
        itself = found[:, 1:] == np.arange(start, start + len(found))[:, None]
        near[rows], apart[rows] = np.where(itself, found[:, :1], found[:, 1:]), gaps[:, 1:]
    return Neighbours(order, near, apart)


def _index(points: Floats) -> scipy.spatial.KDTree:
    leaf = 16 if points.shape[1] < 5 else 48
    return scipy.spatial.KDTree(points, leaf, balanced_tree=False, compact_nodes=False)


def _least(table: Floats, count: int) -> tuple[Floats, Ints]:
    """The least values of each row, rising, and their columns; of equal values, the first."""
    limit = np.partition(table, count - 1, axis=1)[:, count - 1, None]
    rows, columns = np.divmod(np.flatnonzero(table <= limit), table.shape[1])
    values = table[rows, columns]
    starts = np.searchsorted(rows, np.arange(len(table)))
    chosen = np.lexsort((values, rows))[starts[:, None] + np.arange(count)]
    return values[chosen], columns[chosen]
