"""A tree laid out so that what any set of cuts leaves is known without walking it.

Nodes are numbered in depth-first order. A *branch*, which is a node with all below it, is then a
range of numbers, and any sum over a branch is the difference of two running totals.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...pointers import chain_ends
from ...progress import Progress
from ...search.neighbours import Neighbours
from ...trees.spanning_tree import graph_of

LEAST_SHARE = 1e-12  # smaller shares of the weight are lost to rounding
BLOCK = 2**14  # objects, whose links then stay in the processor's cache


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
        ends = self.ends[heads]
        # Class 0 is the root's, and hangs on none. So `above` goes with `heads[1:]`, the cut nodes.
        above = _classes_above(heads, ends)
        # A class is its head's branch, less the branches that were cut from it.
        shares = self.shares[heads] - np.bincount(above, self.shares[heads[1:]], len(heads))
        # Along the nodes, the class changes where a cut branch begins, and back where it ends.
        change = np.arange(1, len(heads)) - above
        steps = np.zeros(len(self) + 1, dtype=np.int64)
        steps[heads[1:]] = change
        np.subtract.at(steps, ends[1:], change)
        return heads, shares, steps[:-1].cumsum()

    def with_one_more(self, cuts: Ints) -> tuple[Floats, Ints]:
        """For each node, Σ ln(share) over the classes if it were cut too; and its class now."""
        heads, shares, labels = self.classes(cuts)
        # Entry v is the share of the classes whose heads come before node v. A class first counts
        # at the node after its head, hence the + 1.
        headed_before = np.zeros(len(self) + 1)
        headed_before[heads + 1] = shares
        headed_before = headed_before.cumsum()
        # The classes below node v have their heads from v + 1 up to ends[v]; [1:] gives the v + 1.
        already_cut_off = headed_before[self.ends] - headed_before[1:]
        # The new cut splits its class in two, and leaves the other classes as they are.
        lower_part = self.shares - already_cut_off
        upper_part = shares[labels] - lower_part
        logs = log_shares(shares)
        other_classes = (logs.sum() - logs)[labels]
        return log_shares(lower_part) + log_shares(upper_part) + other_classes, labels


def _classes_above(heads: Ints, ends: Ints) -> Ints:
    """The class on which each but the root's hangs: the last before it that is one level higher."""
    count = len(heads)
    classes = np.arange(count, dtype=np.int64)
    # A class's depth is the number of branches that begin before its head and have not yet ended.
    depths = classes - np.searchsorted(np.sort(ends), heads, side="right")
    keys = depths * count + classes  # these sort by depth, and then by class
    ranked = np.argsort(keys, kind="stable")
    one_level_higher = keys[1:] - count  # [1:] leaves out the root's class
    return ranked[np.searchsorted(keys[ranked], one_level_higher) - 1]


def log_shares(shares: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(shares, LEAST_SHARE)))


class RootedTree:
    """A spanning tree hung from its first site, which becomes node 0."""

    def __init__(self, pairs: Ints, weights: Floats) -> None:
        size = len(weights)
        graph = graph_of(size, pairs)
        sites, parent_sites = scipy.sparse.csgraph.depth_first_order(graph, 0, directed=False)
        nodes = np.arange(size)
        self.node_of = np.empty(size, dtype=np.int32)  # each site
        self.node_of[sites] = nodes
        # The root, sites[0], has no parent, and stands as its own.
        self.parents = np.append(np.int32(0), self.node_of[parent_sites[sites[1:]]])
        # Each node's edge, as a position in `pairs`. The root has none, and any will do for it.
        self.edge_above = np.zeros(size, dtype=np.int64)
        lower_ends = np.maximum(self.node_of[pairs[:, 0]], self.node_of[pairs[:, 1]])
        self.edge_above[lower_ends] = np.arange(len(pairs))
        # A branch ends with the last child of its last child, and so on.
        last_child: Ints = nodes.copy()
        np.maximum.at(last_child, self.parents, nodes)
        ends = chain_ends(last_child) + 1
        before = np.append(0, weights[sites].cumsum())
        self.branches = Branches(ends, (before[ends] - before[:-1]) / before[-1])

    def links_across(self, neighbours: Neighbours, strengths: Floats, progress: Progress) -> Floats:
        """For each node, the links from a site to a neighbour that cross the edge above it.

        Each link counts as the entry in `strengths` of the site that it starts from.

        A link crosses the edges from each of its ends up to their lowest common ancestor. With its
        strength marked at each end, and taken off twice at that ancestor, the marks in a branch
        add up to the links that leave it.
        """
        size, links_a_site = neighbours.near.shape
        nodes = self.node_of[neighbours.order]
        ancestors = _CommonAncestors(self.parents)
        marks = np.empty(size)
        marks[self.node_of] = links_a_site * strengths  # the links that start at each node
        for block in blocks(size, BLOCK, progress):
            far_ends = nodes.take(neighbours.near[block])
            links = strengths[neighbours.order[block]].repeat(links_a_site)
            np.add.at(marks, far_ends.ravel(), links)
            np.add.at(marks, ancestors.lowest(nodes[block, None], far_ends).ravel(), -2 * links)
        before = np.append(0, marks.cumsum())
        return np.asarray(before[self.branches.ends] - before[:-1])


class _CommonAncestors:
    """Lowest common ancestors, as range minima in a sparse table.

    That of two nodes is the least parent of the nodes after the first, up to the second.
    """

    def __init__(self, parents: Ints) -> None:
        size = len(parents)
        # Row j holds the least parent of the 2^j nodes from each node on.
        table = np.empty((size.bit_length(), size), dtype=np.int32)
        table[0] = parents
        for level in range(len(table) - 1):
            half = 2**level
            ranges = size - 2 * half + 1
            row = table[level]
            np.minimum(row[:ranges], row[half : half + ranges], out=table[level + 1, :ranges])
        self._table = table

    def lowest(self, one: Ints, other: Ints) -> Ints:
        low = np.minimum(one, other)
        high = np.maximum(one, other)
        levels = np.frexp((high - low).astype(float))[1] - 1  # log2, rounded down
        # Two ranges of 2^level nodes, one from each end, cover all between.
        row_starts = levels * np.int64(self._table.shape[1]) + 1  # + 1: after the first node
        from_low = self._table.take(row_starts + low)
        to_high = self._table.take(row_starts + high - (1 << levels))
        return np.asarray(np.minimum(from_low, to_high))
