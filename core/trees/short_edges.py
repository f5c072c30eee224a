"""Lists the short edges among points with few axes, leaf against leaf of a tree of boxes.

Borůvka's rounds need not know each point's nearest few. They need only every edge up to some
*reach*, and whole tables of distances find those several times more quickly than a search for
each point does. Each leaf has a *radius* that goes with its points' spread, and two leaves list
their edges up to the lesser radius. So a sparse leaf never lists all of a crowd beside it.
That leaves such *strays* with too short a reach, and so they alone do ask for their nearest few.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..kd_tree import kd_tree
from ..progress import Progress
from ..search.indexes import TreeIndex
from ..threads import in_threads
from .box_tree import BoxTree, over_boxes, pairs_of_halves

# These change only the speed, and were set by trial.
LEAF_SIZE = 12  # points, at most
RADIUS = 5.6  # times a leaf's spread over the root of its size: about 13 points in the plane
BATCH = 2**13  # pairs of boxes at a time
TABLES = 2**11  # pairs of leaves whose distances are held at once, in the processor's cache
_SHORT = 4  # a leaf holds strays if its radius is so many times its reach
_FAR_SHORT = 30  # but they are worth a KD-tree only if it is this many times,
_FEW_LEAVES = 4  # in more leaves than these
_NEIGHBOURS = 10  # in a stray's list

Edges = tuple[Ints, Floats]  # their ends, 2 x m, and their lengths


@dataclass(frozen=True)
class ShortEdges:
    batches: list[Edges]
    reach: Floats  # of each point: all its shorter edges are listed


def short_edges(tree: BoxTree, progress: Progress) -> ShortEdges:
    spreads = np.sqrt(tree.leaf_axes.var(axis=1).sum(axis=0))
    leaf_radii = spreads * RADIUS / math.sqrt(len(tree.rows))  # however full the leaves are
    radii = over_boxes(np.maximum, leaf_radii[None])
    pairs, reaches = _close_leaves(tree, radii, progress.part(0, 0))
    leaves = pairs - tree.leaves
    # An edge beyond the reach of both its ends would prove nothing.
    limits = np.maximum(reaches[leaves[0]], reaches[leaves[1]])
    wanted = np.flatnonzero(tree.between_boxes(pairs[0], pairs[1]) < limits)

    def edges_of(batch: slice) -> Edges:
        some = wanted[batch]
        parts = [some[part] for part in blocks(len(some), TABLES)]
        found = [_edges(tree, leaves.take(part, axis=1), limits[part]) for part in parts]
        ends, lengths = zip(*found, strict=True)
        return np.hstack(ends), np.concatenate(lengths)

    reach = np.empty(tree.size)
    reach[tree.rows] = reaches
    batches = in_threads(edges_of, list(blocks(len(wanted), BATCH)), progress.part(0, 0.7))
    if np.count_nonzero(leaf_radii > _FAR_SHORT * reaches) > _FEW_LEAVES:
        strays = np.unique(tree.rows[:, leaf_radii > _SHORT * reaches])
        batches += _list_neighbours(tree, strays, reach, progress.part(0.7, 1))
    return ShortEdges(batches, reach)


def _list_neighbours(tree: BoxTree, strays: Ints, reach: Floats, progress: Progress) -> list[Edges]:
    """The edges from `strays` to their nearest neighbours, as far as which it extends `reach`."""
    points = tree.axes.T
    index = TreeIndex(kd_tree(points, tight_boxes=False), tree.power)
    width = min(_NEIGHBOURS + 1, tree.size)  # a point finds itself too
    batches = []
    for block in blocks(len(strays), BATCH, progress):
        some = strays[block]
        found, lengths = index.nearest(points[some], width, math.inf, Progress())
        reach[some] = np.maximum(reach[some], lengths[:, -1])
        batches.append((np.stack((some.repeat(width), found.ravel())), lengths.ravel()))
    return batches


def _close_leaves(tree: BoxTree, radii: Floats, progress: Progress) -> tuple[Ints, Floats]:
    """The pairs of leaves within both their radii, and the reach that those give each leaf."""

    def sorted_out(pairs: Ints) -> tuple[Ints, Ints, Floats]:
        """Of the pairs of these boxes' halves: the close ones, the others, and their gaps."""
        halves = pairs_of_halves(pairs[0], pairs[1])
        gaps = tree.between_boxes(halves[0], halves[1])
        close = gaps < np.minimum(radii[halves[0]], radii[halves[1]])
        return (
            halves.compress(close, axis=1),
            halves.compress(~close, axis=1),
            gaps.compress(~close),
        )

    reaches = radii.copy()  # of each box
    pairs = np.ones((2, 1), dtype=np.int64)
    for level in range(1, tree.leaves.bit_length()):
        # A box's reach holds for both its halves, and ends at any box that is not close.
        of_level = reaches[2**level : 2 ** (level + 1)]
        np.minimum(of_level, reaches[2 ** (level - 1) : 2**level].repeat(2), out=of_level)
        batches = np.array_split(pairs, 1 + pairs.shape[1] // BATCH, axis=1)
        results = in_threads(sorted_out, batches, progress)
        for _, (first, second), gaps in results:
            np.minimum.at(reaches, first, gaps)
            np.minimum.at(reaches, second, gaps)
        pairs = np.hstack([close for close, _, _ in results])
    np.minimum.at(reaches, pairs[0], radii[pairs[1]])
    np.minimum.at(reaches, pairs[1], radii[pairs[0]])
    return pairs, reaches[tree.leaves :]


def _edges(tree: BoxTree, leaves: Ints, limits: Floats) -> Edges:
    """The edges between each pair of `leaves` that are shorter than its limit."""
    table = tree.between_leaves(leaves[0], leaves[1])
    first = tree.rows.take(leaves[0], axis=1)[:, None]
    second = tree.rows.take(leaves[1], axis=1)
    short = table < limits
    same = np.flatnonzero(leaves[0] == leaves[1])
    short[:, :, same] &= first[:, :, same] < second[:, same]
    at = np.flatnonzero(short)
    # Division is by hand, as numpy's divmod and unravel_index are many times slower.
    first_slots = at // second.size
    in_second = at - first_slots * second.size
    in_first = in_second + (first_slots - in_second // len(limits)) * len(limits)
    return np.stack((first.take(in_first), second.take(in_second))), table.take(at)
