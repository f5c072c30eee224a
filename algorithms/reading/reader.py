"""Reads a QGIS layer as columns."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any, cast

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.arraytypes import Ints
from ...core.errors import TaxonomyError
from ...core.progress import Progress
from ...core.table import Column, GeometryKind, Table
from ...core.text import tr
from ..parameters import is_unset
from ..stand_in import left_in_files
from ..values import column_from_qgis, shapes_from_qgis
from .batches import NotPlain
from .bulk import plain_file
from .crs import describe_crs
from .keeping import Keeper, may_fit
from .origins import origins
from .rows import Rows, joined
from .snapshot import Snapshot
from .text_files import TextFiles

_GEOMETRY_KINDS: dict[Any, GeometryKind] = {
    Qgis.GeometryType.Point: "point",
    Qgis.GeometryType.Line: "line",
    Qgis.GeometryType.Polygon: "polygon",
    Qgis.GeometryType.Unknown: "line",  # mixed: treated as shapes that have no area to dissolve
}
_Policy = Qgis.InvalidGeometryCheck


def open_source(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    name: str,
    context: QgsProcessingContext,
) -> LayerSource | None:
    value = parameters.get(name)
    if is_unset(value):
        return None
    definition = value if isinstance(value, QgsProcessingFeatureSourceDefinition) else None
    if definition is not None:
        value = definition.source.value(context.expressionContext())[0]
    layer = algorithm.parameterAsVectorLayer({name: value}, name, context)
    if layer is None or not layer.isValid():
        raise TaxonomyError(algorithm.invalidSourceError(parameters, name))
    with left_in_files():
        return LayerSource(layer, definition, context)


class LayerSource:
    """A layer with all that QGIS adds to its file: selection, filter, edits and joins.

    It keeps no reference to the layer, and reading changes nothing in it.
    """

    def __init__(
        self,
        layer: QgsVectorLayer,
        definition: QgsProcessingFeatureSourceDefinition | None,
        context: QgsProcessingContext,
    ) -> None:
        self.name: str = layer.name()
        self.fields = layer.fields()
        self.field_names: list[str] = self.fields.names()
        self.snapshot = Snapshot(layer, definition)
        self.wkb_type = self.snapshot.wkb_type
        self.geometry = _GEOMETRY_KINDS.get(QgsWkbTypes.geometryType(self.wkb_type))
        self.single_points = QgsWkbTypes.flatType(self.wkb_type) == Qgis.WkbType.Point
        self.qgis_crs = layer.crs()
        self.crs = describe_crs(self.qgis_crs, context.transformContext())
        self.files = origins(layer, context.project(), self.snapshot.filter)
        self.edited = layer.isModified()
        self.fid_field = next((name for name in self.field_names if name.lower() == "fid"), None)
        # QGIS fills a join's cache without a word of any failure, so we read those layers too.
        self._cached_joins = [
            Snapshot(join.joinLayer(), None)
            for join in layer.vectorJoins()
            if join.isUsingMemoryCache() and join.joinLayer() and join.joinLayer().isValid()
        ]
        self._policy = _geometry_policy(definition, context)
        self.plain = plain_file(layer, definition, self._policy != _Policy.NoCheck)
        self._key_field: str | None = None
        self._will_be_written = False
        self._text_files = TextFiles(layer)

    def for_writing(self, in_key_order: bool) -> LayerSource:
        """The same layer, for a run that will write its features again.

        A GeoPackage keeps its rows by `fid`, if those values can be its key. Row numbers must
        match the output, so `in_key_order` reads them in that order.
        """
        source = copy(self)
        source._will_be_written = True
        source._key_field = self.fid_field if in_key_order else None
        return source

    def with_any_shapes(self) -> LayerSource:
        """A user who chose to skip invalid geometries still has them skipped."""
        if self._policy == _Policy.SkipInvalid:
            return self
        source = copy(self)
        source._policy = _Policy.NoCheck
        source.plain = self.plain and replace(self.plain, checks_geometry=False)
        return source

    def read(self, fields: Sequence[str], shapes: bool, progress: Progress) -> Table:
        key = self._key_field
        # The same features are skipped whether or not the run has a use for their shapes.
        skipping = self.geometry is not None and self._policy == _Policy.SkipInvalid
        names = list(dict.fromkeys([*fields, *filter(None, [key])]))
        rows = self._read(names, shapes or skipping, progress)
        columns = {name: rows.columns[name] for name in fields}
        array = rows.shapes if shapes else None
        order = None if key is None else _key_order(rows.columns[key])
        if order is not None and (np.diff(order) < 0).any():
            columns = {name: column.take(order) for name, column in columns.items()}
            array = None if array is None else array[order]
        record = replace(rows, key_order=order)
        columns = self._text_files.restored(columns, _table_ids(record), progress.part(1, 1))
        geometry = self.geometry if shapes else None
        aliases = {f.name(): f.alias().strip() for f in self.fields if f.alias().strip()}
        return Table(len(rows), columns, array, geometry, record, aliases)

    def peek(self, table: Table, rows: Ints, as_written: bool = False) -> dict[str, Column]:
        ids = _table_ids(cast(Rows, table.record))[rows]
        found = self.snapshot.by_id(ids.tolist())
        features = [found.get(fid, QgsFeature(self.fields)) for fid in ids.tolist()]
        columns = self.rows_of(features, self.field_names, shapes=False).columns
        return self._text_files.as_text(columns, ids) if as_written else columns

    def rows_of(self, features: list[QgsFeature], fields: Sequence[str], shapes: bool) -> Rows:
        columns = {}
        for name in fields:
            index = self.field_names.index(name)
            cells = [feature[index] for feature in features]  # attribute() is 8 times slower
            columns[name] = column_from_qgis(self.fields.at(index), cells)
        ids = np.fromiter(map(QgsFeature.id, features), np.int64, len(features))
        return Rows(
            ids, columns, shapes_from_qgis(features, self.single_points) if shapes else None
        )

    def _read(self, fields: Sequence[str], shapes: bool, progress: Progress) -> Rows:
        self.snapshot.require_whole_file()
        if self.plain is not None:
            with suppress(NotPlain):
                return self.plain.read(fields, self.single_points if shapes else None, progress)
        for join in self._cached_joins:
            join.require_readable(progress.part(0, 0))
        keep = self._will_be_written and may_fit(self.snapshot.expected, len(self.field_names))
        keeper = Keeper(keep)
        request = QgsFeatureRequest() if keep else self._request(fields, shapes)
        parts = [self.rows_of([], fields, shapes)]
        skipped: list[int] = []
        for block in self.snapshot.blocks(request, progress):
            usable = self._valid(block, skipped) if shapes else block
            parts.append(self.rows_of(usable, fields, shapes))
            keeper.add(usable)
        if skipped:
            message = tr(
                "{count} features of “{layer}” have an invalid geometry and were skipped, such as "
                "the one with the feature id {id}."
            )
            progress.warn(message.format(count=len(skipped), layer=self.name, id=skipped[0]))
        return replace(joined(parts), skipped=frozenset(skipped), features=keeper.features)

    def _request(self, fields: Sequence[str], shapes: bool) -> QgsFeatureRequest:
        indices = [self.field_names.index(name) for name in fields]
        request = QgsFeatureRequest().setSubsetOfAttributes(indices)
        if not shapes:
            request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
        return request

    def _valid(self, features: list[QgsFeature], skipped: list[int]) -> list[QgsFeature]:
        """Applies Processing's policy, and adds to `skipped` the ids that it leaves out."""
        if self._policy == _Policy.NoCheck:
            return features
        verdicts = list(map(QgsGeometry.isGeosValid, map(QgsFeature.geometry, features)))
        if all(verdicts):
            return features
        valid = []
        for feature, is_valid in zip(features, verdicts, strict=True):
            if is_valid or not feature.hasGeometry():
                valid.append(feature)
            elif self._policy == _Policy.SkipInvalid:
                skipped.append(feature.id())
            else:
                message = tr(
                    "Feature ({id}) of “{layer}” has invalid geometry. Repair it with “Fix "
                    "geometries”, or change “Invalid features filtering” for this input or in the "
                    "Processing options."
                )
                raise TaxonomyError(message.format(id=feature.id(), layer=self.name))
        return valid


def _geometry_policy(
    definition: QgsProcessingFeatureSourceDefinition | None, context: QgsProcessingContext
) -> Qgis.InvalidGeometryCheck:
    overrides = Qgis.ProcessingFeatureSourceDefinitionFlag.OverrideDefaultGeometryCheck
    if definition is not None and definition.flags & overrides:
        return definition.geometryCheck
    return context.invalidGeometryCheck()


def _table_ids(rows: Rows) -> Ints:
    return rows.ids if rows.key_order is None else rows.ids[rows.key_order]


def _key_order(column: Column) -> Ints | None:
    """The rows by rising value, if the values could be a GeoPackage's key."""
    if column.kind != "integer" or column.null.any() or (column.values < 0).any():
        return None
    order = np.argsort(column.values, kind="stable")
    return order if np.diff(column.values[order]).all() else None
