"""A KD-tree of nested boxes, whose distances are measured for many pairs at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial, reduce
from operator import iadd

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..progress import Progress
from ..threads import in_threads

LEAF = 8  # points, at most
_SAMPLE = 32  # points of a box, from which its widest axis is judged
_BRANCH_DEPTH = 14  # levels of a branch that stays in the processor's cache


class BoxTree:
    """A balanced KD-tree in arrays. Box b holds boxes 2b and 2b + 1, and the root is box 1.

    The last `leaves` boxes are the leaves. Each has the same number of *slots* for points.
    """

    def __init__(self, points: Floats, power: float, leaf_size: int = LEAF) -> None:
        self.power = power
        self.size = len(points)
        self.axes = points.T.copy()
        depth = max(math.ceil(math.log2(len(points) / leaf_size)), 1)
        self.leaves = 2**depth
        slots = math.ceil(len(points) / self.leaves) * self.leaves
        # Some points stand twice, so that all leaves are equally full.
        rows = np.arange(slots, dtype=np.int64) * len(points) // slots
        self._number(self._arranged(rows, depth))
        self.leaf_axes = self.axes.take(self.rows, axis=1)  # axis x slot x leaf
        self.lows = [over_boxes(np.minimum, axis) for axis in self.leaf_axes]
        self.highs = [over_boxes(np.maximum, axis) for axis in self.leaf_axes]

    def _arranged(self, rows: Ints, depth: int) -> Ints:
        """The points of the slots, leaf after leaf. Small branches are each finished alone."""
        top = max(depth - _BRANCH_DEPTH, 0)
        branches = np.split(_split(self.axes, rows, top), 2**top)
        finish = partial(_split, self.axes, levels=depth - top)
        return np.concatenate(in_threads(finish, branches, Progress()))

    def _number(self, along: Ints) -> None:
        self.along = along  # the points, leaf after leaf
        self.rows = along.reshape(self.leaves, -1).T.copy()  # slot x leaf
        self.samples = over_boxes(np.minimum, self.rows)  # one point of each box

    def renumber(self) -> Ints:
        """Numbers the points leaf after leaf from now on, and gives the former number of each.

        Neighbours in space are then neighbours in memory, which makes every use faster.
        """
        slots = np.arange(len(self.along))
        slot_of = np.zeros(self.size, dtype=np.int64)
        np.maximum.at(slot_of, self.along, slots)
        last_slots = slot_of[self.along]  # differs from a slot itself where a point stands twice
        own = last_slots == slots
        former = self.along[own]
        self.axes = self.axes.take(former, axis=1)
        self._number((np.cumsum(own) - 1)[last_slots])
        return np.asarray(former)

    def between_leaves(self, first: Ints, second: Ints) -> Floats:
        """From each point of each leaf to each of that leaf's partner, slot x slot x pair."""
        return self._norm(
            axis.take(first, axis=1)[:, None] - axis.take(second, axis=1) for axis in self.leaf_axes
        )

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


class FlooredBoxes(BoxTree):
    """Boxes in which no distance from a point is less than that point's floor."""

    def __init__(self, points: Floats, power: float, floors: Floats) -> None:
        super().__init__(points, power)
        self._floors = floors
        self._of_slots = floors[self.rows]
        self._of_boxes = over_boxes(np.minimum, self._of_slots)

    def between_points(self, first: Ints, second: Ints) -> Floats:
        lengths = super().between_points(first, second)
        return raised(lengths, self._floors[first], self._floors[second])

    def between_boxes(self, first: Ints, second: Ints) -> Floats:
        lengths = super().between_boxes(first, second)
        return raised(lengths, self._of_boxes[first], self._of_boxes[second])

    def leaves_to_boxes(self, leaves: Ints, boxes: Ints) -> Floats:
        lengths = super().leaves_to_boxes(leaves, boxes)
        return raised(lengths, self._of_slots.take(leaves, axis=1), self._of_boxes[boxes])

    def leaves_to_points(self, leaves: Ints, points: Ints) -> Floats:
        lengths = super().leaves_to_points(leaves, points)
        return raised(lengths, self._of_slots.take(leaves, axis=1), self._floors[points])


def raised(lengths: Floats, first_floors: Floats, second_floors: Floats) -> Floats:
    """Lengths of edges, each raised to the floors of both its ends."""
    return np.asarray(np.maximum(np.maximum(lengths, first_floors), second_floors))


def _gap(below: Floats, above: Floats) -> Floats:
    """The gap between two ranges, from how far one lies below and above the other."""
    return np.asarray(np.maximum(np.maximum(below, above, out=below), 0.0, out=below))


def over_boxes(combine: np.ufunc, values: Array) -> Array:
    """The least or greatest of each box's values, which are given as slot x leaf."""
    levels = [combine.reduce(values, axis=0)]
    while len(levels[-1]) > 1:
        levels.append(combine(levels[-1][::2], levels[-1][1::2]))
    filler = levels[-1]  # there is no box 0
    return np.concatenate([filler, *reversed(levels)])


def pairs_of_halves(first: Ints, second: Ints) -> Ints:
    """The four pairs of halves of each pair of boxes; three for a box paired with itself."""
    of_first = 2 * first[:, None] + (0, 0, 1, 1)
    of_second = 2 * second[:, None] + (0, 1, 0, 1)
    pairs = np.stack((of_first, of_second)).reshape(2, -1)
    return np.asarray(pairs.compress(pairs[0] <= pairs[1], axis=1))


def _split(all_axes: Floats, rows: Ints, levels: int) -> Ints:
    """`rows`, halved so many times over, each time across the widest axis."""
    axes = all_axes.take(rows, axis=1)
    for level in range(levels):
        boxes = axes.reshape(len(axes), 2**level, -1)
        stride = max(boxes.shape[2] // _SAMPLE, 1)
        sample = np.moveaxis(boxes[:, :, ::stride], 2, 0).copy()
        widest = np.ptp(sample, axis=0).argmax(axis=0)
        halves = _halves(boxes[widest, np.arange(2**level)])
        rows = rows.take(halves)
        axes = axes.take(halves, axis=1)
    return rows


def _halves(keys: Floats) -> Ints:
    """Flat positions that put the lower half of each row of `keys` before its upper half.

    Not argpartition, which orders ties differently on each kind of processor.
    """
    boxes = len(keys)
    half = keys.shape[1] // 2
    median = np.partition(keys, half, axis=1)[:, half, None]
    lower = keys < median
    short = half - np.count_nonzero(lower, axis=1)
    if short.any():  # the first keys that equal the median fill up the lower half
        tied = np.flatnonzero(keys == median)
        box = tied // keys.shape[1]
        place = np.arange(len(tied)) - np.searchsorted(box, np.arange(boxes))[box]
        lower.put(tied[place < short[box]], True)
    return np.hstack(
        [np.flatnonzero(side).reshape(boxes, half) for side in (lower, ~lower)]
    ).ravel()
