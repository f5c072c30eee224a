"""The exact minimum spanning tree, which serves the tree cut, single linkage and KRAB."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.space import Space


def spanning_tree(space: Space, progress: Progress) -> tuple[Ints, Floats]:
    """The n - 1 edges as pairs of objects (the lower first) and their lengths, shortest first."""
    pairs = np.sort(_prim(space, progress), axis=1)
    lengths = space.paired(pairs[:, 0], pairs[:, 1])
    order = np.lexsort((pairs[:, 1], pairs[:, 0], lengths))
    return pairs[order], lengths[order]


def components(size: int, pairs: Ints) -> Ints:
    """A label from 0 for each of `size` objects, shared by those that `pairs` connect."""
    links = np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])
    graph = scipy.sparse.csr_array(links, shape=(size, size))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, False)[1], dtype=np.int64)


def _prim(space: Space, progress: Progress) -> Ints:
    size = len(space)
    pairs = np.empty((size - 1, 2), dtype=np.int64)
    gaps, nearest = np.full(size, np.inf), np.zeros(size, dtype=np.int64)
    outside, newest = np.ones(size, dtype=bool), 0
    for step in range(size - 1):
        if step % 256 == 0:
            progress(step / size)
        outside[newest], gaps[newest] = False, np.inf
        row = space.between(slice(newest, newest + 1), slice(None))[0]
        closer = outside & (row < gaps)
        gaps[closer], nearest[closer] = row[closer], newest
        newest = int(gaps.argmin())
        pairs[step] = nearest[newest], newest
    return pairs
