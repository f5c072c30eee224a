"""Finds a header that was opened as a row of data, below a title or because it holds years."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..errors import TaxonomyError
from ..table import Column, Source, Table
from ..text import tr
from .totals import has_shape

# What GDAL, QGIS and pandas call a column that has no header.
_AUTOMATIC_NAME = re.compile(r"(?i)(field_?|unnamed: )\d+|\d{1,2}")
_NUMBER = re.compile(r"[-+(]?\d[\d\s.,']*(e[-+]?\d+)?\W*", re.IGNORECASE)
_YEAR = re.compile(r"19\d\d|20\d\d")
_ANY_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")  # as data, years go further back than in a header
_CELLS_QUOTED = 6
_TOP_ROWS = 40  # titles, notes and the header are looked for in these
_FEWEST_ROWS_OF_CATEGORIES = 6  # with fewer, a value that occurs once is nothing special

Row = list[str]  # the cells as text, empty for NULL


def check_header(source: Source, table: Table, names: Sequence[str]) -> None:
    """Stops if one of the first rows holds the names of the columns. `names` are those in use."""
    unnamed = any(map(_AUTOMATIC_NAME.fullmatch, names))
    if has_shape(table, 0):
        return
    if not unnamed and not any(_starts_with_year(table.columns[name]) for name in names):
        return
    top = source.peek(table, np.arange(min(table.size, _TOP_ROWS)))
    rows = [list(cells) for cells in zip(*map(_cells, top.values()), strict=True)]
    # Titles and notes are narrower than the table. A header may lack its first cell.
    widths = [len([cell for cell in row[1:] if cell]) for row in rows]
    if len(rows) < 2 or max(widths) == 0:
        return
    at = next(index for index, width in enumerate(widths) if 2 * width > max(widths))
    header = rows[at]
    body = [row for row in rows[at + 1 :] if any(row)]
    if unnamed:
        titled = any(map(any, rows[:at])) or _title_became_names(source.field_names)
        found = _numbers_name_columns(header, body, titled) or _words_name_columns(header, body)
    else:
        found = _is_second_header_row(header, body)
    if body and found:
        message = tr(
            "Feature {number} of “{layer}” ({cells}) seems to be the header row, not data. Delete "
            "any title rows above it, or skip them when you add the layer, so that one row names "
            "the columns. If a workbook's fields are still called Field1, Field2 and so on, add "
            "it with the option HEADERS set to FORCE."
        )
        cells = ", ".join([cell for cell in header if cell][:_CELLS_QUOTED])
        raise TaxonomyError(message.format(number=at + 1, layer=source.name, cells=cells))


def _cells(column: Column) -> list[str]:
    return [
        "" if cell is None else str(cell).strip().removesuffix(".0") for cell in column.tolist()
    ]


def _starts_with_year(column: Column) -> bool:
    top = column.take(np.arange(min(len(column.values), _TOP_ROWS)))
    return _YEAR.fullmatch(next(filter(None, _cells(top)), "")) is not None


def _title_became_names(field_names: list[str]) -> bool:
    first, *others = map(_AUTOMATIC_NAME.fullmatch, field_names)
    return not first and all(others)


def _numbers(row: Row) -> list[str]:
    return [cell for cell in row if _NUMBER.fullmatch(cell)]


def _all_years(row: Row, year: re.Pattern[str] = _YEAR) -> bool:
    numbers = _numbers(row)
    return bool(numbers) and all(map(year.fullmatch, numbers))


def _steps(row: Row) -> list[int]:
    """The differences between neighbouring numbers, if all are whole."""
    numbers = _numbers(row)
    if not all(map(str.isdecimal, numbers)):
        return []
    return [int(right) - int(left) for left, right in pairwise(numbers)]


def _numbers_name_columns(header: Row, body: list[Row], titled: bool) -> bool:
    """Years, or a series such as months or ages, above rows that are not like that."""

    def is_series(row: Row) -> bool:
        steps = _steps(row)
        fewest_steps = 1 if titled else 2  # any two rising numbers are a series
        return len(steps) >= fewest_steps and len(set(steps)) == 1 and steps[0] > 0

    if _all_years(header):
        return 2 * len([row for row in body if _all_years(row)]) < len(body)
    has_labels = len(_numbers(header)) < len(header)  # a bare matrix may well start with 1, 2, 3
    alike = [row for row in body if _steps(row) == _steps(header)]
    return has_labels and is_series(header) and not alike


def _words_name_columns(header: Row, body: list[Row]) -> bool:
    """A word above each column of numbers, or, with no numbers, words that never come again."""
    columns = [[cell for cell in cells if cell] for cells in zip(*body, strict=True)]
    pairs = [(name, cells) for name, cells in zip(header, columns, strict=False) if name and cells]
    above_numbers = [name for name, cells in pairs if 2 * len(_numbers(cells)) > len(cells)]
    if above_numbers:
        words = [name for name in above_numbers if re.search(r"[^\W\d]{3}", name)]
        others = [name for name in _numbers(above_numbers) if not _YEAR.fullmatch(name)]
        return bool(words) and not others and len(set(words)) == len(words)
    if len(body) < _FEWEST_ROWS_OF_CATEGORIES or any(name in cells for name, cells in pairs):
        return False
    return any(min(map(cells.count, cells)) > 1 for _, cells in pairs)


def _is_second_header_row(header: Row, body: list[Row]) -> bool:
    """Below proper names only a clear case counts: 2019, 2020, or years with no row label."""
    if not _all_years(header) or any(map(_all_years, body)):
        return False
    if 2 * len([row for row in body if _all_years(row, _ANY_YEAR)]) > len(body):
        return False
    unlabelled = not header[0] and all(row[0] for row in body)
    return unlabelled or set(_steps(header)) == {1}
