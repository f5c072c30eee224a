"""Anneals centres whose classes run into each other, as in data with many fields and no groups.

Such data has very many local optima of nearly equal worth, and a small sample ranks them by chance.
So each of Lloyd's steps is taken here on a new random batch of the objects. The noise of small
batches shakes the centres out of shallow optima, and it dies down as the batches grow.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats
from ...effort import Budget, Effort
from ...progress import Progress
from ...search.centres import Screen, two_nearest
from ...space.space import Space, class_sums

# These were set by trial. tests/core/test_kmeans.py guards the quality that they give.
_BUDGET: Budget = {1500: 0, 5000: 100_000, 30_000: 400_000}
_TICKS_PER_STEP = 120
_TICKS_PER_OBJECT = 0.06
_TICKS_PER_DISTANCE = 0.002
_MOST_ANNEALS = 6

_BATCHES = np.geomspace(8, 300, 150).round().astype(np.int64)  # objects a class, at each step
_OVERSHOOT = 1.5  # times the way to the batch's mean
_TOUCHING = 2.9  # the error with every object at its second centre, over that at its first
_PROBES = 2000  # objects that show how many have changed class
_FEW_CHANGED = 0.1  # of them; the noise of the last batch alone changes about 0.03


def affordable_anneals(effort: Effort, objects: int, clusters: int) -> int:
    object_ticks = _TICKS_PER_OBJECT + _TICKS_PER_DISTANCE * clusters
    ticks = _TICKS_PER_STEP * len(_BATCHES) + int(_BATCHES.sum()) * clusters * object_ticks
    return min(round(effort.ticks(_BUDGET, objects) / ticks), _MOST_ANNEALS)


def classes_touch(space: Space, centres: Floats) -> bool:
    """Whether a typical object is not much farther from its second centre than from its own."""
    _, first, second = two_nearest(space.points, centres)
    return bool((second * space.weights).sum() < _TOUCHING * (first * space.weights).sum())


def annealed(
    space: Space, start: Floats, runs: int, rng: np.random.Generator, progress: Progress
) -> list[Floats]:
    """The centres at the end of each run. They may be worse than those at the start.

    There are none if the first run falls back into the classes of the start. That optimum is then
    deep, as it is where real groups overlap.
    """
    screen = Screen(space.points)
    first = _anneal(space, screen, start, rng, progress.step(0, runs))
    probes = np.arange(0, len(space), max(len(space) // _PROBES, 1))
    changed = screen.nearest(first, probes)[0] != screen.nearest(start, probes)[0]
    if np.count_nonzero(changed) < _FEW_CHANGED * len(probes):
        return []
    others = [
        _anneal(space, screen, start, rng, progress.step(run, runs)) for run in range(1, runs)
    ]
    return [first, *others]


def _anneal(
    space: Space, screen: Screen, centres: Floats, rng: np.random.Generator, progress: Progress
) -> Floats:
    count = len(centres)
    # Added to each class's weight, so that the one or two members of a small class cannot fling it.
    ballast = float(space.weights.mean())
    for step, members in enumerate(_BATCHES.tolist()):
        progress(step / len(_BATCHES))
        batch = rng.integers(len(space), size=members * count)
        labels = screen.nearest(centres, batch)[0]
        weights = space.weights[batch]
        masses = np.bincount(labels, weights, count)[:, None]
        sums = class_sums(space.points.take(batch, axis=0), weights, labels, count)
        to_means = (sums - centres * masses) / (masses + ballast)
        centres = space.settle(centres + _OVERSHOOT * to_means)
    return centres
