"""Finds each object's nearest neighbour among those that come before it in a random order.

An object's *turn* is its place in that order.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..space.measure import Measure
from ..space.space import Space
from .indexes import CellIndex, TreeIndex, index_of

# These change only the speed, and were set by trial.
_FEW = 512  # objects; up to here a table of distances beats a tree
_BLOCK = 2**18  # entries of such a table, or of neighbour lists, at a time
_FIRST_WIDTH = 5  # neighbours listed at first
_FIRST_WIDTH_IN_CELLS = 12  # where a longer list costs little, and a second search much
_WIDENING = 3  # times as many are listed where that did not settle it


def nearest_earlier(space: Space, order: Ints, progress: Progress) -> tuple[Ints, Floats]:
    """By turn: the turn of the nearest earlier object, the earliest of equals, and its distance.

    The first object has itself, at infinity. With few axes it takes O(n log n) time.
    """
    size = len(order)
    nearest = np.zeros(size, dtype=np.int64)
    gaps = np.full(size, np.inf)
    done = min(size, _FEW) if space.has_means or space.pairwise.has_index else size
    for block in blocks(done - 1, _BLOCK // done):
        turns = 1 + np.arange(block.start, block.stop)
        progress((int(turns[0]) / size) ** 2)
        table = space.between(order[turns], order[: turns[-1]])
        table[np.arange(turns[-1]) >= turns[:, None]] = np.inf
        nearest[turns] = table.argmin(axis=1)
        gaps[turns] = table.min(axis=1)

    turn_of = np.empty(size, dtype=np.int64)
    turn_of[order] = np.arange(size)
    # In a tree of the first `end` objects, at least half are earlier than any of its later half,
    # so that a few neighbours nearly always hold the answer.
    ends = [math.ceil(size / 2**halvings) for halvings in range(size.bit_length())]
    for end in sorted(end for end in ends if end > done):
        stage = progress.part(done / size, end / size)
        if space.measure is not None:
            ask = partial(_ask_measure, space.measure, order[:end])
            turns = np.arange(end, dtype=np.int64)
            asking = turns[done:]
            width = _FIRST_WIDTH
        else:
            present = np.flatnonzero(turn_of < end)
            points = space.points.take(present, axis=0)
            index = index_of(points, space.power, stage.part(0, 0), tight_boxes=False)
            ask = partial(_ask_index, index, points)
            turns = turn_of[present]
            asking = index.order[turns[index.order] >= done]
            width = _FIRST_WIDTH_IN_CELLS if isinstance(index, CellIndex) else _FIRST_WIDTH
        nearest[turns[asking]], gaps[turns[asking]] = _search(ask, turns, asking, width, stage)
        done = end
    return nearest, gaps


def _ask_index(
    index: TreeIndex | CellIndex, points: Floats, rows: Ints, width: int, progress: Progress
) -> tuple[Ints, Floats]:
    return index.nearest(points.take(rows, axis=0), width, math.inf, progress)


def _ask_measure(
    measure: Measure, present: Ints, rows: Ints, width: int, progress: Progress
) -> tuple[Ints, Floats]:
    return measure.nearest(present[rows], present, width, math.inf, progress)


def _search(
    ask: Callable[[Ints, int, Progress], tuple[Ints, Floats]],
    turns: Ints,
    asking: Ints,
    width: int,
    progress: Progress,
) -> tuple[Ints, Floats]:
    """The answers for `asking`, from lists of `width` neighbours or longer, which `ask` gives.

    Objects go by their positions among those present, whose `turns` these are.
    """
    size = len(turns)
    width = min(width, size)
    nearest = np.empty(len(asking), dtype=np.int64)
    gaps = np.empty(len(asking))
    for block in blocks(len(asking), _BLOCK // width):
        rows = asking[block]
        part = progress.part(block.start / len(asking), block.stop / len(asking))
        found, lengths = ask(rows, width, part)
        # With a column for each point, the minima are taken much faster.
        lengths = np.ascontiguousarray(lengths.T)
        found_turns = turns[np.ascontiguousarray(found.T)]
        earlier = np.where(found_turns < turns[rows], lengths, np.inf)
        gaps[block] = earlier.min(axis=0)
        nearest[block] = np.where(earlier == gaps[block], found_turns, size).min(axis=0)
        # Unless a list goes on beyond the best, an equally near and earlier object may be left out.
        unproven = block.start + np.flatnonzero(gaps[block] >= lengths[-1])
        if len(unproven) and width < size:
            answers = _search(ask, turns, asking[unproven], _WIDENING * width, part.part(1, 1))
            nearest[unproven], gaps[unproven] = answers
    return nearest, gaps
