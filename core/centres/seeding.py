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

# These were set by trial. tests/core/test_kmeans.py guards the quality that they give.
_GREEDY_LIMIT = 256  # centres chosen one drawn a time; any more come in batches
_CENTRES_PER_ADDITION = 8  # a batch adds one centre for so many that there are
_FEWEST_CELLS = 32  # into which the sampler divides the objects
_PILOT_PER_CELL = 30  # objects from which the cells' centres are chosen
_CELL_REACH = 1.4  # half the width that a cell's bands cover, in root mean square radii
_BOXES_PER_CELL = 120  # about, were every axis cut into bands
_MOST_BANDED_AXES = 6  # so that a cell and its bands fit one 16-bit key


def seed_centres(space: Space, count: int, rng: np.random.Generator, progress: Progress) -> Floats:
    """Each next centre is the best of a few objects drawn by their squared distance."""
    points = space.points
    weights = space.weights
    chosen = _draw(weights, 1, rng).tolist()
    squared_gaps = squared_lengths(points - points[chosen[0]])
    trials = 2 + int(math.log(count))  # candidates for each centre
    while len(chosen) < count:
        progress(len(chosen) / count)
        if len(chosen) < _GREEDY_LIMIT:
            drawn = _draw(squared_gaps * weights, trials, rng)
            table = scipy.spatial.distance.cdist(points[drawn], points, "sqeuclidean")
            np.minimum(table, squared_gaps, out=table)
            best = int(np.einsum("ij,j->i", table, weights).argmin())
            chosen.append(int(drawn[best]))
            squared_gaps = table[best]
        else:
            batch = min(count - len(chosen), len(chosen) // _CENTRES_PER_ADDITION)
            drawn = np.unique(_draw(squared_gaps * weights, batch, rng))
            chosen += drawn.tolist()
            squared_gaps = np.minimum(squared_gaps, two_nearest(points, points[drawn])[1])
    return np.asarray(points[chosen])


class Sampler:
    """Draws weighted samples on which any centres have nearly the error that they have on all.

    This is importance sampling: an object is drawn by how much it can matter to the error, and its
    weight is divided by that chance. The objects are first divided into cells around rough centres.
    """

    def __init__(
        self, space: Space, count: int, rng: np.random.Generator, progress: Progress
    ) -> None:
        self._space = space
        self._rng = rng
        cells = min(max(count, _FEWEST_CELLS), _GREEDY_LIMIT)
        pilot = space.take(
            np.arange(0, len(space), max(len(space) // (_PILOT_PER_CELL * cells), 1))
        )
        centres = seed_centres(pilot, cells, rng, progress)
        labels = nearest_centres(space.points, centres)
        offsets = space.points - centres.take(labels, axis=0)
        errors = squared_lengths(offsets) * space.weights  # the offsets serve again below
        masses = np.bincount(labels, space.weights, cells)
        # An object matters if it is far from the pilot's centres, heavy, or in a small cell.
        importance = errors / (errors.sum() or 1) + 1 / len(space)
        importance += space.weights * (1 / space.weights.sum() + 1 / (cells * masses[labels]))
        # Even steps through the objects, place by place, are far steadier than random times_drawn.
        mean_squares = np.bincount(labels, errors, cells) / np.maximum(masses, 1e-300)
        reach = _CELL_REACH * np.sqrt(mean_squares)
        self._order = np.argsort(_bands(offsets, labels, reach), kind="stable")
        self._importance = importance[self._order] / importance.sum()
        self._cumulative = np.cumsum(self._importance)

    def sample(self, size: int) -> Space:
        """At least a quarter of `size` distinct objects, and usually nearly all of it."""
        marks = (np.arange(size) + self._rng.random()) / size * self._cumulative[-1]
        drawn, times_drawn = np.unique(np.searchsorted(self._cumulative, marks), return_counts=True)
        sample = self._space.take(self._order[drawn])
        return replace(
            sample, weights=sample.weights * times_drawn / (size * self._importance[drawn])
        )


def _bands(offsets: Floats, cells: Ints, reach: Floats) -> Ints:
    """Cuts each cell into bands, along which the objects are in order of their first axis."""
    dimensions = offsets.shape[1]
    bands = max(round(_BOXES_PER_CELL ** (1 / dimensions)), 2)
    scale = (bands / 2 / np.maximum(reach, 1e-150))[cells]
    keys = cells.astype(np.uint16)  # which numpy sorts by radix
    for axis in range(1, min(dimensions, 1 + _MOST_BANDED_AXES)):
        band = np.clip(offsets[:, axis] * scale + bands / 2, 0, bands - 1)
        keys = keys * np.uint16(bands) + band.astype(np.uint16)
    return keys


def _draw(masses: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Positions drawn in proportion to `masses`, with replacement."""
    cumulative = np.cumsum(masses)
    drawn = np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right")
    return np.asarray(np.minimum(drawn, len(masses) - 1))
