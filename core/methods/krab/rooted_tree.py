"""A tree laid out so that what any set of cuts leaves is known without walking it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...pointers import chain_ends
from ...progress import Progress
from ...search.neighbours import Neighbours
from ...trees.spanning_tree import graph_of

LEAST_SHARE = 1e-12  # smaller shares of the weight are lost to rounding
BLOCK = 2**14  # objects


@dataclass(frozen=True)
class Branches:
    """Nodes in depth-first order: the branch at node v is the nodes from v up to `ends[v]`.

    To cut node v is to cut the edge above it. A class is headed by a cut node, or by the root.
    """

    ends: Ints
    shares: Floats  # of the whole weight, in each node's branch

    def __len__(self) -> int:
        return len(self.ends)

    def among(self, nodes: Ints) -> Branches:
        """The same tree for one who may cut only `nodes`, which rise from the root."""
        return Branches(np.searchsorted(nodes, self.ends[nodes]), self.shares[nodes])

    def classes(self, cuts: Ints) -> tuple[Ints, Floats, Ints]:
        """Each class's head and share of the weight, and each node's class."""
        heads = np.sort(np.append(0, cuts))
        own, ends = np.arange(len(heads)), self.ends[heads]
        # A class hangs on the last one before it that is one level less deep.
        depths = own - np.searchsorted(np.sort(ends), heads, side="right")
        keys = depths * len(heads) + own
        ranked = np.argsort(keys, kind="stable")
        above = ranked[np.searchsorted(keys[ranked], keys[1:] - len(heads)) - 1]
        shares = self.shares[heads] - np.bincount(above, self.shares[heads[1:]], len(heads))
        steps = np.zeros(len(self) + 1, dtype=np.int64)
        steps[heads[1:]] = own[1:] - above
        np.subtract.at(steps, ends[1:], own[1:] - above)
        return heads, shares, steps[:-1].cumsum()

    def with_one_more(self, cuts: Ints) -> tuple[Floats, Ints]:
        """For each node, Σ ln(share) over the classes if it were cut too; and its class now."""
        heads, shares, labels = self.classes(cuts)
        gone = np.zeros(len(self) + 1)
        gone[heads + 1] = shares
        gone = gone.cumsum()
        below, logs = self.shares - (gone[self.ends] - gone[1:]), log_shares(shares)
        parts = log_shares(below) + log_shares(shares[labels] - below)
        return parts + (logs.sum() - logs)[labels], labels


def log_shares(shares: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(shares, LEAST_SHARE)))


class RootedTree:
    """A spanning tree hung from its first object."""

    def __init__(self, pairs: Ints, weights: Floats) -> None:
        size = len(weights)
        graph = graph_of(size, pairs)
        objects, parents = scipy.sparse.csgraph.depth_first_order(graph, 0, directed=False)
        own = np.arange(size)
        self.nodes = np.empty(size, dtype=np.int32)  # of each object
        self.nodes[objects] = own
        self.parents = np.append(np.int32(0), self.nodes[parents[objects[1:]]])
        # The edge above each node. The root has none, and any will do for it.
        self.edges = np.zeros(size, dtype=np.int64)
        self.edges[np.maximum(self.nodes[pairs[:, 0]], self.nodes[pairs[:, 1]])] = own[:-1]
        # A branch ends with the last child of its last child, and so on.
        last: Ints = own.copy()
        np.maximum.at(last, self.parents, own)
        last = chain_ends(last)
        before = np.append(0, weights[objects].cumsum())
        self.branches = Branches(last + 1, (before[last + 1] - before[:-1]) / before[-1])

    def links_across(self, neighbours: Neighbours, progress: Progress) -> Ints:
        """For each node, how many links from an object to a neighbour cross the edge above it.

        A link crosses the edges from each of its ends up to their lowest common ancestor.
        """
        size, nodes = len(self.nodes), self.nodes[neighbours.order]
        # That ancestor is the least parent of the nodes after one end, up to the other. Row j
        # holds the least of each 2^j in a row.
        table = np.empty((size.bit_length(), size), dtype=np.int32)
        table[0] = self.parents
        for level in range(len(table) - 1):
            step, whole = 2**level, size - 2 ** (level + 1) + 1
            np.minimum(
                table[level, :whole],
                table[level, step : step + whole],
                out=table[level + 1, :whole],
            )
        tips = np.full(size, neighbours.near.shape[1])
        for start in range(0, size, BLOCK):
            progress(start / size)
            one = nodes[start : start + BLOCK, None]
            other = nodes.take(neighbours.near[start : start + BLOCK])
            low, high = np.minimum(one, other), np.maximum(one, other)
            levels = np.frexp((high - low).astype(float))[1] - 1
            row = levels * np.int64(size) + 1
            ancestors = np.minimum(table.take(row + low), table.take(row + high - (1 << levels)))
            np.add.at(tips, other.ravel(), 1)
            np.add.at(tips, ancestors.ravel(), -2)
        before = np.append(0, tips.cumsum())
        return np.asarray(before[self.branches.ends] - before[:-1])
