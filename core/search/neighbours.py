"""Each object's few nearest others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.space import Space
from .cells import CELL, Cells

BLOCK = 2**20  # distances held at once
MANY_AXES = 11  # from here on, cells beat a KD-tree

Lists = Iterator[tuple[Ints, Floats, Ints]]  # rows, their distances and their neighbours


@dataclass(frozen=True)
class Neighbours:
    """Row r is about the object `order[r]`, and names its neighbours by their rows.

    In that order neighbours in space are neighbours in memory, which makes every use faster.
    """

    order: Ints
    near: Ints  # n x k, nearest first
    apart: Floats
    cells: Cells | None = None  # where the search used them


def nearest_neighbours(space: Space, count: int, progress: Progress) -> Neighbours:
    """`count` must be below the number of objects."""
    (size, dimensions), cells = space.points.shape, None
    order = _index(space.points).indices if space.has_means else np.arange(size)
    width = count + 1  # an object finds itself too
    if not space.has_means:
        lists = _by_table(space, width)
    elif space.power == 2 and dimensions >= MANY_AXES and size > 8 * CELL:
        cells = Cells(space.points.take(order, axis=0), progress.part(0, 0))
        lists = _by_cells(cells, width)
    else:
        lists = _by_index(space.points.take(order, axis=0), space.power, width)
    near, apart, done = np.empty((size, count), dtype=np.int32), np.empty((size, count)), 0
    for rows, gaps, found in lists:
        # It comes first, unless another is at no distance from it.
        near[rows], apart[rows] = found[:, 1:], gaps[:, 1:]
        if (found[:, 0] != rows).any():
            near[rows] = np.where(found[:, 1:] == rows[:, None], found[:, :1], found[:, 1:])
        done += len(rows)
        progress(done / size)
    return Neighbours(order, near, apart, cells)


def _by_index(points: Floats, power: float, width: int) -> Lists:
    index, workers = _index(points), -1 if points.size > 10_000 else 1
    step = max(2**17 >> max(points.shape[1] - 4, 0), 2**8)  # a search costs more with each axis
    for start in range(0, len(points), step):
        gaps, found = index.query(points[start : start + step], width, p=power, workers=workers)
        yield start + np.arange(len(found)), gaps, found


def _by_table(space: Space, width: int) -> Lists:
    step = max(BLOCK // len(space), 1)
    for start in range(0, len(space), step):
        gaps, found = _least(space.between(slice(start, start + step), slice(None)), width)
        yield start + np.arange(len(found)), gaps, found


def _by_cells(cells: Cells, width: int) -> Lists:
    for cell, inside in enumerate(cells.members):
        around = cells.around(cell)
        # The nearest cells give first lists, which the others can only improve.
        first = 1 + int(np.searchsorted(cells.sizes[around].cumsum(), max(width, CELL)))
        close = np.concatenate([cells.members[other] for other in around[:first]])
        for rows in np.array_split(inside, -(-len(inside) // (2 * CELL))):
            table = scipy.spatial.distance.cdist(cells.points[rows], cells.points[close])
            gaps, columns = _least(table, width)
            found, own = close[columns], np.arange(len(rows)).repeat(width)
            for at, more, lengths in cells.close_pairs(
                cell, rows, around[first:], gaps[:, -1].copy
            ):
                gaps[:], found = _least_of_each(
                    np.append(own, at), np.append(gaps, lengths), np.append(found, more), width
                )
            yield rows, gaps, found


def _index(points: Floats) -> scipy.spatial.KDTree:
    leaf = 16 if points.shape[1] < 5 else 48
    return scipy.spatial.KDTree(points, leaf, balanced_tree=False, compact_nodes=False)


def _least(table: Floats, count: int) -> tuple[Floats, Ints]:
    """The least values of each row, rising, and their columns; of equal values, the first."""
    limit = np.partition(table, count - 1, axis=1)[:, count - 1, None]
    rows, columns = np.divmod(np.flatnonzero(table <= limit), table.shape[1])
    return _least_of_each(rows, table[rows, columns], columns, count)


def _least_of_each(rows: Ints, values: Floats, columns: Ints, count: int) -> tuple[Floats, Ints]:
    """The same for a table given cell by cell, with at least `count` cells in each row."""
    sizes = np.bincount(rows)
    chosen = np.lexsort((values, rows))[(sizes.cumsum() - sizes)[:, None] + np.arange(count)]
    return values[chosen], columns[chosen]
