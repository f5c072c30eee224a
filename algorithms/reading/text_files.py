"""Asks QGIS for what it lost on opening a file: the text behind guessed numbers, and the calendar.

With type detection, 1.010 becomes 1.01 even in a file with decimal commas. The same file, opened
once more without detection, still has the text under the same feature ids.
"""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...core.arraytypes import Array, Ints
from ...core.errors import TaxonomyError
from ...core.progress import Progress
from ...core.reading.guessed import may_be_thousands
from ...core.table import Column, Written
from ...core.text import tr

_BATCH = 4096  # features between two looks at the cancel button
_MAC_EPOCH_LAG = np.timedelta64(1462, "D")  # from the 1900 date system to that of 1904
# The settings of a delimited text layer that say how its lines split into fields.
_LAYOUT = {"type", "delimiter", "quote", "escape", "encoding", "skipLines", "useHeader"}
_LAYOUT |= {"trimFields", "skipEmptyFields", "maxFields"}
_PLAINLY_DECIMAL = re.compile(r"\.(\d{1,2}|\d{4,})\s*$")


class _File:
    """The file behind a layer, known by its address alone, so that it outlives the layer."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self.provider: str = layer.providerType()
        self.address: str = layer.source()
        self.format: str = layer.storageType()
        self.edited: bool = layer.isModified()
        self.names: list[str] = layer.dataProvider().fields().names()
        self.is_delimited = self.provider == "delimitedtext"
        self.is_text = self.is_delimited or self.format == "CSV"

    @cached_property
    def _path(self) -> str:
        parts = QgsProviderRegistry.instance().decodeUri(self.provider, self.address)
        return str(parts.get("path", ""))

    @cached_property
    def _settings(self) -> QUrlQuery:
        return QUrlQuery(QUrl.fromEncoded(self.address.encode()))

    def _setting(self, name: str) -> str:
        return str(self._settings.queryItemValue(name, QUrl.ComponentFormattingOption.FullyDecoded))

    @cached_property
    def guesses_types(self) -> bool:
        detects = re.search(r"(?i)option:AUTODETECT_TYPE=(YES|TRUE|ON)", self.address)
        return self.is_delimited or (detects is not None and not self.edited)

    @cached_property
    def notation(self) -> Written:
        declared = Path(f"{self._path}t").is_file()  # a .csvt file
        if self.is_delimited:
            by_commas = self._setting("delimiter") in ("", ",")
            return Written(self._setting("decimalPoint") == ",", by_commas or declared)
        split = QgsVectorLayer(f"{self._path}|option:SEPARATOR=COMMA", "", "ogr").fields().names()
        by_commas = not any(re.search(r"[;\t|]", name) for name in split)
        return Written(point_is_usual=by_commas or declared)

    @cached_property
    def counts_from_1904(self) -> bool:
        """GDAL reads every workbook's dates as counted from 1900."""
        if self.format != "XLSX" or not zipfile.is_zipfile(self._path):
            return False
        with zipfile.ZipFile(self._path) as book:
            settings = book.read("xl/workbook.xml")
        return re.search(rb"""date1904=["'](1|true)""", settings) is not None

    def texts(
        self, names: Sequence[str], ids: Ints | None, progress: Progress
    ) -> Iterator[tuple[int, list[str]]]:
        """The id and the texts of these fields, for the features `ids` or for all."""
        layer = QgsVectorLayer(self._untyped_address(names), "", self.provider)
        indices = [layer.fields().indexOf(name) for name in names]
        if not layer.isValid() or -1 in indices:
            raise _changed(self._path)
        request = QgsFeatureRequest().setSubsetOfAttributes(indices)
        request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
        if ids is not None:
            request.setFilterFids(ids.tolist())
        for count, feature in enumerate(layer.getFeatures(request)):
            if count % _BATCH == 0:
                progress(0)
            yield feature.id(), _texts_of(feature, indices)

    def require_separate_lines(self, progress: Progress) -> None:
        """QGIS ends every line as the first one ends, and runs other lines together.

        That shows as a line break in the last named field, with more cells after it.
        """
        named = [name for name in self.names if not re.fullmatch(r"field_\d+", name)]
        if not self.is_delimited or not named or named[-1] == self.names[-1]:
            return
        beyond = self.names[self.names.index(named[-1]) + 1]
        for line, (last, extra) in self.texts([named[-1], beyond], None, progress):
            if extra and re.search(r"[\r\n]", last):
                message = tr(
                    "“{file}” has mixed line endings, so QGIS runs rows together at line {line}. "
                    "Save it with one kind of line ending, or add it as a vector layer."
                )
                raise TaxonomyError(message.format(file=Path(self._path).name, line=line))

    def _untyped_address(self, names: Sequence[str]) -> str:
        if not self.is_delimited:
            return re.sub(r"(?i)\|option:AUTODETECT_TYPE=\w+|\|subset=.*", "", self.address)
        path, _, query = self.address.partition("?")
        settings = [item for item in query.split("&") if item.partition("=")[0] in _LAYOUT]
        settings += ["detectTypes=no", "geomType=none"]
        # Named one by one as well, to overrule a .csvt file.
        settings += [f"field={bytes(QUrl.toPercentEncoding(name)).decode()}:text" for name in names]
        return f"{path}?{'&'.join(settings)}"


@dataclass(frozen=True)
class _Origin:
    file: _File
    name: str  # in the file: a join may add a prefix
    joined: bool


