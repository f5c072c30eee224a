"""First classes within size limits, by cutting the objects in two again and again."""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...space.space import squared_lengths
from .transport import Problem

SAMPLE = 500  # objects that decide the direction of a cut


def bisected(problem: Problem, count: int, rng: np.random.Generator, progress: Progress) -> Ints:
    """Counts always end within the limits, and sums of sizes near them. No class is empty."""
    labels = np.empty(len(problem.sizes), dtype=np.int64)
    waiting, done = [(np.arange(len(labels)), count)], 0
    while waiting:
        objects, classes = waiting.pop()
        if classes == 1:
            labels[objects] = done
            done += 1
            continue
        progress(done / count)
        points = problem.space.points.take(objects, axis=0)
        points -= points[0].copy()
        along = np.einsum("ij,j->i", points, _direction(points, rng))
        order = np.argsort(along, kind="stable")
        objects = objects[order]
        cut, first = _cut(problem, objects, points.take(order, axis=0), along[order], classes)
        waiting += [(objects[:cut], first), (objects[cut:], classes - first)]
    return labels


def _direction(points: Floats, rng: np.random.Generator) -> Floats:
    """From one centre of a rough 2-means to the other."""
    if len(points) > SAMPLE:
        points = points[rng.integers(len(points), size=SAMPLE)]
    points = points - points.mean(axis=0)
    direction = points[rng.integers(len(points))]
    for _ in range(3):
        ahead = np.einsum("ij,j->i", points, direction) > 0
        direction = points[ahead].sum(axis=0)
    return np.asarray(direction / (np.abs(direction).max() or 1.0))


def _cut(
    problem: Problem, objects: Ints, points: Floats, along: Floats, classes: int
) -> tuple[int, int]:
    """How many of the sorted objects, and how many of the classes, go to the first side."""
    limits, size = problem.limits, len(objects)
    weights, sums = problem.space.weights[objects], np.cumsum(problem.sizes[objects])
    left, right, cuts = sums[:-1], sums[-1] - sums[:-1], np.arange(1, size)
    # For each cut, the fewest and the most classes that the first side can have.
    fewest = np.maximum(np.ceil(left / limits.most), np.maximum(classes - (size - cuts), 1))
    most = np.minimum(classes - np.ceil(right / limits.most), np.minimum(cuts, classes - 1))
    if limits.least:
        fewest = np.maximum(fewest, classes - np.floor(right / limits.least))
        most = np.minimum(most, np.floor(left / limits.least))
    possible = np.flatnonzero(fewest <= most)
    if len(possible) == 0:
        first = classes // 2
        even = int(np.abs(left - sums[-1] * first / classes).argmin()) + 1
        return min(max(even, first), size - (classes - first)), first
    masses, rest = np.cumsum(weights)[possible], np.cumsum(weights[::-1])[::-1][possible + 1]
    moments = np.cumsum(weights * (along - np.average(along, weights=weights)))[possible]
    best = int(possible[(np.abs(moments) * np.sqrt(1 / masses + 1 / rest)).argmax()])
    # In the plane a side's error falls as 1 / classes, so shares go by the root of its error.
    near, far = (
        _spread(points[side], weights[side]) for side in (slice(best + 1), slice(best + 1, None))
    )
    wanted = round(classes * near / (near + far)) if near + far else classes // 2
    return best + 1, int(min(max(wanted, fewest[best]), most[best]))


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
        direction = np.einsum("ij,i->j", here, rng.normal(size=len(here)))
        order = np.argsort(np.einsum("ij,j->i", here, direction), kind="stable")
        waiting += np.split(classes[order], [int(len(classes) * rng.uniform(0.35, 0.65))])
    return found
