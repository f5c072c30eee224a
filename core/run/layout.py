"""Gathers what the folds of a recognition run depend on, from layers or from arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..errors import TaxonomyError
from ..learning.layout import Layout, sample_of_new
from ..progress import Progress
from ..reading.fields import read_keys
from ..space.embedding import Embedding, Readings
from ..spec.functions import Keyword
from ..spec.recognition import block_field
from ..spec.tool import Values
from ..text import tr
from .array_inputs import checked_array
from .prepare import Prepared

_LEAST_PLACED = 0.8  # the share of the features that need a location, for the map to count
_SAME_PLACE_DECIMALS = 1  # of a metre; a change of CRS moves a feature by less

LAYOUT_KEYWORDS = (
    Keyword("blocks", None, "A value for each point. Points that share one are held out together."),
    Keyword("locations", None, "Where each point was taken, as coordinates in a plane."),
    Keyword("new_points", None, "The points to be predicted, which the folds are to be like."),
    Keyword("new_locations", None, "Where those lie. It needs locations."),
)


def compared_keys(readings: Readings, embedding: Embedding) -> list[Array]:
    """What is compared, as it was read: copies must not depend on any scaling."""
    keys = [coding.codes(readings.variables[coding.name]) for coding in embedding.codings]
    if embedding.ground is None or readings.places is None:
        return keys
    return [*keys, *readings.places.T]


def layout_of(known: Prepared, to_predict: Prepared, values: Values, progress: Progress) -> Layout:
    embedding = known.scaling
    ground = known.dataset.ground
    matched = values["VALIDATION"] == "matched"
    categories = [c.levels is not None or c.kind == "boolean" for c in embedding.codings]
    layout = Layout(
        matched=matched,
        blocks=_blocks(known, block_field(values), progress),
        places=_completed(known.readings.places) if matched else None,
        on_globe=ground is not None and ground.ellipsoid is not None,
        has_fields=bool(embedding.codings),
        categorical=embedding.ground is None and all(categories),
    )
    if values["TRAINING"] is None:
        unknown = ~np.isin(to_predict.rows, known.rows)
        to_predict = replace(to_predict, rows=to_predict.rows[unknown])
    if len(to_predict.rows) == 0:
        return layout
    readings = to_predict.readings
    places = None if layout.places is None else _places_on_ground_of(known, to_predict)

    def identity(readings: Readings, own_places: Floats | None) -> list[Array]:
        if places is None or own_places is None:
            return compared_keys(readings, embedding)
        if ground is not None and ground.in_metres:
            own_places = own_places.round(_SAME_PLACE_DECIMALS)
        fields = compared_keys(replace(readings, places=None), embedding)
        return [*np.nan_to_num(own_places).T, *fields]

    twins = None if values["TRAINING"] is None else identity(known.readings, known.readings.places)
    rows = sample_of_new(identity(readings, places), twins)
    if len(rows) == 0:
        return layout
    with np.errstate(over="ignore"):
        new_points = embedding.space(readings.take(rows)).points
    new_places = None if places is None else _completed(places[rows])
    return replace(layout, new_points=new_points, new_places=new_places)


def _blocks(known: Prepared, name: str | None, progress: Progress) -> Ints | None:
    if name is None:
        return None
    blocks = read_keys(known.dataset.table.columns[name]).codes[known.rows]
    if (blocks < 0).any():
        message = tr("{count} known features have no value in “{field}”, and so no block.")
        progress.warn(message.format(count=np.count_nonzero(blocks < 0), field=name))
    return blocks if (blocks >= 0).any() else None


def _places_on_ground_of(known: Prepared, other: Prepared) -> Floats | None:
    """None if the other layer has no locations, or none that can be set beside the known ones."""
    ground = known.dataset.ground
    crs = other.dataset.source.crs
    if ground is None or other.dataset.xy is None or (crs is None) != (ground.wkt is None):
        return None
    if ground == other.dataset.ground and other.dataset.readings.places is not None:
        return other.dataset.readings.places[other.rows]
    return ground.places(other.dataset.xy[other.rows], crs)


def _completed(places: Floats | None) -> Floats | None:
    """The places, with the few that are missing in the middle of the others; None if many are."""
    if places is None:
        return None
    placed = np.isfinite(places).all(axis=1)
    if placed.mean() < _LEAST_PLACED:
        return None
    return np.where(placed[:, None], places, np.median(places[placed], axis=0))


def layout_of_arrays(points: Floats, arguments: Mapping[str, Any], values: Values) -> Layout:
    def array(keyword: str) -> Floats | None:
        given = arguments[keyword]
        return None if given is None else checked_array(keyword, given, 2)

    blocks = arguments["blocks"]
    if blocks is not None:
        if np.shape(blocks) != (len(points),):
            raise TaxonomyError("blocks must have one value for each point.")
        blocks = np.unique(np.asarray(blocks).astype(str), return_inverse=True)[1]
    places = array("locations")
    if places is not None and len(places) != len(points):
        raise TaxonomyError("locations must have one row for each point.")
    return Layout(
        matched=values["VALIDATION"] == "matched",
        blocks=blocks,
        places=places,
        new_points=_sampled("new_points", array("new_points"), "points", points),
        new_places=_sampled("new_locations", array("new_locations"), "locations", places),
    )


def _sampled(name: str, new: Floats | None, known_name: str, known: Floats | None) -> Floats | None:
    if new is None:
        return None
    if known is None or new.shape[1] != known.shape[1]:
        raise TaxonomyError(f"{name} needs {known_name} with as many columns.")
    rows = sample_of_new(list(new.T), list(known.T))
    return new[rows] if len(rows) else None
