"""The one rule for what an output may replace.

An output replaces only the file or table that it names. It never replaces anything that an input
reads from, another output, or something that other data lives in or depends on.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsDataSourceUri, QgsProcessingAlgorithm, QgsProcessingContext

from ...core.errors import TaxonomyError
from ...core.files import sqlite
from ...core.files.paths import is_within, parts_of, same_data_set
from ...core.files.publication import is_read_only, write_failure
from ...core.files.sql_names import names_in
from ...core.names import free_names
from ...core.spec.tool import Tool
from ...core.text import tr
from ..datasets import file_behind
from ..reading.origins import Origin, table_names
from . import postgis
from .destinations import MANY_TABLES, Destination, destination_of


def resolve_destinations(
    algorithm: QgsProcessingAlgorithm,
    tool: Tool,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    inputs: Sequence[Origin],
) -> dict[str, Destination]:
    """The outputs that are wanted, by name. Any that breaks the rule is refused."""
    destinations: dict[str, Destination] = {}
    for output in tool.outputs:
        try:
            destination = destination_of(algorithm, output, parameters, context)
            if destination is not None:
                destination = _beside_others(destination, list(destinations.values()))
                require_replaceable(destination, inputs)
                destinations[output.name] = destination
        except (sqlite3.Error, OSError) as error:
            raise write_failure(f"“{output.label}”", error) from None
    return destinations


def require_replaceable(destination: Destination, inputs: Sequence[Origin] = ()) -> None:
    table = destination.server_table
    problem: str | None = None
    if any(_replaces(destination, origin) for origin in inputs):
        problem = tr("“{output}” would replace an input, {path}. Choose another file or table.")
    elif destination.definition.useRemapping() and (destination.staged or table is not None):
        problem = tr("“{output}” cannot be appended to {path}. Choose a new file or table.")
    elif table is not None and postgis.is_bound(destination.address, table):
        problem = tr(
            "“{output}” would replace {path}, which is a view or has views or other tables that "
            "depend on it. Choose another table."
        )
    elif destination.path is not None:
        problem = _file_problem(destination.path, destination.table)
    elif destination.provider == "ogr" and _holds_other_tables(destination.address):
        problem = _other_tables_problem()
    if problem is not None:
        raise TaxonomyError(problem.format(output=destination.output.label, path=destination.place))


def _replaces(destination: Destination, origin: Origin) -> bool:
    if destination.server_table is not None:
        return origin.server == "postgres" and postgis.reads(origin, destination.server_table)
    if origin.server is not None:
        return _may_replace_on_server(destination, origin)
    theirs = Path(origin.location)
    ours = destination.path
    if ours is None:
        return destination.provider == "ogr" and _replaces_through_gdal(destination, theirs)
    if is_within(theirs, ours) or (theirs.suffix.lower() == ".gdb" and is_within(ours, theirs)):
        return True
    if not same_data_set(ours, theirs):
        return False
    if destination.table is None or not (origin.table or origin.query):
        return True
    if destination.is_sqlite:
        read = sqlite.tables_read(ours, origin.table, origin.query)
        return destination.table.casefold() in read
    return bool(origin.query) or destination.table.casefold() == str(origin.table).casefold()


def _replaces_through_gdal(destination: Destination, theirs: Path) -> bool:
    """For a /vsi path, which is written whole, and may lie in an archive that is an input."""
    ours = _file_of(destination)
    return same_data_set(ours, theirs) or (is_within(ours, theirs) and not theirs.is_dir())


def _file_of(destination: Destination) -> Path:
    return Path(file_behind(destination.address))


def _may_replace_on_server(destination: Destination, origin: Origin) -> bool:
    """On servers that we cannot ask, a query or GDAL's address reads any table that it names."""
    if destination.provider is None or destination.path or origin.server == "postgres":
        return False
    table = QgsDataSourceUri(destination.address).table()
    if origin.server == "ogr":
        return bool(table and names_in(f"{origin.location} {origin.table} {origin.query}", [table]))
    if origin.server != destination.provider:
        return False
    is_query = str(origin.table).startswith("(")
    if table and names_in(f"{origin.table} {origin.query}" if is_query else origin.query, [table]):
        return True
    return _may_be_one_table(destination.address, origin.location)


def _may_be_one_table(first: str, second: str) -> bool:
    """On servers that we cannot ask. Hosts are not compared, since one has many names."""
    ours, theirs = QgsDataSourceUri(first), QgsDataSourceUri(second)
    names = [(uri.database(), uri.schema(), uri.table()) for uri in (ours, theirs)]
    return all(not a or not b or a.casefold() == b.casefold() for a, b in zip(*names, strict=True))


def _beside_others(destination: Destination, others: list[Destination]) -> Destination:
    """A second output aimed at the same GeoPackage table gets a table of its own."""
    clashing = [other for other in others if _clash(destination, other)]
    if not clashing:
        return destination
    if destination.is_geopackage and destination.table and clashing[0].table:
        whole_file = replace(destination, table=None)
        taken = [other.table for other in others if other.table and _clash(whole_file, other)]
        name = free_names([f"{destination.table}_{destination.output.name.lower()}"], taken)[0]
        return replace(destination, table=name)
    message = tr("“{first}” and “{second}” would both be written to {path}. Give each its own.")
    first, second = clashing[0].output.label, destination.output.label
    raise TaxonomyError(message.format(first=first, second=second, path=destination.place))


def _clash(first: Destination, second: Destination) -> bool:
    if first.path is not None and second.path is not None:
        tables = {table.casefold() for table in (first.table, second.table) if table}
        return same_data_set(first.path, second.path) and len(tables) < 2
    if first.provider is None or first.provider != second.provider:
        return False
    if first.server_table is not None:
        return first.server_table == second.server_table
    if first.provider == "ogr":
        return same_data_set(_file_of(first), _file_of(second))
    return _may_be_one_table(first.address, second.address)


def _file_problem(path: Path, table: str | None) -> str | None:
    if not path.parent.is_dir():
        return tr("The folder of {path} does not exist. Create it, or choose another.")
    if path.is_dir() and path.suffix.lower() != ".gdb":
        return tr("{path} is a folder. Give “{output}” a file name.")
    if table is not None and sqlite.is_raster(path, table):
        return tr("“{output}” would replace a raster in {path}. Choose another file or table.")
    if table is not None and sqlite.is_housekeeping(path, table):
        return tr("“{output}” would replace a system table of {path}. Choose another table.")
    if table is None and path.exists() and _holds_other_tables(str(path)):
        return _other_tables_problem()
    if not os.access(path.parent, os.W_OK) or any(map(is_read_only, parts_of(path))):
        return tr("{path} is read-only. Choose another place for “{output}”.")
    return None


def _other_tables_problem() -> str:
    return tr("“{output}” would replace {path}, which has other tables. Choose another file.")


def _holds_other_tables(name: str) -> bool:
    """For the formats with many tables that are written whole."""
    path = Path(name)
    suffix = path.suffix.lower()
    if suffix not in MANY_TABLES:
        return False
    tables = [table.casefold() for table in table_names(name)]
    if suffix in (".xlsx", ".ods"):
        return len(tables) > 1
    return tables not in ([], [path.stem.casefold()])
