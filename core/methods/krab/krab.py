"""KRAB (N. G. Zagoruiko): classes of any shape, cut from the minimum spanning tree.

Removing K - 1 edges of the tree leaves K classes. KRAB removes those that give the largest value
of a quality functional F, which likes long cut edges, jumps in density and classes of even weight.

An edge's *spacing ratio* is b/a: the length b of the shortest edge that touches it, over its own
length a. It is near 1 inside a group. The smaller it is, the bigger the jump in density.

1. Build the tree (trees/spanning_tree.py), and hang it from a root (rooted_tree.py).
2. Rate each edge as a border, which defines F (functional.py). The robust form discounts a
   sparse background (background.py).
3. Search for the cuts with the largest F (cut_search.py), or cut at every jump in density.

When the user gives no class count, count.py compares the counts by their F.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.family import Family
from ...progress import Progress
from ...search.neighbours import Neighbours, nearest_neighbours
from ...space.partition import Partition
from ...space.space import Space
from ...trees.dendrogram import AT_THE_LIMIT
from ...trees.spanning_tree import NEIGHBOURS, components, spanning_tree, warn_if_slow
from ..mst.mst import Edges, TreePartition, cut_longest_edges
from .background import Background
from .count import CriterionFall
from .cut_search import CutSearch
from .functional import Functional, classic_functional, robust_functional
from .rooted_tree import RootedTree


def krab(
    space: Space, progress: Progress, *, robust: bool, balance: bool, jump: float | None = None
) -> Partition | Family:
    """The best classes for any count or, with `jump`, those cut at each spacing ratio below it.

    `robust` chooses the robust functional over the classic one. With `balance`, classes of even
    weight are preferred.
    """
    warn_if_slow(space, progress)
    neighbours = None
    tree_progress = progress.part(0, 0.85)
    if robust and len(space) > 1:
        neighbours = _neighbours(space, progress.part(0, 0.5))
        tree_progress = progress.part(0.5, 0.85)
    pairs, lengths = spanning_tree(space, tree_progress, neighbours)
    criterion = partial(CriterionFall, mean_of_cuts=robust)

    def cut_without_choice(clusters: int, progress: Progress) -> Partition:
        return cut_longest_edges(space, pairs, lengths, clusters)

    if not lengths.any():  # all objects are in one place, so that there is no edge to rate
        if jump is None:
            return Family(cut_without_choice, criterion)
        return cut_without_choice(1, progress)

    site_of_object = _sites(pairs, lengths)
    weights = np.asarray(np.bincount(site_of_object, space.weights), dtype=float)
    if neighbours is None:
        sites = _SiteTree.of(space, pairs, lengths, site_of_object, weights)
        functional = classic_functional(sites.tree, sites.lengths, balance=balance)
    else:
        if len(weights) < len(space):
            one_of_each = np.unique(site_of_object, return_index=True)[1]
            neighbours = _neighbours(space.take(one_of_each), progress.part(0.85, 0.9))
        background = Background.of(neighbours)
        sites = _SiteTree.of(space, pairs, lengths, site_of_object, background.discounted(weights))
        functional = robust_functional(
            sites.tree, sites.lengths, background, progress.part(0.9, 1), balance=balance
        )

    if jump is not None:
        cuts = 1 + np.flatnonzero(functional.spacing_ratios[1:] < jump * (1 - AT_THE_LIMIT))
        if len(cuts) == 0:
            return cut_without_choice(1, progress)
        return sites.partition(cuts, functional)

    search = CutSearch(sites.tree.branches, functional)

    def cut(clusters: int, progress: Progress) -> Partition:
        if clusters == 1 or clusters > sites.count:  # no edge is cut, or all that have a length
            return cut_without_choice(clusters, progress)
        return sites.partition(search.best(clusters - 1, progress), functional)

    return Family(cut, criterion)


def _neighbours(space: Space, progress: Progress) -> Neighbours:
    """Fewer in a small layer, where a full list would reach across every border."""
    return nearest_neighbours(space, min(NEIGHBOURS, math.isqrt(len(space))), progress)


def _sites(pairs: Ints, lengths: Floats) -> Ints:
    """Each object's *site*: objects at no distance from each other are one site.

    A distance table can hold such objects, and any edge beside them would look like a border.
    """
    size = len(pairs) + 1
    return np.arange(size) if lengths.all() else components(size, pairs[lengths == 0])


@dataclass(frozen=True)
class _SiteTree:
    """The spanning tree over the sites."""

    tree: RootedTree
    site_of_object: Ints
    lengths: Floats  # of the edge above each node
    edge_of_node: Ints  # that edge's position in `pairs`
    pairs: Ints  # the edges between objects, shortest first
    shown_lengths: Floats  # theirs, as users read them

    @staticmethod
    def of(space: Space, pairs: Ints, lengths: Floats, sites: Ints, weights: Floats) -> _SiteTree:
        """`sites` has each object's site, and `weights` each site's weight."""
        zeros = int(np.searchsorted(lengths, 0, side="right"))  # edges of no length come first
        tree = RootedTree(sites[pairs[zeros:]], weights)
        edges = zeros + tree.edge_above
        return _SiteTree(tree, sites, lengths[edges], edges, pairs, space.outward(lengths))

    @property
    def count(self) -> int:
        return len(self.lengths)

    def partition(self, cuts: Ints, functional: Functional) -> Partition:
        """The classes of the objects when the edges above the nodes `cuts` are removed."""
        is_cut = np.zeros(len(self.pairs), dtype=bool)
        is_cut[self.edge_of_node[cuts]] = True
        _, shares, class_of_node = self.tree.branches.classes(cuts)
        return TreePartition(
            class_of_node[self.tree.node_of[self.site_of_object]],
            criterion=functional.of_cuts(cuts, shares),
            edges=Edges(self.pairs, self.shown_lengths, is_cut),
        )
