"""What the tests of fuzzy c-means share, with and without QGIS."""

import numpy as np
from scipy.spatial.distance import cdist


def plain_memberships(points, centres, fuzziness):
    gaps = cdist(points, centres)
    return 1 / ((gaps[:, :, None] / gaps[:, None, :]) ** (2 / (fuzziness - 1))).sum(axis=2)


def objective(points, centres, fuzziness=2, weights=1):
    powers = plain_memberships(points, centres, fuzziness) ** fuzziness
    return ((powers * cdist(points, centres) ** 2).sum(axis=1) * weights).sum()


def blobs(size, dimensions, count, reach=10):
    random = np.random.default_rng(count)
    truth = np.arange(size) % count
    centres = random.uniform(-reach, reach, (count, dimensions))
    return centres[truth] + random.normal(size=(size, dimensions)), truth
