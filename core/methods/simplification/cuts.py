"""Chooses a property and its bound by information gain, less a price for its complexity.

Gains and prices are in nats, summed over the rows. Cut k lies between the sorted values k and k+1.
The constants were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ...arraytypes import Bools, Floats, Ints
from .properties import Property, apart
from .shapes import balls, refined, weighted_sums

_PRICE_OF_A_NUMBER = 0.4  # times log(rows), for each number fitted; BIC would charge 0.5
_OUTER_PART = 6  # a cut "through the middle" leaves at least a sixth of the rows on either side
_FEW_AXES = 20  # so many are sorted sooner than they are sifted
_LEAST_IMPROVEMENT = 1e-6  # in gain; less is rounding
_DECIMALS = 7  # to which gains are compared, so that their last bits decide nothing


@dataclass(frozen=True)
class _Cuts:
    """Every cut of some measures. Each array has a line for each measure."""

    ordered: Floats  # its values, rising
    gains: Floats  # -inf where no bound can stand
    own_below: Ints


def best_property(
    points: Floats, own: Bools, kinds: list[str], price_share: float
) -> tuple[Property, float] | None:
    """The property that best keeps the rows `own` and sheds the others.

    It comes with its worth: the information that it gives about the class, less `price_share`
    times the price of choosing its axes and numbers. If none is worth its price, a cut through
    the middle may still open the way, as on a chessboard, where no single cut tells anything.
    """
    points = np.asfortranarray(points)  # all that follows goes axis by axis
    size, width = points.shape
    axes = _threshold_axes(points, own) if "threshold" in kinds else np.arange(0)
    thresholds = len(axes)  # these come first
    shaped = []
    if "linear" in kinds:
        shaped += weighted_sums(points, own, singles=thresholds == 0)
    if "ball" in kinds:
        shaped += balls(points, own)
    if thresholds == 0 and not shaped:
        return None
    measures = np.vstack([points.T[axes], *(test.measure(points) for test in shaped)])
    cuts = _cuts(measures, own)
    numbers = np.array([1] * thresholds + [test.free_numbers for test in shaped])
    prices = price_share * (1 + math.log(width) + _PRICE_OF_A_NUMBER * math.log(size) * numbers)

    worths = cuts.gains.max(axis=1) - prices
    any_pays = worths.max() > 0
    if not any_pays:
        outer = size // _OUTER_PART
        cuts.gains[:, :outer] = -np.inf
        cuts.gains[:, size - 1 - outer :] = -np.inf
        worths = cuts.gains.max(axis=1) - prices
    best = int(worths.round(_DECIMALS).argmax())
    if np.isinf(worths[best]):
        return None

    if best < thresholds:
        test = Property(axes[best, None], np.ones(1), centre=None)
    else:
        test = shaped[best - thresholds]
    bounded, gain = _at_best_cut(test, cuts, best, own)
    rival = refined(test, points, own) if any_pays and best >= thresholds else None
    if rival is not None:
        rival_cuts = _cuts(rival.measure(points)[None], own)
        if rival_cuts.gains.max() > cuts.gains[best].max() + _LEAST_IMPROVEMENT:
            bounded, gain = _at_best_cut(rival, rival_cuts, 0, own)
    return bounded, float(gain - prices[best])


def _threshold_axes(points: Floats, own: Bools) -> Ints:
    """The axes that may have the best cut. Of a category's many, few are worth sorting.

    An axis with two values has one cut, whose gain follows from counts.
    """
    size, width = points.shape
    if width <= _FEW_AXES:
        return np.arange(width)
    lows, highs = points.min(axis=0), points.max(axis=0)
    at_low = points == lows
    kept = ~(at_low | (points == highs)).all(axis=0)
    two_valued = ~kept & apart(np.column_stack((lows, highs)))[:, 0]
    below = np.count_nonzero(at_low, axis=0)
    gains = _gains(np.count_nonzero(at_low[own], axis=0), below, own).round(_DECIMALS)
    through_middle = np.minimum(below, size - below) > size // _OUTER_PART
    for rivals in (two_valued, two_valued & through_middle):
        kept[np.where(rivals, gains, -np.inf).argmax()] = True
    return np.flatnonzero(kept)


def _at_best_cut(test: Property, cuts: _Cuts, line: int, own: Bools) -> tuple[Property, float]:
    """The property with its bound, facing the side that is richer in own rows, and its gain."""
    cut = int(cuts.gains[line].round(_DECIMALS).argmax())
    bound = float(cuts.ordered[line, cut] + cuts.ordered[line, cut + 1]) / 2
    # The share of own rows below the cut against their share of all, in whole numbers.
    poorer_below = int(cuts.own_below[line, cut]) * len(own) < int(own.sum()) * (cut + 1)
    return replace(test, bound=bound, above=poorer_below), float(cuts.gains[line, cut])


def _cuts(measures: Floats, own: Bools) -> _Cuts:
    """Sorts each line of `measures` in place, and gives the information gain of each cut."""
    order = np.argsort(measures, axis=1)  # ties in any order: no bound falls between them
    measures.sort(axis=1)
    own_below = own.astype(np.int64).take(order[:, :-1]).cumsum(axis=1)
    gains = _gains(own_below, np.arange(1, len(own)), own)
    gains[~apart(measures)] = -np.inf
    return _Cuts(measures, gains, own_below)


def _gains(own_below: Ints, below: Ints, own: Bools) -> Floats:
    """The information gain of cuts that have so many own rows, and so many rows, below them.

    It is Σ n log n over the four cells of the table of side by class, less the same over its
    margins, plus that of its total.
    """
    size = len(own)
    own_count = int(np.count_nonzero(own))
    n_log_n = scipy.special.xlogy(np.arange(size + 1), np.arange(size + 1))

    def parted(total: int) -> Floats:
        """The sum over both parts of `total` rows, for each number of them below the cut."""
        return np.asarray(n_log_n[: total + 1] + n_log_n[total::-1])

    margins = parted(size)
    gains = parted(own_count).take(own_below)
    gains += parted(size - own_count).take(below - own_below)
    gains -= margins[below] + (margins[own_count] - n_log_n[size])
    return np.asarray(gains)
