"""Reads a QGIS layer as columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPolyhedralSurface,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.arraytypes import Array, Ints
from ...core.errors import TaxonomyError
from ...core.progress import Progress
from ...core.table import Column, GeometryKind, Table
from ..parameters import is_unset
from .bulk import NotPlain, plain_file
from .crs import describe_crs
from .origins import origins
from .values import column_from_qgis, shapes_from_wkb

_GEOMETRY_KINDS: dict[Any, GeometryKind] = {
    Qgis.GeometryType.Point: "point",
    Qgis.GeometryType.Line: "line",
    Qgis.GeometryType.Polygon: "polygon",
    Qgis.GeometryType.Unknown: "line",  # mixed: treated as shapes that have no area to dissolve
}
BATCH = 4096  # features between two looks at the cancel button


def open_source(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    name: str,
    context: QgsProcessingContext,
) -> LayerSource | None:
    value = parameters.get(name)
    if is_unset(value):
        return None
    source = algorithm.parameterAsSource(parameters, name, context)
    if source is None:
        raise TaxonomyError(algorithm.invalidSourceError(parameters, name))
    definition = value if isinstance(value, QgsProcessingFeatureSourceDefinition) else None
    if definition is None:
        layer = algorithm.parameterAsVectorLayer(parameters, name, context)
    else:
        reference = definition.source.value(context.expressionContext())[0]
        layer = QgsProcessingUtils.mapLayerFromString(str(reference), context)
    return LayerSource(source, layer, definition, context)


class LayerSource:
    """A layer with all that QGIS adds to its file: selection, filter, edits and joins."""

    def __init__(
        self,
        source: QgsProcessingFeatureSource,
        layer: QgsVectorLayer | None,
        definition: QgsProcessingFeatureSourceDefinition | None,
        context: QgsProcessingContext,
    ) -> None:
        self.source = source
        self.name: str = source.sourceName()
        self.fields = source.fields()
        self.field_names: list[str] = self.fields.names()
        self.geometry = _GEOMETRY_KINDS.get(QgsWkbTypes.geometryType(source.wkbType()))
        self.qgis_crs = source.sourceCrs()
        self.crs = describe_crs(self.qgis_crs, context.transformContext())
        self.files = origins(layer, context.project())
        self.edited = layer is not None and layer.isModified()
        self.fid_field = next((name for name in self.field_names if name.lower() == "fid"), None)
        self.offers_key = False  # set when the features are bound for a GeoPackage
        self.has_key = False  # then: whether the `fid` values last read can be its key
        self.plain = plain_file(layer, definition, context)
        self.feature_ids: Ints = np.empty(0, dtype=np.int64)  # of the rows last read

    def read(self, fields: Sequence[str], shapes: bool, progress: Progress) -> Table:
        fid = self.fid_field if self.offers_key else None
        ids, columns, array = self._read(
            list(dict.fromkeys([*fields, *filter(None, [fid])])), shapes, progress
        )
        order = None if fid is None else _key_order(columns[fid])
        self.has_key = order is not None
        # A GeoPackage keeps its rows in the order of their key, and row numbers must match it.
        if order is not None and (np.diff(order) < 0).any():
            ids, array = ids[order], None if array is None else array[order]
            columns = {name: column.take(order) for name, column in columns.items()}
        self.feature_ids = ids
        asked = {name: columns[name] for name in fields}
        return Table(len(ids), asked, array, self.geometry if shapes else None)

    def _read(
        self, fields: Sequence[str], shapes: bool, progress: Progress
    ) -> tuple[Ints, dict[str, Column], Array | None]:
        points = QgsWkbTypes.flatType(self.source.wkbType()) == Qgis.WkbType.Point
        if self.plain is not None:
            with suppress(NotPlain):
                return self.plain.read(fields, points if shapes else None, progress)
        indices = [self.field_names.index(name) for name in fields]
        request = QgsFeatureRequest().setSubsetOfAttributes(indices)
        if not shapes:
            request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
        ids: list[int] = []
        geometries: list[Any] = []
        cells: list[tuple[int, list[Any]]] = [(index, []) for index in indices]
        for feature in self.features(request, progress.part(0, 0.8)):
            ids.append(feature.id())
            if indices:
                attributes = feature.attributes()
                for index, column in cells:
                    column.append(attributes[index])
            if shapes:
                geometry = feature.geometry()
                if points:
                    geometries += _point(geometry)
                else:
                    geometries.append(_straight_wkb(geometry))
        columns = {}
        for name, (index, column) in zip(fields, cells, strict=True):
            progress(0.8)
            columns[name] = column_from_qgis(self.fields.at(index), column)
        array = None
        if shapes and points:
            array = np.reshape(geometries, (-1, 2))
        elif shapes:
            array = shapes_from_wkb(geometries, progress.part(0.8, 1))
        return np.array(ids, dtype=np.int64), columns, array

    def features(
        self, request: QgsFeatureRequest, progress: Progress, check: bool = True
    ) -> Iterator[QgsFeature]:
        """The features, each in the same object. `check` applies the invalid-geometry policy."""
        flags = Qgis.ProcessingFeatureSourceFlags()
        if not check:
            flags |= Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        iterator, feature = self.source.getFeatures(request, flags), QgsFeature()
        expected, done = max(self.source.featureCount(), 1), 0
        try:
            # Not `for`: it corrupts the interpreter when the policy aborts on a bad geometry.
            while iterator.nextFeature(feature):
                yield feature
                done += 1
                if done % BATCH == 0:
                    progress(done / expected)
        except QgsProcessingException as invalid_geometry:
            raise TaxonomyError(str(invalid_geometry)) from None
        finally:
            iterator.close()


def _key_order(column: Column) -> Ints | None:
    """The rows by rising value, if the values could be a GeoPackage's key."""
    if column.kind != "integer" or column.null.any() or (column.values < 0).any():
        return None
    order = np.argsort(column.values, kind="stable")
    return order if np.diff(column.values[order]).all() else None


def _point(geometry: QgsGeometry) -> tuple[float, float]:
    point = geometry.constGet()  # asPoint() would read POINT EMPTY as (0, 0)
    try:
        return point.x(), point.y()
    except AttributeError:  # no geometry, or another kind than the layer declares
        if geometry.isEmpty():
            return math.nan, math.nan
        return _point(geometry.centroid())


def _straight_wkb(geometry: QgsGeometry) -> bytes | None:
    """WKB that shapely can read: flat, and with curves as short segments."""
    if geometry.isEmpty():
        return None
    kind = geometry.wkbType()
    if kind not in _PLAIN_TYPES:
        shape = geometry.constGet().segmentize()
        if isinstance(shape, QgsPolyhedralSurface):
            shape = shape.toMultiPolygon()
        shape.dropZValue()
        shape.dropMValue()
        geometry = QgsGeometry(shape)
    return bytes(geometry.asWkb())


_PLAIN_TYPES = frozenset(
    getattr(Qgis.WkbType, multi + kind)
    for multi in ("", "Multi")
    for kind in ("Point", "LineString", "Polygon")
)
