"""Covers by trying every set of sites."""

from itertools import combinations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp


def site_sets(existing, count):
    closed = np.flatnonzero(~existing)
    for new in combinations(closed, count - existing.sum()):
        yield [*np.flatnonzero(existing), *new]


def plain_most(covers, weights, existing, count):
    """The most weight that `count` sites cover. `covers` has a row for each site."""
    return max(weights[covers[sites].any(axis=0)].sum() for sites in site_sets(existing, count))


def plain_fewest(covers, weights, existing, share):
    for count in range(existing.sum(), len(existing) + 1):
        if plain_most(covers, weights, existing, count) >= share * weights.sum() - 1e-9:
            return count
    return None


def programmed(covers, weights, existing, sizes, capacities, *, count=None, share=1.0):
    """The optimum with capacities, as an integer programme; None if there is no solution.

    The variables are the sites, and then the pairs of a site and a feature that it covers.
    """
    sites, features = np.nonzero(covers)
    of_site = np.arange(len(covers))[:, None] == sites
    of_feature = np.arange(len(weights))[:, None] == features
    is_site = np.append(np.ones(len(covers)), np.zeros(len(sites)))
    gain = np.append(np.zeros(len(covers)), weights[features])
    rows = [
        LinearConstraint(np.hstack([np.zeros(covers.T.shape), of_feature]), ub=1),
        LinearConstraint(np.hstack([-np.diag(capacities), of_site * sizes[features]]), ub=0),
        LinearConstraint(is_site, ub=count)
        if count
        else LinearConstraint(gain, share * weights.sum()),
    ]
    found = milp(
        -gain if count else is_site,
        constraints=rows,
        integrality=np.ones(len(gain)),
        bounds=Bounds(np.append(existing, np.zeros(len(sites))), 1),
        options={"mip_rel_gap": 0},
    )
    return round(abs(found.fun)) if found.success else None


def crossings(points, radius):
    """The points, and every centre of a circle through two of them."""
    places = list(points)
    for one, other in combinations(points, 2):
        half = (other - one) / 2
        length = np.hypot(*half)
        if 0 < length <= radius:
            aside = half[::-1] * (-1, 1) / length * np.sqrt(radius**2 - length**2)
            places += [one + half + aside, one + half - aside]
    return np.array(places)
