"""A tree of bounding boxes, which rules out most pairs of shapes without measuring them.

Node 1 is the root, and node k has the children 2k and 2k + 1. Each leaf holds one box or none.
Searches go down the tree in batches, so that memory stays small however many pairs they find.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ....arraytypes import Array, Bools, Floats, Ints
from ....blocks import blocks
from ....progress import Progress
from ...space import squared_lengths

_BATCH = 2**14  # pairs that go down a level together

# Given pairs of nodes and the gaps between their boxes: which of them are worth opening.
Wanted = Callable[[Ints, Ints, Floats], Bools]


class Boxes:
    def __init__(self, lows: Floats, highs: Floats) -> None:
        self._leaves = 1 << (len(lows) - 1).bit_length()  # also the number of the first leaf
        self._order = _halving_order((lows + highs) / 2, self._leaves)
        self._lows = self.least(lows)
        self._highs = -self.least(-highs)

    def least(self, values: Array) -> Floats:
        """For each node, the least of its boxes' `values`; infinity if it has none."""
        nodes = np.full((2 * self._leaves, *values.shape[1:]), np.inf)
        nodes[self._leaves : self._leaves + len(values)] = values[self._order]
        first = self._leaves
        while first > 1:
            children = nodes[first : 2 * first]
            nodes[first // 2 : first] = np.minimum(children[::2], children[1::2])
            first //= 2
        return nodes

    def pairs(self, wanted: Wanted, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
        """Each pair of different boxes once, if it and all the pairs above it are `wanted`."""
        root = np.ones(1, dtype=np.int64)
        waiting = _batches(root, root)
        while waiting:
            first, second = waiting.pop()
            level = 1 << (int(first[0]).bit_length() - 1)
            progress(min((first[0] / level - 1) * self._leaves / len(self._order), 1))
            lows = self._lows.take(first, axis=0)
            gaps = self._gaps(lows, self._highs.take(first, axis=0), second)
            kept = np.flatnonzero(np.isfinite(gaps))
            kept = kept[wanted(first[kept], second[kept], gaps[kept])]
            first, second = first[kept], second[kept]
            if level == self._leaves:
                different = first != second
                yield self._box_of(first[different]), self._box_of(second[different])
                continue
            first = (2 * first[:, None] + (0, 0, 1, 1)).ravel()
            second = (2 * second[:, None] + (0, 1, 0, 1)).ravel()
            once = first <= second
            waiting += _batches(first[once], second[once])

    def around(self, lows: Floats, highs: Floats, radii: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Pairs of a box that is given and one of the tree's that is nearer than its radius."""
        waiting = _batches(np.arange(len(radii)), np.ones(len(radii), dtype=np.int64))
        while waiting:
            asking, nodes = waiting.pop()
            at_leaves = nodes[0] >= self._leaves
            gaps = self._gaps(lows.take(asking, axis=0), highs.take(asking, axis=0), nodes)
            near = gaps < radii[asking]
            asking, nodes = asking[near], nodes[near]
            if at_leaves:
                yield asking, self._box_of(nodes)
            else:
                waiting += _batches(asking.repeat(2), (2 * nodes[:, None] + (0, 1)).ravel())

    def _box_of(self, leaves: Ints) -> Ints:
        return self._order[leaves - self._leaves]

    def _gaps(self, lows: Floats, highs: Floats, nodes: Ints) -> Floats:
        before = self._lows.take(nodes, axis=0) - highs
        beyond = lows - self._highs.take(nodes, axis=0)
        return np.sqrt(squared_lengths(np.maximum(np.maximum(before, beyond), 0)))


def _batches(first: Ints, second: Ints) -> list[tuple[Ints, Ints]]:
    """The last first, for a stack."""
    return [(first[part], second[part]) for part in blocks(len(first), _BATCH)][::-1]


def _halving_order(centres: Floats, leaves: int) -> Ints:
    """The order of the leaves: each node's centres are sorted along their widest axis."""
    places = np.arange(len(centres), dtype=np.int64)
    order = places
    width = leaves
    while width > 2:
        points = centres.take(order, axis=0)
        lows = np.minimum.reduceat(points, places[::width])
        extents = np.maximum.reduceat(points, places[::width]) - lows
        node = places // width
        axis = extents.argmax(axis=1)[node]
        along = (points[places, axis] - lows[node, axis]) / (extents[node, axis] + 1e-300)
        order = order[np.argsort(2 * node + along, kind="stable")]
        width //= 2
    return order
