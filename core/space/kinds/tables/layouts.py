"""Reads a long or a square table of distances as a list of pairs."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ....arraytypes import Floats, Ints
from ....errors import TaxonomyError
from ....progress import Progress
from ....reading.codes import unpadded
from ....reading.fields import read_keys
from ....reading.headers import read_fields
from ....reading.layer import layer_marks, without_codes
from ....reading.nodata import no_data_distances
from ....reading.numbers import OtherMarks, read_numbers
from ....reading.spelling import AmbiguousText
from ....spec.tool import Values
from ....table import Column, Source
from ....text import tr

# What QGIS's Distance matrix calls the columns of its linear and its summary layouts.
_LINEAR = {"FROM_FIELD": "inputid", "TO_FIELD": "targetid", "DISTANCE_FIELD": "distance"}
_SUMMARY = {"inputid", "mean", "stddev", "min", "max"}
_SHAPEFILE_NAME_BYTES = 10
_ROW_COUNTERS = ("fid", "ogc_fid", "objectid")
_MOST_ID_CANDIDATES = 5  # the other columns may be thousands of features that are not in this run


class Ids:
    """The features' ids. A feature's number is its id's place in the order of text."""

    def __init__(self, texts: Sequence[str], numeric: bool) -> None:
        self.texts = sorted(texts)
        self._numbers = {text: number for number, text in enumerate(self.texts)}
        self._numeric = numeric
        # A table that was made from the layer has 1 for the 01 of the layer's file.
        spellings = Counter(map(unpadded, self.texts)) if numeric else Counter()
        self._unpadded = {
            unpadded(text): number
            for text, number in self._numbers.items()
            if spellings[unpadded(text)] == 1
        }

    def __len__(self) -> int:
        return len(self.texts)

    def find(self, text: str) -> int:
        """The number of the feature with this id, or -1."""
        text = text.strip()
        if self._numeric and "." in text and text not in self._numbers:
            text = text.rstrip("0").removesuffix(".")  # files spell a real 3 as 3.0 or 3.000
        if text in self._numbers:
            return self._numbers[text]
        return self._unpadded.get(unpadded(text), -1)

    def find_all(self, column: Column) -> Ints:
        keys = read_keys(column)
        return np.array([*map(self.find, keys.texts), -1], dtype=np.int64)[keys.codes]

    def pair(self, first: int, second: int) -> dict[str, str]:
        """For messages."""
        return {"first": self.texts[first], "second": self.texts[second]}


@dataclass(frozen=True)
class Pairs:
    """Distances from the features numbered `first` to those numbered `second`."""

    first: Ints
    second: Ints
    distances: Floats

    def take(self, which: Ints) -> Pairs:
        return Pairs(self.first[which], self.second[which], self.distances[which])


def read_pairs(values: Values, ids: Ids, progress: Progress) -> Pairs:
    """The table's distances between the features of `ids`. Missing ones are left out."""
    source: Source = values["DISTANCES"]
    present = {name.casefold(): name for name in source.field_names}
    roles = [values[role] or present.get(name) for role, name in _LINEAR.items()]
    if all(roles):
        pairs = _long(source, list(map(str, roles)), ids, progress)
    elif any(values[role] for role in _LINEAR):
        message = tr(
            "A distance table with one row for each pair needs all three of FROM_FIELD, TO_FIELD "
            "and DISTANCE_FIELD. Choose the rest, or none for a square table."
        )
        raise TaxonomyError(message)
    elif present.keys() >= _SUMMARY:
        message = tr(
            "“{table}” is a summary distance matrix, which has no distances between pairs. Run "
            "“Distance matrix” again with the linear or the standard type."
        )
        raise TaxonomyError(message.format(table=source.name))
    else:
        pairs = _square(source, values["ID_FIELD"], ids, progress)
    codes = no_data_distances(pairs.distances)
    pairs = replace(pairs, distances=without_codes(source.name, pairs.distances, codes, progress))
    return pairs.take(np.flatnonzero(~np.isnan(pairs.distances)))


def _long(source: Source, fields: list[str], ids: Ids, progress: Progress) -> Pairs:
    if len(set(fields)) < len(fields):
        raise TaxonomyError(tr("FROM_FIELD, TO_FIELD and DISTANCE_FIELD must be three fields."))
    table = read_fields(source, fields, False, progress)
    columns = table.columns
    from_field, to_field, distance_field = fields
    first = ids.find_all(columns[from_field])
    second = ids.find_all(columns[to_field])
    rows = np.flatnonzero((first >= 0) & (second >= 0))
    distances = {distance_field: _cells(columns[distance_field], rows)}
    return _pairs(first[rows], second[rows], distances, ids, partial(layer_marks, source, table))


