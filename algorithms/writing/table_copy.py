"""Copies a GeoPackage table with more columns, in SQL: no row is decoded and no index rebuilt."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from ...core.arraytypes import Floats, Ints
from ...core.progress import Progress
from ...core.table import Column
from ..reading.batches import NotPlain
from ..reading.bulk import PlainFile, confirmed
from ..reading.rows import Rows
from .spatial_index import Leaves, leaves_of

_ROWS = 65_536


def copy_table(
    source: PlainFile,
    target: Path,
    carried: Sequence[str],
    added: Sequence[Column],
    rows: Rows,
    progress: Progress,
    durable: bool = True,
) -> None:
    """Fills the one, empty table of `target`, whose fields are `carried` and then `added`.

    The first carried field must be the key of both tables. The copy is read back, and must hold
    `rows`. Any obstacle raises NotPlain, after which `target` is useless.
    """
    if any(column.kind not in ("integer", "real", "boolean", "text") for column in added):
        raise NotPlain
    try:
        opened = sqlite3.connect(target.as_uri(), uri=True, check_same_thread=False)
        with closing(opened) as database, ThreadPoolExecutor() as threads:
            database.execute("PRAGMA journal_mode = OFF")  # on failure the file is thrown away
            database.execute("PRAGMA synchronous = OFF")
            address = f"{Path(source.path).absolute().as_uri()}?mode=ro"
            database.execute("ATTACH ? AS source", (address,))
            with database:
                table = _copy(database, source.table, carried, added, rows.ids, progress)
            # The rows go to the disk and are read back while their index is being copied.
            if durable:
                database.execute("PRAGMA synchronous = FULL")  # for the last commit
                flushing = threads.submit(_flush, target)
            copy = replace(source, path=str(target), table=table)
            _index_and_check(database, source, copy, rows, threads, progress.part(1, 1))
            database.commit()
            if durable:
                flushing.result()
    except (sqlite3.Error, OSError):  # the other paths report it if it is a fault of the disk
        raise NotPlain from None


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _copy(
    database: sqlite3.Connection,
    theirs: str,
    carried: Sequence[str],
    added: Sequence[Column],
    ids: Ints,
    progress: Progress,
) -> str:
    """Gives the name of the table that it has filled."""
    (ours,) = database.execute("SELECT table_name FROM main.gpkg_contents").fetchone()
    keys = database.execute("SELECT name FROM pragma_table_info(?, 'source') WHERE pk", (theirs,))
    our_shape = database.execute(
        "SELECT column_name, geometry_type_name, srs_id, z, m FROM main.gpkg_geometry_columns"
    ).fetchone()
    their_shape = database.execute(
        "SELECT column_name, geometry_type_name, srs_id, z, m FROM source.gpkg_geometry_columns "
        "WHERE table_name = ?",
        (theirs,),
    ).fetchone()
    # Each geometry holds its CRS's number, so a CRS set on the layer rules out a plain copy.
    if keys.fetchall() != [(carried[0],)] or (our_shape or ())[1:] != (their_shape or ())[1:]:
        raise NotPlain
    (size,) = database.execute(_sql("SELECT count(*) FROM source.{}", theirs)).fetchone()
    if size != len(ids) or (np.diff(ids) <= 0).any():  # invalid geometries were skipped
        raise NotPlain
    triggers = database.execute(
        "SELECT name, sql FROM main.sqlite_master WHERE type = 'trigger' AND tbl_name = ?", (ours,)
    ).fetchall()
    for name, _ in triggers:  # they would index and count row by row
        database.execute(_sql("DROP TRIGGER main.{}", name))

    # GDAL lays a table out as its key, its geometry and then its fields.
    read = [carried[0], *(their_shape or ())[:1], *carried[1:]]
    cells = ", ".join(["{}"] * len(read) + [f"added_{at}()" for at in range(len(added))])
    template = " ".join(("INSERT INTO main.{}", "SELECT", cells, "FROM source.{}"))
    # By the key's own name, since a user's field may be called rowid.
    template += " NOT INDEXED WHERE {} BETWEEN ? AND ? ORDER BY {}"
    insert = _sql(template, ours, *read, theirs, carried[0], carried[0])
    for start in range(0, len(ids), _ROWS):
        progress(start / len(ids))
        rows = np.arange(start, min(start + _ROWS, len(ids)))
        for at, column in enumerate(added):
            database.create_function(f"added_{at}", 0, iter(column.take(rows).tolist()).__next__)
        if database.execute(insert, ids[rows[[0, -1]]].tolist()).rowcount != len(rows):
            raise NotPlain

    database.execute("UPDATE main.gpkg_ogr_contents SET feature_count = ?", (len(ids),))
    for _, definition in triggers:
        database.execute(definition)
    return str(ours)


def _index_and_check(
    database: sqlite3.Connection,
    source: PlainFile,
    copy: PlainFile,
    rows: Rows,
    threads: Executor,
    progress: Progress,
) -> None:
    """Gives the copy its index and extent, and holds it to `rows` and the index to its shapes."""
    shape = database.execute(
        "SELECT column_name, geometry_type_name FROM main.gpkg_geometry_columns"
    ).fetchone()
    if shape is None:
        _read_back(copy, rows, None, progress)
        return
    index = f"rtree_{copy.table}_{shape[0]}"
    indexing = threads.submit(_copy_index, database, source.table, index, threads)
    bounds = _read_back(copy, rows, shape[1] == "POINT", progress)
    ids = rows.ids
    absent = np.isnan(bounds[0])
    if absent.any():
        bounds = bounds[:, ~absent]
        ids = ids[~absent]
    leaves = indexing.result()
    if leaves is None or not leaves.hold(ids, bounds):
        raise NotPlain
    extent = *bounds[:2].min(axis=1), *bounds[2:].max(axis=1)
    database.execute(
        "UPDATE main.gpkg_contents SET (min_x, min_y, max_x, max_y) = (?, ?, ?, ?)", extent
    )


def _copy_index(
    database: sqlite3.Connection, table: str, ours: str, threads: Executor
) -> Leaves | None:
    """The rows keep their ids, so a sound spatial index holds as it is."""
    (column,) = database.execute(
        "SELECT max(column_name) FROM source.gpkg_geometry_columns WHERE table_name = ?", (table,)
    ).fetchone()  # NULL if the table has gone since, and then the copy fails
    # Writing to the file before the commit would lock out the reading back.
    database.execute("PRAGMA cache_spill = OFF")
    theirs = f"rtree_{table}_{column}"
    template = "REPLACE INTO main.{} SELECT * FROM source.{}"
    database.execute(_sql(template, f"{ours}_node", f"{theirs}_node"))
    nodes = database.execute(_sql("SELECT nodeno, data FROM main.{}", f"{ours}_node")).fetchall()
    walking = threads.submit(leaves_of, nodes)
    for part in ("rowid", "parent"):
        database.execute(_sql(template, f"{ours}_{part}", f"{theirs}_{part}"))
    return walking.result()


def _read_back(copy: PlainFile, rows: Rows, points: bool | None, progress: Progress) -> Floats:
    """Holds the copy to `rows`, and gives the bounds of its shapes."""
    with copy.batches(list(rows.columns), points is not None, progress, True) as batches:
        return np.hstack([_bounds(again) for _, _, again in confirmed(batches, rows, points)])


def _bounds(rows: Rows) -> Floats:
    """Four rows: min x, min y, max x and max y."""
    if rows.shapes is None:
        return np.empty((4, 0))
    if rows.shapes.ndim == 2:
        x, y = rows.shapes.T
        return np.array([x, y, x, y])
    return np.ascontiguousarray(shapely.bounds(rows.shapes).T)


def _sql(template: str, *names: str) -> str:
    """A statement with users' names in it, quoted so that they stay names."""
    return template.format(*('"' + name.replace('"', '""') + '"' for name in names))
