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
    """What is cut off goes to the nearest region. A region with no interior is left as it is."""
    parted = graph.parted(labels)
    interior = np.ones(len(graph), dtype=bool)
    interior[graph.pairs[parted]] = False
    # Two interior nodes are in one body if they are neighbours, or share one.
    bodies = pieces_of(graph.pairs[interior[graph.pairs].any(axis=1)], len(graph))
    body_sizes = np.bincount(bodies)[bodies]
    largest_last = np.lexsort((bodies, body_sizes, labels))
    main_bodies = bodies[largest_last[np.cumsum(np.bincount(labels)) - 1]]
    has_interior = np.bincount(labels, interior) > 0
    kept = (bodies == main_bodies[labels]) | ~has_interior[labels]
    return labels[graph.nearest(np.flatnonzero(kept))]
