"""Checks a GeoPackage's R-tree, which goes stale when a program edits rows without its triggers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.arraytypes import Floats, Ints

# SQLite stores a node as the tree's depth (in the root only), a count, and that many cells.
# They are read as arrays, since asking SQLite for each cell would take as long as the copy.
_CELL = np.dtype([("id", ">i8"), ("box", ">f4", 4)])  # the box: min x, max x, min y, max y
_ROOT = 1


def index_holds(nodes: Sequence[tuple[int, bytes]], ids: Ints, bounds: Floats) -> bool:
    """Whether the tree finds the features `ids`, which rise, at their `bounds`, and no others.

    `nodes` are the rows of the tree's node table. `bounds` is min x, min y, max x and max y.
    """
    by_number = dict(nodes)
    try:
        depth = int.from_bytes(by_number[_ROOT][:2], "big")
        found = np.array([_ROOT], dtype=np.int64)
        boxes = np.array([[-np.inf, np.inf, -np.inf, np.inf]], dtype=np.float32)
        for _ in range(depth + 1):
            level = [_cells(by_number[number]) for number in found.tolist()]
            cells = np.frombuffer(b"".join(level), _CELL)
            parents = np.repeat(boxes, [len(node) // _CELL.itemsize for node in level], axis=0)
            found, boxes = cells["id"].astype(np.int64), cells["box"].astype(np.float32)
            if not _cover(parents, boxes):
                return False
    except (KeyError, ValueError):  # a node is missing or cut short
        return False
    order = np.argsort(found)
    return np.array_equal(found[order], ids) and _cover(boxes[order], bounds[:, [0, 2, 1, 3]])


def _cells(node: bytes) -> bytes:
    return node[4 : 4 + _CELL.itemsize * int.from_bytes(node[2:4], "big")]


def _cover(outer: Floats, inner: Floats) -> bool:
    return all(
        (outer[:, low] <= inner[:, low]).all() and (inner[:, low + 1] <= outer[:, low + 1]).all()
        for low in (0, 2)
    )
