"""Copies a GeoPackage table with more columns, in SQL: no row is decoded and no index rebuilt."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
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
from .spatial_index import index_holds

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
        with closing(sqlite3.connect(target.as_uri(), uri=True)) as database:
            database.execute("PRAGMA journal_mode = OFF")  # on failure the file is thrown away
            if not durable:
                database.execute("PRAGMA synchronous = OFF")
            address = f"{Path(source.path).absolute().as_uri()}?mode=ro"
            database.execute("ATTACH ? AS source", (address,))
            with database:
                table = _copy(database, source.table, carried, added, rows.ids, progress)
            with database:
                _check(database, replace(source, path=str(target), table=table), rows, progress)
    except sqlite3.Error:  # the other paths report it if it is a fault of the disk
        raise NotPlain from None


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

    if our_shape is not None:  # the rows keep their ids, so a sound spatial index holds as it is
        for part in ("node", "rowid", "parent"):
            names = f"rtree_{ours}_{our_shape[0]}_{part}", f"rtree_{theirs}_{their_shape[0]}_{part}"
            database.execute(_sql("REPLACE INTO main.{} SELECT * FROM source.{}", *names))
    database.execute("UPDATE main.gpkg_ogr_contents SET feature_count = ?", (len(ids),))
    for _, definition in triggers:
        database.execute(definition)
    return str(ours)


def _check(database: sqlite3.Connection, copy: PlainFile, rows: Rows, progress: Progress) -> None:
    """Holds the copy to `rows` and its index to its shapes, and gives it their extent."""
    shape = database.execute(
        "SELECT column_name, geometry_type_name FROM main.gpkg_geometry_columns"
    ).fetchone()
    points = None if shape is None else shape[1] == "POINT"
    with copy.batches(list(rows.columns), shape is not None, progress.part(1, 1), True) as batches:
        parts = [_bounds(again) for _, _, again in confirmed(batches, rows, points)]
    if shape is None:
        return
    bounds, ids = np.concatenate(parts, axis=1), rows.ids
    absent = np.isnan(bounds[0])
    if absent.any():
        bounds, ids = bounds[:, ~absent], ids[~absent]
    nodes = _sql("SELECT nodeno, data FROM main.{}", f"rtree_{copy.table}_{shape[0]}_node")
    if len(ids) == 0 or not index_holds(database.execute(nodes).fetchall(), ids, bounds):
        raise NotPlain
    extent = *bounds[:2].min(axis=1), *bounds[2:].max(axis=1)
    database.execute(
        "UPDATE main.gpkg_contents SET (min_x, min_y, max_x, max_y) = (?, ?, ?, ?)", extent
    )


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
