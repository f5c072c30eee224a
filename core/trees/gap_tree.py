"""The exact minimum spanning tree of shapes, from any spanning tree that is a fair guess.

Two objects' *bottleneck* is the longest edge on the tree's path between them. A tree is minimal if
no pair is nearer than its bottleneck. One search of the shapes' boxes finds all pairs that might
be, and Kruskal's method takes in those that are. Bottlenecks only fall, so a pair that was ruled
out stays so.
"""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..space.kinds.shapes.boxes import Boxes
from ..space.kinds.shapes.gaps import Gaps
from .dendrogram import Dendrogram

_BATCH = 2**15  # edges that are measured between checks for a cancel


def gap_tree(
    gaps: Gaps, guess: Ints, floors: Floats | None, progress: Progress
) -> tuple[Ints, Floats]:
    """The tree's ends (2 x (n - 1), like `guess`) and lengths. No edge is below its `floors`."""
    least = np.zeros(len(gaps)) if floors is None else floors

    def lengths_of(first: Ints, second: Ints) -> Floats:
        return np.maximum(gaps.searched(first, second), np.maximum(least[first], least[second]))

    parts = blocks(guess.shape[1], _BATCH, progress.part(0, 0.2))
    lengths = [np.concatenate([lengths_of(*guess[:, part]) for part in parts])]
    ends = [guess]
    boxes = gaps.boxes()
    node_floors = boxes.least(least)
    bottlenecks = _Bottlenecks(guess, lengths[0], boxes, progress.part(0.2, 0.3))

    def might_improve(first: Ints, second: Ints, apart: Floats) -> Bools:
        shortest = np.maximum(apart, np.maximum(node_floors[first], node_floors[second]))
        return shortest < bottlenecks.of_nodes(first, second)

    waiting = 0
    for first, second in boxes.pairs(might_improve, progress.part(0.3, 0.95)):
        found = lengths_of(first, second)
        better = found < bottlenecks.of_objects(first, second)
        ends.append(np.stack((first[better], second[better])))
        lengths.append(found[better])
        waiting += len(lengths[-1])
        if waiting > len(gaps):  # a better tree rules out more, and frees their memory
            tree = _kruskal(np.hstack(ends), np.concatenate(lengths), len(gaps))
            ends = [tree[0]]
            lengths = [tree[1]]
            bottlenecks = _Bottlenecks(*tree, boxes, progress.part(0.3, 0.3))
            waiting = 0
    return _kruskal(np.hstack(ends), np.concatenate(lengths), len(gaps))


def _kruskal(ends: Ints, lengths: Floats, size: int) -> tuple[Ints, Floats]:
    """The edges go to scipy by their ranks, which have neither ties nor zeros."""
    order = np.argsort(lengths, kind="stable")
    ranks = np.arange(1.0, len(order) + 1)
    graph = scipy.sparse.csr_array((ranks, tuple(ends[:, order].astype(np.int32))), (size, size))
    kept = order[np.sort(scipy.sparse.csgraph.minimum_spanning_tree(graph).data).astype(int) - 1]
    return ends[:, kept], lengths[kept]


class _Bottlenecks:
    """Along the leaves of the tree's dendrogram, a bottleneck is the highest merge in a range."""

    def __init__(self, ends: Ints, lengths: Floats, boxes: Boxes, progress: Progress) -> None:
        merges = Dendrogram.of_edges(ends.T, lengths, progress)
        self._places = _leaf_places(merges)
        self._first_places = boxes.least(self._places)
        self._last_places = -boxes.least(-self._places)
        # A sparse table: row r has the highest of the 2^r merges that follow each place.
        self._highest = np.zeros((len(lengths).bit_length(), len(self._places)))
        self._highest[0, self._places[merges.pairs[:, 1]] - 1] = merges.heights
        for row in range(1, len(self._highest)):
            half = 2 ** (row - 1)
            below = self._highest[row - 1]
            self._highest[row, :-half] = np.maximum(below[:-half], below[half:])

    def of_objects(self, first: Ints, second: Ints) -> Floats:
        places = self._places[first], self._places[second]
        return self._between(np.minimum(*places), np.maximum(*places))

    def of_nodes(self, first: Ints, second: Ints) -> Floats:
        """The largest bottleneck among the objects under two nodes of the boxes."""
        start = np.minimum(self._first_places[first], self._first_places[second])
        stop = np.maximum(self._last_places[first], self._last_places[second])
        return self._between(start.astype(np.int64), stop.astype(np.int64))

    def _between(self, start: Ints, stop: Ints) -> Floats:
        row = np.frexp(np.maximum(stop - start, 1))[1].astype(np.int64) - 1  # log2, rounded down
        highest = np.maximum(self._highest[row, start], self._highest[row, stop - 2**row])
        return np.where(stop > start, highest, 0)


def _leaf_places(merges: Dendrogram) -> Ints:
    """Each object's place in a row in which every absorbed class follows the one that it joins."""
    kept, absorbed = merges.pairs.T.tolist()
    sizes = [1] * (len(kept) + 1)
    places = [0] * len(sizes)
    for head, other in zip(kept, absorbed, strict=True):
        places[other] = sizes[head]  # counted from its head, for now
        sizes[head] += sizes[other]
    for head, other in zip(reversed(kept), reversed(absorbed), strict=True):
        places[other] += places[head]
    return np.array(places, dtype=np.int64)
