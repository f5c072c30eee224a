"""Nearest centre: a point takes the class whose mean is nearest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from ...space.space import class_means, squared_lengths


@dataclass(frozen=True)
class CentreRule:
    centres: Floats
    classes: Ints  # of the centres
    count: int  # of classes
    variance: float  # about the centres, along one axis

    def predict(self, points: Floats) -> Floats:
        points = np.clip(points, -1e150, 1e150)
        squares = scipy.spatial.distance.cdist(points, self.centres, "sqeuclidean")
        beyond = np.minimum(squares - squares.min(axis=1, keepdims=True), 200 * self.variance)
        scores = np.zeros((len(points), self.count))
        scores[:, self.classes] = scipy.special.softmax(-beyond / (2 * self.variance), axis=1)
        return scores


def fit(examples: Examples, progress: Progress) -> CentreRule:
    classes, labels = np.unique(examples.targets, return_inverse=True)
    centres = class_means(examples.points, np.ones(len(labels)), labels, len(classes))
    variance = squared_lengths(examples.points - centres[labels]).mean() / centres.shape[1]
    return CentreRule(centres, classes, examples.count, float(variance) or 1.0)
