"""Each object's few nearest others."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..kd_tree import KdTree, kd_tree
from ..progress import Progress
from ..space.space import Space
from .cells import Cells
from .indexes import CellIndex, suits_cells
from .queries import query_blocks, workers_for

# Set by trial, for speed; `benchmarks/bench_trees.py` guards them.
BLOCK = 2**20  # distances held at once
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
    size = len(space)
    cells = None
    order = _index(space.points).indices if space.has_means else np.arange(size)
    width = count + 1  # an object finds itself too
    if not space.has_means:
        lists = _by_measure(space, width, progress.part(0, 0))
    elif suits_cells(space.points, space.power):
        cells = Cells(space.points.take(order, axis=0), space.power, progress.part(0, 0))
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
    index = CellIndex(cells)
    for cell, inside in enumerate(cells.members):
        for rows in cells.batches(inside):
            found, gaps = index.nearest_around(cell, cells.points[rows], width)
            yield rows, gaps, found


def _index(points: Floats) -> KdTree:
    leaf_size = SMALL_LEAF if points.shape[1] < LARGE_LEAF_AXES else LARGE_LEAF
    return kd_tree(points, leaf_size, tight_boxes=False)
