"""Bids for the relaxation to start from, which save it hundreds of steps.

At the best bids, the open sites are about equally worth opening, and a feature bids between its
costs at its nearest site and its second. So each class gets one level of bid for a unit of weight,
just high enough to give its site the common worth.
"""

from __future__ import annotations

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ..work import Work
from .relaxation import Branch, Relaxation

_WORTHS = (0.1, 0.3, 0.6, 1.0, 2.0)  # those tried, as shares of a class's mean total
_HALVINGS = 24  # of the range in which a class's level lies


def first_branch(relaxation: Relaxation, existing: Bools, sites: Ints, work: Work) -> Branch:
    """The whole problem, with bids that fit `sites`, which are a good solution."""
    costs = relaxation.costs[sites]
    classes = costs.argmin(axis=0)
    nearest = costs.min(axis=0)
    costs[classes, np.arange(len(classes))] = np.inf
    second = np.minimum(costs.min(axis=0), relaxation.costs.max(axis=0))
    branches = []
    for share in _WORTHS:
        worth = share * float(nearest.sum()) / len(sites)
        bids = _level_bids(nearest, second, relaxation.weights, classes, worth)
        branches.append(Branch.whole(existing, bids))
    return max(branches, key=lambda branch: relaxation.bound_of(branch, work))


def _level_bids(
    nearest: Floats, second: Floats, weights: Floats, classes: Ints, worth: float
) -> Floats:
    count = int(classes.max()) + 1
    low = np.zeros(count)
    high = np.zeros(count)
    np.maximum.at(high, classes, second / weights)
    for _ in range(_HALVINGS):
        levels = (low + high) / 2
        bids = np.clip(weights * levels[classes], nearest, second)
        is_enough = np.bincount(classes, bids - nearest, count) > worth
        high = np.where(is_enough, levels, high)
        low = np.where(is_enough, low, levels)
    return np.asarray(bids)
