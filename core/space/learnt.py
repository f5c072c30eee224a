"""Checks a layer against the codings and the ground that were learnt from another."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import TaxonomyError
from ..geo.ground import Ground
from ..progress import Progress
from ..reading.codes import shown_as_numbers, spelt_like
from ..reading.fields import Variable
from ..reading.spelling import Spellings
from ..table import Column, Source
from ..text import tr
from .coding import UNSCALED_UNITS, Coding

_CLOCKS = {"date": "date", "datetime": "date", "time": "time"}  # other types are plain numbers
_HIGH_SPREADS = 3  # above the mean, where a value is high but still ordinary
_SAME_PLANET = 0.01  # the share by which the radii of two ellipsoids of one planet may differ


def ordinary_values(coding: Coding) -> tuple[float, float]:
    """The mean that was learnt and a high value. A low one could be a negative that never was."""
    if coding.transform is not None and coding.deviation is not None:
        return coding.fill, coding.fill + _HIGH_SPREADS * coding.deviation
    unscaled = coding.shift == 0 and coding.scale in (1, UNSCALED_UNITS.get(coding.kind))
    spread = abs(coding.fill) if unscaled else coding.scale
    return coding.fill, coding.fill + _HIGH_SPREADS * spread


def as_coded(variable: Variable, column: Column, coding: Coding, source: Source) -> Variable:
    """The variable as `coding` learnt it, or an error if it holds another kind of value."""
    if coding.levels is not None:
        if variable.levels and shown_as_numbers(column):
            return replace(variable, levels=spelt_like(variable.levels, coding.levels))
        if coding.verbatim or not variable.levels:
            return variable
        spellings = Spellings(variable.levels)
        marked = np.isin(variable.values, np.flatnonzero(spellings.marks[spellings.form_of]))
        return replace(variable, values=np.where(marked, np.nan, variable.values))
    alike = variable.levels is None and _CLOCKS.get(variable.kind) == _CLOCKS.get(coding.kind)
    if alike or np.isnan(variable.values).all():
        return variable
    message = tr(
        "Field “{field}” of “{layer}” is of type {found}, but it was learnt as {learnt}. Convert "
        "the field."
    )
    raise TaxonomyError(
        message.format(
            field=coding.name, layer=source.name, found=variable.kind, learnt=coding.kind
        )
    )


def check_crs(source: Source, ground: Ground, progress: Progress) -> None:
    crs = source.crs
    if crs is None and ground.in_metres:
        message = tr("Distances are measured on the ground, but “{layer}” has no CRS. Set its CRS.")
        raise TaxonomyError(message.format(layer=source.name))
    if (crs is None) != (ground.wkt is None):
        message = tr(
            "Of “{layer}” and the features it is compared with, only one has a CRS, so "
            "coordinates are compared as they are. Check that both use the same coordinates."
        )
        progress.warn(message.format(layer=source.name))
    if (
        crs
        and ground.ellipsoid
        and abs(crs.ellipsoid[0] / ground.ellipsoid.major - 1) > _SAME_PLANET
    ):
        message = tr("The CRS of “{layer}” is for another planet. Check it.")
        raise TaxonomyError(message.format(layer=source.name))
