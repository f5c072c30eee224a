"""The no-groups check: does the data have groups at all, or is it one structureless cloud?

Any method will cut one cloud into classes, so the classes cannot tell. This is a Monte Carlo test
on the data itself, in the manner of the gap statistic (Tibshirani, Walther and Hastie, 2001):

1. Take a sample of the rows, and turn it onto its principal axes.
2. Measure several test statistics that are high where there are groups (group_statistics.py).
3. For each shape that data without groups may have (null_clouds.py), draw a few clouds of the
   sample's size and covariance, and measure the same statistics on them.
4. A statistic *beats* a shape if it exceeds the mean of those clouds by more than a margin.

The data has groups if one and the same statistic beats every shape. Otherwise the user is warned.
The check never changes a class. run/classify.py makes it only for a report or a chosen class count.

The constants of these three files were set by trial, not derived, so the test has no stated
significance level. tests/core/test_class_count.py guards them, and `benchmarks/bench_reuse.py
quality` measures how often the check is right, for docs/class-count.md.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.distinct import distinct
from ..space.flat import flat_view
from ..space.principal_axes import principal_components
from ..space.space import Space
from ..text import tr
from .group_statistics import CROWDING, GAINS, WIDEST_GAP, gain_counts, group_statistics
from .null_clouds import CloudShape, cloud_shapes, draw_cloud

# These two keep the cost from growing with the layer.
_SAMPLE_ROWS = 1200
_MOST_AXES = 20

_FEWEST_DISTINCT_ROWS = 12  # fewer cannot tell
_DISTINCT_ROWS_PER_AXIS = 3  # at least; on fewer, an axis is mostly chance

# Clouds of each shape. More than the fewest are drawn only while the best excess is a close call.
_FEWEST_CLOUDS = 4
_MOST_CLOUDS = 16
_CLEARLY_BELOW = 0.6  # margins
_CLEARLY_ABOVE = 2.5  # margins

# A margin is so many standard deviations of the statistic over the clouds.
_MARGIN_DEVIATIONS = 4
# A few clouds may agree closely by chance, so each margin also has a floor.
_LEAST_GAIN_MARGIN = 0.03  # as a share of the clouds' mean gain
_LEAST_GAP_MARGIN = 0.3  # in ln(length), to which is added the next one / √rows
_SMALL_SAMPLE_GAP_MARGIN = 2
_LEAST_CROWDING_MARGIN = 0.7  # in ln(length): edges about half as long as the clouds'

_EXCESS_DECIMALS = 6  # last bits vary with the system, and must decide nothing


@dataclass(frozen=True)
class _Sample:
    """The data's sample, as far as the clouds copy it or are compared with it."""

    weights: Floats  # of its rows
    distinct_rows: int
    axis_lengths: Floats  # of its principal axes
    statistics: Floats


def warn_if_no_groups(space: Space, group_field: str | None, progress: Progress) -> None:
    """Warns if the objects are one cloud. Says nothing if they are too few to tell."""
    verdict = has_groups(space, progress)
    if verdict is None or verdict:
        return
    if group_field is None:
        message = tr("The data shows no real groups:")
    else:
        message = tr("In one or more groups of “{field}”, the data shows no real groups:")
    advice = tr(
        "it divides no better than one structureless cloud does. The classes can still serve as "
        "a convenient division, but their borders and their number are arbitrary."
    )
    progress.doubt(f"{message.format(field=group_field)} {advice}")


def has_groups(space: Space, progress: Progress) -> bool | None:
    """Whether some statistic of the objects beats every shape of cloud; None if they are too few.

    The objects must be sorted, so that the sample does not depend on the order of the rows.
    """
    generator = np.random.default_rng(0)  # the verdict is on the data, so SEED does not move it
    points, weights = _sample_rows(space, generator)
    unrepeated = distinct(list(points.T)).rows
    if len(unrepeated) < _FEWEST_DISTINCT_ROWS:
        return None

    # One scale for all axes keeps the shape, and makes the small tolerances free of units.
    points = (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()
    most_axes = min(_MOST_AXES, len(unrepeated) // _DISTINCT_ROWS_PER_AXIS)
    components, axis_lengths = principal_components(points, most_axes)
    turned = components * axis_lengths
    counts = gain_counts(len(unrepeated))
    statistics = group_statistics(
        turned, weights, turned[unrepeated], counts, generator, progress.part(0, 0.1)
    )
    sample = _Sample(weights, len(unrepeated), axis_lengths, statistics)

    shapes = cloud_shapes(points, axis_lengths)
    winning = np.arange(len(statistics))  # the statistics that have beaten every shape so far
    for number, shape in enumerate(shapes):
        stage = progress.part(0.1, 1).step(number, len(shapes))
        clouds: list[Floats] = []  # the statistics of each
        while _needs_another_cloud(sample, clouds, winning):
            step = stage.step(len(clouds), _MOST_CLOUDS)
            clouds.append(_statistics_of_cloud(shape, sample, generator, step))
        winning = winning[_excesses(sample, clouds)[winning] > 1]
        if len(winning) == 0:
            return False
    return True


def _sample_rows(space: Space, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """The points and weights of some rows. An object that stands for several may come again."""
    objects, points = flat_view(space)
    row_ends = np.cumsum(space.counts[objects])
    all_rows = row_ends[-1]
    rows = np.sort(generator.choice(all_rows, min(all_rows, _SAMPLE_ROWS), replace=False))
    owners = np.searchsorted(row_ends, rows, side="right")
    weights = space.weights[objects[owners]] / space.counts[objects[owners]]
    return points[owners], weights / weights.mean()


def _needs_another_cloud(sample: _Sample, clouds: list[Floats], winning: Ints) -> bool:
    if len(clouds) < _FEWEST_CLOUDS:
        return True
    best_excess = _excesses(sample, clouds)[winning].max()
    close_call = bool(_CLEARLY_BELOW < best_excess < _CLEARLY_ABOVE)
    return close_call and len(clouds) < _MOST_CLOUDS


def _statistics_of_cloud(
    shape: CloudShape, sample: _Sample, generator: np.random.Generator, progress: Progress
) -> Floats:
    cloud = draw_cloud(shape, sample.axis_lengths, generator)
    # The sample's spanning tree was built without its repeats, so this one gets as few points.
    tree_points = cloud[: sample.distinct_rows]
    counts = gain_counts(sample.distinct_rows)
    return group_statistics(cloud, sample.weights, tree_points, counts, generator, progress)


def _excesses(sample: _Sample, clouds: list[Floats]) -> Floats:
    """For each statistic, (the sample's − the clouds' mean) / margin. Above 1, it beats them."""
    means = np.mean(clouds, axis=0)
    deviations = np.std(clouds, axis=0, ddof=1)
    # A few clouds give a poor deviation. The gains are alike, so none gets less than their pool's.
    pooled = math.sqrt((deviations[GAINS] ** 2).mean())
    deviations[GAINS] = np.maximum(deviations[GAINS], pooled)

    floors = np.empty(len(means))
    floors[GAINS] = _LEAST_GAIN_MARGIN * means[GAINS]
    rows = len(sample.weights)
    floors[WIDEST_GAP] = _LEAST_GAP_MARGIN + _SMALL_SAMPLE_GAP_MARGIN / math.sqrt(rows)
    floors[CROWDING] = _LEAST_CROWDING_MARGIN

    margins = np.maximum(_MARGIN_DEVIATIONS * deviations, floors)
    return np.asarray((sample.statistics - means) / margins).round(_EXCESS_DECIMALS)
