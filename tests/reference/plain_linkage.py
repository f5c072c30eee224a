"""Hierarchical clustering as the textbook has it: a full matrix, and one merge at a time."""

import numpy as np

ON_SQUARES = ("ward", "centroid", "median")


def coefficients(linkage, first, second, others, beta):
    """Lance and Williams's alpha_i, alpha_j, beta and gamma."""
    both, all_three = first + second, first + second + others
    return {
        "single": (0.5, 0.5, 0, -0.5),
        "complete": (0.5, 0.5, 0, 0.5),
        "average": (first / both, second / both, 0, 0),
        "weighted": (0.5, 0.5, 0, 0),
        "flexible": ((1 - beta) / 2, (1 - beta) / 2, beta, 0),
        "centroid": (first / both, second / both, -first * second / both**2, 0),
        "median": (0.5, 0.5, -0.25, 0),
        "ward": (
            (first + others) / all_three,
            (second + others) / all_three,
            -others / all_three,
            0,
        ),
    }[linkage]


def plain_linkage(distances, linkage, beta=-0.25, weights=None, follow=None):
    """The linkage matrix. With `follow`, makes its merges and checks that each pair was closest."""
    size = len(distances)
    weights = np.ones(size) if weights is None else np.array(weights, dtype=float)
    table = distances**2 if linkage in ON_SQUARES else distances * 1.0
    if linkage == "ward":
        table *= 2 * np.outer(weights, weights) / np.add.outer(weights, weights)
    nodes, counts, merges = list(range(size)), [1] * size, []
    apart = np.where(np.eye(size), np.inf, 0)
    for step in range(size - 1):
        i, j = np.unravel_index((table + apart).argmin(), table.shape)
        if follow is not None:
            least = table[i, j]
            i, j = (nodes.index(node) for node in follow[step, :2])
            assert table[i, j] <= least + 1e-9 * abs(least) + 1e-13, f"step {step} is not closest"
        between = table[i, j]
        counts[i] += counts[j]
        height = np.sqrt(between) if linkage in ON_SQUARES else between
        merges.append((*sorted((nodes[i], nodes[j])), height, counts[i]))
        a_i, a_j, b, g = coefficients(linkage, weights[i], weights[j], weights, beta)
        row = a_i * table[i] + a_j * table[j] + b * between + g * np.abs(table[i] - table[j])
        table[i] = table[:, i] = row
        apart[j] = apart[:, j] = np.inf
        weights[i] += weights[j]
        nodes[i], nodes[j] = size + step, None
    return np.array(merges)
