"""Classes from the minimum spanning tree, by cutting its longest edges.

The tree is the shortest network that links all objects. Removing its K - 1 longest edges leaves
the K classes whose narrowest gap is widest, which are also those of single linkage.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...count.criteria import TreeGaps
from ...count.family import Family
from ...progress import Progress
from ...space.distinct import Objects
from ...space.partition import Partition
from ...space.space import Space
from ...trees.dendrogram import AT_THE_LIMIT, Dendrogram
from ...trees.spanning_tree import components, spanning_tree


@dataclass(frozen=True)
class Edges:
    """A spanning tree. Lengths are as users read them."""

    pairs: Ints  # m x 2
    lengths: Floats
    cut: Bools


@dataclass(frozen=True, kw_only=True)
class TreePartition(Partition):
    follows_gaps = True

    edges: Edges

    def over_rows(self, objects: Objects) -> TreePartition:
        return replace(super().over_rows(objects), edges=_edges_over_rows(self.edges, objects))


def mst(
    space: Space, progress: Progress, *, max_distance: float | None = None
) -> Partition | Family:
    """The classes for any count or, with `max_distance`, those left by cutting all longer edges."""
    pairs, lengths = spanning_tree(space, progress)
    if max_distance is not None:
        return _cut_tree(space, pairs, lengths, lengths > max_distance * (1 + AT_THE_LIMIT))

    def cut(clusters: int, progress: Progress) -> Partition:
        return cut_longest_edges(space, pairs, lengths, clusters)

    tree = partial(Dendrogram.of_edges, pairs, lengths)
    return Family(cut, partial(TreeGaps, heights=lengths[::-1]), tree=tree)


def cut_longest_edges(space: Space, pairs: Ints, lengths: Floats, clusters: int) -> Partition:
    """So many classes from a tree whose edges come shortest first."""
    kept = len(space) - clusters
    return _cut_tree(space, pairs, lengths, np.arange(len(pairs)) >= kept)


def _cut_tree(space: Space, pairs: Ints, lengths: Floats, cut: Bools) -> Partition:
    """The classes that remain when the edges marked in `cut` are removed."""
    labels = components(len(space), pairs[~cut])
    return TreePartition(labels, edges=Edges(pairs, space.outward(lengths), cut))


def _edges_over_rows(edges: Edges, objects: Objects) -> Edges:
    """Identical rows hang on their object's row by edges of no length."""
    copies = objects.order[~objects.first]
    hung = np.column_stack((objects.rows[objects.of_row[copies]], copies))
    return Edges(
        np.vstack((objects.rows[edges.pairs], hung)),
        np.append(edges.lengths, np.zeros(len(copies))),
        np.append(edges.cut, np.zeros(len(copies), dtype=bool)),
    )
