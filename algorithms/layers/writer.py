"""Writes the core's columns and tables to a destination."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import shapely
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.errors import TaxonomyError
from ...core.names import free_names
from ...core.progress import Progress
from ...core.table import Column, Table
from ...core.text import tr
from . import bulk, geopackage
from .bulk_writer import Batch, extended_batches, fill_geopackage, table_batches, table_wkb
from .destinations import Destination
from .reader import BATCH, LayerSource
from .staging import Staging, failures_at, main_file, require_room, write_failure
from .values import cells_for_qgis, field_for, without_placeholders

_WKB_TYPES = {
    None: Qgis.WkbType.NoGeometry,
    "point": Qgis.WkbType.Point,
    "line": Qgis.WkbType.LineString,
    "polygon": Qgis.WkbType.MultiPolygon,
}


@dataclass(frozen=True)
class _Layout:
    fields: QgsFields
    wkb_type: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem
    keep_fid: bool  # the field `fid` is to be a GeoPackage's key


class Writer:
    """Writes one output. The layer methods give the name really written for each column."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        context: QgsProcessingContext,
        destination: Destination,
        staging: Staging,
    ) -> None:
        self._algorithm, self._context, self._destination = algorithm, context, destination
        self._staged = staging.path_for(destination) if destination.staged else None
        self._place = destination.path or destination.output.label
        self._written_names: list[str] = []
        self.layer_id = ""  # of an output that is not staged

    def write_text(self, text: str) -> None:
        Path(str(self._staged)).write_text(text, encoding="utf-8")

    def write_features(
        self, source: LayerSource, added: Mapping[str, Column], progress: Progress
    ) -> dict[str, str]:
        """Every feature that `source` last read, with the `added` columns."""
        fields, names = self._fields(source.fields.toList(), added, progress)
        layout = _Layout(fields, source.source.wkbType(), source.qgis_crs, source.has_key)
        if source.plain is not None and self._destination.is_geopackage:
            carried, located = source.field_names, source.geometry is not None
            with suppress(bulk.NotPlain), source.plain.batches(carried, located, progress) as read:
                batches = extended_batches(read, carried, source.feature_ids, [*added.values()])
                self._write_in_bulk(batches, layout, len(source.feature_ids))
                return names
        self._write(_extended(source, added, progress), layout)
        return self._as_written(names)

    def write_table(
        self, table: Table, crs: QgsCoordinateReferenceSystem, progress: Progress
    ) -> dict[str, str]:
        fields, names = self._fields([], table.columns, progress)
        layout = _Layout(fields, _wkb_type(table), crs, keep_fid=False)
        large = table.size >= bulk.FEWEST_FEATURES
        if large and self._destination.is_geopackage and bulk.bulk_available():
            with suppress(bulk.NotPlain):
                self._write_in_bulk(table_batches(table, progress), layout, table.size)
                return names
        self._write(_features(table, layout, progress), layout)
        return self._as_written(names)

    def _as_written(self, names: dict[str, str]) -> dict[str, str]:
        """Some formats change names on their own. Ours are the last fields of the file."""
        written = self._written_names
        if len(written) < len(names) or set(names.values()) <= set(written):
            return names
        return dict(zip(names, written[-len(names) :], strict=True))

    def _fields(
        self, carried: list[QgsField], columns: Mapping[str, Column], progress: Progress
    ) -> tuple[QgsFields, dict[str, str]]:
        wanted = [*map(QgsField, carried), *(field_for(*item) for item in columns.items())]
        names = free_names([field.name() for field in wanted], limit=self._destination.name_limit)
        fields = QgsFields()
        for field, name in zip(wanted, names, strict=True):
            if name != field.name():
                message = tr("Field “{field}” is written as “{name}” in “{output}”.")
                output = self._destination.output.label
                progress.info(message.format(field=field.name(), name=name, output=output))
                field.setName(name)
            fields.append(field)
        return fields, dict(zip(columns, names[len(carried) :], strict=True))

    def _write_in_bulk(self, batches: Iterable[Batch], layout: _Layout, count: int) -> None:
        self._write([], layout)  # so that the field types are those that QGIS would give
        with failures_at(self._place):
            fill_geopackage(Path(str(self._staged)), layout.fields.names(), batches)
        self._check_written(count)

    def _write(self, features: Iterable[QgsFeature], layout: _Layout) -> None:
        if layout.keep_fid:
            features, layout = _with_fid_first(features, layout)
        # QGIS writes a NULL geometry as an empty one, which later tools then refuse as invalid.
        mend = self._destination.is_geopackage and layout.wkb_type != Qgis.WkbType.NoGeometry
        without_geometry = []
        place, count, sink = self._place, 0, self._open(layout)
        try:
            if self._staged and sink.hasError() != QgsVectorFileWriter.WriterError.NoError:
                raise write_failure(place, sink.errorMessage())
            fast = QgsFeatureSink.Flag.FastInsert
            for feature in features:
                if not sink.addFeature(feature, fast):
                    raise write_failure(place, sink.lastError())
                count += 1
                if mend and not feature.hasGeometry():
                    without_geometry.append(feature[0] if layout.keep_fid else count)
            gdal.ErrorReset()
            if not sink.flushBuffer():
                raise write_failure(place, sink.lastError())
        finally:
            del sink  # closes the file, which a traceback would otherwise keep locked
        if self._staged and count:
            self._check_written(count)
        if without_geometry:
            with failures_at(place):
                geopackage.clear_geometries(Path(str(self._staged)), without_geometry)

    def _open(self, layout: _Layout) -> Any:
        fields, wkb_type, crs = layout.fields, layout.wkb_type, layout.crs
        destination, name = self._destination, self._destination.output.name
        if self._staged is None:
            sink, self.layer_id = self._algorithm.parameterAsSink(
                {name: destination.given}, name, self._context, fields, wkb_type, crs
            )
            if sink is None:
                raise TaxonomyError(
                    self._algorithm.invalidSinkError({name: destination.given}, name)
                )
            return sink
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = driver = QgsVectorFileWriter.driverForExtension(self._staged.suffix)
        options.fileEncoding = destination.definition.createOptions.get("fileEncoding", "UTF-8")
        options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(driver)
        options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(driver)
        if destination.is_geopackage:
            options.layerName = destination.table
            options.layerOptions = _geopackage_options(fields.names(), layout.keep_fid)
        if driver == "FlatGeobuf":  # its index would reorder the rows, and refuses NULL geometry
            options.layerOptions = ["SPATIAL_INDEX=NO"]
        transforms = self._context.transformContext()
        path = str(self._staged)
        return QgsVectorFileWriter.create(path, fields, wkb_type, crs, transforms, options)

    def _check_written(self, count: int) -> None:
        """QGIS does not report a failure on closing, so GDAL and the file itself are asked."""
        if gdal.GetLastErrorType() >= gdal.CE_Failure:
            raise write_failure(self._place, gdal.GetLastErrorMsg())
        require_room(Path(str(self._staged)))
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        written = QgsVectorLayer(str(main_file(Path(str(self._staged)))), "", "ogr", options)
        self._written_names = written.fields().names()
        if written.featureCount() < count:
            raise write_failure(self._place, tr("not all features reached the file"))


