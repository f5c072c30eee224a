"""The two sequential methods as plain loops, straight from their definitions."""

import numpy as np


def plain_nearest(distances, order, threshold):
    labels, count = np.empty(len(order), dtype=int), 0
    for turn, row in enumerate(order):
        gaps = distances[row, order[:turn]]
        if turn and gaps.min() < threshold:
            labels[row] = labels[order[gaps.argmin()]]
        else:
            labels[row], count = count, count + 1
    return labels


def plain_two_threshold(space, order, starts, join, merge):
    """The labels and the sum of squares. Of equally near centres, the oldest counts."""
    points, weights = space.points, space.weights
    labels = np.full(len(order), -1)
    centres, totals = np.full_like(points, np.inf), np.zeros_like(points)
    masses, count = np.zeros(len(order)), 0

    def add(label, total, mass):
        totals[label] += total
        masses[label] += mass
        centres[label] = space.settle(totals[label] / masses[label])

    for turn, row in enumerate(order):
        gaps = np.linalg.norm(centres[:count] - points[row], axis=1)
        if turn >= starts and gaps.min() <= join:
            label = gaps.argmin()
        else:
            label, count = count, count + 1
        labels[row] = label
        add(label, points[row] * weights[row], weights[row])
        while True:
            gaps = np.linalg.norm(centres[:count] - centres[label], axis=1)
            gaps[label] = np.inf
            if gaps.min() >= merge:
                break
            label, younger = sorted((label, gaps.argmin()))
            add(label, totals[younger], masses[younger])
            centres[younger], labels[labels == younger] = np.inf, label
    return labels, (((points - centres[labels]) ** 2).sum(axis=1) * weights).sum()
