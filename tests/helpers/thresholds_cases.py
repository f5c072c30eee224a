"""What the tests of the threshold methods share, with and without QGIS."""

import numpy as np

SHAPES = ["uniform", "lattice", "line", "blobs", "far off", "one axis", "three axes", "six axes"]


def sample(shape, size=1400):
    """Rows in the order that the methods see them, and how often each occurs."""
    random = np.random.default_rng(SHAPES.index(shape))
    points = {
        "uniform": random.uniform(0, 40, (size, 2)),
        "lattice": random.integers(0, 45, (size, 2)) * 1.0,
        "line": random.uniform(0, 400, (size, 1)) * [0.6, 0.8],
        "blobs": random.normal(0, 3, (size, 2)) + 1e4 * random.integers(0, 3, (size, 2)),
        "far off": random.uniform(0, 40, (size, 2)) + 6e6,
        "one axis": random.uniform(0, 400, (size, 1)),
        "three axes": random.uniform(0, 15, (size, 3)),
        "six axes": random.uniform(0, 5, (size, 6)),
    }[shape]
    return np.unique(points, axis=0, return_counts=True)
