"""The exact minimum spanning tree, which serves the tree cut, single linkage and KRAB."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..search.neighbours import Neighbours, nearest_neighbours
from ..space.distinct import sort_rows
from ..space.kinds.shapes.gaps import Gaps
from ..space.space import HAMMING, Space
from ..text import tr
from .boruvka import tree_from_boxes, tree_from_neighbours
from .box_tree import raised
from .gap_tree import gap_tree

NEIGHBOURS = 10  # in each object's list; KRAB's robust functional counts the same links
SLOW_HAMMING = 50_000  # objects, beyond which comparing every pair earns a warning
_STEPS_A_CHECK = 64  # for a cancel
FEW = 400  # objects; up to here Prim's loop costs less than setting up anything cleverer
FEW_AXES = 3  # with more, a leaf of points has too many others around it to compare them whole


def spanning_tree(
    space: Space,
    progress: Progress,
    neighbours: Neighbours | None = None,
    floors: Floats | None = None,
) -> tuple[Ints, Floats]:
    """The n - 1 edges as pairs of objects (the lower first) and their lengths, shortest first.

    Where ties allow several trees, the same objects in the same order always give the same one.
    A caller that has the `neighbours` already saves the search for them. With `floors`, no edge
    is shorter than the floor of either of its objects.
    """
    warn_if_slow(space, progress)
    tree = None
    if isinstance(space.measure, Gaps) and len(space) > 1:
        centres = Space.of(space.measure.centres)
        guess = _tree_by_search(centres, progress.part(0, 0.3), None, floors)[0]
        tree = gap_tree(space.measure, guess, floors, progress.part(0.3, 1))
    elif space.measure is not None and len(space) > 1:
        tree = space.measure.spanning_tree(floors, progress)
    ends, lengths = tree or _tree_by_search(space, progress, neighbours, floors)
    lower = ends.min(axis=0)
    upper = ends.max(axis=0)
    order = sort_rows([lengths, lower.astype(np.int64) * len(space) + upper])[0]
    return np.column_stack((lower[order], upper[order])), lengths[order]


def _tree_by_search(
    space: Space, progress: Progress, neighbours: Neighbours | None, floors: Floats | None
) -> tuple[Ints, Floats]:
    if not space.has_means or len(space) <= FEW:
        ends = _prim(space, floors, progress)
    elif space.points.shape[1] == 1 and floors is None:
        along = np.argsort(space.points[:, 0], kind="stable")
        ends = np.stack((along[:-1], along[1:]))
    elif neighbours is None and floors is None and space.points.shape[1] <= FEW_AXES:
        ends = tree_from_boxes(space, progress)
    else:
        if neighbours is None:
            neighbours = nearest_neighbours(space, NEIGHBOURS, progress.part(0, 0.6))
            progress = progress.part(0.6, 1)
        ends = tree_from_neighbours(space, neighbours, progress, floors)
    lengths = space.paired(ends.min(axis=0), ends.max(axis=0))
    if floors is not None:
        lengths = raised(lengths, floors[ends[0]], floors[ends[1]])
    return ends, lengths


def warn_if_slow(space: Space, progress: Progress) -> None:
    if space.power == HAMMING and len(space) > SLOW_HAMMING:
        message = tr(
            "The Hamming distance compares every pair of the {count:,} distinct features, which "
            "takes long. The Euclidean distance also handles categories, and is faster."
        )
        progress.warn(message.format(count=len(space)))


def components(size: int, pairs: Ints) -> Ints:
    """A label from 0 for each of `size` objects, shared by those that `pairs` connect."""
    labels = scipy.sparse.csgraph.connected_components(graph_of(size, pairs), directed=False)[1]
    return np.asarray(labels, dtype=np.int64)


def graph_of(size: int, pairs: Ints) -> scipy.sparse.csr_array:
    # Not the lengths, since scipy takes a zero for no edge; and older scipy needs 32-bit indices.
    ends = pairs[:, 0].astype(np.int32), pairs[:, 1].astype(np.int32)
    return scipy.sparse.csr_array((np.ones(len(pairs)), ends), shape=(size, size))


def _prim(space: Space, floors: Floats | None, progress: Progress) -> Ints:
    """Grows the tree by its nearest outsider: n² distances, one row of them at a time."""
    size = len(space)
    ends = np.empty((2, size - 1), dtype=np.int64)
    # The first `left` entries of these four are about the objects outside the tree.
    outside = np.arange(size)
    points = space.points.copy()
    gaps = np.full(size, np.inf)  # to the tree
    nearest = np.zeros(size, dtype=np.int64)  # in the tree
    at = 0  # the entry that joins next
    for left in range(size - 1, 0, -1):
        if left % _STEPS_A_CHECK == 0:
            progress(1 - (left / size) ** 2)
        newest = outside[at]
        for column in (outside, points, gaps, nearest):
            column[at] = column[left]  # the last outsider takes its place
        if space.measure is None:
            row = space.cross(space.points[newest : newest + 1], points[:left])[0]
        else:
            row = space.measure.block(np.array([newest]), outside[:left])[0]
        if floors is not None:
            row = raised(row, floors[newest], floors[outside[:left]])
        closer = np.flatnonzero(row < gaps[:left])
        gaps[closer] = row[closer]
        nearest[closer] = newest
        at = int(gaps[:left].argmin())
        ends[:, left - 1] = nearest[at], outside[at]
    return ends