def _geopackage_options(names: list[str], keep_fid: bool) -> list[str]:
    """A `fid` field that cannot be the key stays as a plain field, beside a key of another name."""
    key, geometry = free_names(["fid", "geom"], names)
    if keep_fid:
        key = next(name for name in names if name.lower() == "fid")
    return [f"FID={key}", f"GEOMETRY_NAME={geometry}"]


def _with_fid_first(
    features: Iterable[QgsFeature], layout: _Layout
) -> tuple[Iterable[QgsFeature], _Layout]:
    """QGIS's writer shifts values into the wrong fields unless the key is the first."""
    key = [name.lower() for name in layout.fields.names()].index("fid")
    if key == 0:
        return features, layout
    fields, listed = QgsFields(), layout.fields.toList()
    for field in [listed.pop(key), *listed]:
        fields.append(field)

    def moved(feature: QgsFeature) -> QgsFeature:
        cells = feature.attributes()
        feature.setAttributes([cells.pop(key), *cells])
        return feature

    return map(moved, features), replace(layout, fields=fields)


def _extended(
    source: LayerSource, added: Mapping[str, Column], progress: Progress
) -> Iterator[QgsFeature]:
    ids = source.feature_ids.tolist()
    size, width, fields = len(ids), len(added), source.fields.toList()
    cells = list(enumerate(map(cells_for_qgis, added.values()), start=len(source.field_names)))
    rows: dict[int, int] = {}
    done = 0
    for feature in source.features(QgsFeatureRequest(), progress, check=False):
        row = done
        if done == size or feature.id() != ids[done]:  # a provider need not keep its order
            rows = rows or dict(zip(ids, range(size), strict=True))
            row = rows.get(feature.id(), -1)
            if row < 0:  # skipped for its invalid geometry
                continue
        if source.edited:
            feature.setAttributes(without_placeholders(fields, feature.attributes()))
        feature.padAttributes(width)
        for index, column in cells:
            feature.setAttribute(index, column[row])
        yield feature
        done += 1
    if done != size:
        message = tr("“{layer}” changed while the tool was running. Run it again.")
        raise TaxonomyError(message.format(layer=source.name))


def _wkb_type(table: Table) -> Qgis.WkbType:
    if table.geometry == "line" and (shapely.get_num_geometries(table.shapes) > 1).any():
        return Qgis.WkbType.MultiLineString  # some are split at the antimeridian
    return _WKB_TYPES[table.geometry]


def _features(table: Table, layout: _Layout, progress: Progress) -> Iterator[QgsFeature]:
    wkb, multi = table_wkb(table, slice(None)).tolist(), QgsWkbTypes.isMultiType(layout.wkb_type)
    for row, cells in enumerate(zip(*map(cells_for_qgis, table.columns.values()), strict=True)):
        if row % BATCH == 0:
            progress(row / table.size)
        feature = QgsFeature()
        feature.setAttributes(list(cells))
        if wkb[row] is not None:
            geometry = QgsGeometry()
            geometry.fromWkb(wkb[row])
            if multi:
                geometry.convertToMultiType()
            feature.setGeometry(geometry)
        yield feature
