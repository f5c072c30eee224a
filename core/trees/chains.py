"""The sets of objects that chains of neighbours connect, found without listing every pair.

They are the pieces of the spanning tree without its edges beyond the radius. Short lists of
neighbours connect nearly everything, and Borůvka's search for exits finds what they miss.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..progress import Progress
from ..search.cells import Cells
from ..search.indexes import suits_cells_across_gaps
from ..search.vicinity import Vicinity
from ..space.kinds.shapes.gaps import Gaps
from .box_tree import BoxTree
from .cell_exits import search_cells
from .exit_search import Exits, ExitSearch
from .spanning_tree import components, spanning_tree


def chained(vicinity: Vicinity, known: Ints, unlisted: Ints, progress: Progress) -> Ints:
    """A label from 0 for each object, shared by those that a chain of neighbours connects.

    `known` are pairs of neighbours, m x 2. Any other pair has both its objects among `unlisted`.
    Objects that are in neither get labels of their own.
    """
    labels = components(len(vicinity.space), known)
    if len(unlisted) == 0 or np.ptp(labels[unlisted]) == 0:
        return labels
    pieces, fragment = np.unique(labels[unlisted], return_inverse=True)
    join = _joined_by_exits if vicinity.space.has_means else _joined_by_pairs
    joined = join(vicinity.take(unlisted), fragment, progress)
    # Each piece is linked to one piece of those that it was joined with.
    one_piece = np.zeros(len(pieces), dtype=np.int64)
    np.maximum.at(one_piece, joined, labels[unlisted])
    links = np.column_stack((labels[unlisted], one_piece[joined]))
    return components(int(labels.max()) + 1, links)[labels]


def _joined_by_pairs(vicinity: Vicinity, fragment: Ints, progress: Progress) -> Ints:
    measure = vicinity.space.pairwise
    if isinstance(measure, Gaps) and vicinity.times is None:  # the tree spares listing the pairs
        edges, lengths = spanning_tree(vicinity.space, progress)
        return _merged(fragment, *fragment[edges[lengths < vicinity.limit]].T)
    # Links that connect in space may be too far apart in time, so then all pairs are needed.
    batches = measure.chain_links if vicinity.times is None else measure.pairs_within
    for first, second in batches(vicinity.limit, progress):
        joins = fragment[first] != fragment[second]
        if vicinity.times is not None:
            joins &= np.abs(vicinity.times[first] - vicinity.times[second]) <= 1
        fragment = _merged(fragment, fragment[first[joins]], fragment[second[joins]])
    return fragment


def _joined_by_exits(vicinity: Vicinity, fragment: Ints, progress: Progress) -> Ints:
    search = _exit_search(vicinity, progress)
    may_leave: Bools = np.ones(len(fragment), dtype=bool)  # the point's fragment may have an exit
    while True:
        count = int(fragment.max()) + 1
        # The largest fragment would cost the most, and the others will find it anyway.
        searching = may_leave & (fragment != np.bincount(fragment).argmax())
        if not searching.any():
            return fragment
        exits = Exits.unknown(count)
        exits.lengths[:] = vicinity.limit
        search(exits, fragment, searching)
        found = exits.lengths < vicinity.limit
        may_leave &= ~searching | found[fragment]
        fragment = _merged(fragment, fragment[exits.inside[found]], fragment[exits.outside[found]])


def _exit_search(vicinity: Vicinity, progress: Progress) -> Callable[[Exits, Ints, Bools], None]:
    """The function that shortens the exits from the marked points of the fragments."""
    space = vicinity.space
    if vicinity.times is None and suits_cells_across_gaps(space.points, space.power):
        return partial(search_cells, Cells(space.points, space.power, progress), progress=progress)
    kind = BoxTree if vicinity.times is None else _TimedBoxes
    boxes = kind(vicinity.points(), space.power)
    nothing_listed = np.zeros(len(space))

    def search_boxes(exits: Exits, fragment: Ints, searching: Bools) -> None:
        ExitSearch(boxes, exits, fragment, nothing_listed, searching).run(progress)

    return search_boxes


def _merged(fragment: Ints, first: Ints, second: Ints) -> Ints:
    return components(int(fragment.max()) + 1, np.column_stack((first, second)))[fragment]


class _TimedBoxes(BoxTree):
    """The last axis is time. A distance is the larger of that in time and that in space."""

    def _norm(self, differences: Iterable[Floats]) -> Floats:
        *in_space, in_time = differences
        return np.asarray(np.maximum(super()._norm(in_space), np.abs(in_time)))
