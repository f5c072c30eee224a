"""Finds each fragment's nearest outside point by comparing nested boxes, many pairs at a time.

scipy's KD-tree cannot skip a point's own fragment, so across a wide gap it would have to list
the whole fragment first. Here a pair of boxes is dropped as soon as it lies within one fragment,
or is further apart than the best edge known.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..progress import Progress

LEAF = 8  # points, at most
BATCH = 2**14  # pairs of boxes
MIXED = -1


@dataclass(frozen=True)
class Exits:
    """For each fragment, the shortest edge known from a point inside it to one outside."""

    lengths: Floats
    inside: Ints
    outside: Ints

    @staticmethod
    def unknown(count: int) -> Exits:
        return Exits(np.full(count, np.inf), *np.zeros((2, count), dtype=np.int64))

    def offer(self, fragments: Ints, inside: Ints, outside: Ints, lengths: Floats) -> None:
        np.minimum.at(self.lengths, fragments, lengths)
        best = np.flatnonzero(lengths == self.lengths.take(fragments))
        improved = fragments[best]
        self.inside[improved], self.outside[improved] = inside[best], outside[best]

    def offer_both_ways(self, fragment: Ints, first: Ints, second: Ints, lengths: Floats) -> None:
        """`fragment` has an entry for each point."""
        self.offer(fragment[first], first, second, lengths)
        self.offer(fragment[second], second, first, lengths)


class BoxTree:
    """A balanced KD-tree in arrays. Box b holds boxes 2b and 2b + 1, and the root is box 1."""

    def __init__(self, points: Floats, power: float) -> None:
        self.power, self.axes = power, points.T.copy()
        depth = max(math.ceil(math.log2(len(points) / LEAF)), 1)
        self.leaves = 2**depth
        slots = -(-len(points) // self.leaves) * self.leaves
        # Some points stand twice, so that all leaves are equally full.
        rows = np.arange(slots, dtype=np.int64) * len(points) // slots
        axes = self.axes.take(rows, axis=1)
        for level in range(depth):
            boxes = axes.reshape(len(axes), 2**level, -1)
            sample = np.moveaxis(boxes[:, :, :: max(boxes.shape[2] // 32, 1)], 2, 0).copy()
            widest = np.ptp(sample, axis=0).argmax(axis=0)
            halves = _halves(boxes[widest, np.arange(2**level)])
            rows, axes = rows.take(halves), axes.take(halves, axis=1)
        self.along = rows
        self.rows = rows.reshape(self.leaves, -1).T.copy()  # slot x leaf
        self.leaf_axes = self.axes.take(self.rows, axis=1)
        self.lows = [_over_boxes(np.minimum, axis) for axis in self.leaf_axes]
        self.highs = [_over_boxes(np.maximum, axis) for axis in self.leaf_axes]
        self.samples = _over_boxes(np.minimum, self.rows)  # one point of each box

    def between_points(self, first: Ints, second: Ints) -> Floats:
        return self._norm(axis[first] - axis[second] for axis in self.axes)

    def between_boxes(self, first: Ints, second: Ints) -> Floats:
        return self._norm(
            _gap(low[first] - high[second], low[second] - high[first])
            for low, high in zip(self.lows, self.highs, strict=True)
        )

    def leaves_to_boxes(self, leaves: Ints, boxes: Ints) -> Floats:
        """From each point of each leaf to that leaf's partner, slot x pair."""
        members = (axis.take(leaves, axis=1) for axis in self.leaf_axes)
        return self._norm(
            _gap(low[boxes] - at, at - high[boxes])
            for at, low, high in zip(members, self.lows, self.highs, strict=True)
        )

    def leaves_to_points(self, leaves: Ints, points: Ints) -> Floats:
        return self._norm(
            of_leaves.take(leaves, axis=1) - axis[points]
            for of_leaves, axis in zip(self.leaf_axes, self.axes, strict=True)
        )

    def _norm(self, differences: Iterable[Floats]) -> Floats:
        """Lengths of vectors that come one axis at a time."""
        if math.isinf(self.power):
            return reduce(np.maximum, map(np.abs, differences))
        if self.power == 2:
            return np.sqrt(reduce(iadd, (np.square(along, out=along) for along in differences)))
        terms = (np.abs(along) ** self.power for along in differences)
        return np.asarray(reduce(iadd, terms) ** (1 / self.power))


