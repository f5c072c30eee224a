"""Each object's few nearest others."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..kd_tree import KdTree, kd_tree
from ..progress import Progress
from ..space.space import Space
from .cells import CELL, Cells
from .queries import query_blocks, workers_for

# Set by trial, for speed; `benchmarks/bench_trees.py` guards them.
BLOCK = 2**20  # distances held at once
MANY_AXES = 11  # from here on, cells beat a KD-tree,
FEWEST_CELLS = 8  # if the points fill more than so many
SMALL_LEAF = 16  # points in a leaf of the KD-tree
LARGE_LEAF = 48
LARGE_LEAF_AXES = 5  # from here on, boxes rule out less, and larger leaves pay

Lists = Iterator[tuple[Ints, Floats, Ints]]  # rows, their distances and their neighbours


@dataclass(frozen=True)
class Neighbours:
    """Row r is about the object `order[r]`, and names its neighbours by their rows.

    In that order neighbours in space are neighbours in memory, which makes every use faster.
    """

    order: Ints
    near: Ints  # n x k, nearest first
    apart: Floats  # their distances
    cells: Cells | None = None  # where the search used them


def nearest_neighbours(space: Space, count: int, progress: Progress) -> Neighbours:
    """`count` must be below the number of objects."""
    size, dimensions = space.points.shape
    cells = None
    order = _index(space.points).indices if space.has_means else np.arange(size)
    width = count + 1  # an object finds itself too
    if not space.has_means:
        lists = _by_measure(space, width, progress.part(0, 0))
    elif space.power == 2 and dimensions >= MANY_AXES and size > FEWEST_CELLS * CELL:
        cells = Cells(space.points.take(order, axis=0), progress.part(0, 0))
        lists = _by_cells(cells, width)
    else:
        lists = _by_index(space.points.take(order, axis=0), space.power, width)
    near = np.empty((size, count), dtype=np.int32)
    apart = np.empty((size, count))
    done = 0
    for rows, gaps, found in lists:
        # The object itself comes first, unless another is at no distance from it.
        near[rows] = found[:, 1:]
        apart[rows] = gaps[:, 1:]
        if (found[:, 0] != rows).any():
            near[rows] = np.where(found[:, 1:] == rows[:, None], found[:, :1], found[:, 1:])
        done += len(rows)
        progress(done / size)
    return Neighbours(order, near, apart, cells)


def _by_index(points: Floats, power: float, width: int) -> Lists:
    index = _index(points)
    for block in query_blocks(points, len(points), Progress()):
        queries = points[block]
        gaps, found = index.query(queries, width, p=power, workers=workers_for(queries))
        yield np.arange(block.start, block.stop), gaps, found


def _by_measure(space: Space, width: int, progress: Progress) -> Lists:
    measure = space.pairwise
    objects = np.arange(len(space), dtype=np.int64)
    length = len(space) if measure.has_index else BLOCK // len(space)
    for block in blocks(len(space), length):
        found, gaps = measure.nearest(objects[block], objects, width, math.inf, progress)
        yield objects[block], gaps, found


def _by_cells(cells: Cells, width: int) -> Lists:
    for cell, inside in enumerate(cells.members):
        around = cells.around(cell)
        # The nearest cells give first lists, which the others can only improve.
        first = 1 + int(np.searchsorted(cells.sizes[around].cumsum(), max(width, CELL)))
        close = np.concatenate([cells.members[other] for other in around[:first]])
        for rows in np.array_split(inside, math.ceil(len(inside) / (2 * CELL))):
            table = scipy.spatial.distance.cdist(cells.points[rows], cells.points[close])
            gaps, columns = _least(table, width)
            found = close[columns]
            own = np.arange(len(rows)).repeat(width)
            limits = gaps[:, -1].copy  # a view's method: it gives the limits as they then are
            for at, more, lengths in cells.close_pairs(cell, rows, around[first:], limits):
                gaps[:], found = _least_of_each(
                    np.append(own, at), np.append(gaps, lengths), np.append(found, more), width
                )
            yield rows, gaps, found


def _index(points: Floats) -> KdTree:
    leaf_size = SMALL_LEAF if points.shape[1] < LARGE_LEAF_AXES else LARGE_LEAF
    return kd_tree(points, leaf_size, tight_boxes=False)


def _least(table: Floats, count: int) -> tuple[Floats, Ints]:
    """The least values of each row, rising, and their columns; of equal values, the first."""
    limit = np.partition(table, count - 1, axis=1)[:, count - 1, None]
    rows, columns = np.divmod(np.flatnonzero(table <= limit), table.shape[1])
    return _least_of_each(rows, table[rows, columns], columns, count)


def _least_of_each(rows: Ints, values: Floats, columns: Ints, count: int) -> tuple[Floats, Ints]:
    """The same for a table given entry by entry, with at least `count` in each row."""
    sizes = np.bincount(rows)
    starts = sizes.cumsum() - sizes
    chosen = np.lexsort((values, rows))[starts[:, None] + np.arange(count)]
    return values[chosen], columns[chosen]
