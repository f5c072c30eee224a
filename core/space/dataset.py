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
from ..reading.feature_names import FeatureNames
from ..reading.fields import Keys, Variable, read_keys
from ..reading.headers import read_fields
from ..reading.layer import FieldReader
from ..reading.titles import check_header
from ..reading.totals import check_for_totals
from ..spec.tool import Values
from ..table import Column, Source, Table
from ..text import tr
from .coding import Coding
from .embedding import Embedding, Readings, location_share
from .learnt import as_coded, check_crs, ordinary_values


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
    second_sizes: Floats | None
    times: Variable | None  # dates, in milliseconds
    groups: Keys | None
    feature_names: FeatureNames
    fields: FieldReader  # for the raw columns of `table`

    def title(self, field: str) -> str:
        """What labels and reports call a field: its alias, unless another field has the same."""
        aliases = self.table.aliases
        alias = aliases.get(field, field)
        others = (aliases.get(name, name) for name in self.readings.variables if name != field)
        return field if alias != field and alias in others else alias

    def weights_of(self, rows: Ints) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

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
        if self.second_sizes is not None:
            found[tr("no second size")] = np.isnan(self.second_sizes)
        if self.times is not None:
            found[tr("no date")] = np.isnan(self.times.values)
        if self.groups is not None:
            found[tr("no group")] = self.groups.codes < 0
        return found


@dataclass(frozen=True)
class _Roles:
    """The fields that a run reads, by what each is for."""

    compared: Sequence[str]
    categories: Sequence[str]  # those of `compared` that are categories whatever they hold
    id: str | None = None
    group: str | None = None
    weight: str | None = None
    size: str | None = None
    second_size: str | None = None
    time: str | None = None

    @property
    def amounts(self) -> list[str]:
        return [name for name in (self.weight, self.size, self.second_size) if name]

    @property
    def names(self) -> list[str]:
        keys = [name for name in (self.id, self.group, self.time) if name]
        return [*self.compared, *keys, *self.amounts]


def read_dataset(
    source: Source,
    values: Values,
    progress: Progress,
    *,
    more_fields: Sequence[str] = (),
    shapes: bool = True,
) -> Dataset:
    """Reads the fields that `values` names, and `more_fields` as raw columns of the table.

    With `shapes`, the layer's locations go onto a ground that is fitted to them.
    """
    roles = _Roles(
        compared=list(dict.fromkeys([*values["FIELDS"], *values["CATEGORY_FIELDS"]])),
        categories=values["CATEGORY_FIELDS"],
        id=values.get("ID_FIELD"),
        group=values.get("GROUP_FIELD"),
        weight=values.get("WEIGHT_FIELD"),
        size=values.get("SIZE_FIELD"),
        second_size=values.get("SECOND_SIZE_FIELD"),
        time=values.get("TIME_FIELD"),
    )
    shapes = shapes and source.geometry is not None
    table = read_fields(source, [*roles.names, *more_fields], shapes, progress.part(0, 0.8))
    for name in values.get("FIELD_WEIGHTS", {}):
        if name not in roles.compared:
            message = tr("“{field}” has a field weight, but is not among the fields to compare.")
            raise TaxonomyError(message.format(field=name))
    dataset = _from_fields(source, table, roles, {}, progress.part(0.8, 0.9))
    if table.shapes is None:
        return dataset
    planar = values.get("PLANAR", False)
    xy = locations(table.shapes, None if planar else source.crs)
    progress(0.95)
    return _located(dataset, xy, Ground.fit(xy, source.crs, planar))


def read_like(
    source: Source,
    embedding: Embedding,
    progress: Progress,
    group_field: str | None = None,
    table: Table | None = None,
    more_fields: Sequence[str] = (),
) -> Dataset:
    """Reads another layer so that `embedding` can place its features.

    With `table`, an earlier read that has all that is needed, the layer is not read again.
    """
    ground = embedding.ground
    if ground is not None:
        require_geometry(source)
        check_crs(source, ground, progress)
    codings = {coding.name: coding for coding in embedding.codings}
    categories = [name for name, coding in codings.items() if coding.levels is not None]
    roles = _Roles(list(codings), categories, group=group_field)
    names = [*roles.names, *more_fields]
    table = table or read_fields(source, names, ground is not None, progress.part(0, 0.8))
    dataset = _from_fields(source, table, roles, codings, progress.part(0.8, 0.9))
    if ground is None or table.shapes is None:
        return dataset
    xy = locations(table.shapes, source.crs if ground.in_metres else None)
    progress(0.95)
    return _located(dataset, xy, ground)


def _from_fields(
    source: Source, table: Table, roles: _Roles, learnt: Mapping[str, Coding], progress: Progress
) -> Dataset:
    """A dataset without locations. Fields that were `learnt` elsewhere are read as they were."""
    if table.size == 0:
        message = tr("“{layer}” has no features. Check its filter and selection.")
        raise TaxonomyError(message.format(layer=source.name))
    feature_names = FeatureNames.of(table, roles.id)
    check_header(source, table, [*roles.compared, *roles.amounts])
    fields = FieldReader(source, table, feature_names, progress)
    variables = {}
    for index, name in enumerate(roles.compared):
        progress(index / len(roles.compared))
        known = ordinary_values(learnt[name]) if name in learnt else ()
        variables[name] = fields.variable(name, name in roles.categories, known)
        if variables[name].levels is not None and name not in roles.categories:
            message = tr("Field “{field}” holds text, and is compared as a category.")
            progress.info(message.format(field=name))
    amounts = {name: fields.amounts(name) for name in roles.amounts}
    check_for_totals(source, table, (variables | amounts).values(), feature_names, progress)
    for name, coding in learnt.items():
        variables[name] = as_coded(variables[name], table.columns[name], coding, source)
    return Dataset(
        source=source,
        table=table,
        ids=feature_names.ids,
        readings=Readings(table.size, variables, None),
        xy=None,
        ground=None,
        weights=amounts[roles.weight].values if roles.weight else None,
        sizes=amounts[roles.size].values if roles.size else None,
        second_sizes=amounts[roles.second_size].values if roles.second_size else None,
        times=fields.dates(roles.time) if roles.time else None,
        groups=read_keys(table.columns[roles.group]) if roles.group else None,
        feature_names=feature_names,
        fields=fields,
    )


def _located(dataset: Dataset, xy: Floats, ground: Ground) -> Dataset:
    readings = replace(dataset.readings, places=ground.places(xy, dataset.source.crs))
    return replace(dataset, readings=readings, xy=xy, ground=ground)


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
