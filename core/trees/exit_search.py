"""Finds each fragment's nearest outside point by comparing nested boxes, many pairs at a time.

scipy's KD-tree cannot skip a point's own fragment, so across a wide gap it would have to list
the whole fragment first. Here a pair of boxes is dropped as soon as it lies within one fragment,
or is further apart than the best edge known. This is the search of dual-tree Borůvka.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..progress import Progress
from .box_tree import BoxTree, over_boxes, pairs_of_halves

BATCH = 2**14  # pairs of boxes at a time, which then stay in the processor's cache
MIXED = -1  # the owner of a box whose points are in several fragments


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
        """Keeps each edge that is no longer than its fragment's best."""
        np.minimum.at(self.lengths, fragments, lengths)
        best = np.flatnonzero(lengths == self.lengths.take(fragments))
        improved = fragments[best]
        self.inside[improved] = inside[best]
        self.outside[improved] = outside[best]

    def offer_both_ways(self, fragment: Ints, first: Ints, second: Ints, lengths: Floats) -> None:
        """`fragment` has an entry for each point."""
        self.offer(fragment.take(first), first, second, lengths)
        self.offer(fragment.take(second), second, first, lengths)


class ExitSearch:
    """Makes `exits` exact, given that any shorter exit starts at a `doubtful` point.

    Edges shorter than the `reach` of either end must be in `exits` already.
    """

    def __init__(
        self, tree: BoxTree, exits: Exits, fragment: Ints, reach: Floats, doubtful: Bools
    ) -> None:
        self.tree = tree
        self.exits = exits
        self.fragment = fragment
        self.slot_fragments = fragment[tree.rows]  # slot x leaf
        self.slot_doubtful = doubtful[tree.rows]
        # For each box: its one fragment, the least reach in it, and the longest exit worth having.
        least = over_boxes(np.minimum, self.slot_fragments)
        self.owner = np.where(least == over_boxes(np.maximum, self.slot_fragments), least, MIXED)
        self.least_reach = over_boxes(np.minimum, reach[tree.rows])
        self._try(tree.along[:-1], tree.along[1:])  # any edge gives each fragment a first limit
        self.limit = self._fresh_limits()

    def run(self, progress: Progress) -> None:
        """Goes down from the root paired with itself, with a batch of pairs from one level."""
        leaves = self.tree.leaves
        stack: list[Ints] = [np.ones((2, 1), dtype=np.int64)]
        since_renewal = 0  # pairs
        while stack:
            progress(0)
            if since_renewal > leaves:  # renewing the limits costs about as much as that many pairs
                self.limit = self._fresh_limits()
                since_renewal = 0
            pairs = stack.pop()
            since_renewal += pairs.shape[1]
            first, second = self._promising(pairs[0], pairs[1])
            if len(first) == 0:
                continue
            if first[0] >= leaves:  # these boxes are leaves, and are compared both ways
                two = first != second
                self._compare_leaves(np.append(first, second[two]), np.append(second, first[two]))
            else:
                self._try(self.tree.samples[first], self.tree.samples[second])
                pairs = pairs_of_halves(first, second)
                stack += np.array_split(pairs, math.ceil(pairs.shape[1] / BATCH), axis=1)

    def _fresh_limits(self) -> Floats:
        limits = np.where(self.slot_doubtful, self.exits.lengths[self.slot_fragments], 0)
        return over_boxes(np.maximum, limits)

    def _promising(self, first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """The pairs of boxes that may hold a shorter exit."""
        one = self.owner[first]
        other = self.owner[second]
        bound = np.maximum(self._limit(first, one), self._limit(second, other))
        unlisted = np.maximum(self.least_reach[first], self.least_reach[second]) < bound
        kept = np.flatnonzero(((one != other) | (one == MIXED)) & unlisted)
        kept = kept[self.tree.between_boxes(first[kept], second[kept]) < bound[kept]]
        return first[kept], second[kept]

    def _limit(self, boxes: Ints, owners: Ints) -> Floats:
        latest = np.where(owners == MIXED, np.inf, self.exits.lengths[owners])
        return np.asarray(np.minimum(self.limit[boxes], latest))

    def _compare_leaves(self, near: Ints, far: Ints) -> None:
        """Offers the edges from the doubtful points of each `near` leaf to its `far` one."""
        tree = self.tree
        best = self.exits.lengths
        wanted = self.limit[near] > 0
        near_leaves = near[wanted] - tree.leaves
        far = far[wanted]
        # First, the points that are close enough to the far box.
        own = self.slot_fragments.take(near_leaves, axis=1)
        close = tree.leaves_to_boxes(near_leaves, far) < best.take(own)
        close &= self.slot_doubtful.take(near_leaves, axis=1) & (own != self.owner[far])
        slot, pair = np.divmod(np.flatnonzero(close), len(far))
        own = own[slot, pair]
        inside = tree.rows[slot, near_leaves[pair]]
        far_leaves = far[pair] - tree.leaves
        # Then each of those against every point in that box.
        apart = tree.leaves_to_points(far_leaves, inside)
        shorter = (apart < best[own]) & (self.slot_fragments.take(far_leaves, axis=1) != own)
        slot, pair = np.divmod(np.flatnonzero(shorter), len(far_leaves))
        outside = tree.rows[slot, far_leaves[pair]]
        self.exits.offer(own[pair], inside[pair], outside, apart[slot, pair])

    def _try(self, first: Ints, second: Ints) -> None:
        leaving = np.flatnonzero(self.fragment[first] != self.fragment[second])
        first = first[leaving]
        second = second[leaving]
        lengths = self.tree.between_points(first, second)
        self.exits.offer_both_ways(self.fragment, first, second, lengths)
