"""Properties, the yes/no tests of limiting simplifications, and the search for a good one."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ...arraytypes import Bools, Floats, Ints

_SIZES = (2, 3, 4, 6, 9, 13, 20, 30)  # of the sets of axes that sums and balls are tried on


@dataclass(frozen=True)
class Property:
    """Holds where a measure of some axes is above `bound`, or else where it is not.

    The measure is Σ weight x, which on one axis is a plain threshold, or with a `centre` it is
    the squared distance Σ weight (x - centre)².
    """

    axes: Ints
    weights: Floats
    centre: Floats | None
    bound: float
    above: bool

    @property
    def size(self) -> int:
        return len(self.axes)

    def measure(self, points: Floats) -> Floats:
        values = points[:, self.axes]
        if self.centre is not None:
            values = np.clip(values - self.centre, -1e150, 1e150) ** 2
        return np.asarray(np.einsum("ij,j->i", values, self.weights))

    def holds(self, points: Floats) -> Bools:
        return np.asarray((self.measure(points) > self.bound) == self.above)


def best_property(
    points: Floats, own: Bools, kinds: list[str], lenience: float
) -> tuple[Property, float] | None:
    """The property that best keeps the rows `own` and sheds the others.

    It comes with its worth: the information that it gives about the class, less `lenience`
    times the price of choosing its axes and numbers. If none is worth its price, a cut through
    the middle may still open the way, as on a chessboard, where no single cut tells anything.
    """
    size, width = points.shape
    plain = width if "threshold" in kinds else 0
    shaped = [
        *(_sums(points, own, not plain) if "linear" in kinds else ()),
        *(_balls(points, own) if "ball" in kinds else ()),
    ]
    if not plain and not shaped:
        return None
    table = np.vstack([points.T[:plain], *(offer.measure(points) for offer in shaped)])
    gains, own_below = _gains(table, own)
    numbers = np.array([1] * plain + [test.size + (test.centre is not None) for test in shaped])
    prices = lenience * (1 + math.log(width) + 0.4 * math.log(size) * numbers)
    worths = gains.max(axis=1) - prices
    blind = worths.max() <= 0
    if blind:
        gains[:, : size // 6] = gains[:, size - 1 - size // 6 :] = -np.inf
        worths = gains.max(axis=1) - prices
    best = int(worths.round(7).argmax())
    if np.isinf(worths[best]):
        return None
    test = Property(np.array([best]), np.ones(1), None, 0.0, True)
    found = table[best], gains[best], own_below[best]
    if best >= plain:
        test = shaped[best - plain]
        turned = None if blind else _turned(test, points, own)
        if turned is not None:
            table = turned.measure(points)[None]
            gains, own_below = _gains(table, own)
            if gains.max() > found[1].max() + 1e-6:
                test, found = turned, (table[0], gains[0], own_below[0])
    measures, gains, own_below = found
    cut = int(gains.round(7).argmax())
    above = int(own_below[cut]) * size < int(own.sum()) * (cut + 1)
    bound = float(measures[cut] + measures[cut + 1]) / 2
    return replace(test, bound=bound, above=above), float(gains[cut] - prices[best])


def _gains(table: Floats, own: Bools) -> tuple[Floats, Ints]:
    """Sorts each line of measures. For each cut in it: its information, and the own rows below."""
    size, total = len(own), own.sum()
    order = np.argsort(table, axis=1)  # ties in any order: no bound falls between them
    table.sort(axis=1)
    own_below, below = np.cumsum(own[order], axis=1)[:, :-1], np.arange(1, size)
    entropy = scipy.special.xlogy(np.arange(size + 1), np.arange(size + 1))
    before = entropy[total] + entropy[size - total] - entropy[size]
    gains = entropy[own_below] + entropy[below - own_below] + entropy[total - own_below]
    gains += entropy[(size - total - below) + own_below]
    gains -= entropy[below] + entropy[size - below] + before
    gains[~apart(table)] = -np.inf
    return gains, own_below


def _turned(test: Property, points: Floats, own: Bools) -> Property | None:
    """The sum turned, or the ball moved, by logistic regression.

    Means place a border only roughly, and each sliver that it misses would cost a clause.
    """
    terms = points[:, test.axes] - (0 if test.centre is None else test.centre)
    if test.centre is not None:
        terms = np.column_stack((terms, (terms**2).sum(axis=1)))
    spreads = terms.std(axis=0)
    if not np.all((spreads > 0) & (spreads < 1e100)):
        return None
    terms = np.column_stack(((terms - terms.mean(axis=0)) / spreads, np.ones(len(own))))
    weights, ridge = np.zeros(terms.shape[1]), 0.002 * test.size**2
    for _ in range(8):
        chances = scipy.special.expit(terms @ weights)
        curvature = (terms.T * (chances * (1 - chances))) @ terms + ridge * np.eye(len(weights))
        step = np.linalg.solve(curvature, (own - chances) @ terms - ridge * weights)
        weights += step
        if np.abs(step).max() < 0.05:
            break
    weights = weights[:-1].round(6) / spreads
    if weights[-1] == 0:
        return None
    if test.centre is None:
        return replace(test, weights=weights / np.abs(weights).max())
    return replace(test, centre=test.centre - weights[:-1] / (2 * weights[-1]))


def apart(ordered: Floats) -> Bools:
    """Between which sorted values a bound can stand: those that differ by more than rounding."""
    quarter = ordered.shape[-1] // 4
    spread = ordered[..., -1 - quarter, None] - ordered[..., quarter, None]
    return np.asarray(np.diff(ordered) > 1e-12 * (np.abs(ordered[..., 1:]) + spread))


def _sums(points: Floats, own: Bools, singles: bool) -> list[Property]:
    """Fisher's discriminant on more and more axes, added in the order in which they help."""
    centred = points - points.mean(axis=0)
    spreads = np.sqrt((centred**2).mean(axis=0))
    axes = np.flatnonzero(np.ptp(points, axis=0) * spreads > 0)
    table = np.column_stack((centred[:, axes] / spreads[axes], own - own.mean()))
    swept = table.T @ table / len(table)
    free = np.arange(len(axes))
    swept[free, free] += 1e-3 + 1 / len(table)
    chosen: list[int] = []
    offers, most = [], min(len(axes), _SIZES[-1], len(table) // 3)
    unused = np.ones(len(axes), dtype=bool)
    while len(chosen) < most:
        merits = swept[:-1, -1] ** 2 / swept.diagonal()[:-1]
        axis = int(np.where(unused, merits.round(10), -1).argmax())
        last = len(chosen) + 1 == most or merits[axis] * len(table) < swept[-1, -1]
        # Gauss-Jordan: the last column then has the regression's weights on the chosen axes.
        row = swept[axis] / swept[axis, axis]
        swept -= swept[:, axis, None] * row
        swept[axis], unused[axis] = row, False
        chosen.append(axis)
        if len(chosen) in _SIZES or (last and len(chosen) > 1) or (singles and len(chosen) == 1):
            weights = swept[chosen, -1].round(8) / spreads[axes[chosen]]
            if weights.any():
                offers.append(
                    Property(axes[chosen], weights / np.abs(weights).max(), None, 0, True)
                )
        if last:
            break
    return offers


def _balls(points: Floats, own: Bools) -> list[Property]:
    """Balls about the mean of either side, on the axes along which that side is most compact."""
    offers = []
    for side in (own, ~own):
        centre = points[side].mean(axis=0)
        squares = (points - centre) ** 2
        inside, outside = squares[side].mean(axis=0), squares[~side].mean(axis=0)
        contrast = ((outside - inside) / np.maximum(outside + inside, 1e-300)).round(9)
        ranked = np.argsort(-contrast, kind="stable")
        useful = int(np.count_nonzero(contrast > max(contrast.max(), 0) / 3))
        for size in sorted({min(max(size, 1), len(ranked)) for size in (2, min(useful, 30))}):
            axes = np.sort(ranked[:size])
            offers.append(Property(axes, np.ones(size), centre[axes], 0.0, True))
    return offers
