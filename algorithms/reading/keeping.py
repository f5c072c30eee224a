"""Keeps the features that a run reads, so that it can write those very features.

That is quicker than reading them again, and right even where a second read would differ, as with
a virtual field of `rand()` or `now()`.
"""

from __future__ import annotations

from qgis.core import QgsFeature

MOST_BYTES = 2**30  # a larger layer is read again, and compared with the first read
_BYTES_A_FEATURE = 400  # its Python object and QGIS's own, without values or vertices
_BYTES_A_CELL = 16  # a QVariant


def may_fit(feature_count: int, field_count: int) -> bool:
    return feature_count * (_BYTES_A_FEATURE + _BYTES_A_CELL * field_count) <= MOST_BYTES


class Keeper:
    """`features` turns to None once they take too much memory."""

    def __init__(self, wanted: bool) -> None:
        self.features: list[QgsFeature] | None = [] if wanted else None
        self._bytes = 0

    def add(self, block: list[QgsFeature]) -> None:
        if self.features is None or not block:
            return
        self.features += block
        self._bytes += len(block) * _size(block[0])  # measuring each would cost as much as reading
        if self._bytes > MOST_BYTES:
            self.features = None


def _size(feature: QgsFeature) -> int:
    cells = feature.attributes()
    text_bytes = sum(2 * len(cell) for cell in cells if isinstance(cell, str))  # in UTF-16
    shape_bytes: int = feature.geometry().wkbSize()
    return _BYTES_A_FEATURE + _BYTES_A_CELL * len(cells) + text_bytes + shape_bytes
