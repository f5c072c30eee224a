"""Reads the layers of existing sites and of candidates, in any CRS and with any of the fields."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....errors import TaxonomyError
from ....names import spelt_as_in
from ....progress import Progress
from ....reading.fields import read_keys
from ....reading.headers import require_fields
from ....run.prepare import Prepared
from ....space.dataset import Dataset, read_dataset, read_like, require_geometry
from ....space.kinds.roads.along_roads import AlongRoads
from ....space.kinds.roads.stops import Stops
from ....space.learnt import check_crs
from ....table import Source
from ....text import tr
from ..site_list import EXISTING, SiteList


@dataclass(frozen=True)
class SiteFields:
    """The fields that the tool's parameters name. A layer of sites need not have them."""

    capacity: str | None
    default_capacity: float | None  # of a site without one of its own
    site_id: str | None  # this one it must have
    feature_id: str | None
    group: str | None


def field_in(source: Source, name: str | None) -> str | None:
    """The name, if the layer has such a field."""
    has_field = name is not None and spelt_as_in(source.field_names, name) in source.field_names
    return name if has_field else None


def read_sites(
    origin: int, source: Source, features: Prepared, fields: SiteFields, progress: Progress
) -> tuple[SiteList, Dataset]:
    embedding = features.embedding
    compared = [] if embedding is None else [coding.name for coding in embedding.codings]
    capacity = field_in(source, fields.capacity)
    ground = features.dataset.ground
    roles: dict[str, Any] = {
        "FIELDS": [],
        "CATEGORY_FIELDS": [],
        "ID_FIELD": fields.site_id or field_in(source, fields.feature_id),
        "GROUP_FIELD": field_in(source, fields.group),
        "PLANAR": ground is not None and not ground.in_metres,
    }
    more_fields = [*compared, capacity] if capacity else compared
    layer = read_dataset(source, roles, progress, more_fields=more_fields)
    points: Floats = np.zeros((layer.table.size, features.space.points.shape[1]))
    faults = layer.faults(location=False, fields=False)
    if embedding is not None:
        like = read_like(source, embedding, progress, table=layer.table)
        faults |= like.faults(location=True, fields=not embedding.fills_missing)
    stops = None
    if isinstance(features.space.measure, AlongRoads):
        stops, off_road = _on_roads(layer, features.space.measure, progress)
        faults |= off_road
        points = stops.places
    usable = np.ones(layer.table.size, dtype=bool)
    for cause, faulty in faults.items():
        _report_faulty(origin, layer, np.flatnonzero(faulty & usable), cause, progress)
        usable &= ~faulty
    rows = np.flatnonzero(usable)
    if len(rows) == 0:
        message = tr("No site of “{layer}” can be used. The log says why.")
        raise TaxonomyError(message.format(layer=source.name))
    points = points[rows] if embedding is None else embedding.space(like.readings.take(rows)).points
    sites = SiteList.of(origin, rows, points, capacities_of(layer, rows, fields))
    if stops is not None:
        sites = replace(sites, stops=stops.take(rows))
    sites = _in_groups(sites, layer, features.dataset, fields.group, progress)
    return sites.in_own_order(layer.tie_breakers(rows)), layer


def _on_roads(
    layer: Dataset, roads: AlongRoads, progress: Progress
) -> tuple[Stops, dict[str, Bools]]:
    """A stop for every row, and by cause, the rows whose stops are not to be used."""
    require_geometry(layer.source)
    check_crs(layer.source, roads.ground, progress)
    crs = layer.source.crs
    xy = np.full((layer.table.size, 2), np.nan) if layer.xy is None else layer.xy
    if crs is not None and roads.crs is not None and crs.wkt != roads.crs.wkt:
        xy = crs.to_crs(xy, roads.crs.wkt)
    places = roads.ground.places(xy, roads.crs)
    unplaced = np.isnan(places[:, 0])
    places[unplaced] = roads.stops.places[0]  # any place will do, as they are left out
    stops, faults = roads.access.stops(places, xy, progress, to_leave=True)
    return stops, {tr("no usable geometry"): unplaced, **faults}


def _report_faulty(origin: int, layer: Dataset, rows: Ints, cause: str, progress: Progress) -> None:
    if len(rows) == 0:
        return
    if origin == EXISTING:
        message = tr("Among the existing sites, {feature} has {cause}. Correct it.")
        raise TaxonomyError(message.format(feature=layer.feature_names(int(rows[0])), cause=cause))
    message = tr("Candidates left out: {count} with {cause}.")
    progress.warn(message.format(count=len(rows), cause=cause))


def capacities_of(layer: Dataset, rows: Ints, fields: SiteFields) -> Floats:
    default = np.inf if fields.default_capacity is None else fields.default_capacity
    if fields.capacity is None:
        return np.full(len(rows), default)
    remedy = tr("Or set MAX_SIZE, which is the capacity of sites without their own.")
    if field_in(layer.source, fields.capacity) is None:
        if fields.default_capacity is None:
            try:
                require_fields(layer.source, [fields.capacity])
            except TaxonomyError as error:
                cause = tr("Its features are possible sites, so give it the capacity field.")
                raise TaxonomyError(f"{error} {cause} {remedy}") from None
        return np.full(len(rows), default)
    capacities = layer.fields.amounts(fields.capacity).values[rows]
    lacking = np.isnan(capacities)
    if lacking.any() and fields.default_capacity is None:
        message = tr("In “{layer}”, {feature} has no capacity in “{field}”. Fill it in.").format(
            layer=layer.source.name,
            feature=layer.feature_names(int(rows[lacking.argmax()])),
            field=fields.capacity,
        )
        raise TaxonomyError(f"{message} {remedy}")
    return np.where(lacking, default, capacities)


def _in_groups(
    sites: SiteList, layer: Dataset, features: Dataset, field: str | None, progress: Progress
) -> SiteList:
    """If the layer has the group field, each site serves its own group only."""
    if features.groups is None:
        return sites
    names = {"layer": layer.source.name, "field": field}
    if layer.groups is None:
        message = tr("“{layer}” has no field “{field}”, so every group may use all its sites.")
        progress.info(message.format(**names))
        return sites
    texts = np.array(layer.groups.texts_like(features.groups.texts), dtype=object)
    groups = texts[layer.groups.codes[sites.rows]]
    known = set(features.groups.texts)
    strays = [text for text in groups if text not in known]
    if strays:
        message = tr(
            "{count} sites of “{layer}” are in groups without features, such as “{group}”."
        )
        progress.warn(message.format(count=len(strays), group=min(strays), **names))
    return replace(sites, groups=groups)


def id_texts(layer: Dataset, rows: Ints) -> tuple[list[str], bool]:
    """The IDs by which a distance table names these rows, and whether they are numbers."""
    keys = read_keys(layer.ids.take(rows))
    names = {"layer": layer.source.name, "field": layer.feature_names.field}
    if keys.codes.min() < 0:
        message = tr(
            "In “{layer}”, field “{field}” is empty for feature {number}, so the distance table "
            "cannot name it. Give it an ID."
        )
        raise TaxonomyError(message.format(number=rows[keys.codes.argmin()] + 1, **names))
    if len(keys.texts) < len(rows):
        message = tr(
            "In “{layer}”, several features have {field} = {id}, so the distance table cannot tell "
            "them apart. Choose an ID field whose values are unique."
        )
        raise TaxonomyError(
            message.format(id=keys.texts[np.bincount(keys.codes).argmax()], **names)
        )
    return [keys.texts[code] for code in keys.codes.tolist()], keys.numeric
