"""The record of which rows a read gave, to which every writing path holds what it writes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from qgis.core import QgsFeature

from ...core.arraytypes import Array, Bools, Ints
from ...core.table import Column


@dataclass(frozen=True)
class Rows:
    """Features in the layer's order: their ids, and the values and shapes that were read.

    An id alone does not tell a feature, since views and text files number their rows afresh on
    each read.
    """

    ids: Ints
    columns: dict[str, Column]
    shapes: Array | None  # as in a Table
    skipped: frozenset[int] = frozenset()  # ids with an invalid geometry
    key_order: Ints | None = None  # the Table's rows, if its `fid` is to be a GeoPackage's key
    features: list[QgsFeature] | None = None  # whole, if they were kept for writing

    def __len__(self) -> int:
        return len(self.ids)

    def agree(self, positions: Ints | slice, again: Rows) -> bool:
        """Whether the rows at `positions` are those of a later read, `again`."""
        if not np.array_equal(self.ids[positions], again.ids):
            return False
        for name, column in self.columns.items():
            first = Column(column.kind, column.values[positions], column.null[positions])
            if not _same_values(first, again.columns[name]):
                return False
        return self.shapes is None or _same_shapes(self.shapes[positions], again.shapes)

    def in_layer_order(self, column: Column) -> Column:
        """A column that has a value for each row of the Table."""
        if self.key_order is None or (np.diff(self.key_order) > 0).all():
            return column
        return column.take(np.argsort(self.key_order, kind="stable"))


def joined(parts: list[Rows]) -> Rows:
    """Consecutive blocks of one read as a whole."""
    columns = {
        name: Column(
            column.kind,
            np.concatenate([part.columns[name].values for part in parts]),
            np.concatenate([part.columns[name].null for part in parts]),
        )
        for name, column in parts[0].columns.items()
    }
    shapes = [part.shapes for part in parts if part.shapes is not None]
    ids = np.concatenate([part.ids for part in parts])
    return Rows(ids, columns, np.concatenate(shapes) if shapes else None)


def _same_values(first: Column, second: Column) -> bool:
    if first.kind != second.kind:  # a batch for copying has date-times as text
        return False
    blank = _blank(first)
    if not np.array_equal(blank, _blank(second)):
        return False
    before, after = first.values[~blank], second.values[~blank]
    if np.array_equal(before, after):
        return True
    # A GeoPackage's 32-bit field may hold more digits, which QGIS gives and a batch does not.
    with np.errstate(over="ignore"):
        return first.kind == "real" and np.array_equal(before, after.astype(np.float32))


def _blank(column: Column) -> Bools:
    """GDAL and QGIS differ in whether they take NaN and empty text for NULL."""
    blank: Bools = column.null
    if column.kind == "real":
        blank = blank | np.isnan(column.values)
    elif column.kind == "text":
        blank = blank | (column.values == "")
    return blank


def _same_shapes(first: Array, second: Array | None) -> bool:
    if second is None:
        return False
    if first.ndim == 1:  # by their vertices, as QGIS makes a shapefile's polygons multipolygons
        if not np.array_equal(*map(shapely.get_num_coordinates, (first, second))):
            return False
        first, second = map(shapely.get_coordinates, (first, second))
    return np.array_equal(first, second) or np.array_equal(first, second, equal_nan=True)
