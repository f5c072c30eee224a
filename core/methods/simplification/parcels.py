"""Sees known rows that come in parcels as the few examples that they are.

Row by row, a clause that picks out one parcel seems well supported, and is learnt by heart.
"""

from __future__ import annotations

import numpy as np

from ...learning.examples import Examples
from ...space.space import class_means

_FEWEST_PARCELS = 12  # fewer means would not pay for any property
_FEWEST_ROWS = 4  # of a block, on average
_LEAST_SHARE = 1 / 3  # of its block, that a class needs to be a parcel rather than stray labels
_MOST_STRAYS = 0.1  # of the rows
_MOST_WITHIN = 0.15  # of an axis's variance; with more, a mean does not stand for its rows


def parcel_means(examples: Examples) -> Examples | None:
    """One row for each parcel, if the blocks are parcels: rows of one class that are near-alike."""
    blocks = examples.fold_keys
    block_sizes = np.bincount(blocks)
    if not _FEWEST_PARCELS <= len(block_sizes) <= len(examples) / _FEWEST_ROWS:
        return None
    # A block may hold two neighbouring parcels.
    _, firsts, parcels, sizes = np.unique(
        blocks * examples.count + examples.targets,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    means = class_means(examples.points, np.ones(len(examples)), parcels, len(sizes))
    kept = sizes >= _LEAST_SHARE * block_sizes[blocks[firsts]]
    classes = examples.targets[firsts[kept]]
    within = (examples.points - means[parcels]).var(axis=0)
    if (
        sizes[~kept].sum() > _MOST_STRAYS * len(examples)
        or not np.isin(examples.targets, classes).all()
        or (within > _MOST_WITHIN * examples.points.var(axis=0)).any()
    ):
        return None
    return Examples(means[kept], classes, examples.count, blocks[firsts[kept]])
