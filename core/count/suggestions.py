"""Values from the data, to suggest for a distance or a size that has plainly been mistaken.

Each is meant to give a map that shows something, from which the user can go on. Distances are as
users read them. The objects must be sorted, so that the order of the rows changes nothing.
"""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.space import Space
from ..trees.dendrogram import AT_THE_LIMIT

_SIGNIFICANT_DIGITS = 2
_SEEDS = 8
_CLASS_SHARE = 0.15  # of the total size; it leaves room, as seven classes need not be full
_FEWEST_MERGED = 0.125  # of the objects, below a height that is worth suggesting

_MEASURED_OBJECTS = 1000  # whose distance to the nearest seed is taken
_FEWEST_PER_SEED = 4  # objects
_REACHED_SHARE = 0.7  # of them; the rest may be outliers

_PROBED_OBJECTS = 40  # whose neighbours are sought among all
_DENSE_SHARE = 0.25  # of them

_NOISE_SHARE = 0.01  # of the total weight
_FEWEST_IN_CLASS = 3  # features of the mean weight


def usual_radius(space: Space) -> float | None:
    """A distance within which a handful of random objects reach most of the others."""
    sample = _sample(space, _MEASURED_OBJECTS)
    count = min(_SEEDS, len(sample) // _FEWEST_PER_SEED)
    if count == 0:
        return None
    to_nearest_seed = space.between(sample[:count], sample[count:]).min(axis=0)
    return _rounded_down(float(space.outward(np.quantile(to_nearest_seed, _REACHED_SHARE))))


def usual_reach(space: Space, weight: float, progress: Progress) -> float | None:
    """A distance within which the denser objects have neighbours of about this weight."""
    width = max(math.ceil(weight / space.weights.mean()), 2)  # each finds itself too
    if width > len(space):
        return None
    probed = _sample(space, _PROBED_OBJECTS)
    everything = np.arange(len(space), dtype=np.int64)
    _, gaps = space.pairwise.nearest(probed, everything, width, math.inf, progress)
    return _rounded_up(float(space.outward(np.quantile(gaps[:, -1], _DENSE_SHARE))))


def usual_height(merges: Floats) -> float | None:
    """A height just below that at which one class takes over half of the rows.

    `merges` is a tree in scipy's layout. On a lattice there is no such height.
    """
    heights = np.maximum.accumulate(merges[:, 2])
    sizes = merges[:, 3]
    too_high = heights[np.argmax(sizes > sizes[-1] / 2)]
    height = _rounded_down(too_high * (1 - 2 * AT_THE_LIMIT))
    if height is None or np.count_nonzero(heights <= height) < _FEWEST_MERGED * len(heights):
        return None
    return height


def usual_size(sizes: Floats) -> float | None:
    """A class size that gives a handful of classes, and that no object exceeds by itself."""
    return _rounded_up(max(_CLASS_SHARE * math.fsum(sizes), float(sizes.max())))


def usual_noise_size(space: Space) -> float | None:
    """A weight below which a class is a few strays."""
    total = math.fsum(space.weights)
    mean = total / space.counts.sum()
    return _rounded_down(max(_NOISE_SHARE * total, _FEWEST_IN_CLASS * mean))


def _rounded_down(value: float) -> float | None:
    return _rounded(value, ROUND_FLOOR)


def _rounded_up(value: float) -> float | None:
    return _rounded(value, ROUND_CEILING)


def _rounded(value: float, rounding: str) -> float | None:
    if not 0 < value < math.inf:
        return None
    # Twelve digits first, so that last bits, which vary with the system, decide nothing.
    return float(Context(_SIGNIFICANT_DIGITS, rounding).create_decimal(f"{value:.12g}"))


def _sample(space: Space, most: int) -> Ints:
    generator = np.random.default_rng(0)  # the advice is on the data, so SEED does not move it
    return generator.choice(len(space), min(most, len(space)), replace=False).astype(np.int64)
