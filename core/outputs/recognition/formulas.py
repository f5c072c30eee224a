"""The axes of a space in the fields' own units, for rules that are shown as formulas."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats
from ...reading.fields import Variable
from ...space.coding import Coding
from ...space.embedding import Embedding
from ...space.transforms import Damping, Logarithm, Ranks, Transform
from ...text import tr
from ..report.page import (
    Html,
    join,
    note,
    paragraph,
    tag,
)
from ..wording import digits_for, field_value, number

_HOUR = 3_600_000  # milliseconds
_DAY = 24 * _HOUR
_HINT_DIGITS = 6
STEPS_IN_SPAN = 2000  # a value is shown with enough digits to tell so many apart in its field


@dataclass(frozen=True)
class Axis:
    """What people call `name` is `offset` + `factor` * the coordinate on this axis."""

    field: str
    name: str
    offset: float
    factor: float
    span: float  # of the known values, in the name's units
    states: tuple[str, str] | None = None  # of a yes/no axis: what no and yes are called
    clock: Variable | None = None  # for a date or a time
    unit: int = 1  # what one of the name's units is in the scaling's: a day, for a date
    transform: Transform | None = None  # from the field to what is called `name`
    hint: str = ""  # how to work that out

    @property
    def subject(self) -> str:
        """What `text` gives a value of."""
        return self.name if self.clock is None and self.transform is None else self.field

    def text(self, coordinate: float) -> str:
        """The field's own value at a coordinate."""
        value = (self.offset + self.factor * coordinate) * self.unit
        span = self.span
        if self.transform is not None:
            beside = self.transform.undo(value + span / STEPS_IN_SPAN)
            value = self.transform.undo(value)
            span = (beside - value) * STEPS_IN_SPAN  # as if the field were everywhere as dense
        if self.clock is None:
            return precise(value, span)
        # A date is above a bound exactly if it is above the day in which the bound falls.
        return field_value(self.clock, value - value % (_DAY if self.clock.kind == "date" else 1))


class Wording:
    """Words rules that were fitted without field weights or whitening."""

    def __init__(self, embedding: Embedding, lows: Floats, highs: Floats) -> None:
        self.embedding = embedding
        axes = _location_axes(embedding)
        self.location_axes = len(axes)  # these come first
        for coding in embedding.codings:
            if coding.transform is None:
                axes += _field_axes(coding)
            else:
                axes.append(_transformed_axis(coding, coding.transform))
        spans = (highs - lows).tolist()
        self.axes = [replace(a, span=a.factor * s) for a, s in zip(axes, spans, strict=True)]

    def fields(self, axes: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(self.axes[axis].field for axis in sorted(axes)))


def _field_axes(coding: Coding) -> list[Axis]:
    """One axis, or one for each level of a category. Their spans are not known yet."""
    name = coding.name
    if coding.levels is not None:
        axes = []
        for level in coding.levels:
            no = tr("{field} is not {value}").format(field=name, value=f"“{level}”")
            yes = tr("{field} is {value}").format(field=name, value=f"“{level}”")
            axes.append(Axis(name, f"[{yes}]", 0, coding.scale, span=0, states=(no, yes)))
        return axes
    if coding.kind == "boolean":
        no = tr("{field} is false").format(field=name)
        yes = tr("{field} is true").format(field=name)
        return [Axis(name, name, coding.shift, coding.scale, span=0, states=(no, yes))]
    if coding.kind not in ("date", "datetime", "time"):
        return [Axis(name, name, coding.shift, coding.scale, span=0)]
    unit = _HOUR if coding.kind == "time" else _DAY
    words = tr("[{field}, hours]") if coding.kind == "time" else tr("[{field}, days since 1970]")
    shown = words.format(field=name)
    clock = Variable(name, coding.kind, np.empty(0))
    return [
        Axis(name, shown, coding.shift / unit, coding.scale / unit, span=0, clock=clock, unit=unit)
    ]


