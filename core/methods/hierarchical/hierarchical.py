"""Agglomerative clustering: merge the closest two classes until one is left.

The linkage says how close two classes are. Each takes the quickest exact algorithm that suits it:

    single                       the minimum spanning tree
    Ward, on points              rounds of mutual nearest neighbours (ward.py)
    centroid, median, flexible   the closest pair first (merge_order.py)
    the others                   the nearest-neighbour chain (merge_order.py)

The last two get their distances from the Lance-Williams formula (lance_williams.py).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.criteria import TreeGaps
from ...count.family import Family
from ...errors import TaxonomyError
from ...progress import Progress
from ...space.distinct import Objects
from ...space.partition import Partition
from ...space.space import Space
from ...text import tr
from ...trees.dendrogram import Dendrogram
from ...trees.spanning_tree import spanning_tree
from .lance_williams import ON_SQUARES, ClassCentres, LanceWilliams
from .merge_order import along_chain, closest_first
from .spec import PAIRWISE_LIMIT
from .ward import ward

_MOST_QUICK_BATCHES = 25  # of rows of distances, each of a few seconds and asked for several times


@dataclass(frozen=True, kw_only=True)
class Hierarchy(Partition):
    merges: Floats  # the whole tree in scipy's linkage layout; its sizes count rows
    made: int  # how many of the merges lie below the cut

    def over_rows(self, objects: Objects) -> Hierarchy:
        merges = _merges_over_rows(self.merges, objects)
        made = self.made + len(merges) - len(self.merges)
        return replace(super().over_rows(objects), merges=merges, made=made)


def hierarchical(
    space: Space, progress: Progress, *, linkage: str, beta: float, max_distance: float | None
) -> Partition | Family:
    """The classes at `max_distance`, a height as users read it, or without one, every cut."""
    tree = agglomerate(space, linkage, beta, progress.part(0, 0.95))
    progress(0.95)
    merges = tree.linkage_matrix(space.counts)

    def cut(clusters: int, progress: Progress) -> Partition:
        return Hierarchy(tree.labels(clusters), merges=merges, made=len(space) - clusters)

    if max_distance is not None:
        return cut(tree.count_within(max_distance), progress)
    if linkage == "single":
        return Family(
            cut, partial(TreeGaps, heights=tree.heights[::-1]), tree=lambda progress: tree
        )
    return Family(cut, tree=lambda progress: tree)


def agglomerate(space: Space, linkage: str, beta: float, progress: Progress) -> Dendrogram:
    """The whole tree, with heights as users read them."""
    if linkage == "single":
        edges, lengths = spanning_tree(space, progress.part(0, 0.75))
        return Dendrogram.of_edges(edges, space.outward(lengths), progress.part(0.75, 1))
    if linkage == "ward" and space.measure is None:
        return ward(space.points, space.weights, progress)
    limit = int(min(PAIRWISE_LIMIT, _MOST_QUICK_BATCHES * space.pairwise.quick_rows))
    if len(space) > limit:
        message = tr(
            "This linkage compares every pair, and takes at most {limit:,} distinct features; "
            "there are {count:,}. Use single linkage, or Ward linkage on locations or fields, "
            "which have no limit."
        )
        raise TaxonomyError(message.format(limit=limit, count=len(space)))
    if linkage in ON_SQUARES and space.measure is None:
        return closest_first(ClassCentres(space, linkage), progress)
    if linkage in ON_SQUARES:
        progress.info(
            tr(
                "This linkage treats the distances as straight lines between points. "
                "Average and complete linkage assume nothing about them."
            )
        )
    classes = LanceWilliams(space, linkage, beta)
    if linkage in ("centroid", "median", "flexible"):
        return closest_first(classes, progress)
    return along_chain(classes, progress)


def _merges_over_rows(merges: Floats, objects: Objects) -> Floats:
    """Identical rows merge first, one after another, at height zero."""
    size = len(objects.order)
    # These are positions in the sorted order, where an object's copies follow its first row.
    starts = np.flatnonzero(objects.first)
    copies = np.flatnonzero(~objects.first)
    node: Ints = objects.order.copy()  # the node that has the row just added
    node[copies] = size + np.arange(len(copies))
    own_starts = starts[np.cumsum(objects.first)[copies] - 1]
    sizes = copies - own_starts + 1
    heights = np.zeros(len(copies))
    at_zero = np.column_stack((node[copies - 1], objects.order[copies], heights, sizes))
    # The merges of objects follow, with each object replaced by the node that has all its rows.
    of_objects = node[np.append(starts[1:], size) - 1]
    renamed = np.append(of_objects, size + len(copies) + np.arange(len(merges)))
    later = np.column_stack((renamed[merges[:, :2].astype(np.int64)], merges[:, 2:]))
    linkage = np.vstack((at_zero, later))
    linkage[:, :2].sort(axis=1)
    return linkage
