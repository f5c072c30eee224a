"""What the tests of KRAB share, with and without QGIS."""

import numpy as np


def blobs(sizes, seed=0, apart=12):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = apart * np.column_stack(np.divmod(labels, 3))
    return centres + random.normal(size=(len(labels), 2)), labels
