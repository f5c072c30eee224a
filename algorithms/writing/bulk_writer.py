"""Writes Arrow batches to a GeoPackage whose empty table QGIS has laid out."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from osgeo import gdal, ogr

from ...core.progress import Progress
from ...core.table import Column, Table
from ..datasets import dataset_at
from ..reading.batches import WKB, NotPlain, wkb_types
from ..reading.bulk import confirmed
from ..reading.rows import Rows

Batch = tuple[list[Any], Any]  # an Arrow array for each field, and one of WKB or None

_ROWS = 65_536
# The staged file is thrown away if anything fails, so it needs no journal. The cache (in MB)
# more than halves the time of writing the spatial index.
_UNGUARDED = {"OGR_SQLITE_JOURNAL": "OFF", "OGR_SQLITE_CACHE": "64"}


def fill_geopackage(path: Path, names: Sequence[str], batches: Iterable[Batch]) -> None:
    """Fills the file's one table, whose fields are `names`. Failures raise RuntimeError."""
    import pyarrow

    # A table made afresh gets its spatial index built on another thread, as the rows arrive.
    template = path.replace(path.with_name(f"template-{path.name}"))
    try:
        with gdal.config_options(_UNGUARDED), dataset_at(path, "create") as package:
            layer = _table_like(template, package)
            key, geometry = layer.GetFIDColumn(), layer.GetGeometryColumn()
            options = [f"FID={key}"] if key in names else []
            if geometry:
                options.append(f"GEOMETRY_NAME={geometry}")
            package.StartTransaction()
            for arrays, wkb in batches:
                columns = dict(zip(names, arrays, strict=True))
                if geometry:
                    columns[geometry] = _of_type(wkb, layer.GetGeomType())
                layer.WritePyArrow(pyarrow.record_batch(columns), options=options)
            package.CommitTransaction()
    finally:
        template.unlink()


def extended_batches(
    batches: Iterable[Mapping[str, Any]], names: Sequence[str], rows: Rows, added: Sequence[Column]
) -> Iterator[Batch]:
    """A file's batches, which must hold `rows`, with more columns."""
    points = None if rows.shapes is None else rows.shapes.ndim == 2
    for batch, place, _ in confirmed(batches, rows, points):
        yield [*map(batch.get, names), *(_array(column, place) for column in added)], batch.get(WKB)


def table_batches(table: Table, progress: Progress) -> Iterator[Batch]:
    import pyarrow

    for start in range(0, table.size, _ROWS):
        progress(start / table.size)
        rows, wkb = slice(start, start + _ROWS), None
        if table.shapes is not None:
            wkb = pyarrow.array(table_wkb(table, rows), pyarrow.binary())
        yield [_array(column, rows) for column in table.columns.values()], wkb


def table_wkb(table: Table, rows: slice) -> Any:
    """The WKB of some rows, with None where there is no geometry."""
    shapes: Any = np.full(table.size, None) if table.shapes is None else table.shapes
    shapes = shapes[rows]
    if shapes.ndim == 2:
        shapes = np.where(np.isnan(shapes[:, 0]), None, shapely.points(shapes))
    return shapely.to_wkb(shapes, byte_order=1)


def _table_like(template: Path, package: Any) -> Any:
    with dataset_at(template, "read") as source:
        model = source.GetLayer(0)
        options = [f"FID={model.GetFIDColumn()}"]
        if model.GetGeometryColumn():
            options.append(f"GEOMETRY_NAME={model.GetGeometryColumn()}")
        layer = package.CreateLayer(
            model.GetName(), model.GetSpatialRef(), model.GetGeomType(), options
        )
        layer.CreateFields(model.schema)
        return layer


def _array(column: Column, rows: slice) -> Any:
    import pyarrow

    if column.kind in ("datetime", "time"):  # QGIS has its own way of writing these
        raise NotPlain
    values, null = column.values[rows], column.null[rows]
    if column.kind == "text":
        return pyarrow.array(values, pyarrow.string(), mask=null)
    if column.kind == "integer" and np.abs(values).max(initial=0) < 2**31:
        values = values.astype(np.int32)
    return pyarrow.array(values, mask=null)


def _of_type(wkb: Any, declared: int) -> Any:
    """Single parts become multi-parts where the layer says so, as QGIS does for shapefiles."""
    import pyarrow

    wanted = ogr.GT_Flatten(declared) + 1000 * ogr.GT_HasZ(declared) + 2000 * ogr.GT_HasM(declared)
    types = wkb_types(wkb)
    if (types == wanted).all():
        return wkb
    if wanted % 1000 not in (4, 5, 6) or not np.isin(types, (wanted, wanted - 3)).all():
        raise NotPlain
    import pyarrow.compute

    single = np.zeros(len(wkb), dtype=bool)
    single[wkb.is_valid().to_numpy(zero_copy_only=False)] = types != wanted
    header = pyarrow.compute.if_else(single, struct.pack("<BII", 1, wanted, 1), b"")
    return pyarrow.compute.binary_join_element_wise(header, wkb, b"")
