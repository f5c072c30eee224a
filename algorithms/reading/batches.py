"""Turns GDAL's batches into rows. A batch holds numpy's arrays, or pyarrow's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import shapely

from ...core.arraytypes import Array, Bools, Floats, Ints
from ...core.progress import Progress
from ...core.table import Column, Kind
from ..values import packed_points, shapes_from_wkb
from .rows import Rows

FID, WKB = "\1fid", "\1wkb"  # the names of these columns in a batch; no field has such a name

# By the letter for the kind of a numpy type.
_KINDS: dict[str, Kind] = {"i": "integer", "f": "real", "b": "boolean", "M": "date", "O": "text"}


class NotPlain(Exception):
    """The file holds something that QGIS would give differently, so QGIS must read it."""


def batch_rows(batch: Mapping[str, Any], fields: Iterable[str], points: bool | None) -> Rows:
    """The rows of a batch, with shapes: coordinates if `points`, and none if that is None."""
    shapes = None
    if points is not None:
        shapes = _coordinates(batch[WKB]) if points else _shapes(batch[WKB])
    return Rows(np.asarray(batch[FID]), {name: _column(batch[name]) for name in fields}, shapes)


def nulls(array: Any) -> Bools:
    if isinstance(array, np.ndarray):
        return np.ma.getmaskarray(array)
    return np.asarray(array.is_null())


def wkb_types(array: Any) -> Ints:
    """The ISO type of each geometry that is not NULL."""
    data, starts = _wkb_buffer(array)
    if (data[starts] != 1).any():  # big-endian
        raise NotPlain
    codes = _unaligned(data, "<u4")[starts + 1].astype(np.int64)
    return np.where(codes >> 31, (codes & 0xFFFF) + 1000, codes)  # the old flag for Z


def _column(array: Any) -> Column:
    null = nulls(array)
    present = np.asarray(array[~null] if isinstance(array, np.ndarray) else array.drop_null())
    kind = _KINDS.get(present.dtype.kind)
    if kind is None:
        raise NotPlain
    column = Column.of(kind, present, np.zeros(len(present), dtype=bool))
    if null.any():
        column = column.spread(np.flatnonzero(~null), len(null))
        if kind == "text":
            column.values[null] = ""
    return column


def _shapes(array: Any) -> Array:
    if not np.isin(wkb_types(array) % 1000, range(1, 7)).all():
        raise NotPlain  # curves
    shapes = shapes_from_wkb(np.asarray(array).tolist(), Progress())
    if (shapely.is_missing(shapes) != nulls(array)).any():
        raise NotPlain  # such as a ring that is not closed, which QGIS closes
    return shapes


def _coordinates(array: Any) -> Floats:
    data, starts = _wkb_buffer(array)
    found = packed_points(data, len(starts))
    if found is None:
        if (wkb_types(array) % 1000 != 1).any():
            raise NotPlain
        numbers = _unaligned(data, "<f8")
        found = np.column_stack((numbers[starts + 5], numbers[starts + 13]))
    if np.isinf(found).any():  # an invalid geometry, which is for the user's policy to judge
        raise NotPlain
    if len(found) == len(array):
        return found
    xy = np.full((len(array), 2), np.nan)
    xy[~nulls(array)] = found
    return xy


def _wkb_buffer(array: Any) -> tuple[Array, Ints]:
    """The bytes of a binary array, and where each of its values that is not NULL starts."""
    null = nulls(array)
    if null.all():
        return np.zeros(8, np.uint8), np.zeros(0, np.int64)
    if not isinstance(array, np.ndarray):
        _, offsets, data = array.buffers()
        edges = np.frombuffer(offsets, np.int32)[array.offset : array.offset + len(array) + 1]
        return np.frombuffer(data, np.uint8)[edges[0] : edges[-1]], edges[:-1][~null] - edges[0]
    if array.dtype != object:  # all are of one length
        starts = np.arange(len(array), dtype=np.int64) * array.itemsize
        return np.asarray(array).view(np.uint8), starts[~null]
    values = np.asarray(array)[~null].tolist()
    lengths = np.fromiter(map(len, values), np.int64, len(values))
    return np.frombuffer(b"".join(values), np.uint8), np.cumsum(lengths) - lengths


def _unaligned(data: Array, dtype: str) -> Array:
    """A view in which item i is the value that starts at byte i."""
    return np.ndarray((len(data) - np.dtype(dtype).itemsize + 1,), dtype, data, strides=(1,))
