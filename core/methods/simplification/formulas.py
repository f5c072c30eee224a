"""A property as text, in the fields' own units."""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats
from ...outputs.recognition.formulas import (
    STEPS_IN_SPAN,
    Axis,
    Wording,
    difference_text,
    precise,
    sum_text,
)
from ...outputs.wording import degrees, digits_for, number
from ...text import tr
from .properties import Property

_NEGLIGIBLE_DEPTH = 1e-3  # of a ball's radius; a centre so near the surface is said to be on it


def factor_digits(axis: Axis) -> int:
    """For a factor on the axis: more where the values are far from zero beside their span."""
    return digits_for(abs(axis.offset) + axis.span, axis.span / STEPS_IN_SPAN)


def property_text(wording: Wording, test: Property) -> str:
    axes: list[Axis] = [wording.axes[axis] for axis in test.axes.tolist()]
    if test.centre is not None:
        return _ball(wording, test, axes, test.centre)
    # Scaled so that the field that counts most has a factor of 1.
    lead = int(np.abs(test.weights * [a.span / a.factor for a in axes]).argmax())
    first = axes[lead]
    lead_weight = float(test.weights[lead])
    weights = test.weights / lead_weight
    bound = test.bound / lead_weight
    above = test.above if lead_weight > 0 else not test.above
    relation = ">" if above else "≤"
    if len(axes) == 1:
        if first.states is not None:
            no, yes = first.states
            return yes if above else no
        return f"{first.subject} {relation} {first.text(bound)}"
    factors = [float(w) * (first.factor / a.factor) for w, a in zip(weights, axes, strict=True)]
    terms = [(f, a.name, factor_digits(a)) for f, a in zip(factors, axes, strict=True)]
    terms.insert(0, terms.pop(lead))
    bound = first.factor * bound + sum(f * a.offset for f, a in zip(factors, axes, strict=True))
    return f"{sum_text(terms)} {relation} {precise(bound, first.span)}"


def _ball(wording: Wording, test: Property, axes: list[Axis], centre: Floats) -> str:
    relation = ">" if test.above else "≤"
    radius = math.sqrt(max(test.bound, 0))
    ground = wording.embedding.ground
    if ground is not None and test.axes.tolist() == list(range(wording.location_axes)):
        place = ", ".join(a.text(c) for a, c in zip(axes, centre, strict=True))
        length = number(radius / wording.embedding.location_scale, 4)
        if ground.ellipsoid is not None:
            middle = centre[None] / wording.embedding.location_scale
            longitude, latitude = ground.ellipsoid.lonlat(middle)[0]
            depth = float(np.linalg.norm(ground.ellipsoid.settle(middle) - middle))
            place = f"{degrees(latitude, True, 5)}, {degrees(longitude, False, 5)}"
            if depth > _NEGLIGIBLE_DEPTH * radius / wording.embedding.location_scale:
                place += tr(", {depth} m deep").format(depth=number(depth))
        words = tr("distance from ({place})").format(place=place)
        return f"{words} {relation} {length}{' m' if ground.in_metres else ''}"
    gaps = [
        f"{difference_text(a.name, a.offset + a.factor * float(c), a.span)} / {number(a.factor, 4)}"
        for a, c in zip(axes, centre, strict=True)
    ]
    return f"√({' + '.join(f'({gap})²' for gap in gaps)}) {relation} {number(radius, 4)}"