class TextFiles:
    """The files that a layer's fields come from, its own and those of its joins."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self._origins: dict[str, _Origin] = {}
        self._own = _File(layer)
        for name in self._own.names:
            self._origins[name] = _Origin(self._own, name, joined=False)
        for join in layer.vectorJoins():
            if join.joinLayer() is not None:
                file = _File(join.joinLayer())
                for field in join.joinLayer().dataProvider().fields():
                    origin = _Origin(file, field.name(), joined=True)
                    self._origins.setdefault(join.prefixedFieldName(field), origin)

    def restored(
        self, columns: Mapping[str, Column], ids: Ints, progress: Progress
    ) -> dict[str, Column]:
        """The columns of the features `ids`, with what their files say about them."""
        self._own.require_separate_lines(progress)
        found = dict(columns)
        doubtful: dict[_File, list[str]] = {}
        for name, column in columns.items():
            if name not in self._origins:
                continue
            file = self._origins[name].file
            if column.kind in ("date", "datetime") and file.counts_from_1904:
                found[name] = replace(column, values=column.values + _MAC_EPOCH_LAG)
                progress.warn(_mac_dates_note(name))
            elif file.is_text and column.kind in ("text", "real"):
                found[name] = replace(column, written=file.notation)
                guessed = column.kind == "real" and file.guesses_types
                if guessed and (file.notation.decimal_comma or may_be_thousands(column)):
                    doubtful.setdefault(file, []).append(name)
        for file, names in doubtful.items():
            found |= self._with_texts(file, {name: found[name] for name in names}, ids, progress)
        for name, column in found.items():
            origin = self._origins.get(name)
            if origin and origin.file.guesses_types and column.kind in ("integer", "real"):
                texts = cache(partial(_code_texts, origin, column, ids, progress))
                found[name] = replace(column, guessed_from=texts)
        return found

    def as_text(self, columns: Mapping[str, Column], ids: Ints) -> dict[str, Column]:
        """For a few features: the text in place of every number that was guessed from it."""
        guessed = self._own.is_text and self._own.guesses_types
        reals = [name for name, column in columns.items() if column.kind == "real"]
        names = [name for name in reals if guessed and name in self._own.names]
        found = dict(columns)
        if names:
            rows = dict(self._own.texts(names, ids, Progress()))
            blank = [""] * len(names)
            for index, name in enumerate(names):
                found[name] = Column.of(
                    "text", [rows.get(fid, blank)[index] for fid in ids.tolist()]
                )
        return found

    def _with_texts(
        self, file: _File, columns: dict[str, Column], ids: Ints, progress: Progress
    ) -> dict[str, Column]:
        """Those of the columns whose text does not show plain decimals, with that text."""
        names = [self._origins[name].name for name in columns]
        rows = {}
        in_doubt = set(range(len(names)))
        for fid, cells in file.texts(names, None, progress):
            rows[fid] = cells
            if not file.notation.decimal_comma:
                in_doubt = {at for at in in_doubt if not _PLAINLY_DECIMAL.search(cells[at])}
                if not in_doubt:  # as a rule within the first few lines
                    return {}
        found = {}
        for at, (name, column) in enumerate(columns.items()):
            if at not in in_doubt:
                continue
            if self._origins[name].joined:
                texts = _by_value(name, column, {cells[at] for cells in rows.values()})
            elif rows.keys() >= set(ids.tolist()):
                texts = [rows[fid][at] for fid in ids.tolist()]
            else:
                raise _changed(name)
            written = replace(file.notation, texts=np.array(texts, dtype=object))
            found[name] = replace(column, written=written)
        return found


def _code_texts(origin: _Origin, column: Column, ids: Ints, progress: Progress) -> Array:
    """The text behind each number of a field that is used as codes."""
    rows = {fid: cells[0] for fid, cells in origin.file.texts([origin.name], None, progress)}
    if origin.joined:
        texts = _by_value(origin.name, column, set(rows.values()), as_codes=True)
    elif rows.keys() >= set(ids.tolist()):
        texts = [rows[fid] for fid in ids.tolist()]
    else:
        raise _changed(origin.name)
    return np.array(texts, dtype=object)


def _texts_of(feature: QgsFeature, indices: list[int]) -> list[str]:
    cells = feature.attributes()
    return [str(cells[index]) if cells[index] else "" for index in indices]


def _by_value(name: str, column: Column, texts: set[str], as_codes: bool = False) -> list[str]:
    """The text behind each value of a joined field, whose rows have no ids of their own."""
    text_of: dict[float, str] = {}
    for text in sorted(texts):
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            continue
        other = text_of.setdefault(number, text)
        if ("." in other) != ("." in text) or (as_codes and other.strip() != text.strip()):
            message = tr(
                "In the joined field “{field}”, QGIS reads both “{one}” and “{other}” as "
                "{number:g}. Add the joined file without detecting field types."
            )
            raise TaxonomyError(message.format(field=name, one=other, other=text, number=number))
    return ["" if value is None else text_of.get(float(value), "") for value in column.tolist()]


def _changed(name: str) -> TaxonomyError:
    message = tr("The file behind “{name}” has changed. Reload the layer and run the tool again.")
    return TaxonomyError(message.format(name=name))


def _mac_dates_note(name: str) -> str:
    return tr(
        "The workbook counts dates from 1904, so QGIS shows those in “{field}” four years early. "
        "The true dates were used, but a copy of the layer keeps what QGIS shows."
    ).format(field=name)
