"""Labelled sets for the recognisers' tests and benchmark, and their cross-validated accuracy."""

import numpy as np
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from geotaxonomy.core.learning.examples import Examples, stratified_order, winners
from geotaxonomy.core.methods import all_tools
from geotaxonomy.core.progress import Progress


def public_set(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def patchwork(size, seed=0):
    """Two regions: the border is a plane in 12 fields in one, and a chessboard in the other."""
    random = np.random.default_rng(seed)
    points, wavy = random.uniform(-1, 1, (size, 13)), random.random(size) < 0.5
    plane = points[:, 1:].sum(axis=1) > 0
    waves = np.sin(8 * points[:, 1]) * np.sin(8 * points[:, 2]) > 0
    points[wavy, 3:] *= 0.02  # so that near means near on the chessboard
    points[:, 0] = wavy + 0.02 * points[:, 0]
    return points, np.where(wavy, waves, plane).astype(int)


def overlapping(size, dimensions=8, count=4, seed=1):
    random = np.random.default_rng(seed)
    centres, labels = random.normal(0, 0.6, (count, dimensions)), random.integers(count, size=size)
    return centres[labels] + random.normal(size=(size, dimensions)), labels


def fit_rule(tool, points, labels, **given):
    """The tuned rule alone, without the folds that measure its accuracy."""
    spec = all_tools()[tool]
    count = int(labels.max()) + 1
    order, fold_keys = stratified_order(list(points.T), labels, count, 0)
    examples = Examples(points[order], labels[order], count, fold_keys)
    return spec.method().trainer(spec.defaults() | given)(examples, Progress())


def ours(tool, **given):
    return lambda points, labels, new: winners(fit_rule(tool, points, labels, **given).predict(new))


def peer(model):
    return lambda points, labels, new: model.fit(points, labels).predict(new)


def five_fold(classify, points, labels, seed=0):
    """Mean accuracy in percent, on z-scores that are fitted without the scored fold."""
    scores = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(points, labels):
        scaled = StandardScaler().fit(points[train]).transform(points)
        scores.append(np.mean(classify(scaled[train], labels[train], scaled[test]) == labels[test]))
    return 100 * np.mean(scores)
