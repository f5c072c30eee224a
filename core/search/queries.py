"""Paces many searches in a KD-tree: how many at a time, and on how many threads.

Neither changes an answer. The sizes are rough, and were set by trial.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..arraytypes import Floats
from ..blocks import blocks
from ..progress import Progress

MOST_DISTANCES = 2**21  # held at once, in a table or in lists of neighbours

_LEAF = 16  # points that a search measures at the least
_BLOCK_WORK = 2**28  # coordinates compared in one block: a fraction of a second
_SHORTEST_BLOCK = 64  # queries: enough to share among the cores
_LONGEST_BLOCK = 2**17
_WORTH_THREADS = 8000  # queries x axes²; for less, starting threads costs more than it saves


def query_blocks(queries: Floats, searched: int, progress: Progress) -> Iterator[slice]:
    """Slices of `queries`, each of which is soon looked up among `searched` points.

    Each axis about doubles the points that a search measures, until it measures them all.
    """
    size, axes = queries.shape
    measured = min(_LEAF * 2**axes, searched)
    length = _BLOCK_WORK // max(measured * axes, 1)
    return blocks(size, min(max(length, _SHORTEST_BLOCK), _LONGEST_BLOCK), progress)


def workers_for(queries: Floats) -> int:
    """scipy's `workers` for one call, where -1 means all cores."""
    size, axes = queries.shape
    return -1 if size * axes**2 > _WORTH_THREADS else 1
