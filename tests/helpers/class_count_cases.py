"""What the tests of choosing the class count share, with and without QGIS."""

import warnings

import numpy as np

from geotaxonomy import core

NO_GROUPS = "no real groups"
CORNERS = np.array([(0, 0), (14, 1), (1, 13), (15, 15)])


def blobs(centres, each, seed=0):
    labels = np.repeat(np.arange(len(centres)), each)
    noise = np.random.default_rng(seed).normal(size=(len(labels), len(centres[0])))
    return np.asarray(centres)[labels] + noise, labels


def chosen(method, points, **keywords):
    """The partition for clusters=0, and whether it came with the warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        found = getattr(core, method)(points, clusters=0, **keywords)
    return found, any(NO_GROUPS in str(warning.message) for warning in caught)
