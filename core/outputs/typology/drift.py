"""How a layer's fields have moved from those on which a model was made.

A field has moved if the change is both large enough to matter and too large to come of sampling.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats
from ...reading.fields import Variable
from ...space.coding import Coding, sorted_values
from ...space.distribution import Distribution, mean_and_deviation
from ...space.embedding import Embedding, Readings
from ...text import tr
from ..wording import digits_for, field_value, number, percent, shorten

_FEWEST_VALUES = 5  # fewer are no distribution, and UNUSUAL speaks for each
_LEAST_GAP = 0.1  # between two cumulative distributions; a bell curve moved by 0.25 deviations
_LEAST_SHIFT = 0.25  # of the mean, in standard deviations
_LEAST_WIDENING = 1.5  # of the standard deviation
# What sampling passes about once in 10,000 times, so that a model of many fields stays quiet too.
_CHANCE_GAP = 2.2  # Kolmogorov's statistic
_CHANCE_ERRORS = 3.9  # standard errors


@dataclass(frozen=True)
class Drift:
    """One field, then and now. The texts are for people."""

    field: str
    moved: bool
    extent: float  # of the change, roughly in standard deviations; it only orders the fields
    before: str  # the mean, or the share of the level that has changed most
    now: str
    change: str

    @property
    def text(self) -> str:
        return tr("“{field}” from {before} to {now} ({change})").format(
            field=self.field, before=self.before, now=self.now, change=self.change
        )


def field_drifts(embedding: Embedding, readings: Readings) -> list[Drift]:
    """For each field of which the layer and the model have enough, the largest change first."""
    drifts = []
    for coding in embedding.codings:
        variable = readings.variables[coding.name]
        if np.count_nonzero(~np.isnan(variable.values)) < _FEWEST_VALUES:
            continue
        if coding.levels is None:
            drifts.append(_number_drift(coding, variable))
        elif coding.distribution is not None:
            drifts.append(_category_drift(coding, coding.levels, coding.distribution, variable))
    return sorted(drifts, key=lambda drift: (not drift.moved, -round(drift.extent, 9)))


def _number_drift(coding: Coding, variable: Variable) -> Drift:
    present = sorted_values(variable)
    known = coding.distribution
    mean_before = coding.fill if known is None else known.mean
    mean, deviation = mean_and_deviation(present)
    spread = coding.deviation or deviation
    difference = mean / 2 - mean_before / 2  # halved, so as not to overflow
    shift = difference / spread * 2 if spread else 0.0
    widening = deviation / spread if spread else 1.0

    error = math.sqrt(1 / len(present) + (0 if known is None else 1 / known.count))
    shifted = abs(shift) > max(_LEAST_SHIFT, _CHANCE_ERRORS * error * max(widening, 1))
    widened = widening > _LEAST_WIDENING and _surely_wider(present, mean, deviation, widening)
    gap = 0.0
    if known is not None:
        below = np.searchsorted(present, known.cuts) / len(present)
        gap = float(np.abs(below - known.shares).max())
    reshaped = gap > max(_LEAST_GAP, _CHANCE_GAP * error)

    # A ratio of means says nothing where values lie on both sides of zero.
    is_amount = variable.is_number and present[0] >= 0 and (known is None or known.cuts[0] >= 0)
    changes = _mean_changes(mean_before, mean, shift, is_amount)
    if widened or (reshaped and not 1 / _LEAST_WIDENING < widening < _LEAST_WIDENING):
        changes.append(tr("spread × {ratio}").format(ratio=number(widening, 2)))
    elif reshaped and abs(shift) < _LEAST_SHIFT:
        changes.append(tr("{share} of the values lie elsewhere").format(share=percent(gap, 0)))
    digits = digits_for(max(abs(mean), abs(mean_before)), spread / 10)
    return Drift(
        coding.name,
        moved=shifted or widened or reshaped,
        extent=max(abs(shift), gap * _LEAST_SHIFT / _LEAST_GAP),
        before=field_value(variable, mean_before, digits),
        now=field_value(variable, mean, digits),
        change=", ".join(changes),
    )


def _surely_wider(present: Floats, mean: float, deviation: float, widening: float) -> bool:
    """The error of a deviation grows with the kurtosis, so a few outliers widen nothing."""
    squares = ((present / 2 - mean / 2) / (deviation / 2)) ** 2
    kurtosis = max(float((squares**2).mean()), 3)  # a small sample shows less than it has
    error = math.sqrt((kurtosis - 1) / (4 * len(present)))
    return 1 - 1 / widening > _CHANCE_ERRORS * error


def _mean_changes(before: float, now: float, shift: float, is_amount: bool) -> list[str]:
    changes = []
    if is_amount and before > 0 and now > 0:
        ratio = now / before
        changes.append(
            f"× {number(ratio, 2)}" if ratio >= 3 else _signed(ratio * 100 - 100, 0) + "%"
        )
    changes.append(tr("{shift} standard deviations").format(shift=_signed(shift, 1)))
    return changes


def _category_drift(
    coding: Coding, levels: list[str], known: Distribution, variable: Variable
) -> Drift:
    codes = coding.codes(replace(variable, values=sorted_values(variable))).astype(np.int64)
    # New levels have the code -1, and come first.
    shares = np.bincount(codes + 1, minlength=len(levels) + 1) / len(codes)
    before = np.array([0, *known.shares])
    changes = np.abs(shares - before).round(9)
    most = int(changes.argmax())
    error = math.sqrt(1 / len(codes) + 1 / known.count)
    gap = float(changes.sum()) / 2
    # With many levels, chance alone adds up to about this.
    by_chance = error * float(np.sqrt(before * (1 - before) / (2 * math.pi)).sum())
    level = tr("new values") if most == 0 else f"“{shorten(levels[most - 1], 40)}”"
    return Drift(
        coding.name,
        moved=gap > max(_LEAST_GAP, by_chance + _CHANCE_ERRORS * error / 2),
        extent=gap * _LEAST_SHIFT / _LEAST_GAP,
        before=f"{percent(before[most], 0)} {level}",
        now=percent(shares[most], 0),
        change=tr("{share} of the values lie elsewhere").format(share=percent(gap, 0)),
    )


def _signed(value: float, decimals: int) -> str:
    if not abs(value) < 1000:
        return number(value, 2)
    return f"{round(value, decimals) + 0:+.{decimals}f}".replace("-", "−")
