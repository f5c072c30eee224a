"""Agglomerative clustering: merge the closest two classes until one is left."""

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
from .lance_williams import ON_SQUARES, Centres, Classes, LanceWilliams
from .spec import PAIRWISE_LIMIT
from .ward import ward


@dataclass(frozen=True, kw_only=True)
class Hierarchy(Partition):
    merges: Floats  # the whole tree in scipy's linkage layout; its sizes count rows

    def over_rows(self, objects: Objects) -> Hierarchy:
        return replace(super().over_rows(objects), merges=_merges_over_rows(self.merges, objects))


def hierarchical(
    space: Space, linkage: str, beta: float, max_distance: float | None, progress: Progress
) -> Partition | Family:
    """The classes at `max_distance`, a height as users read it, or without one, every cut."""
    tree = agglomerate(space, linkage, beta, progress.part(0, 0.95))
    progress(0.95)
    merges = tree.linkage_matrix(space.counts)

    def cut(clusters: int, progress: Progress) -> Partition:
        return Hierarchy(tree.labels(clusters), merges=merges)

    if max_distance is not None:
        return cut(tree.count_within(max_distance), progress)
    if linkage == "single":
        return Family(cut, partial(TreeGaps, heights=tree.heights[::-1]))
    return Family(cut)


def agglomerate(space: Space, linkage: str, beta: float, progress: Progress) -> Dendrogram:
    """The whole tree, with heights as users read them."""
    if linkage == "single":
        edges, lengths = spanning_tree(space, progress.part(0, 0.75))
        return Dendrogram.of_edges(edges, space.outward(lengths), progress.part(0.75, 1))
    if linkage == "ward" and space.matrix is None:
        return ward(space.points, space.weights, progress)
    if len(space) > PAIRWISE_LIMIT:
        message = tr(
            "This linkage compares every pair, and takes at most {limit:,} distinct features; "
            "there are {count:,}. Use single linkage, or Ward linkage on locations or fields, "
            "which have no limit."
        )
        raise TaxonomyError(message.format(limit=PAIRWISE_LIMIT, count=len(space)))
    if linkage in ON_SQUARES and space.matrix is None:
        return _closest_first(Centres(space, linkage), progress)
    if linkage in ON_SQUARES:
        progress.info(
            tr(
                "This linkage treats the ready-made distances as straight lines between points. "
                "Average and complete linkage assume nothing about them."
            )
        )
    classes = LanceWilliams(space, linkage, beta)
    if linkage in ("centroid", "median", "flexible"):
        return _closest_first(classes, progress)
    return _along_chain(classes, progress)


def _closest_first(classes: Classes, progress: Progress) -> Dendrogram:
    """Merges strictly in order, for linkages whose distances depend on that order."""
    size = classes.count
    pairs, distances = np.empty((size - 1, 2), dtype=np.int64), np.empty(size - 1)
    # No class has a neighbour nearer than its bound. Only the least bound is ever made exact.
    bounds = np.zeros(size)
    step = looks = 0
    while classes.count > 1:
        looks += 1
        if looks % 256 == 0:
            progress(min(looks / size, 1) / 4 + _share_done(classes.count, size) * 3 / 4)
        slot = int(bounds.argmin())
        row = classes.row(slot)
        nearest = int(row.argmin())
        if row[nearest] > bounds[slot]:
            bounds[slot] = row[nearest]
            continue
        pairs[step], distances[step] = (classes.heads[slot], classes.heads[nearest]), row[nearest]
        step += 1
        classes.merge(slot, nearest)
        row = classes.row(slot)
        np.minimum(bounds, row, out=bounds)
        bounds[slot], bounds[nearest] = row.min(), np.inf
        if (slots := classes.close_up()) is not None:
            bounds = bounds[slots]
    return Dendrogram(pairs, classes.heights(distances))


def _along_chain(classes: Classes, progress: Progress) -> Dendrogram:
    """Follows nearest neighbours to a mutual pair, merges it, and goes on from there.

    That gives the same tree wherever a union is never nearer to a third class than both its
    parts were. As the work stays in one place, few merged classes exist at a time.
    """
    size = classes.count
    pairs, distances = np.empty((size - 1, 2), dtype=np.int64), np.empty(size - 1)
    formed_at = [0.0] * size
    chain: dict[int, float] = {}  # slot: its distance from the one before
    tip, link = 0, np.inf
    step = looks = 0
    while classes.count > 1:
        looks += 1
        if looks % 256 == 0:
            progress(_share_done(classes.count, size))
        row = classes.row(tip)
        nearest = int(row.argmin())
        if row[nearest] < link and nearest not in chain:
            chain[tip] = link
            tip, link = nearest, row[nearest]
            continue
        before = chain.popitem()[0]
        kept, absorbed = pairs[step] = classes.heads[before], classes.heads[tip]
        # Rounding must not put a merge below one that it builds on.
        formed_at[kept] = distances[step] = max(link, formed_at[kept], formed_at[absorbed])
        step += 1
        classes.merge(before, tip)
        tip, link = chain.popitem() if chain else (before, np.inf)
        if (slots := classes.close_up()) is not None:
            tip, *moved = np.searchsorted(slots, [tip, *chain]).tolist()
            chain = dict(zip(moved, chain.values(), strict=True))
    return Dendrogram.by_height(pairs, classes.heights(distances))


def _share_done(count: int, size: int) -> float:
    return 1 - (count / size) ** 2


def _merges_over_rows(merges: Floats, objects: Objects) -> Floats:
    """Identical rows merge first, one after another, at height zero."""
    size, first = len(objects.order), objects.first
    copies, starts = np.flatnonzero(~first), np.flatnonzero(first)
    node: Ints = objects.order.copy()  # along the order: the node that has the row just added
    node[copies] = size + np.arange(len(copies))
    sizes = copies - starts[np.cumsum(first)[copies] - 1] + 1
    at_zero = np.column_stack((node[copies - 1], objects.order[copies], 0.0 * copies, sizes))
    of_objects = node[np.append(starts[1:], size) - 1]
    renamed = np.append(of_objects, size + len(copies) + np.arange(len(merges)))
    later = np.column_stack((renamed[merges[:, :2].astype(np.int64)], merges[:, 2:]))
    linkage = np.vstack((at_zero, later))
    linkage[:, :2].sort(axis=1)
    return linkage