def _transformed_axis(coding: Coding, transform: Transform) -> Axis:
    axis = replace(_field_axes(coding)[0], transform=transform)
    if isinstance(transform, Ranks):
        hint = tr("A rank is the percentage of the known features that have a lower value.")
        hint += " " + tr("Those with the same value count half.")
        name = tr("rank({field})").format(field=coding.name)
        return replace(axis, name=name, offset=coding.shift, factor=coding.scale, unit=1, hint=hint)
    if isinstance(transform, Logarithm):
        name = f"ln({coding.name})"
        hint = tr(
            "Below {knee}, take {name} as ln({knee}) − 1 + {field} / {knee}, and below −{knee} as "
            "2·ln({knee}) − 2 − ln(−{field})."
        ).format(name=name, field=coding.name, knee=number(transform.knee, _HINT_DIGITS))
        return replace(axis, name=name, hint=hint)
    return _damped_axis(axis, transform)


def _damped_axis(axis: Axis, damping: Damping) -> Axis:
    low, high, width = (
        number(value / axis.unit, digits_for(abs(value), damping.width / STEPS_IN_SPAN))
        for value in (damping.low, damping.high, damping.width)
    )
    name = axis.name
    if damping.least < damping.low or damping.most > damping.high:
        name = tr("damped({field})").format(field=axis.name)
    hint = tr(
        "{name} is the field's own value from {low} to {high}. An excess e beyond those counts as "
        "{width}·e / ({width} + e)."
    )
    return replace(axis, name=name, hint=hint.format(name=name, low=low, high=high, width=width))


def _location_axes(embedding: Embedding) -> list[Axis]:
    ground = embedding.ground
    if ground is None:
        return []
    names = [tr("[Earth-centred {axis}]").format(axis=axis) for axis in "XYZ"]
    factor = 1 / embedding.location_scale
    if ground.ellipsoid is None:
        names = ["$x", "$y"]
        factor /= ground.metres_per_unit or 1
    return [Axis(tr("location"), name, 0, factor, 0) for name in names]


def sum_text(terms: Sequence[tuple[float, str, int]]) -> str:
    """Terms are a factor, what it multiplies and the digits to show."""
    text = ""
    for factor, name, digits in terms:
        if text:
            text += " − " if factor < 0 else " + "
        elif factor < 0:
            text = "−"
        text += _term_text(abs(factor), name, digits)
    return text or "0"


def _term_text(factor: float, name: str, digits: int) -> str:
    rounded = float(f"{factor:.{digits}g}")
    shown = number(rounded, digits)
    if "." in shown and "e" not in shown:
        shown = shown.rstrip("0")
    if not name:
        return shown
    return name if shown == "1" else f"{shown}·{name}"


def difference_text(name: str, value: float, span: float) -> str:
    return f"({name} {'+' if value < 0 else '−'} {precise(abs(value), span)})"


def precise(value: float, span: float) -> str:
    return number(value, digits_for(abs(value), span / STEPS_IN_SPAN))


def fields_needed(wording: Wording, used: set[int]) -> Html:
    needed = wording.fields(used)
    rest = [name for name in wording.fields(range(len(wording.axes))) if name not in needed]
    names = [wording.axes[axis].name for axis in used]
    hints = list(dict.fromkeys(filter(None, (wording.axes[axis].hint for axis in sorted(used)))))
    if any(wording.axes[axis].states for axis in used):
        hints.append(tr("In a formula, a statement in square brackets is 1 if true and 0 if not."))
    if "$x" in names or "$y" in names:
        hints.append(tr("$x and $y are coordinates in the CRS of the known features."))
    elif tr("location") in needed and "$x" not in [axis.name for axis in wording.axes]:
        hints.append(tr("Earth-centred axes are in metres. A local CRS would give plain x and y."))
    return join(
        paragraph(tag("b", tr("Fields needed:")), " ", ", ".join(needed) or tr("none")),
        paragraph(tr("Not needed:"), " ", ", ".join(rest)) if rest else None,
        note(" ".join(hints)),
    )
