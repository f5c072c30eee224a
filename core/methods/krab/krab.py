"""KRAB: cuts the spanning tree into tight, even classes, far apart, where the density jumps.

For an edge, a is its length and b the shortest edge that touches it, so a small b/a marks a jump.
"""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...search.neighbours import Neighbours, nearest_neighbours
from ...space.partition import Partition
from ...space.space import Space
from ...trees.spanning_tree import NEIGHBOURS, components, spanning_tree, warn_if_slow
from ..mst.mst import Edges, TreePartition, cut_tree
from .cut_search import Functional, Search
from .rooted_tree import RootedTree

EVENNESS = 5 / 3  # the robust functional's weight on ln h
SPACING_FLOOR = 1 / 4  # of the mean distance to the neighbours: the least b that is believed
MEDIAN_FLOOR = 1 / 10  # of the median edge, likewise


class Krab:
    """One tree, from which partitions are cut. Arrays over edges go by the nodes below them."""

    def __init__(self, space: Space, robust: bool, balance: bool, progress: Progress) -> None:
        self._space, self._balance = space, balance
        warn_if_slow(space, progress)
        neighbours = _neighbours(space, progress.part(0, 0.5)) if robust else None
        pairs, lengths = spanning_tree(space, progress.part(0.5 * robust, 0.85), neighbours)
        self._pairs, self._lengths, self._shown = pairs, lengths, space.outward(lengths)
        # Objects at no distance from each other are one site, or b would be zero beside them.
        self._zeros = zeros = int(np.searchsorted(lengths, 0, side="right"))
        self._sites = components(len(space), pairs[:zeros]) if zeros else np.arange(len(space))
        self._tree = RootedTree(self._sites[pairs[zeros:]], np.bincount(self._sites, space.weights))
        if robust and zeros:
            sites = space.take(np.unique(self._sites, return_index=True)[1])
            neighbours = _neighbours(sites, progress.part(0.85, 0.9))
        if zeros < len(pairs):
            self._rate_edges(neighbours, progress.part(0.9, 1))

    def _rate_edges(self, neighbours: Neighbours | None, progress: Progress) -> None:
        """Sets up the robust functional, which needs `neighbours`, or else the classic one."""
        progress(0)
        tree = self._tree
        a = self._lengths[self._zeros + tree.edges]
        b = _shortest_touching(a, tree.parents)
        if neighbours is None:
            functional = _classic(a, b, self._balance)
        else:
            median = float(np.median(a[1:]))
            floor = np.maximum(SPACING_FLOOR * _spacing(tree, neighbours), MEDIAN_FLOOR * median)
            b, links = np.maximum(b, floor), tree.links_across(neighbours, progress)
            functional = _robust(a, b, links, median, self._balance)
        self._jumps, self._search = b / a, Search(tree.branches, functional)

    def cut(self, clusters: int, progress: Progress) -> Partition:
        """The `clusters` classes with the largest F."""
        if 1 < clusters <= len(self._tree.nodes):
            return self._partition(self._search.best(clusters - 1, progress))
        # There is nothing to choose: one class, or every site and some of their objects apart.
        cut = np.arange(len(self._pairs)) >= len(self._space) - clusters
        return cut_tree(self._space, self._pairs, self._lengths, cut)

    def cut_at_jumps(self, jump: float, progress: Progress) -> Partition:
        """The classes left by cutting every edge whose b/a is below `jump`."""
        if len(self._tree.nodes) > 1:
            cuts = 1 + np.flatnonzero(self._jumps[1:] < jump * (1 - 1e-9))
            if len(cuts):
                return self._partition(cuts)
        return self.cut(1, progress)

    def _partition(self, cuts: Ints) -> Partition:
        tree, cut = self._tree, np.zeros(len(self._pairs), dtype=bool)
        cut[self._zeros + tree.edges[cuts]] = True
        labels = tree.branches.classes(cuts)[2][tree.nodes[self._sites]]
        edges = Edges(self._pairs, self._shown, cut)
        return TreePartition(labels, criterion=self._search.value(cuts), edges=edges)


def _classic(a: Floats, b: Floats, balance: bool) -> Functional:
    """F = ln(d·h / (ρ·λ)): d and λ are the means of a and b/a over the cuts, ρ of a elsewhere."""
    edges, total, shortest = len(a) - 1, a[1:].sum(), a.min()

    def formula(sums: Floats, cuts: int, log_h: Floats) -> Floats:
        rho = np.maximum((total - sums[0]) / max(edges - cuts, 1), shortest)
        return np.asarray(np.log(sums[0] / rho) - np.log(sums[1]) + log_h)

    return Functional(np.stack((a, b / a)), formula, balance, exhaustive=250_000)


def _robust(a: Floats, b: Floats, links: Ints, median: float, balance: bool) -> Functional:
    """F = ln(d·h^(5/3 / cuts) / (ρ·λ·s)), where s is one more than the links that a cut severs.

    d, λ and s are geometric means, so that one huge gap does not hide what the other cuts do,
    and ρ is the median edge.
    """
    merits = np.log(a / median) - np.log(b / a) - np.log1p(links)

    def formula(sums: Floats, cuts: int, log_h: Floats) -> Floats:
        return np.asarray((sums[0] + EVENNESS * log_h) / cuts)

    return Functional(merits[None], formula, balance, exhaustive=5000)


def _neighbours(space: Space, progress: Progress) -> Neighbours | None:
    count = min(NEIGHBOURS, math.isqrt(len(space)))
    return nearest_neighbours(space, count, progress) if len(space) > 1 else None


def _spacing(tree: RootedTree, neighbours: Neighbours) -> Floats:
    """The mean distance to the neighbours, at the denser end of each edge."""
    spacing = np.empty(len(tree.nodes))
    spacing[tree.nodes[neighbours.order]] = neighbours.apart.mean(axis=1)
    return np.asarray(np.minimum(spacing, spacing[tree.parents]))


def _shortest_touching(a: Floats, parents: Ints) -> Floats:
    """b for each edge. A lone edge has its own length."""
    size = len(a)
    ends, lengths = np.append(np.arange(1, size), parents[1:]), np.tile(a[1:], 2)
    shortest, second = np.full((2, size), np.inf)
    np.minimum.at(shortest, ends, lengths)
    alone = lengths == shortest[ends]
    alone &= np.bincount(ends[alone], minlength=size)[ends] == 1
    np.minimum.at(second, ends, np.where(alone, np.inf, lengths))
    b = np.where(alone, second[ends], shortest[ends]).reshape(2, -1).min(axis=0)
    return np.append(a[0], np.where(np.isinf(b), a[1:], b))
