"""Where k-means starts: greedy k-means++ centres, and samples that miss no remote group."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..search.centres import nearest_centres, two_nearest
from ..space.space import Space, squared_lengths

_GREEDY_LIMIT = 256  # centres chosen one at a time; any more come in batches


def seed_centres(space: Space, count: int, rng: np.random.Generator, progress: Progress) -> Floats:
    """Each next centre is the best of a few objects drawn by their squared distance."""
    points, weights = space.points, space.weights
    chosen = _draw(weights, 1, rng).tolist()
    gaps = squared_lengths(points - points[chosen[0]])
    trials = 2 + int(math.log(count))
    while len(chosen) < count:
        progress(len(chosen) / count)
        if len(chosen) < _GREEDY_LIMIT:
            drawn = _draw(gaps * weights, trials, rng)
            table = scipy.spatial.distance.cdist(points[drawn], points, "sqeuclidean")
            np.minimum(table, gaps, out=table)
            best = int(np.einsum("ij,j->i", table, weights).argmin())
            chosen.append(int(drawn[best]))
            gaps = table[best]
        else:
            batch = min(count - len(chosen), len(chosen) // 8)
            drawn = np.unique(_draw(gaps * weights, batch, rng))
            chosen += drawn.tolist()
            gaps = np.minimum(gaps, two_nearest(points, points[drawn])[1])
    return np.asarray(points[chosen])


class Sampler:
    """Draws weighted samples on which any centres have nearly the error that they have on all."""

    def __init__(
        self, space: Space, count: int, rng: np.random.Generator, progress: Progress
    ) -> None:
        self._space, self._rng = space, rng
        cells = min(max(count, 32), _GREEDY_LIMIT)
        pilot = space.take(np.arange(0, len(space), max(len(space) // (30 * cells), 1)))
        centres = seed_centres(pilot, cells, rng, progress)
        labels = nearest_centres(space.points, centres)
        offsets = space.points - centres.take(labels, axis=0)
        costs = squared_lengths(offsets) * space.weights
        masses = np.bincount(labels, space.weights, cells)
        # An object matters if it is far from the pilot's centres, heavy, or in a small cell.
        importance = costs / (costs.sum() or 1) + 1 / len(space)
        importance += space.weights * (1 / space.weights.sum() + 1 / (cells * masses[labels]))
        # Even steps through the objects, place by place, are far steadier than random draws.
        reach = 1.4 * np.sqrt(np.bincount(labels, costs, cells) / np.maximum(masses, 1e-300))
        self._order = np.argsort(_bands(offsets, labels, reach), kind="stable")
        self._importance = importance[self._order] / importance.sum()
        self._cumulative = np.cumsum(self._importance)

    def sample(self, size: int) -> Space:
        """At least a quarter of `size` distinct objects, and usually nearly all of it."""
        marks = (np.arange(size) + self._rng.random()) / size * self._cumulative[-1]
        at, draws = np.unique(np.searchsorted(self._cumulative, marks), return_counts=True)
        sample = self._space.take(self._order[at])
        return replace(sample, weights=sample.weights * draws / (size * self._importance[at]))


def _bands(offsets: Floats, cells: Ints, reach: Floats) -> Ints:
    """Cuts each cell into bands, along which the objects are in order of their first axis."""
    dimensions = offsets.shape[1]
    bands = max(round(120 ** (1 / dimensions)), 2)
    scale = (bands / 2 / np.maximum(reach, 1e-150))[cells]
    keys = cells.astype(np.uint16)  # which numpy sorts by radix
    for axis in range(1, min(dimensions, 7)):
        band = np.clip(offsets[:, axis] * scale + bands / 2, 0, bands - 1)
        keys = keys * np.uint16(bands) + band.astype(np.uint16)
    return keys


def _draw(masses: Floats, count: int, rng: np.random.Generator) -> Ints:
    cumulative = np.cumsum(masses)
    drawn = np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right")
    return np.asarray(np.minimum(drawn, len(masses) - 1))
