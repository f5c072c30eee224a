"""Properties and polynomials as text, in the fields' own units."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats
from ...methods.gmdh.gmdh import GmdhRule, Network
from ...methods.gmdh.quadratics import U_POWERS, V_POWERS
from ...methods.simplification.properties import Property
from ...reading.fields import Variable
from ...space.embedding import Embedding
from ...text import tr
from ..wording import degrees, digits_for, field_value, number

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
            return _precise(value, self.span)
        moment = value * (_HOUR if self.clock.kind == "time" else _DAY)
        # A date is above a bound exactly if it is above the day in which the bound falls.
        return field_value(self.clock, moment - moment % (_DAY if self.clock.kind == "date" else 1))


class Wording:
    """Words rules that were fitted without field weights or whitening."""

    def __init__(self, embedding: Embedding, lows: Floats, highs: Floats) -> None:
        self._embedding, axes = embedding, _location_axes(embedding)
        self._located = len(axes)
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

    def test(self, test: Property) -> str:
        axes: list[Axis] = [self.axes[axis] for axis in test.axes.tolist()]
        if test.centre is not None:
            return self._ball(test, axes, test.centre)
        # Scaled so that the field that counts most has a factor of 1.
        lead = int(np.abs(test.weights * [a.span / a.factor for a in axes]).argmax())
        weights, bound = test.weights / test.weights[lead], test.bound / float(test.weights[lead])
        above, first = test.above == (test.weights[lead] > 0), axes[lead]
        sign = ">" if above else "≤"
        if len(axes) == 1:
            if first.states is not None:
                return first.states[int(above)]
            return f"{first.field if first.clock else first.name} {sign} {first.text(bound)}"
        factors = [float(w) * (first.factor / a.factor) for w, a in zip(weights, axes, strict=True)]
        terms = [(f, a.name, _digits(a)) for f, a in zip(factors, axes, strict=True)]
        bound = first.factor * bound + sum(f * a.offset for f, a in zip(factors, axes, strict=True))
        return f"{_sum([terms.pop(lead), *terms])} {sign} {_precise(bound, first.span)}"

    def _ball(self, test: Property, axes: list[Axis], centre: Floats) -> str:
        sign, radius = ">" if test.above else "≤", math.sqrt(max(test.bound, 0))
        ground = self._embedding.ground
        if ground is not None and test.axes.tolist() == list(range(self._located)):
            place = ", ".join(a.text(c) for a, c in zip(axes, centre, strict=True))
            length = number(radius / self._embedding.location_scale, 4)
            if ground.ellipsoid is not None:
                middle = centre[None] / self._embedding.location_scale
                longitude, latitude = ground.ellipsoid.lonlat(middle)[0]
                depth = float(np.linalg.norm(ground.ellipsoid.settle(middle) - middle))
                place = f"{degrees(latitude, True, 5)}, {degrees(longitude, False, 5)}"
                if depth > 1e-3 * radius / self._embedding.location_scale:
                    place += tr(", {depth} m deep").format(depth=number(depth))
            words = tr("distance from ({place})").format(place=place)
            return f"{words} {sign} {length}{' m' if ground.in_metres else ''}"
        gaps = [
            f"{_less(a.name, a.offset + a.factor * float(c), a.span)} / {number(a.factor, 4)}"
            for a, c in zip(axes, centre, strict=True)
        ]
        return f"√({' + '.join(f'({gap})²' for gap in gaps)}) {sign} {number(radius, 4)}"

    def polynomials(self, rule: GmdhRule, network: Network) -> list[str]:
        """Each polynomial as "z1 = …", with its value in the target's units."""
        inputs = [
            replace(a, offset=a.offset + a.factor * mean, factor=a.factor * spread)
            for a, mean, spread in zip(
                self.axes, rule.means.tolist(), rule.spreads.tolist(), strict=True
            )
        ]
        lines: list[str] = []
        for (u, v), coefficients in zip(network.pairs.tolist(), network.coefficients, strict=True):
            name = self.polynomial_name(len(lines))
            grid = np.zeros((3, 3))
            grid[U_POWERS, V_POWERS] = coefficients * rule.scale
            grid[0, 0] += rule.shift
            lines.append(f"{name} = {_polynomial(grid, inputs[u], inputs[v], rule.scale)}")
            inputs.append(Axis(name, name, rule.shift, rule.scale, 4 * rule.scale))
        return lines

    def polynomial_name(self, index: int) -> str:
        letter = "z"
        while any(a.name.startswith(letter) and a.name[len(letter) :].isdigit() for a in self.axes):
            letter += "z"
        return f"{letter}{index + 1}"


def _location_axes(embedding: Embedding) -> list[Axis]:
    ground = embedding.ground
    if ground is None:
        return []
    names = [tr("[Earth-centred {axis}]").format(axis=axis) for axis in "XYZ"]
    factor = 1 / embedding.location_scale
    if ground.ellipsoid is None:
        names, factor = ["$x", "$y"], factor / (ground.metres_per_unit or 1)
    return [Axis(tr("location"), name, 0, factor, 0) for name in names]


def _polynomial(grid: Floats, u: Axis, v: Axis, scale: float) -> str:
    """`grid[i, j]` is the coefficient of u^i v^j in standardised inputs."""
    names, changes = [], []
    for axis in (u, v):
        # Powers of a year or an easting would cancel to the last digit, so those stay centred.
        far = abs(axis.offset) > 30 * axis.factor and not axis.states
        origin = round(axis.offset, -math.floor(math.log10(axis.factor))) if far else 0.0
        names.append(_less(axis.name, origin, axis.factor) if far else axis.name)
        step = (origin - axis.offset) / axis.factor
        changes.append(np.array([[1, step, step**2], [0, 1, 2 * step], [0, 0, 1]]))
    grid = changes[0] @ grid @ changes[1].T
    if u.states and u.field == v.field:
        grid[1, 1] = 0  # two levels of one category never hold together
    words = ("", names[0], names[1], f"{names[0]}·{names[1]}", f"{names[0]}²", f"{names[1]}²")
    with np.errstate(all="ignore"):
        units = np.float64(u.factor) ** U_POWERS * np.float64(v.factor) ** V_POWERS
        factors = (grid[U_POWERS, V_POWERS] / units).tolist()
    felt = np.abs(grid[U_POWERS, V_POWERS]) > 1e-6 * scale
    return _sum([(f, word, 6) for f, word, kept in zip(factors, words, felt, strict=True) if kept])


def _sum(terms: Sequence[tuple[float, str, int]]) -> str:
    """Terms are a factor, what it multiplies and the digits to show."""
    text = ""
    for factor, name, digits in terms:
        size = number(float(f"{abs(factor):.{digits}g}"), digits)
        size = size.rstrip("0") if "." in size and "e" not in size else size
        term = size if not name else name if size == "1" else f"{size}·{name}"
        text += f" {'−' if factor < 0 else '+'} {term}"
    return f"−{text[3:]}" if text.startswith(" −") else text[3:] or "0"


def _less(name: str, value: float, span: float) -> str:
    return f"({name} {'+' if value < 0 else '−'} {_precise(abs(value), span)})"


def _digits(axis: Axis) -> int:
    """For a factor on the axis: more where the values are far from zero beside their span."""
    return digits_for(abs(axis.offset) + axis.span, axis.span / 2000)


def _precise(value: float, span: float) -> str:
    return number(value, digits_for(abs(value), span / 2000))
