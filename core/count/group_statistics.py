"""The test statistics of the no-groups check. Each is a logarithm, and high where there are groups.

| Statistic | Is | Sees |
|---|---|---|
| gain, at several counts | ln(total / within-class sum of squares) of k-means | round groups |
| widest gap | ln(longest edge between sizeable parts / a long edge) | groups of any shape |
| crowding | −ln(a short edge) | many small knots, or thin lines |

The edges are those of the minimum spanning tree. A short one is their lower quartile, and a long
one their upper quartile. no_groups.py says where the constants come from.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import scipy

from ..arraytypes import Floats
from ..centres.lloyd import Lloyd
from ..centres.seeding import seed_centres
from ..progress import Progress
from ..space.space import Space, squared_lengths

# Where each statistic stands in the result of `group_statistics`.
GAINS = slice(0, -2)
WIDEST_GAP = -2
CROWDING = -1

_GAIN_COUNTS = (2, 3, 4, 6, 9, 15)  # each about 1.5 times the last, so one is near the truth
_FEWEST_ROWS_PER_CLASS = 4
# Rough runs will do, as the data and the clouds get the same.
_LLOYD_STARTS = 2
_LLOYD_TOLERANCE = 1e-3

# A merge of single linkage counts as a gap only if both clusters that it joins have this many
# points, and this share of them all. Otherwise any stray point would make one.
_FEWEST_IN_PART = 4
_LEAST_PART_SHARE = 0.04

_ABOVE_ZERO = 1e-12  # keeps a logarithm finite


def gain_counts(distinct_rows: int) -> list[int]:
    """The class counts at which so many rows have their gain measured."""
    return [count for count in _GAIN_COUNTS if count * _FEWEST_ROWS_PER_CLASS <= distinct_rows]


def group_statistics(
    points: Floats,
    weights: Floats,
    tree_points: Floats,
    counts: list[int],
    generator: np.random.Generator,
    progress: Progress,
) -> Floats:
    """The gain of `points` at each of `counts`, then the widest gap and crowding of `tree_points`.

    Those must be without repeats, which would make any rounded field look like tight groups.
    """
    gains = _gains(points, weights, counts, generator, progress)
    widest_gap, crowding = _gap_and_crowding(tree_points)
    return np.array([*gains, widest_gap, crowding])


def _gains(
    points: Floats,
    weights: Floats,
    counts: list[int],
    generator: np.random.Generator,
    progress: Progress,
) -> list[float]:
    space = replace(Space.of(points), weights=weights)
    mean = np.average(points, axis=0, weights=weights)
    total = (squared_lengths(points - mean) * weights).sum()
    lloyd = Lloyd(space)
    gains = []
    for number, count in enumerate(counts):
        step = progress.step(number, len(counts))
        within = math.inf
        for _ in range(_LLOYD_STARTS):
            start = seed_centres(space, count, generator, step)
            within = min(within, lloyd.run(start, _LLOYD_TOLERANCE, step).error)
        gains.append(-math.log(within / total + _ABOVE_ZERO))
    return gains


def _gap_and_crowding(points: Floats) -> tuple[float, float]:
    # Single linkage merges along the edges of the minimum spanning tree. Each row of its result
    # is: one node, the other node, the edge's length, and the size of the node that they make.
    merges = scipy.cluster.hierarchy.linkage(points, "single")
    log_lengths = np.log(merges[:, 2] + _ABOVE_ZERO)
    short_edge, long_edge = np.percentile(log_lengths, (25, 75))

    node_sizes = np.append(np.ones(len(points)), merges[:, 3])
    smaller_parts = node_sizes[merges[:, :2].astype(int)].min(axis=1)
    sizeable = smaller_parts >= max(_FEWEST_IN_PART, len(points) * _LEAST_PART_SHARE)
    widest = log_lengths[sizeable].max(initial=long_edge)
    return float(widest - long_edge), float(-short_edge)
