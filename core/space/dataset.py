"""Reads a layer as a tool's parameters say, and finds the rows that can be used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..errors import TaxonomyError
from ..geo.ground import Ground
from ..geo.locations import locations
from ..progress import Progress
from ..reading.fields import Keys, Variable, read_keys
from ..reading.headers import read_fields
from ..reading.layer import FieldReader
from ..reading.spelling import Spellings
from ..reading.titles import check_header
from ..reading.totals import check_for_totals
from ..spec.tool import Values
from ..table import Column, Source, Table
from ..text import tr
from .coding import Coding
from .embedding import Embedding, Readings, location_share

_CLOCKS = {"date": "date", "datetime": "date", "time": "time"}  # other types are plain numbers
_ROLES = ("ID_FIELD", "GROUP_FIELD", "WEIGHT_FIELD", "SIZE_FIELD")


@dataclass(frozen=True)
class Dataset:
    """A layer as read. Everything here has one entry for each row of the layer."""

    source: Source
    table: Table
    ids: Column
    readings: Readings
    xy: Floats | None  # locations in the layer's CRS
    ground: Ground | None
    weights: Floats | None
    sizes: Floats | None
    groups: Keys | None
    feature_names: FeatureNames
    fields: FieldReader  # for the raw columns of `table`

    def tie_breakers(self, rows: Ints) -> list[Array]:
        """Keys that order rows of equal values whatever their order in the layer."""
        keys: list[Array] = [] if self.xy is None else list(np.nan_to_num(self.xy[rows]).T)
        if self.feature_names.field is not None:
            keys.append(read_keys(self.ids.take(rows)).codes)
        return keys

    def faults(self, location: bool, fields: bool) -> dict[str, Bools]:
        """The rows that cannot be used, by cause, when location or the fields are needed."""
        found = {}
        if location and self.xy is not None and self.readings.places is not None:
            found[tr("no geometry")] = np.isnan(self.xy[:, 0])
            found[tr("coordinates that do not fit the layer's CRS")] = np.isnan(
                self.readings.places[:, 0]
            )
        if fields:
            for name, variable in self.readings.variables.items():
                found[tr("no value in “{field}”").format(field=name)] = np.isnan(variable.values)
        if self.weights is not None:
            found[tr("no weight")] = np.isnan(self.weights)
        if self.sizes is not None:
            found[tr("no size")] = np.isnan(self.sizes)
        if self.groups is not None:
            found[tr("no group")] = self.groups.codes < 0
        return found


@dataclass(frozen=True)
class FeatureNames:
    """Names the feature in a row, for messages."""

    field: str | None
    ids: Column

    def __call__(self, row: int) -> str:
        if self.field is None or self.ids.null[row]:
            return tr("feature {number}").format(number=row + 1)
        return tr("the feature with {field} = {id}").format(
            field=self.field, id=self.ids.values[row]
        )


def read_dataset(
    source: Source,
    values: Values,
    progress: Progress,
    *,
    more_fields: Sequence[str] = (),
    ground: Ground | None = None,
    shapes: bool = True,
    table: Table | None = None,
    learnt: Sequence[Coding] = (),
) -> Dataset:
    """Reads the fields that `values` names, and `more_fields` as raw columns of the table.

    Locations go onto `ground`, or onto one that is fitted to this layer. With `table`, an
    earlier read that has all of this, the layer is not read again. Codings that were `learnt`
    elsewhere help to tell no-data codes from values.
    """
    categories = values["CATEGORY_FIELDS"]
    compared = list(dict.fromkeys([*values["FIELDS"], *categories]))
    id_field, group_field, weight_field, size_field = (values.get(role) for role in _ROLES)
    named = [*compared, *filter(None, map(values.get, _ROLES)), *more_fields]
    shapes = shapes and source.geometry is not None
    table = table or read_fields(source, named, shapes, progress.part(0, 0.8))
    for name in values.get("FIELD_WEIGHTS", {}):
        if name not in compared:
            message = tr("“{field}” has a field weight, but is not among the fields to compare.")
            raise TaxonomyError(message.format(field=name))
    if table.size == 0:
        message = tr("“{layer}” has no features. Check its filter and selection.")
        raise TaxonomyError(message.format(layer=source.name))
    columns = table.columns
    ids = columns[id_field] if id_field else Column.of("integer", np.arange(1, table.size + 1))
    namer = FeatureNames(id_field, ids)
    amount_fields = [name for name in (weight_field, size_field) if name]
    check_header(source, table, [*compared, *amount_fields])
    fields = FieldReader(source, table, namer, progress)
    known = {coding.name: _ordinary_values(coding) for coding in learnt}
    variables = {}
    for index, name in enumerate(compared):
        progress(0.8 + 0.1 * index / len(compared))
        variables[name] = fields.variable(name, name in categories, known.get(name, ()))
        if variables[name].levels is not None and name not in categories:
            message = tr("Field “{field}” holds text, and is compared as a category.")
            progress.info(message.format(field=name))
    amounts = {name: fields.amounts(name) for name in amount_fields}
    check_for_totals(source, table, (variables | amounts).values(), namer, progress)
    xy = places = None
    if shapes and table.shapes is not None:
        planar = values.get("PLANAR", False)
        xy = locations(table.shapes, None if planar else source.crs)
        progress(0.95)
        ground = ground or Ground.fit(xy, source.crs, planar)
        places = ground.places(xy, source.crs)
    return Dataset(
        source,
        table,
        ids,
        Readings(table.size, variables, places),
        xy,
        ground if places is not None else None,
        amounts[weight_field].values if weight_field else None,
        amounts[size_field].values if size_field else None,
        read_keys(columns[group_field]) if group_field else None,
        namer,
        fields,
    )


def read_like(
    source: Source,
    embedding: Embedding,
    progress: Progress,
    group_field: str | None = None,
    table: Table | None = None,
) -> Dataset:
    """Reads another layer so that `embedding` can place its features."""
    if embedding.ground is not None:
        require_geometry(source)
        _check_crs(source, embedding.ground, progress)
    values = {
        "FIELDS": [coding.name for coding in embedding.codings],
        "CATEGORY_FIELDS": [c.name for c in embedding.codings if c.levels is not None],
        "GROUP_FIELD": group_field,
        "PLANAR": embedding.ground is not None and not embedding.ground.in_metres,
    }
    located = embedding.ground is not None
    dataset = read_dataset(
        source,
        values,
        progress,
        ground=embedding.ground,
        shapes=located,
        table=table,
        learnt=embedding.codings,
    )
    variables = {
        coding.name: _as_coded(dataset.readings.variables[coding.name], coding, source)
        for coding in embedding.codings
    }
    return replace(dataset, readings=replace(dataset.readings, variables=variables))


def _ordinary_values(coding: Coding) -> tuple[float, float]:
    """The mean that was learnt and a high value. A low one could be a negative that never was."""
    unscaled = coding.shift == 0 and coding.scale == 1
    spread = abs(coding.fill) if unscaled else coding.scale
    return coding.fill, coding.fill + 3 * spread


def _as_coded(variable: Variable, coding: Coding, source: Source) -> Variable:
    """The variable as `coding` learnt it, or an error if it holds another kind of value."""
    if coding.levels is not None:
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


def _check_crs(source: Source, ground: Ground, progress: Progress) -> None:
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
    if crs and ground.ellipsoid and abs(crs.ellipsoid[0] / ground.ellipsoid.major - 1) > 0.01:
        message = tr("The CRS of “{layer}” is for another planet. Check it.")
        raise TaxonomyError(message.format(layer=source.name))


def require_geometry(source: Source) -> None:
    if source.geometry is None:
        message = tr(
            "“{layer}” has no geometry, and this run needs locations. Use a layer with geometry, "
            "or choose fields to compare and a location share of 0."
        )
        raise TaxonomyError(message.format(layer=source.name))


def needs(values: Values) -> tuple[bool, bool]:
    """Whether a row needs a location, and whether it needs a value in every compared field."""
    share = location_share(values)
    return share > 0, share < 1 and values["MISSING"] != "fill"


def usable_rows(size: int, faults: Mapping[str, Bools], progress: Progress) -> Ints:
    """The rows without a fault. The log counts the others, each under its first cause."""
    usable = np.ones(size, dtype=bool)
    counts = []
    for cause, faulty in faults.items():
        count = int(np.count_nonzero(faulty & usable))
        if count:
            counts.append(tr("{count} with {cause}").format(count=count, cause=cause))
            usable &= ~faulty
    causes = "; ".join(counts)
    if not usable.any():
        raise TaxonomyError(tr("No feature can be used: {causes}.").format(causes=causes))
    if counts:
        progress.warn(tr("Features left unclassified: {causes}.").format(causes=causes))
    return np.flatnonzero(usable)
