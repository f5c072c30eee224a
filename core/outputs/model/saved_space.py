"""The "space" section of a model: how features become points."""

from __future__ import annotations

import math
from dataclasses import asdict, replace
from typing import Any, cast

import numpy as np

from ...geo.ellipsoid import Ellipsoid
from ...geo.ground import Ground
from ...space.coding import Coding
from ...space.distribution import Distribution
from ...space.embedding import Embedding
from ...space.space import HAMMING
from ...space.transforms import Damping, Logarithm, Ranks, Transform
from ...table import DTYPES, Kind
from .sections import Section

_POWERS = {"hamming": HAMMING, "chebyshev": math.inf}  # the metrics that have no finite power
_TRANSFORMS = {Logarithm: "log", Ranks: "ranks", Damping: "damping"}  # as the file calls them


def space_section(embedding: Embedding) -> dict[str, Any]:
    metric_of = {power: metric for metric, power in _POWERS.items()}
    metric = metric_of.get(embedding.power, "minkowski")
    return {
        "fields": [_field_section(c) for c in embedding.codings],
        "fills_missing": embedding.fills_missing,
        "location": None if embedding.ground is None else _location_section(embedding.ground),
        "location_scale": embedding.location_scale,
        "metric": metric,
        "power": None if metric in _POWERS else embedding.power,
        "whitening": embedding.whitening,
    }


def _field_section(coding: Coding) -> dict[str, Any]:
    return {
        "name": coding.name,
        "type": coding.kind,
        "levels": coding.levels,
        "verbatim": coding.verbatim,
        "fill": coding.fill,
        "shift": coding.shift,
        "scale": coding.scale,
        "weight": coding.weight,
        "transform": None if coding.transform is None else _transform_section(coding.transform),
        "distribution": None if coding.distribution is None else asdict(coding.distribution),
    }


def _transform_section(transform: Transform) -> dict[str, Any]:
    return {"kind": _TRANSFORMS[type(transform)], **asdict(transform)}


def _location_section(ground: Ground) -> dict[str, Any]:
    ellipsoid = ground.ellipsoid
    return {
        "crs": ground.wkt,
        "metres_per_unit": ground.metres_per_unit,
        "ellipsoid": None if ellipsoid is None else [ellipsoid.major, ellipsoid.minor],
    }


def read_space(section: Section, version: int) -> tuple[Embedding, int]:
    """The embedding, and the number of axes of its points."""
    codings = [_read_field(field, version) for field in section.sections("fields")]
    section.require("fields", len({coding.name for coding in codings}) == len(codings))
    ground = None if section.is_null("location") else _read_location(section.section("location"))
    metric = section.text("metric", [*_POWERS, "minkowski"])
    power = _POWERS[metric] if metric in _POWERS else section.number("power", minimum=1)
    of_location = _location_axes(ground)
    must_be_euclidean = of_location == 3 or (len(codings) > 0 and ground is not None)
    section.require("metric", power == 2 or not must_be_euclidean)
    of_fields = sum(len(c.levels) if c.levels and power != HAMMING else 1 for c in codings)
    # What is whitened: the fields; without fields, location; with neither, one axis of zeros.
    axes = of_fields or of_location or 1
    whitening = None
    if not section.is_null("whitening"):
        whitening = section.floats("whitening", (axes, None))
        axes = whitening.shape[1]
        section.require("whitening", axes > 0 and power == 2)
    embedding = Embedding(
        codings,
        ground,
        section.number("location_scale", minimum=0),
        power,
        whitening,
        section.flag("fills_missing"),
    )
    return embedding, axes + (of_location if codings else 0)


def _location_axes(ground: Ground | None) -> int:
    if ground is None:
        return 0
    return 2 if ground.ellipsoid is None else 3


def _read_field(section: Section, version: int) -> Coding:
    levels = None if section.is_null("levels") else section.texts("levels")
    fill = section.number("fill")
    if levels is not None:
        section.require("levels", len({level.casefold() for level in levels}) == len(levels))
        section.require("fill", fill in range(len(levels)))
    coding = Coding(
        section.text("name"),
        cast(Kind, section.text("type", DTYPES)),
        levels,
        fill,
        section.number("shift"),
        section.number("scale", above=0),
        section.number("weight", above=0),
        section.flag("verbatim"),
    )
    if version == 1:
        return coding
    transform = None
    if not section.is_null("transform"):
        section.require("transform", levels is None)
        transform = _read_transform(section.section("transform"))
    distribution = _read_distribution(section.section("distribution"), levels)
    return replace(coding, transform=transform, distribution=distribution)


def _read_transform(section: Section) -> Transform:
    kind = section.text("kind", _TRANSFORMS.values())
    if kind == "log":
        return Logarithm(section.number("knee", above=0))
    if kind == "ranks":
        values = _read_rising(section, "values", None)
        return Ranks(values, _read_rising(section, "ranks", len(values)))
    low = section.number("low")
    least = section.number("least")
    return Damping(
        low,
        section.number("high", minimum=low),
        section.number("width", above=0),
        least,
        section.number("most", minimum=least),
    )


def _read_distribution(section: Section, levels: list[str] | None) -> Distribution:
    if levels is None:
        cuts = _read_rising(section, "cuts", None)
    else:
        cuts = tuple(section.floats("cuts", (0,)).tolist())
    shares = section.floats("shares", (len(levels or cuts),), minimum=0)
    section.require("shares", shares.max() <= 1)
    return Distribution(
        section.integer("count", minimum=1),
        section.number("mean"),
        section.number("deviation", minimum=0),
        cuts,
        tuple(shares.tolist()),
    )


def _read_rising(section: Section, key: str, count: int | None) -> tuple[float, ...]:
    values = section.floats(key, (count,))
    section.require(key, len(values) > 0 and np.all(values[1:] >= values[:-1]))
    return tuple(values.tolist())


def _read_location(section: Section) -> Ground:
    wkt = None if section.is_null("crs") else section.text("crs")
    unit = ellipsoid = None
    if not section.is_null("metres_per_unit"):
        unit = section.number("metres_per_unit", above=0)
    if not section.is_null("ellipsoid"):
        major, minor = section.floats("ellipsoid", (2,)).tolist()
        section.require("ellipsoid", unit is None and major >= minor > 0)
        ellipsoid = Ellipsoid(major, minor)
    ground = Ground(wkt, unit, ellipsoid)
    section.require("crs", wkt != "")
    section.require("crs", wkt is not None or not ground.in_metres)
    return ground
