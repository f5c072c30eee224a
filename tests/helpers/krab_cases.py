"""What the tests of KRAB share, with and without QGIS."""

import numpy as np


def blobs(sizes, seed=0, apart=12):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = apart * np.column_stack(np.divmod(labels, 3))
    return centres + random.normal(size=(len(labels), 2)), labels


def with_background(points, random):
    """The points, and after them a fifth as many spread evenly over their bounding box."""
    shape = (len(points) // 5, points.shape[1])
    return np.vstack((points, random.uniform(points.min(axis=0), points.max(axis=0), shape)))
