"""FOREL as its definition reads, with no index."""

import numpy as np


def plain_forel(points, radius, starts, weights=None):
    weights = np.ones(len(points)) if weights is None else weights
    labels, count = np.full(len(points), -1), 0
    free, left = np.arange(len(points)), points
    for start in starts:
        while labels[start] < 0:
            centre, inside = points[start], None
            while True:
                offsets = left - centre
                now = np.flatnonzero(
                    np.einsum("ij,ij->i", offsets, offsets) <= radius**2 * (1 + 2e-12)
                )
                if inside is not None and np.array_equal(now, inside):
                    break
                inside = now
                centre = np.average(left[inside], axis=0, weights=weights[free[inside]])
            labels[free[inside]] = count
            free = np.delete(free, inside)
            left, count = points.take(free, axis=0), count + 1
    return labels
