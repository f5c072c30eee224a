"""Changes a GeoPackage without touching its other tables. Failures raise RuntimeError."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

from osgeo import gdal

from .datasets import dataset_at

_HOUSEKEEPING = ("gpkg_", "rtree_", "sqlite_")


def must_be_kept(path: Path, replaced: Collection[str]) -> bool:
    """Whether the file holds more than the tables to be replaced, or is open somewhere."""
    if not path.exists() or path.stat().st_size == 0:
        return False
    if any(path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-journal")):
        return True
    try:
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute(
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
            )
            tables = {name.casefold() for (name,) in rows if not name.startswith(_HOUSEKEEPING)}
            database.execute("BEGIN IMMEDIATE")  # fails if another program is writing
    except sqlite3.Error as error:
        raise RuntimeError(error) from None
    return bool(tables - {name.casefold() for name in replaced})


def is_raster(path: Path, table: str) -> bool:
    query = "SELECT data_type FROM gpkg_contents WHERE lower(table_name) = lower(?)"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            found = database.execute(query, (table,)).fetchone()
    except sqlite3.Error:  # no such file, or a fault that writing will report
        return False
    return found is not None and found[0] not in ("features", "attributes", "aspatial")


def clear_geometries(path: Path, keys: Collection[int]) -> None:
    """Sets the geometry of some rows of the file's one table to NULL."""
    with dataset_at(path, "update") as package:
        table = package.GetLayer(0)
        package.StartTransaction()
        for key in keys:
            row = table.GetFeature(key)
            row.SetGeometry(None)
            table.SetFeature(row)
        package.CommitTransaction()


def copy_tables(tables: Mapping[str, Path], target: Path) -> None:
    """Copies each table from its file into `target`: all of them, or none."""
    with dataset_at(target, "update") as package:
        if package.StartTransaction() != 0:
            raise RuntimeError(gdal.GetLastErrorMsg())
        for table, path in tables.items():
            # "-gt 0" keeps GDAL from committing part of the way through.
            options = ["-overwrite", "-gt", "0", "-preserve_fid", "-nln", table]
            if not gdal.VectorTranslate(package, str(path), options=options):
                raise RuntimeError(gdal.GetLastErrorMsg())
        if package.CommitTransaction() != 0:
            raise RuntimeError(gdal.GetLastErrorMsg())
