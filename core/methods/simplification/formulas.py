"""A property as text, in the fields' own units."""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats
from ...outputs.recognition.formulas import Axis, Wording, difference_text, precise, sum_text
from ...outputs.wording import degrees, digits_for, number
from ...text import tr
from .properties import Property


def factor_digits(axis: Axis) -> int:
    """For a factor on the axis: more where the values are far from zero beside their span."""
    return digits_for(abs(axis.offset) + axis.span, axis.span / 2000)


def test_text(wording: Wording, test: Property) -> str:
    axes: list[Axis] = [wording.axes[axis] for axis in test.axes.tolist()]
    if test.centre is not None:
        return _ball(wording, test, axes, test.centre)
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
    terms = [(f, a.name, factor_digits(a)) for f, a in zip(factors, axes, strict=True)]
    bound = first.factor * bound + sum(f * a.offset for f, a in zip(factors, axes, strict=True))
    return f"{sum_text([terms.pop(lead), *terms])} {sign} {precise(bound, first.span)}"


def _ball(wording: Wording, test: Property, axes: list[Axis], centre: Floats) -> str:
    sign, radius = ">" if test.above else "≤", math.sqrt(max(test.bound, 0))
    ground = wording.embedding.ground
    if ground is not None and test.axes.tolist() == list(range(wording.located)):
        place = ", ".join(a.text(c) for a, c in zip(axes, centre, strict=True))
        length = number(radius / wording.embedding.location_scale, 4)
        if ground.ellipsoid is not None:
            middle = centre[None] / wording.embedding.location_scale
            longitude, latitude = ground.ellipsoid.lonlat(middle)[0]
            depth = float(np.linalg.norm(ground.ellipsoid.settle(middle) - middle))
            place = f"{degrees(latitude, True, 5)}, {degrees(longitude, False, 5)}"
            if depth > 1e-3 * radius / wording.embedding.location_scale:
                place += tr(", {depth} m deep").format(depth=number(depth))
        words = tr("distance from ({place})").format(place=place)
        return f"{words} {sign} {length}{' m' if ground.in_metres else ''}"
    gaps = [
        f"{difference_text(a.name, a.offset + a.factor * float(c), a.span)} / {number(a.factor, 4)}"
        for a, c in zip(axes, centre, strict=True)
    ]
    return f"√({' + '.join(f'({gap})²' for gap in gaps)}) {sign} {number(radius, 4)}"
