"""Changes tables of a GeoPackage or a database file, and no others. Failures raise RuntimeError."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal

from ..datasets import dataset_at
from .saved_styles import save_styles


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


@dataclass(frozen=True)
class OpenCopy:
    """Tables that have been copied into an SQLite file, in a transaction that is still open."""

    path: Path
    dataset: Any
    size: int  # of the file once it is committed, in bytes

    def commit(self) -> None:
        if self.dataset.CommitTransaction() != 0:
            raise RuntimeError(gdal.GetLastErrorMsg())


@contextmanager
def tables_copied(
    tables: Mapping[str, Path], target: Path, styles: Mapping[str, str | None]
) -> Iterator[OpenCopy]:
    """Copies each table and its style into `target`. Leaving without a commit undoes it."""
    with dataset_at(target, "update") as package:
        _keep_readers_out(package)
        if package.StartTransaction() != 0:
            raise RuntimeError(gdal.GetLastErrorMsg())
        for table, path in tables.items():
            _copy(path, package, table)
        if styles:
            save_styles(package, styles)
        size = int(_pragma(package, "page_count")) * int(_pragma(package, "page_size"))
        yield OpenCopy(target, package, size)


def add_tables(
    tables: Mapping[str, Path], draft: Path, driver: str, options: Sequence[str] = ()
) -> None:
    """Copies each table from its file into a draft, which is created if need be."""
    with dataset_at(draft, "update" if draft.exists() else "create", driver, options) as dataset:
        for table, path in tables.items():
            _copy(path, dataset, table)


def add_styles(draft: Path, styles: Mapping[str, str | None]) -> None:
    if any(styles.values()):
        with dataset_at(draft, "update") as package:
            package.StartTransaction()
            save_styles(package, styles)
            package.CommitTransaction()


def _copy(path: Path, target: Any, table: str) -> None:
    # "-gt 0" keeps GDAL from committing part of the way through.
    options = ["-overwrite", "-gt", "0", "-nln", table]
    driver = target.GetDriver().ShortName
    if driver in ("GPKG", "SQLite"):
        options.append("-preserve_fid")
    if driver == "SQLite":
        options += ["-lco", "LAUNDER=NO"]  # which would put every name in lower case
        _unregister(target, table)
        with dataset_at(path, "read") as draft:
            geometry = draft.GetLayer(0).GetGeometryColumn()
        if geometry:
            options += ["-lco", f"GEOMETRY_NAME={geometry}"]
    if not gdal.VectorTranslate(target, str(path), options=options):
        raise RuntimeError(gdal.GetLastErrorMsg())


def _unregister(database: Any, table: str) -> None:
    """GDAL leaves a table with capitals in SpatiaLite's register, and the next gets no index."""
    earlier = database.GetLayerByName(table)
    if earlier is None or not earlier.GetGeometryColumn():
        return
    names = [name.replace("'", "''") for name in (table, earlier.GetGeometryColumn())]
    with database.ExecuteSQL(f"SELECT DiscardGeometryColumn('{names[0]}', '{names[1]}')"):
        pass


def _keep_readers_out(package: Any) -> None:
    """A reader can make a commit fail, by when another file may have had its own."""
    if _pragma(package, "journal_mode") == "wal":  # there readers block nothing
        return
    _pragma(package, "locking_mode = EXCLUSIVE")
    package.ExecuteSQL("BEGIN EXCLUSIVE")
    package.ExecuteSQL("END")  # in this mode the lock stays until the file is closed


def _pragma(package: Any, setting: str) -> str:
    with package.ExecuteSQL(f"PRAGMA {setting}") as rows:
        return str(rows.GetNextFeature().GetField(0))
