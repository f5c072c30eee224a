"""A finished tree of merges: its cuts, and its linkage matrix.

Methods name a class by one of its objects, its head. A merge is a pair (kept, absorbed) of heads,
and the first of them heads the union from then on.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..pointers import chain_ends
from ..progress import Progress

# A relative difference that is only rounding. On a grid whose spacing is the user's limit, it must
# not decide which merges are made or which edges stay.
AT_THE_LIMIT = 1e-9
_BLOCK = 2**16  # edges between checks for a cancel


@dataclass(frozen=True)
class Dendrogram:
    pairs: Ints  # (n - 1) x 2, in the order of merging
    heights: Floats

    @staticmethod
    def by_height(pairs: Ints, heights: Floats) -> Dendrogram:
        """From merges found out of order, each after those below it and no lower than they."""
        order = np.argsort(heights, kind="stable")
        return Dendrogram(pairs[order], heights[order])

    @staticmethod
    def of_edges(edges: Ints, lengths: Floats, progress: Progress) -> Dendrogram:
        """Single linkage, from the edges of a minimum spanning tree."""
        order = np.argsort(lengths, kind="stable")
        above = list(range(len(edges) + 1))  # union-find: following it leads to a class's head
        pairs = np.empty((len(edges), 2), dtype=np.int64)
        for block in blocks(len(edges), _BLOCK, progress):
            firsts, seconds = edges[order[block]].T.tolist()
            heads: list[int] = []
            for first, second in zip(firsts, seconds, strict=True):
                # Each step also halves the path. A function for this would slow the loop.
                while above[first] != first:
                    above[first] = above[above[first]]
                    first = above[first]
                while above[second] != second:
                    above[second] = above[above[second]]
                    second = above[second]
                if second < first:
                    first, second = second, first
                above[second] = first
                heads += (first, second)
            pairs[block] = np.reshape(heads, (-1, 2))
        return Dendrogram(pairs, lengths[order])

    def labels(self, clusters: int) -> Ints:
        """Each object's class once all but the last `clusters` - 1 merges are made."""
        size = len(self.pairs) + 1
        kept, absorbed = self.pairs[: size - clusters].T
        head = np.arange(size)
        head[absorbed] = kept
        is_head = head == np.arange(size)
        class_of_head = np.cumsum(is_head) - 1
        return np.take(class_of_head, chain_ends(head))

    def count_within(self, height: float) -> int:
        """How many classes there are when the closest pair is first further apart than this."""
        made = np.maximum.accumulate(self.heights) <= height * (1 + AT_THE_LIMIT)
        return len(self.heights) + 1 - int(np.count_nonzero(made))

    def linkage_matrix(self, counts: Ints | Floats) -> Floats:
        """The tree in scipy's layout, for objects that stand for `counts` rows each.

        There, the objects are nodes 0 to n - 1, and step s makes node n + s.
        """
        size = len(counts)
        kept, absorbed = self.pairs.T
        steps = np.argsort(kept, kind="stable")  # head by head, each in its order
        heads = kept[steps]
        first_of_head = np.diff(heads, prepend=-1) != 0
        last_of_head = np.diff(heads, append=-1) != 0
        # A step joins what its head was before with all that the absorbed head ever became.
        left = np.empty_like(kept)
        left[steps] = np.where(first_of_head, heads, size + np.roll(steps, 1))
        last_node = np.arange(size)
        last_node[heads[last_of_head]] = size + steps[last_of_head]
        right = last_node[absorbed]
        # Sizes are running totals of the absorbed rows, which start afresh with each head.
        gains = self._final_counts(counts)[absorbed[steps]]
        gained = np.cumsum(gains)
        by_earlier_heads = np.maximum.accumulate(np.where(first_of_head, gained - gains, 0))
        sizes = np.empty(size - 1)
        sizes[steps] = counts[heads] + gained - by_earlier_heads
        return np.column_stack(
            (np.minimum(left, right), np.maximum(left, right), self.heights, sizes)
        )

    def _final_counts(self, counts: Ints | Floats) -> Floats:
        """The rows under each head when it is absorbed. Each pass doubles the depth summed."""
        size = len(counts)
        totals = counts.astype(float)
        above = np.full(size, -1)
        below = self.pairs[:, 1]
        above[below] = self.pairs[:, 0]
        while len(below):
            totals += np.bincount(above[below], totals[below], size)
            above[below] = above[above[below]]
            below = below[above[below] >= 0]
        return totals
