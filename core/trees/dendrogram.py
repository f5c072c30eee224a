"""A finished tree of merges: its cuts, and its linkage matrix.

Methods name a class by one of its objects, its head. A merge is a pair (kept, absorbed) of heads,
and the first of them heads the union from then on.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..pointers import chain_ends
from ..progress import Progress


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
        above = list(range(len(edges) + 1))
        pairs = np.empty((len(edges), 2), dtype=np.int64)
        for start in range(0, len(edges), 2**16):
            progress(start / len(edges))
            heads: list[int] = []
            for first, second in zip(*edges[order[start : start + 2**16]].T.tolist(), strict=True):
                while above[first] != first:
                    above[first] = first = above[above[first]]
                while above[second] != second:
                    above[second] = second = above[above[second]]
                if second < first:
                    first, second = second, first
                above[second] = first
                heads += (first, second)
            pairs[start : start + 2**16] = np.reshape(heads, (-1, 2))
        return Dendrogram(pairs, lengths[order])

    def labels(self, clusters: int) -> Ints:
        """Each object's class once all but the last `clusters` - 1 merges are made."""
        size = len(self.pairs) + 1
        kept, absorbed = self.pairs[: size - clusters].T
        head = np.arange(size)
        head[absorbed] = kept
        return np.take(np.cumsum(head == np.arange(size)) - 1, chain_ends(head))

    def count_within(self, height: float) -> int:
        """How many classes there are when the closest pair is first further apart than this."""
        # The slack keeps in a merge that is at the limit but for rounding.
        made = np.maximum.accumulate(self.heights) <= height * (1 + 1e-9)
        return len(self.heights) + 1 - int(np.count_nonzero(made))

    def linkage_matrix(self, counts: Ints) -> Floats:
        """The tree in scipy's layout, for objects that stand for `counts` rows each."""
        size = len(counts)
        kept, absorbed = self.pairs.T
        steps = np.argsort(kept, kind="stable")  # head by head, each in its order
        heads = kept[steps]
        opens = np.diff(heads, prepend=-1) != 0
        closes = np.diff(heads, append=-1) != 0
        last_node = np.arange(size)
        last_node[heads[closes]] = size + steps[closes]
        gains = self._final_counts(counts)[absorbed[steps]]
        gained = np.cumsum(gains)
        earlier = np.maximum.accumulate(np.where(opens, gained - gains, 0))
        left, right = np.empty_like(kept), last_node[absorbed]
        left[steps] = np.where(opens, heads, size + np.roll(steps, 1))
        sizes = np.empty(size - 1)
        sizes[steps] = counts[heads] + gained - earlier
        return np.column_stack(
            (np.minimum(left, right), np.maximum(left, right), self.heights, sizes)
        )

    def _final_counts(self, counts: Ints) -> Floats:
        """The rows under each head when it is absorbed. Each pass doubles the depth summed."""
        size = len(counts)
        totals, above = counts.astype(float), np.full(size, -1)
        below = self.pairs[:, 1]
        above[below] = self.pairs[:, 0]
        while len(below):
            totals += np.bincount(above[below], totals[below], size)
            above[below] = above[above[below]]
            below = below[above[below] >= 0]
        return totals
