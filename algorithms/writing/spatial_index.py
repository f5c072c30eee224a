"""Checks a GeoPackage's R-tree, which goes stale when a program edits rows without its triggers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arraytypes import Floats, Ints

# SQLite stores a node as the tree's depth (in the root only), a count, and that many cells.
# They are read as arrays, since asking SQLite for each cell would take as long as the copy.
_CELL = np.dtype([("id", ">i8"), ("box", ">f4", 4)])  # the box: min x, max x, min y, max y
_ROOT = 1


class Leaves(NamedTuple):
    """The features that a tree finds. `boxes` has four rows: min x, min y, max x and max y."""

    ids: Ints
    boxes: Floats

    def hold(self, ids: Ints, bounds: Floats) -> bool:
        """Whether these are the features `ids`, which rise, at their `bounds`, and no others."""
        if len(ids) == 0 or not np.array_equal(np.sort(self.ids), ids):
            return False
        without_gaps = ids[-1] - ids[0] == len(ids) - 1
        positions = self.ids - ids[0] if without_gaps else np.searchsorted(ids, self.ids)
        return _cover(self.boxes, bounds.take(positions, axis=1))


def leaves_of(nodes: Sequence[tuple[int, bytes]]) -> Leaves | None:
    """From the rows of a tree's node table. None if a search would not reach them all."""
    by_number = dict(nodes)
    try:
        depth = int.from_bytes(by_number[_ROOT][:2], "big")
        found, boxes, _ = _cells([by_number[_ROOT]])
        for _level in range(depth):
            parents = boxes
            found, boxes, starts = _cells([by_number[number] for number in found.tolist()])
            lows = np.minimum.reduceat(boxes[:2], starts, axis=1)
            highs = np.maximum.reduceat(boxes[2:], starts, axis=1)
            if not _cover(parents, np.vstack((lows, highs))):
                return None
    except (LookupError, ValueError):  # a node is missing, empty or cut short
        return None
    return Leaves(found, boxes)


def _cells(nodes: list[bytes]) -> tuple[Ints, Floats, Ints]:
    """The ids in these nodes, their boxes as four rows, and where each node's cells start."""
    pages = np.frombuffer(b"".join(nodes), np.uint8).reshape(len(nodes), -1)  # of one size
    counts = pages[:, 2:4].copy().view(">u2")[:, 0].astype(np.int64)
    room = (pages.shape[1] - 4) // _CELL.itemsize * _CELL.itemsize
    slots = pages[:, 4 : 4 + room].view(f"V{_CELL.itemsize}")  # picked faster than records
    cells = slots[np.arange(slots.shape[1]) < counts[:, None]].view(_CELL)
    boxes = np.array([cells["box"][:, side] for side in (0, 2, 1, 3)], dtype=np.float32)
    return cells["id"].astype(np.int64), boxes, np.cumsum(counts) - counts


def _cover(outer: Floats, inner: Floats) -> bool:
    return bool((outer[:2] <= inner[:2]).all() and (inner[2:] <= outer[2:]).all())
