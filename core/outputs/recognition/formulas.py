"""The axes of a space in the fields' own units, for rules that are shown as formulas."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats
from ...reading.fields import Variable
from ...space.embedding import Embedding
from ...text import tr
from ..report.page import (
    Html,
    join,
    note,
    paragraph,
    tag,
)
from ..wording import digits_for, field_value, number

_DAY, _HOUR = 86_400_000, 3_600_000  # in milliseconds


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

    def text(self, coordinate: float) -> str:
        value = self.offset + self.factor * coordinate
        if self.clock is None:
            return precise(value, self.span)
        moment = value * (_HOUR if self.clock.kind == "time" else _DAY)
        # A date is above a bound exactly if it is above the day in which the bound falls.
        return field_value(self.clock, moment - moment % (_DAY if self.clock.kind == "date" else 1))


class Wording:
    """Words rules that were fitted without field weights or whitening."""

    def __init__(self, embedding: Embedding, lows: Floats, highs: Floats) -> None:
        self.embedding, axes = embedding, _location_axes(embedding)
        self.located = len(axes)
        for coding in embedding.codings:
            name = coding.name
            for level in coding.levels or []:
                texts = (tr("{field} is not {value}"), tr("{field} is {value}"))
                no, yes = (text.format(field=name, value=f"“{level}”") for text in texts)
                axes.append(Axis(name, f"[{yes}]", 0, coding.scale, 0, (no, yes)))
            if coding.levels is not None:
                continue
            axis = Axis(name, name, coding.shift, coding.scale, 0)
            if coding.kind == "boolean":
                texts = (tr("{field} is false"), tr("{field} is true"))
                axis = replace(
                    axis, states=(texts[0].format(field=name), texts[1].format(field=name))
                )
            elif coding.kind in ("date", "datetime", "time"):
                unit, words = (_DAY, tr("[{field}, days since 1970]"))
                if coding.kind == "time":
                    unit, words = _HOUR, tr("[{field}, hours]")
                clock = Variable(name, coding.kind, np.empty(0))
                shift, scale = coding.shift / unit, coding.scale / unit
                axis = Axis(name, words.format(field=name), shift, scale, 0, clock=clock)
            axes.append(axis)
        spans = (highs - lows).tolist()
        self.axes = [replace(a, span=a.factor * s) for a, s in zip(axes, spans, strict=True)]

    def fields(self, axes: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(self.axes[axis].field for axis in sorted(axes)))


def _location_axes(embedding: Embedding) -> list[Axis]:
    ground = embedding.ground
    if ground is None:
        return []
    names = [tr("[Earth-centred {axis}]").format(axis=axis) for axis in "XYZ"]
    factor = 1 / embedding.location_scale
    if ground.ellipsoid is None:
        names, factor = ["$x", "$y"], factor / (ground.metres_per_unit or 1)
    return [Axis(tr("location"), name, 0, factor, 0) for name in names]


def sum_text(terms: Sequence[tuple[float, str, int]]) -> str:
    """Terms are a factor, what it multiplies and the digits to show."""
    text = ""
    for factor, name, digits in terms:
        size = number(float(f"{abs(factor):.{digits}g}"), digits)
        size = size.rstrip("0") if "." in size and "e" not in size else size
        term = size if not name else name if size == "1" else f"{size}·{name}"
        text += f" {'−' if factor < 0 else '+'} {term}"
    return f"−{text[3:]}" if text.startswith(" −") else text[3:] or "0"


def difference_text(name: str, value: float, span: float) -> str:
    return f"({name} {'+' if value < 0 else '−'} {precise(abs(value), span)})"


def precise(value: float, span: float) -> str:
    return number(value, digits_for(abs(value), span / 2000))


def fields_needed(wording: Wording, used: set[int]) -> Html:
    needed = wording.fields(used)
    rest = [name for name in wording.fields(range(len(wording.axes))) if name not in needed]
    names = [wording.axes[axis].name for axis in used]
    hints = []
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
