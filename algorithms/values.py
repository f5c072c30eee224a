"""Attribute values and geometry, between QGIS and the core's columns."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import shapely
from qgis.core import (
    NULL,
    Qgis,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsPolyhedralSurface,
    QgsUnsetAttributeValue,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QTime

from ..core.arraytypes import Array, Floats
from ..core.progress import Progress
from ..core.table import Column, Kind

_Type = QMetaType.Type
_TYPES: dict[Kind, Any] = {
    "integer": _Type.LongLong,
    "real": _Type.Double,
    "boolean": _Type.Bool,
    "text": _Type.QString,
    "date": _Type.QDate,
    "datetime": _Type.QDateTime,
    "time": _Type.QTime,
}
_KINDS: dict[int, Kind] = {int(meta): kind for kind, meta in _TYPES.items()} | {
    int(meta): "integer" for meta in (_Type.Int, _Type.UInt, _Type.ULongLong)
}
_POINT = np.dtype([("little_endian", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])  # WKB
_POINT_TYPES = {21: (1,), 29: (1001, 2001), 37: (3001,)}  # by bytes: flat, with Z or M, with both
_EPOCH = QDate(1970, 1, 1)
_PLAIN_TYPES = frozenset(
    getattr(Qgis.WkbType, multi + kind)
    for multi in ("", "Multi")
    for kind in ("Point", "LineString", "Polygon")
)


def kind_of(field: QgsField) -> Kind:
    return _KINDS.get(int(field.type()), "text")


def column_from_qgis(field: QgsField, cells: list[Any]) -> Column:
    kind = kind_of(field)
    nulls = {type(None), type(NULL), QgsUnsetAttributeValue}
    if kind != "text":
        nulls.add(str)  # the key of an unsaved feature reads "Autogenerate"
    if kind in ("date", "datetime", "time"):
        cells = [None if type(cell) in nulls else _ticks(cell, kind) for cell in cells]
    null = np.fromiter(map(nulls.__contains__, map(type, cells)), dtype=bool, count=len(cells))
    for row in np.flatnonzero(null).tolist():
        cells[row] = "" if kind == "text" else 0
    return Column.of(kind, list(map(str, cells)) if kind == "text" else cells, null)


def without_placeholders(fields: list[QgsField], cells: list[Any]) -> list[Any]:
    """An unsaved feature's attributes, with NULL where the provider has yet to put a value."""
    return [
        None
        if isinstance(cell, QgsUnsetAttributeValue) or (isinstance(cell, str) and field.isNumeric())
        else cell
        for field, cell in zip(fields, cells, strict=True)
    ]


def _ticks(cell: Any, kind: Kind) -> int | None:
    if not cell.isValid():
        return None
    if kind == "date":
        return int(_EPOCH.daysTo(cell))
    if kind == "time":
        return int(cell.msecsSinceStartOfDay())
    if cell.timeSpec() == Qt.TimeSpec.LocalTime:  # no zone given: this computer's must not count
        cell = QDateTime(cell.date(), cell.time(), Qt.TimeSpec.UTC)
    return int(cell.toMSecsSinceEpoch())


def shapes_from_qgis(features: list[QgsFeature], single_points: bool) -> Array:
    """The features' shapes as a Table has them."""
    if single_points:
        wkb = b"".join(map(bytes, map(QgsGeometry.asWkb, map(QgsFeature.geometry, features))))
        xy = packed_points(np.frombuffer(wkb, np.uint8), len(features))
        if xy is None:
            xy = np.array([_point(feature.geometry()) for feature in features]).reshape(-1, 2)
        return xy
    return shapes_from_wkb([_straight_wkb(feature.geometry()) for feature in features], Progress())


def packed_points(wkb: Array, count: int) -> Floats | None:
    """The usual case, read at once: bytes that are `count` points of one type, and nothing else."""
    size = len(wkb) // max(count, 1)
    if size not in _POINT_TYPES or size * count != len(wkb):
        return None
    points = np.ndarray((count,), _POINT, wkb, strides=(size,))
    if (points["little_endian"] != 1).any():
        return None
    if not any((points["type"] == code).all() for code in _POINT_TYPES[size]):
        return None
    return np.column_stack((points["x"], points["y"]))


def _point(geometry: QgsGeometry) -> tuple[float, float]:
    point = geometry.constGet()  # asPoint() would read POINT EMPTY as (0, 0)
    try:
        return point.x(), point.y()
    except AttributeError:  # no geometry, or another kind than the layer declares
        if geometry.isEmpty():
            return math.nan, math.nan
        return _point(geometry.centroid())


def _straight_wkb(geometry: QgsGeometry) -> bytes | None:
    """WKB that shapely can read: flat, and with curves as short segments."""
    if geometry.isEmpty():
        return None
    kind = geometry.wkbType()
    if kind not in _PLAIN_TYPES:
        shape = geometry.constGet().segmentize()
        if isinstance(shape, QgsPolyhedralSurface):
            shape = shape.toMultiPolygon()
        shape.dropZValue()
        shape.dropMValue()
        geometry = QgsGeometry(shape)
    return bytes(geometry.asWkb())


def shapes_from_wkb(wkb: Any, progress: Progress) -> Array:
    shapes = np.empty(len(wkb), dtype=object)
    shapes[:] = wkb
    for start in range(0, len(shapes), 50_000):
        progress(start / len(shapes))
        block = slice(start, start + 50_000)
        shapes[block] = shapely.from_wkb(shapes[block], on_invalid="ignore")
    return shapes


def field_for(name: str, column: Column) -> QgsField:
    if column.kind == "integer" and np.abs(column.values).max(initial=0) < 10**9:
        return QgsField(name, _Type.Int)
    return QgsField(name, _TYPES[column.kind])


def cells_for_qgis(column: Column) -> list[Any]:
    """Python and Qt values: a numpy scalar as an attribute would drop its feature."""
    cells = column.tolist()
    if column.kind == "time":
        ticks = column.values.astype(np.int64).tolist()
        return [
            None if cell is None else QTime.fromMSecsSinceStartOfDay(tick)
            for cell, tick in zip(cells, ticks, strict=True)
        ]
    if column.kind in ("date", "datetime"):
        convert = QDate if column.kind == "date" else QDateTime
        return [None if cell is None else convert(cell) for cell in cells]
    return cells
