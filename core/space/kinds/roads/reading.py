"""Reads the NETWORK layer, with its speeds and one-way streets, onto the features' ground."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import shapely

from ....arraytypes import Array, Bools, Floats, Ints
from ....errors import TaxonomyError
from ....geo.ground import Ground
from ....geo.sheet import metres_per_unit
from ....progress import Progress
from ....reading.feature_names import FeatureNames
from ....reading.fields import read_keys
from ....reading.headers import read_fields
from ....reading.layer import FieldReader
from ....spec.tool import Values
from ....table import Column, Source, Table
from ....text import tr
from ...distinct import distinct
from ...learnt import check_crs
from .curvature import in_steps, joined_across_the_edge
from .network import Network
from .noding import Lines, joined_at_ends, network_of

_TOUCHING_METRES = 0.1  # an end this near a line is on it: rounding and reprojection move it so far
_TOUCHING_SHARE = 1e-7  # of the network's extent: the same, where the unit is unknown
_MINUTES_A_METRE = 60 / 1000  # at 1 km/h

# OpenStreetMap's maxspeed may have a unit, or give no one figure: it names a rule such as
# "DE:urban", or lists the speeds of ways that were merged, as in "50;30".
_IN_KMH = {"km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": 1.609344, "knots": 1.852}
_SPEED_WITH_UNIT = re.compile(rf"(.*\d)\s*({'|'.join(_IN_KMH)})", re.IGNORECASE)
_NO_ONE_SPEED = re.compile(
    r"none|signals|variable|walk|national|unknown|[a-z]{2}(-\w+)?:[\w:]+|.+;.+", re.IGNORECASE
)

# OpenStreetMap's values, Geofabrik's F, T and B, and those of ArcGIS's street data.
_FORWARD = {"yes", "y", "true", "1", "f", "ft", "forward"}
_BACKWARD = {"-1", "reverse", "t", "tf", "backward"}
_BOTH_WAYS = {"no", "n", "false", "0", "b", "both", "reversible", "alternating"}


def read_network(values: Values, ground: Ground, progress: Progress) -> Network:
    """Costs are minutes with a speed field, and otherwise lengths."""
    source: Source = values["NETWORK"]
    if source.geometry != "line":
        message = tr("“{layer}” has no lines. Choose a layer of lines as the road network.")
        raise TaxonomyError(message.format(layer=source.name))
    check_crs(source, ground, progress)
    speed = values["SPEED_FIELD"]
    oneway = values.get("ONEWAY_FIELD")
    if speed and not ground.in_metres:
        raise TaxonomyError(
            tr("Speeds need lengths in metres. Give the layers a CRS, and turn PLANAR off.")
        )
    table = read_fields(source, list(filter(None, (speed, oneway))), True, progress.part(0, 0.4))
    parts, row_of_line = shapely.get_parts(_shapes(table), return_index=True)
    xy, line_of = shapely.get_coordinates(parts, return_index=True)
    _require_lines(source, len(xy))
    nodes = distinct(list(xy.T))
    xy = xy[nodes.rows]
    places = ground.places(xy, source.crs)
    lost = ~np.isfinite(places).all(axis=1)[nodes.of_row]
    whole = np.bincount(line_of, lost)[line_of] == 0
    _require_lines(source, int(np.count_nonzero(whole)))
    if lost.any():
        message = tr("Roads left out: {count} with coordinates that do not fit the layer's CRS.")
        progress.warn(message.format(count=len(np.unique(line_of[lost]))))
    lines = Lines.of(nodes.of_row[whole], line_of[whole])
    _require_lines(source, len(lines.nodes))
    progress(0.5)

    paces = np.ones((2, table.size))
    if speed:
        paces *= _MINUTES_A_METRE / _speeds(source, table, speed, progress)
    if oneway:
        paces[~_open_ways(table.columns[oneway], oneway)] = np.inf
    lines = joined_at_ends(lines, xy, _tolerance(source, xy[lines.nodes]))
    if ground.ellipsoid is not None:
        lines, places = in_steps(lines, xy, places, ground, source.crs)
        lines = joined_across_the_edge(lines, places)
    return network_of(lines, places, ground.ellipsoid, paces[:, row_of_line], progress.part(0.8, 1))


def _shapes(table: Table) -> Array:
    if table.shapes is None or table.shapes.ndim > 1:  # as a layer without any shape is read
        return np.empty(0, dtype=object)
    return table.shapes


def _require_lines(source: Source, vertices: int) -> None:
    if vertices == 0:
        message = tr("“{layer}” has no usable roads. Check its filter, its selection and its CRS.")
        raise TaxonomyError(message.format(layer=source.name))


def _tolerance(source: Source, xy: Floats) -> float:
    """In the layer's own coordinates, where its lines were drawn to touch."""
    if source.crs is None:
        return _TOUCHING_SHARE * float(np.ptp(xy, axis=0).max())
    return _TOUCHING_METRES / metres_per_unit(source.crs)


