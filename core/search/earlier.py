"""Finds each object's nearest neighbour among those that come before it in a random order."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.space import Space

_FEW = 512  # up to here a table of distances beats a tree
_CELLS = 2**18  # of such a table, or of neighbour lists, at a time


def nearest_earlier(space: Space, order: Ints, progress: Progress) -> tuple[Ints, Floats]:
    """By turn: the turn of the nearest earlier object, the earliest of equals, and its distance.

    The first object has itself, at infinity. With coordinates it takes O(n log n) time.
    """
    size = len(order)
    nearest, gaps = np.zeros(size, dtype=np.int64), np.full(size, np.inf)
    done = min(size, _FEW) if space.has_means else size
    step = max(_CELLS // done, 1)
    for start in range(1, done, step):
        progress((start / size) ** 2)
        turns = np.arange(start, min(start + step, done))
        table = space.between(order[turns], order[: turns[-1]])
        table[np.arange(turns[-1]) >= turns[:, None]] = np.inf
        nearest[turns], gaps[turns] = table.argmin(axis=1), table.min(axis=1)
    turn_of = np.empty(size, dtype=np.int64)
    turn_of[order] = np.arange(size)
    # In a tree of the first `end` objects, at least half are earlier than any of its later half,
    # so that a few neighbours nearly always hold the answer.
    ends = [-(-size // 2**halvings) for halvings in range(size.bit_length())]
    for end in sorted(end for end in ends if end > done):
        present = np.flatnonzero(turn_of < end)
        tree = scipy.spatial.cKDTree(space.points[present], balanced_tree=False)
        turns = turn_of[present]
        asking = tree.indices[turns[tree.indices] >= done]  # leaf by leaf, to stay in the cache
        step = 2 ** max(17 - tree.m, 6)  # each axis about doubles the cost of a query
        for start in range(0, len(asking), step):
            progress((done + start) / size)
            block = asking[start : start + step]
            nearest[turns[block]], gaps[turns[block]] = _search(tree, turns, block, space.power)
        done = end
    return nearest, gaps


def _search(
    tree: scipy.spatial.cKDTree, turns: Ints, asking: Ints, power: float, width: int = 5
) -> tuple[Ints, Floats]:
    if len(asking) > 1 and len(asking) * width > _CELLS:
        halves = [_search(tree, turns, half, power, width) for half in np.array_split(asking, 2)]
        return np.append(halves[0][0], halves[1][0]), np.append(halves[0][1], halves[1][1])
    width, workers = min(width, tree.n), -1 if len(asking) * tree.m**2 > 4000 else 1
    lengths, found = tree.query(tree.data[asking], width, p=power, workers=workers)
    lengths, found = np.ascontiguousarray(lengths.T), turns[np.ascontiguousarray(found.T)]
    earlier = np.where(found < turns[asking], lengths, np.inf)
    gaps = earlier.min(axis=0)
    nearest = np.where(earlier == gaps, found, np.iinfo(np.int64).max).min(axis=0)
    # Unless the list goes on beyond the best, an equally near and earlier object may be left out.
    unproven = np.flatnonzero(gaps >= lengths[-1])
    if len(unproven) and width < tree.n:
        nearest[unproven], gaps[unproven] = _search(tree, turns, asking[unproven], power, 3 * width)
    return nearest, gaps
