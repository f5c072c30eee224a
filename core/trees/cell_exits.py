"""Finds each fragment's nearest outside point in cells, for points with too many axes for boxes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..progress import Progress
from ..search.cells import Cells
from ..space.space import minkowski_lengths
from .exit_search import MIXED, Exits


def search_cells(
    cells: Cells,
    exits: Exits,
    fragment: Ints,
    doubtful: Bools,
    progress: Progress,
    floored: Callable[[Floats, Ints, Ints], Floats] = lambda lengths, first, second: lengths,
) -> None:
    """Makes `exits` exact, given that any shorter exit starts at a `doubtful` point.

    `floored` may lengthen edges, which it gets with both their ends.
    """
    # Any edge at all gives each fragment a first limit.
    before = np.flatnonzero(np.diff(fragment))
    lengths = minkowski_lengths(cells.points[before] - cells.points[before + 1], cells.power)
    exits.offer_both_ways(fragment, before, before + 1, floored(lengths, before, before + 1))
    owners = np.array(
        [MIXED if np.ptp(fragment[rows]) else fragment[rows[0]] for rows in cells.members]
    )
    for cell, inside in enumerate(cells.members):
        for rows in cells.batches(inside[doubtful[inside]]):
            progress(0)
            own = fragment[rows]
            others = cells.around(cell)
            if np.ptp(own) == 0:
                others = others[owners[others] != own[0]]
            limits: Callable[[], Floats] = partial(np.take, exits.lengths, own)
            pairs = cells.close_pairs(cell, cells.points[rows], others, limits, (own, fragment))
            for at, outside, lengths in pairs:
                exits.offer(own[at], rows[at], outside, floored(lengths, rows[at], outside))
