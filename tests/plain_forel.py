"""FOREL as its definition reads, with no index."""

import numpy as np


def plain_forel(points, radius, starts, weights=None):
    weights = np.ones(len(points)) if weights is None else weights
    labels, count = np.full(len(points), -1), 0
    for start in starts:
        while labels[start] < 0:
            free = np.flatnonzero(labels < 0)
            left, centre, inside = points[free], points[start], None
            while True:
                now = ((left - centre) ** 2).sum(axis=1) <= radius**2 * (1 + 2e-12)
                if inside is not None and (now == inside).all():
                    break
                inside = now
                centre = np.average(left[inside], axis=0, weights=weights[free[inside]])
            labels[free[inside]] = count
            count += 1
    return labels
