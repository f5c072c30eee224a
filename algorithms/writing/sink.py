"""Puts features into a destination through QGIS, and makes sure that they arrived."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureSink,
    QgsFields,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.errors import TaxonomyError
from ...core.files.publication import write_failure
from ...core.names import free_names
from ...core.text import tr
from .cells import fitted, require_fit
from .destinations import Destination
from .geopackage import clear_geometries
from .postgis import count_rows
from .staging import failures_at, main_file, require_room


@dataclass(frozen=True)
class Layout:
    fields: QgsFields
    wkb_type: Qgis.WkbType
    crs: QgsCoordinateReferenceSystem
    keep_fid: bool  # the field `fid` is to be a GeoPackage's key


@dataclass
class Sink:
    algorithm: QgsProcessingAlgorithm
    context: QgsProcessingContext
    destination: Destination
    staged: Path | None  # the file to write, if the destination is staged
    layer_id: str = ""  # of the layer written, if it is not
    written_names: tuple[str, ...] = ()  # the staged file's fields

    @property
    def place(self) -> object:
        return self.destination.place

    @property
    def layer(self) -> QgsVectorLayer:
        """The temporary layer that has been written."""
        return self.context.temporaryLayerStore().mapLayer(self.layer_id)

    def write(self, features: Iterable[QgsFeature | QgsFeatureIterator], layout: Layout) -> None:
        """Makes the layer afresh. Iterators are for destinations that are not staged."""
        features, fields = fitted(features, layout.fields, self.destination)
        layout = replace(layout, fields=fields)
        if layout.keep_fid:
            features, layout = _with_fid_first(features, layout)
        # QGIS writes a NULL geometry as an empty one, which later tools then refuse as invalid.
        mend = self.destination.table is not None and layout.wkb_type != Qgis.WkbType.NoGeometry
        count, without_geometry, fast = 0, [], QgsFeatureSink.Flag.FastInsert
        sink = self._open(layout) if self.staged is None else self._create(self.staged, layout)
        try:
            if self.staged and sink.hasError() != QgsVectorFileWriter.WriterError.NoError:
                raise write_failure(self.place, sink.errorMessage())
            for feature in features:
                single = type(feature) is QgsFeature
                if not (sink.addFeature if single else sink.addFeatures)(feature, fast):
                    if single:
                        require_fit(feature, layout.fields, self.destination)
                        self._require_kind(feature, layout)
                    raise write_failure(self.place, sink.lastError())
                count += 1
                if mend and not feature.hasGeometry():
                    without_geometry.append(feature[0] if layout.keep_fid else count)
            gdal.ErrorReset()
            if not sink.flushBuffer():
                raise write_failure(self.place, sink.lastError())
        finally:
            del sink  # closes the file, which a traceback would otherwise keep locked
        if self.staged and count:
            self.check(count)
        if self.staged and without_geometry:
            with failures_at(self.place):
                clear_geometries(self.staged, without_geometry)

    def empty_table(self, layout: Layout) -> Path:
        """A staged file for the bulk paths to fill, with the field types that QGIS would give."""
        self.write([], layout)
        gdal.ErrorReset()
        return Path(str(self.staged))

    def check(self, count: int) -> None:
        """QGIS does not report a failure on closing, so GDAL and the file itself are asked."""
        if gdal.GetLastErrorType() >= gdal.CE_Failure:
            raise write_failure(self.place, gdal.GetLastErrorMsg())
        require_room(Path(str(self.staged)))
        written = open_layer(main_file(Path(str(self.staged))))
        self.written_names = tuple(written.fields().names())
        if written.featureCount() < count:
            raise write_failure(self.place, tr("not all features reached the file"))

    def check_server(self, count: int) -> None:
        """QGIS 3.40 does not report that a server refused the last rows, so they are counted."""
        destination = self.destination
        if destination.server_table is not None and count_rows(destination.address) != count:
            message = tr(
                "The database refused some rows of {place}. Check that the key named in its "
                "address has no duplicate key values, and see the PostGIS tab of the message log."
            )
            raise TaxonomyError(message.format(place=self.place))

    def _require_kind(self, refused: QgsFeature, layout: Layout) -> None:
        """QGIS gives a file of mixed shapes the geometry type of its first."""
        kind = QgsWkbTypes.geometryType(layout.wkb_type)
        holds_any = kind == Qgis.GeometryType.Unknown and not self.destination.is_shapefile
        if not holds_any and refused.hasGeometry() and refused.geometry().type() != kind:
            message = tr(
                "The input mixes points, lines or polygons, which “{output}” cannot hold together. "
                "Write it to a GeoPackage, or use “Filter by geometry type” first."
            )
            raise TaxonomyError(message.format(output=self.destination.output.label))

    def _open(self, layout: Layout) -> Any:
        name = self.destination.output.name
        given = {name: self.destination.given}
        # A memory layer takes no aliases with its fields, but can be given them afterwards.
        in_memory = self.destination.path is None and self.destination.provider is None
        fields = _without_aliases(layout.fields) if in_memory else layout.fields
        sink, self.layer_id = self.algorithm.parameterAsSink(
            given, name, self.context, fields, layout.wkb_type, layout.crs
        )
        if sink is None:
            raise TaxonomyError(self.algorithm.invalidSinkError(given, name))
        if in_memory:
            for index, field in enumerate(layout.fields):
                self.layer.setFieldAlias(index, field.alias())
        return sink

    def _create(self, path: Path, layout: Layout) -> QgsVectorFileWriter:
        destination, options = self.destination, QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = driver = QgsVectorFileWriter.driverForExtension(path.suffix)
        options.fileEncoding = destination.definition.createOptions.get("fileEncoding", "UTF-8")
        options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(driver)
        options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(driver)
        if destination.table is not None:
            options.layerName = destination.table if destination.is_geopackage else "draft"
            options.layerOptions = _geopackage_options(destination, layout)
        if driver == "FlatGeobuf":  # its index would reorder the rows, and refuses NULL geometry
            options.layerOptions = ["SPATIAL_INDEX=NO"]
        transforms = self.context.transformContext()
        return QgsVectorFileWriter.create(
            str(path), layout.fields, layout.wkb_type, layout.crs, transforms, options
        )


def open_layer(path: Path | str) -> QgsVectorLayer:
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    return QgsVectorLayer(str(path), "", "ogr", options)


def _without_aliases(fields: QgsFields) -> QgsFields:
    bare = QgsFields()
    for field in fields.toList():
        field.setAlias("")
        bare.append(field)
    return bare


def _geopackage_options(destination: Destination, layout: Layout) -> list[str]:
    """A `fid` field that cannot be the key stays as a plain field, beside a key of another name."""
    names, wanted = layout.fields.names(), ["fid", "geom"]
    if destination.provider == "spatialite":
        uri = QgsDataSourceUri(destination.address)
        wanted = [uri.keyColumn() or "pk", uri.geometryColumn() or "geom"]
    key, geometry = free_names(wanted, names)
    if layout.keep_fid:
        key = next(name for name in names if name.lower() == "fid")
    return [f"FID={key}", f"GEOMETRY_NAME={geometry}"]


def _with_fid_first(
    features: Iterable[QgsFeature], layout: Layout
) -> tuple[Iterable[QgsFeature], Layout]:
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