def _speeds(source: Source, table: Table, field: str, progress: Progress) -> Floats:
    """In km/h. Exports of OpenStreetMap have 0, and others -1, where the speed is unknown."""
    column, factors = _without_units(table.columns[field])
    table = replace(table, columns={**table.columns, field: column})
    variable = FieldReader(source, table, FeatureNames.of(table, None), progress).variable(field)
    speeds = variable.values * factors
    known = speeds > 0
    if not variable.is_number or not known.any():
        message = tr("Field “{field}” of “{layer}” has no speeds. Choose a field of km/h, or none.")
        raise TaxonomyError(message.format(field=field, layer=source.name))
    usual = float(np.median(speeds[known]))
    if not known.all():
        message = tr(
            "{count} of {size} roads have no speed in “{field}”, and take the median of the "
            "others, {speed:g} km/h."
        )
        count = np.count_nonzero(~known)
        progress.warn(message.format(count=count, size=table.size, field=field, speed=usual))
    return np.where(known, speeds, usual)


def _without_units(column: Column) -> tuple[Column, Floats]:
    """The speeds as bare figures, and what turns each into km/h."""
    if column.kind != "text":
        return column, np.ones(len(column.values))
    keys = read_keys(column)
    figures = []
    factors = []
    for text in [*keys.texts, ""]:  # a code of -1, for a blank, picks the last
        with_unit = _SPEED_WITH_UNIT.fullmatch(text)
        figure, unit = with_unit.groups() if with_unit else (text, "km/h")
        figures.append("" if _NO_ONE_SPEED.fullmatch(text) else figure)
        factors.append(_IN_KMH[unit.casefold()])
    bare = replace(column, values=np.array(figures, dtype=object)[keys.codes])
    return bare, np.array(factors)[keys.codes]


def _open_ways(column: Column, field: str) -> Bools:
    """2 x rows: whether a road may be travelled as it is drawn, and against that."""
    keys = read_keys(column)
    words = [text.strip().lower().removesuffix(".0") for text in keys.texts]
    for word, text in zip(words, keys.texts, strict=True):
        if word not in _FORWARD | _BACKWARD | _BOTH_WAYS:
            message = tr(
                "Field “{field}” has “{value}”, which is no known direction. Use “yes” for one way "
                "as the line is drawn, “-1” for against it, and “no” or nothing for both ways."
            )
            raise TaxonomyError(message.format(field=field, value=text))
    forward = _FORWARD
    backward = _BACKWARD
    if "t" in words and "b" not in words and set(words) <= {"t", "f"} and keys.codes.min() >= 0:
        # Without a third value for two-way streets, these are true and false.
        forward = {"t"}
        backward = set()
    codes: Ints = keys.codes  # -1, for a blank, picks the last entry
    as_drawn = np.array([word not in backward for word in words] + [True])
    against = np.array([word not in forward for word in words] + [True])
    return np.stack((as_drawn[codes], against[codes]))
