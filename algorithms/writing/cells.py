"""Values that a format cannot hold, or would take for formulas: written as text, or refused."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from qgis.core import QgsFeature, QgsField, QgsFields
from qgis.PyQt.QtCore import QByteArray, QMetaType

from ...core.errors import TaxonomyError
from ...core.table import Column
from ...core.text import tr
from .destinations import Destination

_Type = QMetaType.Type
_HOLD_BINARY = ("GPKG", "SQLite", "FlatGeobuf", "OpenFileGDB", "")
_TEXT_BYTES = {"ESRI Shapefile": 254, "MapInfo File": 254}  # longer text is cut in silence
# How a formula starts. A lone sign and a signed number are harmless, and may be a class's name.
_FORMULA = {"CSV": r"(?![+-]\d*[.,]?\d*\Z)\s*[=+@-]", "ODS": "of:="}


def as_plain_text(columns: Mapping[str, Column], destination: Destination) -> dict[str, Column]:
    """The columns that we add, with an apostrophe before what a spreadsheet would calculate."""
    formula, limit = _FORMULA.get(destination.driver), _TEXT_BYTES.get(destination.driver)
    if formula is None and limit is None:
        return dict(columns)

    def plain(text: str) -> str:
        return f"'{text}" if formula and re.match(formula, text) else text

    def shortened(text: str) -> str:
        if limit is None or len(text.encode()) <= limit:
            return text
        return text.encode()[: limit - len("...")].decode(errors="ignore") + "..."

    written = {}
    for name, column in columns.items():
        if column.kind == "text":
            texts = [plain(str(value)) for value in column.values]
            if name == "LABEL":  # our own words, which are no reason to refuse a run
                texts = list(map(shortened, texts))
            column = replace(column, values=Column.of("text", texts).values)
        written[plain(name)] = column
    return written


def fitted(
    features: Iterable[QgsFeature], fields: QgsFields, destination: Destination
) -> tuple[Iterable[QgsFeature], QgsFields]:
    """With JSON and binary fields turned into text where the format has no such type."""
    if destination.path is None and destination.server_table is None:
        return features, fields
    listed = fields.toList()
    as_text = [index for index, field in enumerate(listed) if _needs_text(field, destination)]
    limit = _TEXT_BYTES.get(destination.driver)
    if not as_text and limit is None:
        return features, fields
    new_fields = QgsFields()
    for index, field in enumerate(listed):
        new_fields.append(QgsField(field.name(), _Type.QString) if index in as_text else field)
    texts = [i for i, field in enumerate(new_fields) if field.type() == _Type.QString]

    def converted() -> Iterator[QgsFeature]:
        for feature in features:
            for index in as_text:
                feature.setAttribute(index, _text_of(feature[index]))
            for index in texts:
                cell = feature[index]
                if limit and isinstance(cell, str) and len(cell.encode()) > limit:
                    cause = tr("the format holds at most {limit} bytes of text").format(limit=limit)
                    raise _unfit(listed[index], destination, cause)
            yield feature

    return converted(), new_fields


def require_fit(feature: QgsFeature, fields: QgsFields, destination: Destination) -> None:
    """For a feature that was refused: raises if one of its values is the cause."""
    for field, cell in zip(fields, feature.attributes(), strict=False):
        if field.type() == _Type.QString and 0 < field.length() < len(str(cell or "")):
            cause = tr("a text is longer than the field's {length} characters")
            raise _unfit(field, destination, cause.format(length=field.length()))


def _needs_text(field: QgsField, destination: Destination) -> bool:
    if field.type() == _Type.QByteArray:
        return destination.driver not in _HOLD_BINARY
    if field.type() != _Type.QVariantMap:
        return False
    if destination.server_table is not None:
        return field.typeName().lower() not in ("json", "jsonb", "hstore")
    return not (destination.is_geopackage and field.typeName().upper() == "JSON")


def _text_of(cell: Any) -> str | None:
    if isinstance(cell, QByteArray):
        return bytes(cell).hex().upper()  # as GDAL writes it to a CSV file
    if isinstance(cell, dict | list | str | int | float):
        return json.dumps(
            cell, ensure_ascii=False, default=lambda other: str(other) if other else None
        )
    return None


def _unfit(field: QgsField, destination: Destination, cause: str) -> TaxonomyError:
    message = tr(
        "Field “{field}” cannot be written to {place}: {cause}. Shorten its values, or drop or "
        "widen the field with Refactor Fields. A GeoPackage holds text of any length."
    )
    return TaxonomyError(message.format(field=field.name(), place=destination.place, cause=cause))
