"""Writes the core's columns and tables to a destination, by the quickest path that is right."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import cast

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsFields,
    QgsWkbTypes,
)

from ...core.names import free_names
from ...core.progress import Progress
from ...core.table import Column, Result, Table
from ...core.text import tr
from ..dependencies import pyarrow_available
from ..reading import bulk
from ..reading.batches import NotPlain
from ..reading.reader import LayerSource
from ..reading.rows import Rows
from ..values import field_for
from .bulk_writer import Batch, extended_batches, fill_geopackage, table_batches
from .features import extended_features, table_features
from .sink import Layout, Sink
from .staging import failures_at
from .table_copy import copy_table
from .temporary import write_temporary

_WKB_TYPES = {
    None: Qgis.WkbType.NoGeometry,
    "point": Qgis.WkbType.Point,
    "line": Qgis.WkbType.LineString,
    "polygon": Qgis.WkbType.MultiPolygon,
}


def write_features(
    sink: Sink, source: LayerSource, result: Result, progress: Progress
) -> dict[str, str]:
    """The very rows that were classified, with the added columns. Gives those their real names."""
    rows = cast(Rows, result.record)
    fields, names = _fields(sink, source.fields.toList(), result.added, progress)
    layout = Layout(fields, source.wkb_type, source.qgis_crs, rows.key_order is not None)
    columns = [rows.in_layer_order(column) for column in result.added.values()]
    plain, carried, ids = source.plain, source.field_names, rows.ids
    if plain is not None and plain.is_geopackage and [source.fid_field] == carried[:1]:
        with suppress(NotPlain):
            if layout.keep_fid:
                copy_table(plain, sink.empty_table(layout), carried, columns, rows, progress)
                sink.check(len(ids))
                return names
            if sink.destination.path is None:

                def copy_into(path: Path, copying: Progress) -> None:
                    copy_table(plain, path, carried, columns, rows, copying, durable=False)

                write_temporary(sink, layout, ids, copy_into, progress)
                return names
    if plain is not None and sink.destination.is_geopackage and pyarrow_available():
        located = source.geometry is not None
        with suppress(NotPlain), plain.batches(carried, located, progress) as read:
            _write_batches(sink, extended_batches(read, carried, rows, columns), layout, len(ids))
            return names
    sink.write(extended_features(source, rows, columns, progress), layout)
    return _as_written(sink, names)


def write_table(
    sink: Sink, table: Table, crs: QgsCoordinateReferenceSystem, progress: Progress
) -> dict[str, str]:
    """Gives the real name of each column."""
    fields, names = _fields(sink, [], table.columns, progress)
    layout = Layout(fields, _wkb_type(table), crs, keep_fid=False)
    large = table.size >= bulk.FEWEST_FEATURES
    if large and sink.destination.is_geopackage and pyarrow_available():
        with suppress(NotPlain):
            _write_batches(sink, table_batches(table, progress), layout, table.size)
            return names
    sink.write(table_features(table, QgsWkbTypes.isMultiType(layout.wkb_type), progress), layout)
    return _as_written(sink, names)


def _fields(
    sink: Sink, carried: list[QgsField], columns: Mapping[str, Column], progress: Progress
) -> tuple[QgsFields, dict[str, str]]:
    wanted = [*map(QgsField, carried), *(field_for(*item) for item in columns.items())]
    names = free_names([field.name() for field in wanted], limit=sink.destination.name_limit)
    fields, output = QgsFields(), sink.destination.output.label
    for field, name in zip(wanted, names, strict=True):
        if name != field.name():
            message = tr("Field “{field}” is written as “{name}” in “{output}”.")
            progress.info(message.format(field=field.name(), name=name, output=output))
            field.setName(name)
        fields.append(field)
    return fields, dict(zip(columns, names[len(carried) :], strict=True))


def _as_written(sink: Sink, names: dict[str, str]) -> dict[str, str]:
    """Some formats change names on their own. Ours are the last fields of the file."""
    written = sink.written_names
    if len(written) < len(names) or set(names.values()) <= set(written):
        return names
    return dict(zip(names, written[-len(names) :], strict=True))


def _write_batches(sink: Sink, batches: Iterable[Batch], layout: Layout, count: int) -> None:
    path = sink.empty_table(layout)
    with failures_at(sink.place):
        fill_geopackage(path, layout.fields.names(), batches)
    sink.check(count)


def _wkb_type(table: Table) -> Qgis.WkbType:
    if table.geometry == "line" and (shapely.get_num_geometries(table.shapes) > 1).any():
        return Qgis.WkbType.MultiLineString  # some are split at the antimeridian
    return _WKB_TYPES[table.geometry]
