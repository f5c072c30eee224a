"""DBSCAN and the tree of HDBSCAN, from the whole table of distances."""

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree


def plain_dbscan(distances, near, weights, needed):
    """Which objects are dense, and for each object the set of classes that it may have."""
    dense = near @ weights >= needed
    pieces = connected_components(near & dense & dense[:, None], directed=False)[1]
    allowed = []
    for row, gaps in enumerate(np.where(near & dense, distances, np.inf)):
        nearest = np.isfinite(gaps) & (gaps <= gaps.min() * (1 + 1e-9))
        allowed.append({pieces[row]} if dense[row] else set(pieces[nearest]))
    return dense, allowed


def plain_reachability_lengths(distances, floors):
    """The edges of the spanning tree, shortest first. No distance may be zero."""
    raised = np.maximum(np.maximum(distances, floors), floors[:, None])
    np.fill_diagonal(raised, 0)
    return np.sort(minimum_spanning_tree(raised).data)
