"""Works out where an output goes, from the many ways of writing an address."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsVectorFileWriter,
)

from ...core.errors import TaxonomyError
from ...core.files.sqlite import is_sqlite
from ...core.spec.tool import Output
from ...core.text import tr
from ..parameters import is_unset
from .postgis import ServerTable, table_at

_SHAPEFILE = (".shp", ".dbf")
MANY_TABLES = (".gpkg", ".sqlite", ".gdb", ".xlsx", ".ods")


@dataclass(frozen=True)
class Destination:
    output: Output
    given: Any  # the parameter's value
    path: Path | None = None  # None for a temporary layer or a database server
    table: str | None = None  # within a GeoPackage or a database file
    staged: bool = False  # written beside `path` first, and then moved into place
    provider: str | None = None  # where a provider is named, rather than a file
    address: str = ""  # as that provider spells it
    server_table: ServerTable | None = None  # in PostgreSQL
    temporary: bool = False  # and, unlike "memory:", free to live anywhere

    @property
    def is_geopackage(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".gpkg"

    @property
    def is_shapefile(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in _SHAPEFILE

    @property
    def is_sqlite(self) -> bool:
        """Whether it is one table of a file that has SQLite's transactions."""
        if self.path is None or self.table is None:
            return False
        return self.path.suffix.lower() not in (".gdb", ".xlsx", ".ods")

    @property
    def driver(self) -> str:
        """The GDAL driver of the file, or "" if it is no file."""
        if self.is_sqlite and not self.is_geopackage:
            return "SQLite"
        return str(QgsVectorFileWriter.driverForExtension(self.path.suffix)) if self.path else ""

    @property
    def place(self) -> object:
        """For messages. An address may hold a password."""
        if self.provider == "ogr":
            return self.address
        return self.path or self.server_table or self.output.label

    @property
    def name_limit(self) -> int | None:
        """The most bytes in a field's name."""
        return 10 if self.is_shapefile else None

    @property
    def definition(self) -> QgsProcessingOutputLayerDefinition:
        is_one = isinstance(self.given, QgsProcessingOutputLayerDefinition)
        return self.given if is_one else QgsProcessingOutputLayerDefinition()

    @property
    def is_scratch(self) -> bool:
        """Whether it was asked for as a temporary layer, wherever it then lives."""
        return self.temporary or self.address.startswith("memory:")

    @property
    def layer_name(self) -> str:
        """What a user or a model named the layer, as "memory:Depots" does too; or ""."""
        scheme, _, name = self.address.partition(":")
        return str(self.definition.destinationName or (name if scheme == "memory" else ""))

    def for_mixed_geometry(self, context: QgsProcessingContext) -> Destination:
        """A temporary GeoPackage in place of a memory layer, which holds only one kind of shape."""
        if self.path is not None or self.provider is not None:
            return self
        path = Path(QgsProcessingUtils.generateTempFilename(f"{self.output.name}.gpkg", context))
        return replace(self, path=path, table=path.stem, staged=True)

    def load_on_completion(self, context: QgsProcessingContext, uri: str) -> None:
        """Does for a staged layer what Processing does for the sinks that it opens itself."""
        project = self.definition.destinationProject
        is_ours = self.staged or self.server_table is not None
        if is_ours and project is not None and self.output.kind in ("features", "table"):
            details = QgsProcessingContext.LayerDetails(
                self.definition.destinationName or self.output.label,
                project,
                self.output.name,
                QgsProcessingUtils.LayerHint.Vector,
            )
            context.addLayerToLoadOnCompletion(uri, details)


def destination_of(
    algorithm: QgsProcessingAlgorithm,
    output: Output,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
) -> Destination | None:
    """None if the output is not wanted."""
    default = QgsProcessing.TEMPORARY_OUTPUT if output.by_default else None
    given = parameters.get(output.name, default)
    if is_unset(given) and output.kind == "features":
        given = default
    text = _text(given, context)
    if is_unset(text):
        return None
    if output.kind in ("html", "json"):
        path = algorithm.parameterAsFileOutput({output.name: given}, output.name, context)
        return Destination(output, given, Path(path).absolute(), staged=True)
    return _layer_destination(output, given, text)


def _text(given: Any, context: QgsProcessingContext) -> str:
    if isinstance(given, QgsProcessingOutputLayerDefinition):
        given = given.sink
    if isinstance(given, QgsProperty):
        given = given.value(context.expressionContext())[0]
    return "" if is_unset(given) else str(given)


def _layer_destination(output: Output, given: Any, text: str) -> Destination:
    if text == QgsProcessing.TEMPORARY_OUTPUT or text.startswith("memory:"):
        return Destination(
            output, given, address=text, temporary=text == QgsProcessing.TEMPORARY_OUTPUT
        )
    if text.startswith("/vsi"):  # GDAL's archives and cloud stores, which have no renaming
        folder, _, name = text.partition("|")[0].rpartition("/")
        address = f"{folder}/{_as_the_driver_names(Path(name))}" if name else text
        return Destination(output, given, provider="ogr", address=address)
    provider, address = "ogr", text
    if match := re.fullmatch(r"(?s)(\w{2,}):(?://(?=\w+=))?(.*)", text):
        provider, address = match[1].lower(), match[2]
    uri = QgsDataSourceUri(address)
    if provider in ("postgres", "postgis"):
        return _in_postgres(output, given, address)
    if provider == "pg":
        return _by_gdal_name(output, given, text, None)
    if provider == "spatialite":
        path = Path(uri.database()).absolute()
        return Destination(output, given, path, uri.table() or path.stem, True, provider, address)
    if provider != "ogr":
        return Destination(output, given, provider=provider, address=address)
    if address != text and uri.database() and not address.upper().startswith("PG:"):
        return _by_gdal_name(output, given, uri.database(), uri.table() or None)
    return _by_gdal_name(output, given, address, None)


def _by_gdal_name(output: Output, given: Any, name: str, table: str | None) -> Destination:
    if match := re.fullmatch(r"(?i)(.*)\|layername=([^|]+)", name):
        name, table = match.groups()
    if name.upper().startswith("PG:"):
        uri = QgsDataSourceUri(name[len("PG:") :])
        schema, _, table = (table or uri.table() or uri.param("tables")).rpartition(".")
        schema = schema or uri.schema() or uri.param("active_schema")
        uri.setDataSource(schema, table, "geom")
        return _in_postgres(output, given, uri.uri(False))
    path = Path(name).absolute()
    if table is not None and (path.suffix.lower() in MANY_TABLES or is_sqlite(path)):
        return Destination(output, given, path, table, staged=True)
    path = _as_the_driver_names(path)
    if path.suffix.lower() == ".gpkg":
        return Destination(output, given, path, table or path.stem, staged=True)
    return Destination(output, given, path, staged=True)


def _as_the_driver_names(path: Path) -> Path:
    if path.suffix.lower() in _SHAPEFILE:
        return path.with_suffix(".shp")
    if not QgsVectorFileWriter.driverForExtension(path.suffix):
        return path.with_name(path.name + ".gpkg")
    return path


def _in_postgres(output: Output, given: Any, address: str) -> Destination:
    if not QgsDataSourceUri(address).table():
        message = tr('The address of “{output}” names no table. Add table="schema"."name" to it.')
        raise TaxonomyError(message.format(output=output.label))
    table = table_at(address)
    return Destination(output, given, provider="postgres", address=address, server_table=table)
