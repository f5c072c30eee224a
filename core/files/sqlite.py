"""What a GeoPackage or another SQLite file holds. Names are given in lower case."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from .paths import sqlite_uri
from .sql_names import names_reached

# The tables that GDAL makes in any GeoPackage. Others may start with "gpkg_" or "rtree_" too.
_GEOPACKAGE_TABLES = {
    "gpkg_contents",
    "gpkg_data_column_constraints",
    "gpkg_data_columns",
    "gpkg_extensions",
    "gpkg_geometry_columns",
    "gpkg_metadata",
    "gpkg_metadata_reference",
    "gpkg_ogr_contents",
    "gpkg_spatial_ref_sys",
    "gpkg_tile_matrix",
    "gpkg_tile_matrix_set",
}
_INDEX_SUFFIXES = ("", "_node", "_parent", "_rowid")

STYLE_TABLE = "layer_styles"  # where QGIS keeps styles
OUR_STYLE = "GeoTaxonomy"  # the name of those that a run saves there


def is_sqlite(path: Path) -> bool:
    # SQLite is asked, since closing a file that was opened without it drops this process's locks.
    return path.is_file() and bool(_rows(path, "SELECT 1 FROM sqlite_master LIMIT 1"))


def holds_only(path: Path, tables: Collection[str]) -> bool:
    """Whether replacing the whole GeoPackage would lose nothing but `tables` and our styles.

    Raises sqlite3.Error if it is no database, or another program is writing to it.
    """
    if not path.exists() or path.stat().st_size == 0:
        return True
    if any(path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-journal")):
        return False
    with closing(sqlite3.connect(sqlite_uri(path, "rw"), uri=True)) as database:
        rows = database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        held = {name.casefold() for (name,) in rows if not name.startswith("sqlite_")}
        database.execute("BEGIN IMMEDIATE")
    replaced = {table.casefold() for table in tables}
    styles = _rows(path, "SELECT f_table_name, styleName FROM layer_styles")
    if styles and all(name == OUR_STYLE and str(of).casefold() in replaced for of, name in styles):
        replaced.add(STYLE_TABLE)
    return held <= _housekeeping(path) | replaced


def is_housekeeping(path: Path, table: str) -> bool:
    """Whether the table is one of the GeoPackage's own, such as another table's index."""
    return table.casefold() in _housekeeping(path) | {STYLE_TABLE}


def is_raster(path: Path, table: str) -> bool:
    rows = _rows(path, "SELECT table_name, data_type FROM gpkg_contents")
    kinds = {name.casefold(): kind for name, kind in rows}
    return kinds.get(table.casefold(), "features") not in ("features", "attributes", "aspatial")


def tables_read(path: Path, table: str | None, query: str) -> set[str]:
    """`table` and whatever it or `query` reads from, through views of any depth.

    SQLite cannot say, as it lacks the spatial functions that a view may call. So a table counts
    as read wherever its name stands as a word.
    """
    listing = "SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view')"
    definitions = {
        name.casefold(): sql if kind == "view" else "" for name, kind, sql in _rows(path, listing)
    }
    own = {table.casefold()} if table else set()
    return own | names_reached([query, *(definitions.get(name, "") for name in own)], definitions)


def _housekeeping(path: Path) -> set[str]:
    columns = _rows(path, "SELECT table_name, column_name FROM gpkg_geometry_columns")
    return _GEOPACKAGE_TABLES | {
        f"rtree_{table}_{column}{suffix}".casefold()
        for table, column in columns
        for suffix in _INDEX_SUFFIXES
    }


def _rows(path: Path, query: str) -> list[tuple[str, ...]]:
    """No rows where there is no such file or table. A locked file raises sqlite3.Error."""
    # Not "ro", which leaves -wal and -shm files behind. A read-only file still opens.
    try:
        with closing(sqlite3.connect(sqlite_uri(path.absolute(), "rw"), uri=True)) as database:
            return database.execute(query).fetchall()
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise
        return []
