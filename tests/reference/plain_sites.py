"""The best sites, by trying every set of them and every allocation."""

import itertools

import numpy as np


def plain_least_total(distances, weights, count, existing=0, sizes=None, capacities=None):
    """`distances` has a row for each site, and the first `existing` are always open."""
    site_count, size = distances.shape
    costs = distances * weights
    allocations = None
    if capacities is not None:
        allocations = np.array(list(itertools.product(range(count), repeat=size)))
        loads = np.column_stack([((allocations == slot) * sizes).sum(1) for slot in range(count)])
    least = np.inf
    for new in itertools.combinations(range(existing, site_count), count - existing):
        sites = [*range(existing), *new]
        if allocations is None:
            total = costs[sites].min(axis=0).sum()
        else:
            fitting = allocations[(loads <= capacities[sites]).all(axis=1)]
            total = costs[sites][fitting, np.arange(size)].sum(axis=1).min(initial=np.inf)
        least = min(least, total)
    return least