def _square(source: Source, id_field: str | None, ids: Ids, progress: Progress) -> Pairs:
    titles = {name: name for name in source.field_names}
    table = None
    first_row = 0
    if all(re.fullmatch(r"(?i)field_?\d+", name) for name in titles):
        # GDAL takes a header that has numbers in it for the first row of data.
        table = source.read(list(titles), False, progress)
        top = np.arange(table.size)[:1]
        titles = {name: "".join(read_keys(c.take(top)).texts) for name, c in table.columns.items()}
        first_row = 1
    headers = _headers(titles, ids, source.name)
    others = _id_candidates({n: title for n, title in titles.items() if n not in headers}, id_field)
    table = table or source.read([*others, *headers], False, progress)
    columns = table.columns
    for first in (ids.find_all(columns[name]) for name in others):
        rows = first_row + np.flatnonzero(first[first_row:] >= 0)
        if len(rows):
            return _pairs(
                np.tile(first[rows], len(headers)),
                np.repeat(np.array(list(headers.values()), dtype=np.int64), len(rows)),
                {name: _cells(columns[name], rows) for name in headers},
                ids,
                partial(layer_marks, source, table),
            )
    message = tr("The square table “{table}” needs a first column with IDs, such as “{id}”.")
    raise TaxonomyError(message.format(table=source.name, id=ids.texts[0]))


def _id_candidates(titles: dict[str, str], id_field: str | None) -> list[str]:
    """The columns that may hold the ids of a square table's rows, the likeliest first."""

    def rank(name: str) -> int:
        title = titles[name].casefold()
        if title in _ROW_COUNTERS:  # they can pass for ids, so they are the last resort
            return 2
        return 0 if title in ("id", str(id_field).casefold()) else 1

    return sorted(titles, key=rank)[:_MOST_ID_CANDIDATES]


def _headers(titles: dict[str, str], ids: Ids, table: str) -> dict[str, int]:
    """The feature that each column of distances is named after."""
    found = {name: ids.find(title) for name, title in titles.items()}
    stubs = defaultdict(list)
    for number in sorted(set(range(len(ids))) - set(found.values())):
        stub = ids.texts[number].encode()[:_SHAPEFILE_NAME_BYTES].decode(errors="ignore")
        stubs[stub.strip()].append(number)
    for name, title in titles.items():
        if found[name] < 0 and len(stubs[title]) == 1:
            found[name] = stubs[title][0]
        elif found[name] < 0 and stubs[title]:
            message = tr(
                "Column “{field}” of “{table}” is the start of several IDs: a shapefile cuts names "
                "short. Save the distances as a GeoPackage or CSV, or with one row for each pair."
            )
            raise TaxonomyError(message.format(field=title, table=table))
    headers = {name: number for name, number in found.items() if number >= 0}
    if not headers:
        message = tr(
            "No column of “{table}” is named after a feature's ID, such as “{id}”. Check the ID "
            "field. If the table has one row for each pair, choose FROM_FIELD, TO_FIELD and "
            "DISTANCE_FIELD."
        )
        raise TaxonomyError(message.format(table=table, id=ids.texts[0]))
    return headers


def _cells(column: Column, rows: Ints) -> Column:
    """Some of a column's distances, as the file has them."""
    written = column.written and replace(column.written, texts=None)
    return replace(column.as_written().take(rows), written=written, guessed_from=None)


def _pairs(
    first: Ints, second: Ints, columns: dict[str, Column], ids: Ids, marks: OtherMarks
) -> Pairs:
    """`columns`, end to end, hold the distances. All their text decides on one decimal mark."""
    distances = np.full((len(columns), len(first) // len(columns)), np.nan)
    is_text = np.array([column.kind == "text" for column in columns.values()])
    for cells, (name, column) in zip(distances, columns.items(), strict=True):
        if column.kind in ("integer", "real", "boolean", "time"):
            cells[~column.null] = column.values[~column.null].astype(float)
            cells /= 1000 if column.kind == "time" else 1  # a duration counts in seconds
        elif column.kind != "text":
            raise TaxonomyError(tr("Field “{field}” must hold numbers.").format(field=name))
    if is_text.any():
        texts = [column for column in columns.values() if column.kind == "text"]
        joined = Column(
            "text",
            np.concatenate([column.values for column in texts]),
            np.concatenate([column.null for column in texts]),
            texts[0].written,
        )
        at = np.flatnonzero(np.repeat(is_text, distances.shape[1]))
        distances.ravel()[at] = _numbers(joined, first[at], second[at], ids, marks)
    distances[distances == np.inf] = np.nan
    return Pairs(first, second, distances.ravel())


def _numbers(column: Column, first: Ints, second: Ints, ids: Ids, marks: OtherMarks) -> Floats:
    keys = read_keys(column)
    try:
        numbers, unreadable = read_numbers(keys.texts, column.written, marks)
    except AmbiguousText as ambiguous:
        level = ambiguous.position
        message = tr(
            "The distance “{value}” from “{first}” to “{second}” can be read two ways: with a "
            "decimal mark or with a thousands separator. Save the table without such separators."
        )
    else:
        if not unreadable.any():
            return np.append(numbers, np.nan)[keys.codes]
        level = int(unreadable.argmax())
        message = tr(
            "The distance from “{first}” to “{second}” is “{value}”, which is not a number. "
            "Correct that value."
        )
    row = int(np.argmax(keys.codes == level))
    raise TaxonomyError(
        message.format(value=keys.texts[level], **ids.pair(first[row], second[row]))
    )