class ExitSearch:
    """Makes `exits` exact, given that any shorter exit starts at a `doubtful` point.

    Edges shorter than the `reach` of either end must be in `exits` already.
    """

    def __init__(
        self, tree: BoxTree, exits: Exits, fragment: Ints, reach: Floats, doubtful: Bools
    ) -> None:
        self.tree, self.exits, self.fragment = tree, exits, fragment
        self.owners, self.doubts = fragment[tree.rows], doubtful[tree.rows]
        least = _over_boxes(np.minimum, self.owners)
        self.owner = np.where(least == _over_boxes(np.maximum, self.owners), least, MIXED)
        self.floor = _over_boxes(np.minimum, reach[tree.rows])
        # Any edge at all gives each fragment a first limit.
        self._try(tree.along[:-1], tree.along[1:])

    def run(self, progress: Progress) -> None:
        leaves, stale = self.tree.leaves, math.inf
        stack: list[Ints] = [np.ones((2, 1), dtype=np.int64)]
        while stack:
            progress(0)
            if stale > leaves:  # renewing the limits costs about as much as that many pairs
                limits = np.where(self.doubts, self.exits.lengths[self.owners], 0)
                self.limit, stale = _over_boxes(np.maximum, limits), 0
            stale += stack[-1].shape[1]
            first, second = self._promising(*stack.pop())
            if len(first) and first[0] >= leaves:
                two = first != second
                self._compare_leaves(np.append(first, second[two]), np.append(second, first[two]))
            elif len(first):
                self._try(self.tree.samples[first], self.tree.samples[second])
                halves = 2 * first[:, None] + (0, 0, 1, 1), 2 * second[:, None] + (0, 1, 0, 1)
                pairs = np.stack(halves).reshape(2, -1)
                pairs = pairs.compress(pairs[0] <= pairs[1], axis=1)
                stack += np.array_split(pairs, -(-pairs.shape[1] // BATCH), axis=1)

    def _promising(self, first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """The pairs of boxes that may hold a shorter exit."""
        one, other = self.owner[first], self.owner[second]
        bound = np.maximum(self._limit(first, one), self._limit(second, other))
        unlisted = np.maximum(self.floor[first], self.floor[second]) < bound
        kept = np.flatnonzero(((one != other) | (one == MIXED)) & unlisted)
        kept = kept[self.tree.between_boxes(first[kept], second[kept]) < bound[kept]]
        return first[kept], second[kept]

    def _limit(self, boxes: Ints, owners: Ints) -> Floats:
        latest = np.where(owners == MIXED, np.inf, self.exits.lengths[owners])
        return np.asarray(np.minimum(self.limit[boxes], latest))

    def _compare_leaves(self, near: Ints, far: Ints) -> None:
        """Offers the edges from the doubtful points of each `near` leaf to its `far` one."""
        tree, best = self.tree, self.exits.lengths
        wanted = self.limit[near] > 0
        leaf, far = near[wanted] - tree.leaves, far[wanted]
        own = self.owners.take(leaf, axis=1)
        close = self.doubts.take(leaf, axis=1) & (tree.leaves_to_boxes(leaf, far) < best.take(own))
        slot, pair = np.divmod(np.flatnonzero(close & (own != self.owner[far])), len(far))
        own, inside, leaf = own[slot, pair], tree.rows[slot, leaf[pair]], far[pair] - tree.leaves
        apart = tree.leaves_to_points(leaf, inside)
        shorter = (apart < best[own]) & (self.owners.take(leaf, axis=1) != own)
        slot, pair = np.divmod(np.flatnonzero(shorter), len(leaf))
        self.exits.offer(own[pair], inside[pair], tree.rows[slot, leaf[pair]], apart[slot, pair])

    def _try(self, first: Ints, second: Ints) -> None:
        leaving = np.flatnonzero(self.fragment[first] != self.fragment[second])
        first, second = first[leaving], second[leaving]
        lengths = self.tree.between_points(first, second)
        self.exits.offer_both_ways(self.fragment, first, second, lengths)


def _gap(below: Floats, above: Floats) -> Floats:
    return np.asarray(np.maximum(np.maximum(below, above, out=below), 0.0, out=below))


def _over_boxes(combine: np.ufunc, values: Array) -> Array:
    """The least or greatest of each box's values, which are given as slot x leaf."""
    levels = [combine.reduce(values, axis=0)]
    while len(levels[-1]) > 1:
        levels.append(combine(levels[-1][::2], levels[-1][1::2]))
    return np.concatenate([levels[-1], *reversed(levels)])


def _halves(keys: Floats) -> Ints:
    """Flat positions that put the lower half of each row of `keys` before its upper half.

    Not argpartition, which orders ties differently on each kind of processor.
    """
    boxes, half = len(keys), keys.shape[1] // 2
    median = np.partition(keys, half, axis=1)[:, half, None]
    lower = keys < median
    short = half - np.count_nonzero(lower, axis=1)
    if short.any():
        tied = np.flatnonzero(keys == median)
        box = tied // keys.shape[1]
        place = np.arange(len(tied)) - np.searchsorted(box, np.arange(boxes))[box]
        lower.put(tied[place < short[box]], True)
    return np.hstack(
        [np.flatnonzero(side).reshape(boxes, half) for side in (lower, ~lower)]
    ).ravel()
