"""Works out where each output goes, and refuses places that would harm a file."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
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
from ...core.names import free_names
from ...core.text import tr
from ...core.tools.spec import Output, Tool
from ..parameters import is_unset
from .geopackage import is_raster
from .origins import Origin, table_names

_SHAPEFILE = (".shp", ".dbf")


@dataclass(frozen=True)
class Destination:
    output: Output
    given: Any  # the parameter's value
    path: Path | None = None  # None for a temporary layer or a database server
    table: str | None = None  # within a GeoPackage or a database file
    staged: bool = False  # written beside `path` first, and then moved into place

    @property
    def is_geopackage(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".gpkg"

    @property
    def is_shapefile(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in _SHAPEFILE

    @property
    def name_limit(self) -> int | None:
        """The most bytes in a field's name."""
        return 10 if self.is_shapefile else None

    @property
    def definition(self) -> QgsProcessingOutputLayerDefinition:
        is_one = isinstance(self.given, QgsProcessingOutputLayerDefinition)
        return self.given if is_one else QgsProcessingOutputLayerDefinition()

    def load_on_completion(self, context: QgsProcessingContext, uri: str) -> None:
        """Does for a staged layer what Processing does for the sinks that it opens itself."""
        project = self.definition.destinationProject
        if self.staged and project is not None and self.output.kind in ("features", "table"):
            details = QgsProcessingContext.LayerDetails(
                self.definition.destinationName or self.output.label,
                project,
                self.output.name,
                QgsProcessingUtils.LayerHint.Vector,
            )
            context.addLayerToLoadOnCompletion(uri, details)

    def overlaps(self, path: str | Path, table: str | None) -> bool:
        if self.path is None:
            return False
        ours, theirs = self.path, Path(path)
        if self.is_shapefile and theirs.suffix.lower() in _SHAPEFILE:
            ours = ours.with_suffix(theirs.suffix)
        both_exist = ours.exists() and theirs.exists()
        if not (ours.samefile(theirs) if both_exist else _normal(ours) == _normal(theirs)):
            return False
        return self.table is None or table is None or self.table.casefold() == table.casefold()


def resolve_destinations(
    algorithm: QgsProcessingAlgorithm,
    tool: Tool,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    inputs: Sequence[Origin],
) -> dict[str, Destination]:
    """The outputs that are wanted, by name. `inputs` has the path and table of each input."""
    destinations: dict[str, Destination] = {}
    for output in tool.outputs:
        default = QgsProcessing.TEMPORARY_OUTPUT if output.by_default else None
        given = parameters.get(output.name, default)
        if is_unset(given) and output.kind == "features":
            given = default
        if is_unset(_text(given, context)):
            continue
        if output.kind in ("html", "json"):
            path = algorithm.parameterAsFileOutput({output.name: given}, output.name, context)
            destination = Destination(output, given, Path(path).absolute(), staged=True)
        else:
            destination = _layer_destination(output, given, _text(given, context))
        destination = _beside_others(destination, list(destinations.values()))
        _check(destination, inputs)
        destinations[output.name] = destination
    return destinations


def _text(given: Any, context: QgsProcessingContext) -> str:
    if isinstance(given, QgsProcessingOutputLayerDefinition):
        given = given.sink
    if isinstance(given, QgsProperty):
        given = given.value(context.expressionContext())[0]
    return "" if is_unset(given) else str(given)


def _layer_destination(output: Output, given: Any, text: str) -> Destination:
    table = None
    if text.startswith("ogr:"):
        uri = QgsDataSourceUri(text.removeprefix("ogr:"))
        text, table = uri.database() or text.removeprefix("ogr:"), uri.table() or None
    elif text == QgsProcessing.TEMPORARY_OUTPUT or re.match(r"\w{2,}:|/vsi", text):
        return Destination(output, given)
    elif match := re.fullmatch(r"(?i)(.*\.gpkg)\|layername=([^|]+)", text):
        text, table = match.groups()
    path = Path(text).absolute()
    if path.suffix.lower() in _SHAPEFILE:
        path = path.with_suffix(".shp")  # as the driver will name it
    if not QgsVectorFileWriter.driverForExtension(path.suffix):
        path = path.with_name(path.name + ".gpkg")
    if path.suffix.lower() == ".gpkg":
        return Destination(output, given, path, table or path.stem, staged=True)
    return Destination(output, given, path, table, staged=table is None)


def _beside_others(destination: Destination, others: list[Destination]) -> Destination:
    """A second output aimed at the same GeoPackage table gets a table of its own."""
    path, table = destination.path, destination.table
    if path is None:
        return destination
    clashing = [other for other in others if other.overlaps(path, table)]
    if not clashing:
        return destination
    if destination.is_geopackage and table is not None and clashing[0].table is not None:
        taken = [other.table for other in others if other.table and other.overlaps(path, None)]
        name = free_names([f"{table}_{destination.output.name.lower()}"], taken)[0]
        return replace(destination, table=name)
    message = tr("“{first}” and “{second}” would both be written to {path}. Give each its own.")
    raise TaxonomyError(
        message.format(first=clashing[0].output.label, second=destination.output.label, path=path)
    )


def _check(destination: Destination, inputs: Sequence[Origin]) -> None:
    path = destination.path
    if path is None:
        return
    if any(destination.overlaps(*file) for file in inputs):
        problem = tr("“{output}” would replace an input, {path}. Choose another file or table.")
    elif not path.parent.is_dir():
        problem = tr("The folder of {path} does not exist. Create it, or choose another.")
    elif path.is_dir() and path.suffix.lower() != ".gdb":
        problem = tr("{path} is a folder. Give “{output}” a file name.")
    elif destination.is_geopackage and is_raster(path, str(destination.table)):
        problem = tr("“{output}” would replace a raster in {path}. Choose another file or table.")
    elif destination.table is None and _holds_other_tables(path):
        problem = tr(
            "“{output}” would replace {path}, which has other tables. Choose another file."
        )
    elif not os.access(path.parent, os.W_OK) or (path.exists() and not _writable(path)):
        problem = tr("{path} is read-only. Choose another place for “{output}”.")
    else:
        return
    raise TaxonomyError(problem.format(output=destination.output.label, path=path))


def _holds_other_tables(path: Path) -> bool:
    """For the formats with many tables that are written whole."""
    suffix = path.suffix.lower()
    if suffix not in (".sqlite", ".gdb", ".xlsx", ".ods") or not path.exists():
        return False
    names = [name.casefold() for name in table_names(path)]
    return len(names) > 1 or (
        suffix in (".sqlite", ".gdb") and names not in ([], [path.stem.casefold()])
    )


def _writable(path: Path) -> bool:
    # A rename would go through whatever the file's mode, so its mode is honoured here.
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _normal(path: Path) -> str:
    return os.path.normcase(path.resolve())
