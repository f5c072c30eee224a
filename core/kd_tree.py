"""Builds KD-trees, so that they are the same on every system."""

from __future__ import annotations

from typing import Any

import scipy

from .arraytypes import Floats

KdTree = Any  # scipy.spatial.cKDTree, which has no type stubs


def kd_tree(points: Floats, leaf_size: int = 16, *, tight_boxes: bool = True) -> KdTree:
    """A tree that is split at midpoints. Medians would leave the order of ties to the C++ library.

    Without `tight_boxes` the tree is quicker to build, and slower to search in clumped data.
    """
    return scipy.spatial.cKDTree(points, leaf_size, balanced_tree=False, compact_nodes=tight_boxes)
