"""Pairs of neighbours, as m x 2 arrays of row numbers."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Ints


def pair_codes(pairs: Ints, size: int) -> Ints:
    """One number for each pair, whichever comes first. `np.divmod(codes, size)` undoes it."""
    low = np.minimum(*pairs.T).astype(np.int64)  # the product would overflow 32 bits
    return np.asarray(low * size + np.maximum(*pairs.T))


def unique_pairs(pairs: Ints, size: int) -> Ints:
    """Each pair of different objects once, the lower first, in rising order."""
    codes = np.sort(pair_codes(pairs, size)[pairs[:, 0] != pairs[:, 1]])
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], size))


def pieces_of(pairs: Ints, size: int) -> Ints:
    """For each object, the number of the connected piece that it is in."""
    graph = scipy.sparse.coo_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), (size, size))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1])
