"""Weighted sums and balls that may part the `own` rows from the others. They have no bound yet.

Values are rounded before they are compared, so that the last bits of a product decide nothing.
The constants were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy

from ...arraytypes import Bools, Floats
from ...space.space import squared_lengths
from .properties import Property

_SUM_SIZES = (2, 3, 4, 6, 9, 13, 20, 30)  # the numbers of axes on which sums are tried
_MOST_AXES = 30  # in a sum or a ball
_ROWS_PER_AXIS = 3  # a sum on more axes would fit the noise
_FISHER_RIDGE = 1e-3  # keeps axes that repeat each other solvable
_USEFUL_CONTRAST = 3  # an axis joins a ball if its contrast is over a third of the best one
_LOGISTIC_RIDGE = 0.002  # times the squared number of axes; keeps a clean cut's weights finite
_NEWTON_STEPS = 8  # at most
_SETTLED = 0.05  # a Newton step in standardised weights that is small enough to stop at
_WIDEST = 1e100  # a spread whose square does not overflow


def weighted_sums(points: Floats, own: Bools, *, singles: bool) -> list[Property]:
    """Fisher's discriminant on more and more axes, added in the order in which they help.

    That is forward stepwise regression of `own` on the axes. With `singles`, the first axis is
    also offered alone.
    """
    size = len(points)
    centred = points - points.mean(axis=0)
    spreads = np.sqrt(squared_lengths(centred.T) / size)
    axes = np.flatnonzero(np.ptp(points, axis=0) * spreads > 0)  # those that vary
    table = np.empty((len(axes) + 1, size))
    np.divide(centred.T[axes], spreads[axes, None], out=table[:-1])
    table[-1] = own - own.mean()
    swept = table @ table.T / size  # covariances, with those of `own` last
    diagonal = np.arange(len(axes))
    swept[diagonal, diagonal] += _FISHER_RIDGE + 1 / size

    most = min(len(axes), _MOST_AXES, size // _ROWS_PER_AXIS)
    chosen: list[int] = []
    offers = []
    for count in range(1, most + 1):
        explained = swept[:-1, -1] ** 2 / swept.diagonal()[:-1]
        merits = explained.round(10)
        merits[chosen] = -1
        axis = int(merits.argmax())
        no_better_than_noise = explained[axis] * size < swept[-1, -1]
        last = count == most or no_better_than_noise
        _eliminate(swept, axis)
        chosen.append(axis)
        offered = singles if count == 1 else (count in _SUM_SIZES or last)
        if offered:
            weights = swept[chosen, -1].round(8) / spreads[axes[chosen]]
            if weights.any():
                offers.append(Property(axes[chosen], weights / np.abs(weights).max(), centre=None))
        if last:
            break
    return offers


def _eliminate(swept: Floats, axis: int) -> None:
    """A Gauss-Jordan step, in place. The last column then has the weights of the axes so far."""
    row = swept[axis] / swept[axis, axis]
    swept -= swept[:, axis, None] * row
    swept[axis] = row


def balls(points: Floats, own: Bools) -> list[Property]:
    """Balls about the mean of either side, on the axes along which that side is most compact."""
    offers = []
    sides = [points.T.compress(side, axis=1) for side in (own, ~own)]  # axes x rows
    means = [side.sum(axis=1) / side.shape[1] for side in sides]
    variances = [
        squared_lengths(side - mean[:, None]) / side.shape[1]
        for side, mean in zip(sides, means, strict=True)
    ]
    squared_gaps = (means[0] - means[1]) ** 2
    for centre, inside, of_others in zip(means, variances, reversed(variances), strict=True):
        outside = of_others + squared_gaps  # the others' mean square about the centre
        contrast = ((outside - inside) / np.maximum(outside + inside, 1e-300)).round(9)
        ranked = np.argsort(-contrast, kind="stable")
        useful = int(np.count_nonzero(contrast > max(contrast.max(), 0) / _USEFUL_CONTRAST))
        on_two_axes = min(2, len(ranked))
        on_useful_axes = min(max(useful, 1), _MOST_AXES)
        for size in sorted({on_two_axes, on_useful_axes}):
            axes = np.sort(ranked[:size])
            offers.append(Property(axes, np.ones(size), centre[axes]))
    return offers


def refined(test: Property, points: Floats, own: Bools) -> Property | None:
    """The sum turned, or the ball moved, by logistic regression.

    Means place a border only roughly, and each sliver that it misses would cost a clause.
    """
    terms = points[:, test.axes]
    if test.centre is not None:
        offsets = terms - test.centre
        terms = np.column_stack((offsets, (offsets**2).sum(axis=1)))
    spreads = terms.std(axis=0)
    if not np.all((spreads > 0) & (spreads < _WIDEST)):
        return None
    standardised = (terms - terms.mean(axis=0)) / spreads
    ridge = _LOGISTIC_RIDGE * test.size**2
    weights = _logistic_weights(standardised, own, ridge).round(6) / spreads
    if weights[-1] == 0:
        return None
    if test.centre is None:
        return replace(test, weights=weights / np.abs(weights).max())
    # w·x + a|x|² is constant on the spheres about -w / 2a.
    return replace(test, centre=test.centre - weights[:-1] / (2 * weights[-1]))


def _logistic_weights(terms: Floats, own: Bools, ridge: float) -> Floats:
    """Ridge logistic regression by Newton's method. The intercept is fitted but not given."""
    terms = np.column_stack((terms, np.ones(len(own))))
    weights = np.zeros(terms.shape[1])
    stiffness = ridge * np.eye(len(weights))
    for _ in range(_NEWTON_STEPS):
        chances = scipy.special.expit(terms @ weights)
        curvature = (terms.T * (chances * (1 - chances))) @ terms + stiffness
        step = np.linalg.solve(curvature, (own - chances) @ terms - ridge * weights)
        weights += step
        if np.abs(step).max() < _SETTLED:
            break
    return weights[:-1]
