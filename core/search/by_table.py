"""The nearest points from a table of all the distances, for where a KD-tree rules out too few.

The table is one matrix product (`screen.py`), whose last bits vary. So it settles only the queries
whose nearest points are clearly apart, and those have the same answer as in a tree.
"""

from __future__ import annotations

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..space.space import squared_lengths
from .screen import central_origin, product_error, query_rows, target_rows

_TABLE = 2**19  # distances held at once
_FEWEST_QUERIES = 64  # at once, or the product would mostly wait for the fixed points to be read
_ORIGIN_SAMPLE = 200  # points
_BUNDLES_PER_NEIGHBOUR = 4  # so that few of the nearest points share a bundle
_FEWEST_BUNDLES = 256  # the least of each is found a whole row of bundles at a time
_MOST_CANDIDATES = 3  # times the neighbours wanted; a query with more is amid ties


class DistanceTable:
    def __init__(self, points: Floats) -> None:
        self._origin = central_origin(points, _ORIGIN_SAMPLE)
        moved = points - self._origin
        self._targets = target_rows(moved, squared_lengths(moved), np.float64).T.copy()

    def nearest(self, points: Floats, count: int) -> tuple[Ints, Bools]:
        """n x count positions, nearest first, and which rows of them are settled.

        `count` must be below the number of fixed points.
        """
        found = np.zeros((len(points), count), dtype=np.int64)
        settled = np.zeros(len(points), dtype=bool)
        moved = points - self._origin
        squares = squared_lengths(moved)
        queries = query_rows(moved, squares, np.float64)
        error = product_error(points.shape[1], np.float64)
        length = max(_TABLE // self._targets.shape[1], _FEWEST_QUERIES)
        for block in blocks(len(points), length):
            # One more than is wanted shows whether the last place is tied.
            values, columns = _least(queries[block] @ self._targets, count + 1)
            # A target at a squared distance v has a squared length of at most 2 (|q|² + v).
            doubt = 2 * error * (3 * squares[block] + 2 * values[:, -1])
            settled[block] = np.diff(values).min(axis=1) > np.abs(doubt)
            found[block] = columns[:, :-1]
        return found, settled


def _least(table: Floats, count: int) -> tuple[Floats, Ints]:
    """The least values of each row, rising, and their columns. A row with many ties gets zeros."""
    size, width = table.shape
    # The columns are dealt into bundles. So many bundles' least values bound the row's own.
    bundles = min(max(_BUNDLES_PER_NEIGHBOUR * count, _FEWEST_BUNDLES), width)
    least = table[:, : width - width % bundles].reshape(size, -1, bundles).min(axis=1)
    limits = np.partition(least, count - 1, axis=1)[:, count - 1, None]
    cells = np.flatnonzero(table <= limits)
    rows = cells // width
    sizes = np.bincount(rows, minlength=size)
    crowded = sizes > _MOST_CANDIDATES * count
    places = np.arange(len(cells)) - (sizes.cumsum() - sizes)[rows]
    kept = ~crowded[rows]
    cells, rows, places = cells[kept], rows[kept], places[kept]

    shape = (size, sizes[~crowded].max(initial=count))
    values = np.full(shape, np.inf)
    values[crowded] = 0
    values[rows, places] = table.ravel()[cells]
    columns = np.zeros(shape, dtype=np.int64)
    columns[rows, places] = cells % width
    order = np.argsort(values, axis=1)[:, :count]  # ties in any order: they settle nothing
    return np.take_along_axis(values, order, axis=1), np.take_along_axis(columns, order, axis=1)
