"""Cuts the tendrils off regions of points.

Tension keeps a border smooth, but a thread of single points still pays where it ties two alike
areas into one region. This is a morphological opening: what is left of a region is the largest
piece of its interior, with the rim around that.
"""

from __future__ import annotations

import numpy as np

from ....arraytypes import Ints
from ....geo.pairs import pieces_of
from .graph import Graph


def without_tendrils(graph: Graph, labels: Ints) -> Ints:
    """What is cut off goes to the nearest region.

    A region that is all tendril keeps its node with the most neighbours in it, and those.
    """
    parted = graph.parted(labels)
    inner_pairs = graph.pairs[~parted]
    interior = np.ones(len(graph), dtype=bool)
    interior[graph.pairs[parted]] = False
    all_tendril = np.bincount(labels, interior) == 0
    own_neighbours = np.bincount(inner_pairs.ravel(), minlength=len(graph))
    interior[_first_of_each(labels, own_neighbours)[all_tendril]] = True
    # Two interior nodes are in one body if they are neighbours, or share one.
    bodies = pieces_of(inner_pairs[interior[inner_pairs].any(axis=1)], len(graph))
    main_bodies = bodies[_first_of_each(labels, np.bincount(bodies)[bodies])]
    return labels[graph.nearest(np.flatnonzero(bodies == main_bodies[labels]))]


def _first_of_each(labels: Ints, scores: Ints) -> Ints:
    """Each region's node with the highest score."""
    return np.lexsort((scores, labels))[np.cumsum(np.bincount(labels)) - 1]
