"""Nearest centre: a point takes the class whose mean is nearest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from ...space.space import class_means, squared_lengths

_FARTHEST = 1e150  # a coordinate whose square does not overflow
_MOST_VARIANCES = 200  # of squared distance past the nearest centre; the score is nil by then


@dataclass(frozen=True)
class CentreRule:
    centres: Floats
    classes: Ints  # of the centres
    count: int  # of classes
    variance: float  # about the centres, along one axis

    def predict(self, points: Floats) -> Floats:
        """The chance of each class, were all equally common, round and equally wide."""
        points = np.clip(points, -_FARTHEST, _FARTHEST)
        squares = scipy.spatial.distance.cdist(points, self.centres, "sqeuclidean")
        beyond = squares - squares.min(axis=1, keepdims=True)
        beyond = np.minimum(beyond, _MOST_VARIANCES * self.variance)
        scores = np.zeros((len(points), self.count))
        scores[:, self.classes] = scipy.special.softmax(-beyond / (2 * self.variance), axis=1)
        return scores


def fit(examples: Examples, progress: Progress) -> CentreRule:
    classes, labels = np.unique(examples.targets, return_inverse=True)
    centres = class_means(examples.points, np.ones(len(labels)), labels, len(classes))
    variance = squared_lengths(examples.points - centres[labels]).mean() / centres.shape[1]
    if variance == 0:  # every example is at its centre; any width gives the same classes
        variance = 1.0
    return CentreRule(centres, classes, examples.count, float(variance))
