"""How one field becomes axes: filled, scaled, and one-hot coded if it is a category."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Floats
from ..reading.dates import DAY
from ..reading.fields import Variable
from ..table import Kind
from .distribution import (
    Distribution,
    category_distribution,
    mean_and_deviation,
    number_distribution,
    power_of_two_unit,
)
from .transforms import Transform, fit_transform

# Dates and times are held in milliseconds. Unscaled, they are compared in days and in hours.
UNSCALED_UNITS: dict[Kind, int] = {"date": DAY, "datetime": DAY, "time": DAY // 24}


@dataclass(frozen=True)
class Coding:
    """A number x becomes (x - shift) / scale, and a category one axis a level, 1 / scale long.

    With a `transform`, x goes through that first, and `shift` and `scale` are in its units.
    """

    name: str
    kind: Kind
    levels: list[str] | None
    fill: float  # the mean on the scale that is compared, in the field's units; or the mode
    shift: float
    scale: float
    weight: float
    verbatim: bool = False  # a category by the user's choice, in which NA and its kin are values
    transform: Transform | None = None
    distribution: Distribution | None = None  # as fitted; None in a model of format version 1

    def codes(self, variable: Variable) -> Floats:
        """The values with gaps filled, and levels as this coding counts them (-1 if unseen)."""
        values = variable.values
        missing = np.isnan(values)
        if self.levels is not None and variable.levels != self.levels:
            known = {level.casefold(): code for code, level in enumerate(self.levels)}
            codes = [known.get(level.casefold(), -1) for level in variable.levels or []]
            codes.append(-1)  # for the gaps to point at, until they are filled
            own_codes = np.where(missing, -1, values).astype(int)
            values = np.array(codes, dtype=float)[own_codes]
        return np.where(missing, self.fill, values)

    def axes(self, variable: Variable) -> Floats:
        """n x 1 for a number and n x levels for a category, before weighting."""
        codes = self.codes(variable)[:, None]
        if self.levels is not None:
            return np.asarray((codes == np.arange(len(self.levels))) / self.scale)
        if self.transform is not None:
            codes = self.transform(codes)
        return (codes / 2 - self.shift / 2) / (self.scale / 2)  # halved: 1e308 must not overflow

    @property
    def deviation(self) -> float | None:
        """The standard deviation of a number as fitted, in its own units, if that is known."""
        if self.distribution is not None:
            return self.distribution.deviation
        unscaled = self.shift == 0 and self.scale == 1
        is_z_score = self.shift == self.fill and not unscaled
        return self.scale if is_z_score else None


def fit_coding(variable: Variable, scaling: str, weight: float) -> Coding | None:
    """None for a constant field. A category gets a total variance of 1."""
    present = sorted_values(variable)
    if len(present) == 0 or present[0] == present[-1]:
        return None
    if variable.levels is not None:
        return _category_coding(variable, variable.levels, present, weight)
    transform = None
    if variable.kind != "boolean":
        transform = fit_transform(present, scaling, variable.is_number)
    coding = _transformed_coding(variable, present, scaling, transform, weight)
    return replace(coding, distribution=number_distribution(present))


def rescaled(coding: Coding, variable: Variable) -> Coding | None:
    """The coding that gives another layer's numbers the centre and spread that the first had.

    None if they are constant. The coding's `deviation` must be known.
    """
    present = sorted_values(variable)
    if len(present) == 0 or present[0] == present[-1]:
        return None
    if coding.transform is not None:
        transform = coding.transform.fit(present)
        return _transformed_coding(variable, present, transform.scaling, transform, coding.weight)
    mean, deviation = mean_and_deviation(present)
    growth = deviation / (coding.deviation or deviation)
    shift = mean - (coding.fill - coding.shift) * growth
    return replace(coding, fill=mean, shift=shift, scale=coding.scale * growth)


def sorted_values(variable: Variable) -> Floats:
    """Without the gaps."""
    return np.sort(variable.values[~np.isnan(variable.values)])


def _transformed_coding(
    variable: Variable, present: Floats, scaling: str, transform: Transform | None, weight: float
) -> Coding:
    if transform is not None:
        transformed = transform(present)
        if transformed[0] < transformed[-1]:  # else they differ in their last bits alone
            coding = _number_coding(variable, transformed, scaling, weight)
            return replace(coding, fill=transform.undo(coding.fill), transform=transform)
    return _number_coding(variable, present, scaling, weight)


def _category_coding(
    variable: Variable, levels: list[str], present: Floats, weight: float
) -> Coding:
    size = len(variable.values)
    seen, counts = np.unique(present.astype(int), return_counts=True)
    distribution = category_distribution(counts.astype(float))
    mode = int(counts.argmax())
    counts[mode] += size - len(present)  # gaps are filled with it
    # The variances of the one-hot axes add up to the Gini impurity.
    impurity = 1 - ((counts / size) ** 2).sum()
    return Coding(
        variable.name,
        variable.kind,
        levels=[levels[code] for code in seen],
        fill=float(mode),
        shift=0.0,
        scale=math.sqrt(impurity * size / (size - 1)),
        weight=weight,
        distribution=distribution,
    )


def _number_coding(variable: Variable, present: Floats, scaling: str, weight: float) -> Coding:
    """`present` is sorted, so that its sums are the same in any row order."""
    unit = power_of_two_unit(present)
    values = present / unit
    mean = float(values.mean())
    # Gaps are filled with the mean, so they count as rows but add no squares.
    deviation = math.sqrt(((values - mean) ** 2).sum() / (len(variable.values) - 1))
    if scaling == "range":
        shift = values[0]
        scale = values[-1] - values[0]
    elif scaling == "robust":
        lower, shift, upper = np.percentile(values, (25, 50, 75))
        scale = (upper - lower) or deviation  # a field that is mostly one value has no IQR
    elif scaling == "none":
        shift = 0.0
        scale = UNSCALED_UNITS.get(variable.kind, 1) / unit
    else:
        shift = mean
        scale = deviation
    return Coding(
        variable.name,
        variable.kind,
        levels=None,
        fill=mean * unit,
        shift=float(shift) * unit,
        scale=min(float(scale) * unit, float(np.finfo(float).max)),
        weight=weight,
    )


def total_variance(axes: Floats) -> float:
    """The sum of the axes' variances, to the last bit the same in any row order."""
    return float(sum(np.sort(axis).var(ddof=1) for axis in axes.T)) if len(axes) > 1 else 0.0
