"""Sums of squares within and between classes."""

from __future__ import annotations

import numpy as np

from ..arraytypes import Floats, Ints
from .space import Space, class_means, squared_lengths


def sums_of_squares(
    points: Floats, labels: Ints, weights: Floats | None = None
) -> tuple[float, float]:
    """The sums of squares between and within the classes."""
    weights, means, masses = weighted_means(points, labels, weights)
    within = (squared_lengths(points - means.take(labels, axis=0)) * weights).sum()
    between = (squared_lengths(means - np.average(means, 0, masses)) * masses).sum()
    return float(between), float(within)


def weighted_means(
    points: Floats, labels: Ints, weights: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """The weights (ones for None), each class's mean (0 if it is empty), and its total weight."""
    weights = np.ones(len(labels)) if weights is None else weights
    masses = np.asarray(np.bincount(labels, weights), dtype=float)
    return weights, np.nan_to_num(class_means(points, weights, labels, len(masses))), masses


def squared_errors(space: Space, labels: Ints, centres: Floats) -> Floats:
    """Each object's weighted squared distance to the centre of its class."""
    return squared_lengths(space.points - centres.take(labels, axis=0)) * space.weights
