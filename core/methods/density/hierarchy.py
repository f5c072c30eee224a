"""HDBSCAN's hierarchy: the classes that DBSCAN's dense objects form at every distance.

An object's *core distance* is the radius at which it becomes dense. Two objects are linked at the
largest of their distance and both core distances, so the spanning tree under that measure holds
every level at once.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...blocks import blocks
from ...count.small_classes import reaches
from ...progress import Progress
from ...search.neighbours import Neighbours, nearest_neighbours
from ...search.vicinity import Lists, Vicinity, VicinitySearch
from ...space.space import Space
from ...trees.dendrogram import Dendrogram
from ...trees.spanning_tree import NEIGHBOURS, spanning_tree
from .groups import objects_weighing
from .workload import refuse_long_lists

# These change only the speed, and the choice among equally long edges. Lists that reach past the
# core distance prove most of the tree.
_SPARE_NEIGHBOURS = 3
_LONGEST_LIST = 32
_BLOCK = 2**15  # objects


@dataclass(frozen=True)
class DensityTree:
    """Nodes 0 to n - 1 are the objects, and each later one joins two earlier ones."""

    children: Ints  # (n - 1) x 2
    parents: Ints  # of each node; the root is its own
    masses: Floats  # the weight under each node
    levels: Floats  # 1 / distance: the density above which a node falls apart. All are finite

    @property
    def size(self) -> int:
        return len(self.children) + 1


@dataclass(frozen=True)
class Cores:
    distances: Floats
    neighbours: Neighbours  # that were found on the way


def find_cores(space: Space, min_neighbours: float, progress: Progress) -> Cores:
    """The space must have two objects or more, and weigh `min_neighbours` at least."""
    usual = objects_weighing(space, min_neighbours)
    # A list that cannot reach the core distance proves nothing, and may as well be short.
    wanted = usual + _SPARE_NEIGHBOURS if usual <= _LONGEST_LIST else NEIGHBOURS
    width = min(max(wanted, NEIGHBOURS), _LONGEST_LIST, len(space) - 1)
    refuse_long_lists(Vicinity(space), np.arange(len(space), dtype=np.int64), usual)
    neighbours = nearest_neighbours(space, width, progress.part(0, 0.8))
    cores = _core_distances(space, neighbours, min_neighbours, usual, progress.part(0.8, 1))
    return Cores(cores, neighbours)


def density_tree(space: Space, cores: Cores, progress: Progress) -> DensityTree:
    edges, lengths = spanning_tree(space, progress.part(0, 0.6), cores.neighbours, cores.distances)
    merges = Dendrogram.of_edges(edges, lengths, progress.part(0.6, 1)).linkage_matrix(
        space.weights
    )
    children = merges[:, :2].astype(np.int64)
    parents = np.arange(2 * len(space) - 1, dtype=np.int64)
    parents[children] = parents[len(space) :, None].copy()
    distances = _above_zero(space.outward(np.append(cores.distances, merges[:, 2])), parents)
    return DensityTree(children, parents, np.append(space.weights, merges[:, 3]), 1 / distances)


def _core_distances(
    space: Space, neighbours: Neighbours, needed: float, usual: int, progress: Progress
) -> Floats:
    """How far from each object the weight around it, with its own, reaches `needed`."""
    cores = np.full(len(space), np.nan)

    def measure(lists: Lists) -> Bools:
        enough = reaches(space.weights[lists.found].cumsum(axis=1), needed)
        enough[lists.whole, -1] = True  # whatever the rounding of the sum
        gaps = lists.gaps[np.arange(len(enough)), enough.argmax(axis=1)]
        cores[lists.objects] = np.where(enough[:, -1], gaps, np.nan)
        return enough[:, -1]

    order = neighbours.order
    for rows in blocks(len(space), _BLOCK):
        own = order[rows]
        found = np.column_stack((own, order[neighbours.near[rows]]))
        gaps = np.column_stack((np.zeros(len(own)), neighbours.apart[rows]))
        measure(Lists(own, found, gaps, np.zeros(len(own), dtype=bool)))
    rest = order[np.isnan(cores[order])]
    if len(rest):
        width = max(usual, 2 * neighbours.near.shape[1])
        VicinitySearch(Vicinity(space), progress).ask(rest, width, measure, progress)
    return cores


def _above_zero(distances: Floats, parents: Ints) -> Floats:
    """Gives an extent to features that stand in one place, as those at one address do.

    Infinitely dense, every such stack would outweigh any real group. It is taken to be half as
    wide as the usual link, or as its own link to the rest if that is shorter.
    """
    links = distances[len(distances) // 2 + 1 :]
    if not links.any():
        return np.ones(len(distances))
    links = links[links > 0]
    above = np.where(distances[parents] > 0, distances[parents], links.min())
    return np.where(distances > 0, distances, np.minimum(above, np.median(links)) / 2)
