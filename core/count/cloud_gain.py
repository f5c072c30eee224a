"""What k-means gains on one Gaussian cloud, from a formula instead of a simulation.

The gain of a partition is ln(total / within-class sum of squares). The formula is the reverse
water-filling of rate-distortion theory: K classes carry ln K nats, and are best spent on cutting
the widest axes down to one common variance. That holds in the limit, so it has two corrections,
for few classes and for few rows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats

_MOST_CLASSES_PER_ROW = 0.5  # no count is chosen that leaves under two rows a class


@dataclass(frozen=True)
class Corrections:
    """Fitted to k-means on Gaussian clouds; `scripts/fit_cloud_gain.py` checks and refits them.

    On its clouds these are about 10% off (root mean square), and its own fit 6%. The costs in
    criteria.py were set with these values, so measure the choice of count again if they change.
    """

    lost_nats: float = 0.45  # by which many real classes fall short of the theory
    # With few rows, classes fit the noise as well:
    # scale × (classes per row) ^ power × (1 + few_axes / axes that are cut)
    chance_scale: float = 1.5
    chance_power: float = 1.25
    chance_few_axes: float = 5


FITTED = Corrections()


def cloud_gain(
    variances: Floats, count: int, rows: float, corrections: Corrections = FITTED
) -> float:
    """About what `count` classes gain on a cloud with these falling principal variances."""
    nats = math.log(count) - corrections.lost_nats * (1 - 1 / count)
    # Cutting an axis down to a level costs ln(variance / level) / 2 nats. These are the levels
    # that the nats would buy if they were spent on the first 1, 2, 3... axes.
    axes = np.arange(1, len(variances) + 1)
    levels = np.exp((np.cumsum(np.log(variances)) - 2 * nats) / axes)
    axes_cut = max(int(np.count_nonzero(levels <= variances)), 1)
    share_left = np.minimum(variances, levels[axes_cut - 1]).sum() / variances.sum()

    classes_per_row = min((count - 1) / rows, _MOST_CLASSES_PER_ROW)
    by_chance = corrections.chance_scale * classes_per_row**corrections.chance_power
    by_chance *= 1 + corrections.chance_few_axes / axes_cut
    return float(by_chance - math.log(share_left))
