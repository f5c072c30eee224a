"""Brings back, at full size, the patches that merging and voting should not have cost.

There are two kinds. One was large enough until its edges were smoothed. The other is a knot of
small patches that together are unlike the ground around, such as the ragged wet spot of a field.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...kd_tree import kd_tree
from ...progress import Progress
from .merging import Mosaic
from .voting import Ballot

_LEAST_SEED = 0.2  # of the least area, for a patch to be tried
_KNOT = 3  # small patches that make a knot; one alone just joins its neighbour
_MARGIN = 1.08  # times the least area, of which smoothing will take a little
_REACH = 2.0  # sides of the smallest patch, from a seed's middle, within which it may grow
_ROUNDNESS = 0.3  # the share of the vote that a site loses at one such side from the middle
_LEAST_KEEN = 0.75  # of the sites, for a patch that was large enough to return whatever its traits
_MOST_SEEDS = 1000  # the largest are tried


def revived(
    sites: Floats,
    cells: Mosaic,
    labels: Ints,
    ballot: Ballot,
    class_means: Floats,
    side: float,
    progress: Progress,
) -> tuple[Ints, Bools]:
    """The new classes, and the sites that are in a revived patch. `cells` has the first classes."""
    least_area = side**2
    patches, patch_of = cells.patches(cells.members.labels)
    small = patches.areas < least_area
    present, present_of = cells.patches(labels)
    at_risk = present.areas[present_of] < _MARGIN * least_area
    losing = at_risk | (labels != cells.members.labels)
    lost = np.bincount(patch_of, cells.areas * losing) > patches.areas / 2
    seeds = np.flatnonzero(lost & (patches.areas >= _LEAST_SEED * least_area))
    seeds = seeds[np.argsort(-patches.areas[seeds], kind="stable")][:_MOST_SEEDS]
    labels = labels.copy()
    taken = np.zeros(len(labels), dtype=bool)
    if len(seeds) == 0:
        return labels, taken
    tree = kd_tree(sites)
    by_patch = np.argsort(patch_of, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(patch_of), dtype=np.int64))
    traits = cells.members.means
    for done, seed in enumerate(seeds):
        progress(done / len(seeds))
        label = patches.members.labels[seed]
        own = by_patch[starts[seed] : starts[seed + 1]]
        middle = sites[own[ballot.shares(own, np.ones(len(own))).argmax()]]
        near = np.array(tree.query_ball_point(middle, _REACH * side, return_sorted=True))
        # It takes what is left of itself, and from others only what they can spare.
        free = np.where(labels[near] == label, at_risk[near], ~at_risk[near])
        near = near[free & ~taken[near]]
        if cells.areas[near].sum() < _MARGIN * least_area:
            continue
        gains = ((traits[near] - class_means[labels[near]]) ** 2).sum(axis=1)
        gains -= ((traits[near] - class_means[label]) ** 2).sum(axis=1)
        keen = (gains > 0) | (cells.members.labels[near] == label)
        scores = ballot.shares(near, ballot.shares(near, keen.astype(float)))
        scores -= _ROUNDNESS * ((sites[near] - middle) ** 2).sum(axis=1) / least_area
        order = np.argsort(-scores, kind="stable")
        count = np.searchsorted(np.cumsum(cells.areas[near[order]]), _MARGIN * least_area) + 1
        chosen = order[:count]
        gathered = np.unique(patch_of[near[chosen]])
        if small[seed] and np.count_nonzero(small[gathered]) < _KNOT:
            continue
        was_there = not small[seed] and keen[chosen].mean() > _LEAST_KEEN
        if was_there or (gains * cells.members.counts[near])[chosen].sum() > 0:
            labels[near[chosen]] = label
            taken[near[chosen]] = True
    return labels, taken
