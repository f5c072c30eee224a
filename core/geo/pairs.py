"""Pairs of neighbours, as m x 2 arrays of row numbers."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Ints


def pair_codes(pairs: Ints, size: int) -> Ints:
    """One number for each pair, whichever comes first. `np.divmod(codes, size)` undoes it."""
    codes: Ints = np.minimum(*pairs.T, dtype=np.int64)  # the product would overflow 32 bits
    codes *= size
    codes += np.maximum(*pairs.T)
    return codes


def unique_pairs(pairs: Ints, size: int) -> Ints:
    """Each pair of different objects once, the lower first, in rising order."""
    # In place, since this sets the peak memory of a large layer.
    codes = pair_codes(pairs, size)[pairs[:, 0] != pairs[:, 1]]
    codes.sort()
    is_new = np.ones(len(codes), dtype=bool)
    is_new[1:] = codes[1:] != codes[:-1]
    codes = codes[is_new]
    unique = np.empty((len(codes), 2), dtype=np.int64)
    np.divmod(codes, size, out=(unique[:, 0], unique[:, 1]))
    return unique


def pieces_of(pairs: Ints, size: int) -> Ints:
    """For each object, the number of the connected piece that it is in."""
    graph = scipy.sparse.coo_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), (size, size))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1])
