"""First classes within size limits, by cutting the objects in two again and again."""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.size_limits import Limits
from ...progress import Progress
from ...space.space import squared_lengths
from .problem import Problem

_DIRECTION_SAMPLE = 500  # objects that decide the direction of a cut
_DIRECTION_STEPS = 3  # of 2-means; a rough direction is enough for a start
_NEIGHBOURHOOD_CUT = (0.35, 0.65)  # the range of the share of the classes on one side


def bisected(problem: Problem, count: int, rng: np.random.Generator, progress: Progress) -> Ints:
    """Meets limits on the number of objects, and comes near those on sums. No class is empty."""
    labels = np.empty(len(problem), dtype=np.int64)
    waiting = [(np.arange(len(labels)), count)]  # objects, and the classes to make of them
    done = 0
    while waiting:
        objects, classes = waiting.pop()
        if classes == 1:
            labels[objects] = done
            done += 1
            continue
        progress(done / count)
        points = problem.space.points.take(objects, axis=0)
        points -= points[0].copy()  # far-off coordinates would cost the sums their digits
        along = np.einsum("ij,j->i", points, _direction(points, rng))
        order = np.argsort(along, kind="stable")
        objects = objects[order]
        cut, first = _cut(problem, objects, points.take(order, axis=0), along[order], classes)
        waiting += [(objects[:cut], first), (objects[cut:], classes - first)]
    return labels


def _direction(points: Floats, rng: np.random.Generator) -> Floats:
    """From one centre of a rough 2-means to the other."""
    if len(points) > _DIRECTION_SAMPLE:
        points = points[rng.integers(len(points), size=_DIRECTION_SAMPLE)]
    points = points - points.mean(axis=0)
    direction = points[rng.integers(len(points))]
    for _ in range(_DIRECTION_STEPS):
        ahead = np.einsum("ij,j->i", points, direction) > 0
        direction = points[ahead].sum(axis=0)
    return np.asarray(direction / (np.abs(direction).max() or 1.0))


def _cut(
    problem: Problem, objects: Ints, points: Floats, along: Floats, classes: int
) -> tuple[int, int]:
    """How many of the sorted objects, and how many of the classes, go to the first side."""
    # Entry i of these arrays is about the cut after object i.
    running_sizes = np.cumsum(problem.sizes[objects])
    fewest, most = _classes_on_first_side(running_sizes, problem.limits, classes)
    possible = np.flatnonzero(fewest <= most)
    if len(possible) == 0:
        return _even_cut(running_sizes, classes)
    weights = problem.space.weights[objects]
    best = int(possible[_separations(along, weights)[possible].argmax()])
    cut = best + 1
    # In the plane a side's error falls as 1 / classes, so shares go by the root of its error.
    first_spread = _spread(points[:cut], weights[:cut])
    both_spreads = first_spread + _spread(points[cut:], weights[cut:])
    wanted = round(classes * first_spread / both_spreads) if both_spreads > 0 else classes // 2
    return cut, int(min(max(wanted, fewest[best]), most[best]))


def _classes_on_first_side(
    running_sizes: Floats, limits: Limits, classes: int
) -> tuple[Floats, Floats]:
    """For each cut, the fewest and the most classes with which both sides can keep the limits."""
    first_size = running_sizes[:-1]
    second_size = running_sizes[-1] - first_size
    first_objects = np.arange(1, len(running_sizes))
    second_objects = len(running_sizes) - first_objects
    # Each side needs a class, and each class an object.
    fewest = np.maximum(classes - second_objects, 1)
    most = np.minimum(first_objects, classes - 1)
    # Each side needs enough classes to hold its size,
    fewest = np.maximum(fewest, np.ceil(first_size / limits.most))
    most = np.minimum(most, classes - np.ceil(second_size / limits.most))
    # and no more than it can fill.
    if limits.least > 0:
        fewest = np.maximum(fewest, classes - np.floor(second_size / limits.least))
        most = np.minimum(most, np.floor(first_size / limits.least))
    return fewest, most


def _even_cut(running_sizes: Floats, classes: int) -> tuple[int, int]:
    """Where no cut can keep the limits: half of the classes, with their share of the size."""
    first_classes = classes // 2
    wanted_size = running_sizes[-1] * first_classes / classes
    cut = int(np.abs(running_sizes[:-1] - wanted_size).argmin()) + 1
    latest_cut = len(running_sizes) - (classes - first_classes)  # each class needs an object
    return min(max(cut, first_classes), latest_cut), first_classes


def _separations(along: Floats, weights: Floats) -> Floats:
    """For each cut, the root of the sum of squares between its two sides, along the direction."""
    first_mass = np.cumsum(weights)[:-1]
    second_mass = np.cumsum(weights[::-1])[::-1][1:]
    first_moment = np.cumsum(weights * (along - np.average(along, weights=weights)))[:-1]
    return np.asarray(np.abs(first_moment) * np.sqrt(1 / first_mass + 1 / second_mass))


def _spread(points: Floats, weights: Floats) -> float:
    mean = np.einsum("ij,i->j", points, weights) / weights.sum()
    return float(np.sqrt((squared_lengths(points - mean) * weights).sum()))


def neighbourhoods(centres: Floats, most: int, rng: np.random.Generator) -> list[Ints]:
    """Sets of at most `most` neighbouring classes, with other borders at each call."""
    waiting: list[Ints] = [np.arange(len(centres))]
    found = []
    while waiting:
        classes = waiting.pop()
        if len(classes) <= most:
            found.append(classes)
            continue
        here = centres[classes] - centres[classes].mean(axis=0)
        # A random mix of the centres tends to point along their longest extent.
        direction = np.einsum("ij,i->j", here, rng.normal(size=len(here)))
        order = np.argsort(np.einsum("ij,j->i", here, direction), kind="stable")
        cut = int(len(classes) * rng.uniform(*_NEIGHBOURHOOD_CUT))
        waiting += np.split(classes[order], [cut])
    return found
