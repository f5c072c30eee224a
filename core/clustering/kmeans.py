"""K-means."""

from __future__ import annotations

import numpy as np

from ..arraytypes import Floats
from ..progress import Progress
from ..space.nearest import nearest_centres
from ..space.space import Space, squared_lengths
from .partition import Partition


def kmeans(
    space: Space,
    clusters: int,
    restarts: int | None,
    seed: int,
    progress: Progress,
    share: float = 1.0,
) -> Partition:
    random = np.random.default_rng(seed)
    runs = []
    for _ in range(restarts or 8):
        centres, gaps = [], np.full(len(space), 1e300 / space.weights.sum())
        for _ in range(clusters):
            mass = gaps * space.weights
            drawn = random.choice(len(space), 4, p=mass / mass.sum())
            trials = np.minimum(gaps, space.cross(space.points[drawn], space.points) ** 2)
            best = (trials * space.weights).sum(axis=1).argmin()
            centres.append(space.points[drawn[best]])
            gaps = trials[best]
        runs.append(kmeans_from(space, np.array(centres), progress))
    return min(runs, key=lambda run: run.criterion or 0)


def kmeans_from(space: Space, centres: Floats, progress: Progress) -> Partition:
    labels = np.unique(nearest_centres(space.points, centres), return_inverse=True)[1]
    for _ in range(300):
        progress(0)
        centres = space.centres(labels, int(labels.max()) + 1)
        before, labels = (
            labels,
            np.unique(nearest_centres(space.points, centres), return_inverse=True)[1],
        )
        if (before == labels).all():
            break
    error = (squared_lengths(space.points - centres[labels]) * space.weights).sum()
    return Partition(labels, centres, float(error))
