"""Reads a field in the light of the rest of its layer, and logs what it took for no data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ..arraytypes import Floats
from ..errors import TaxonomyError
from ..progress import Progress
from ..table import Source, Table
from ..text import tr
from .fields import Namer, Variable, read_variable
from .nodata import find_no_data, find_no_data_dates
from .numbers import Mark, marks_in

SAMPLE_ROWS = 2000  # of the fields that were not chosen, searched for a decimal mark


class FieldReader:
    """The fields of `table`, which was read from `source`."""

    def __init__(self, source: Source, table: Table, namer: Namer, progress: Progress) -> None:
        self._table = table
        self._namer = namer
        self._progress = progress
        self._other_marks = cache(partial(layer_marks, source, table))

    def variable(self, name: str, category: bool = False, known: Sequence[float] = ()) -> Variable:
        """A field to compare or to predict. `known` are values that it has taken elsewhere."""
        column = self._table.columns[name]
        variable = read_variable(name, column, self._namer, category, self._other_marks)
        if variable.kind in ("date", "datetime"):
            codes = find_no_data_dates(variable.values, known)
            values = without_codes(name, variable.values, codes, self._progress, _day_text)
            return replace(variable, values=values)
        if not variable.is_number:
            return variable
        if column.written is not None and column.written.texts is not None:
            self._warn_if_shown_otherwise(variable, column.values)
        codes = find_no_data(variable.values, known)
        return replace(variable, values=without_codes(name, variable.values, codes, self._progress))

    def amounts(self, name: str) -> Variable:
        """A field of weights or sizes: numbers from zero up, NaN where missing."""
        variable = self.variable(name)
        if not variable.is_number and variable.kind != "boolean":
            raise TaxonomyError(tr("Field “{field}” must hold numbers.").format(field=name))
        negative = np.flatnonzero(variable.values < 0)
        if len(negative):
            message = tr("Field “{field}” must not be negative, but {feature} has {value:g}.")
            row = int(negative[0])
            raise TaxonomyError(
                message.format(field=name, feature=self._namer(row), value=variable.values[row])
            )
        return variable

    def dates(self, name: str) -> Variable:
        """A field of dates, with or without times of day."""
        variable = self.variable(name)
        if variable.kind not in ("date", "datetime") and not np.isnan(variable.values).all():
            message = tr(
                "Field “{field}” must hold dates, such as 2024-03-31 or 2024-03-31 18:30. Make "
                "such a field with the field calculator, for example with make_date()."
            )
            raise TaxonomyError(message.format(field=name))
        return variable

    def _warn_if_shown_otherwise(self, variable: Variable, shown: Floats) -> None:
        differs = np.abs(variable.values) > 2 * np.abs(shown)
        if differs.any():
            row = int(differs.argmax())
            message = tr(
                "QGIS shows {shown:g} in field “{field}” where the file means {meant:g}. The "
                "file's values were used, but a copy of the layer keeps what QGIS shows. To "
                "avoid that, add the file without detecting field types."
            )
            self._progress.warn(
                message.format(field=variable.name, shown=shown[row], meant=variable.values[row])
            )


def layer_marks(source: Source, table: Table) -> set[Mark]:
    """The decimal marks in the fields that were read, and in the first rows of all fields."""
    sample = source.peek(table, np.arange(min(table.size, SAMPLE_ROWS)), as_written=True)
    columns = [column.as_written() for column in (*table.columns.values(), *sample.values())]
    return marks_in(c.values[~c.null].tolist() for c in columns if c.kind == "text")


def _day_text(ticks: float) -> str:
    return str(np.datetime64(int(ticks), "ms").astype("datetime64[D]"))


def without_codes(
    name: str,
    values: Floats,
    codes: list[float],
    progress: Progress,
    text_of: Callable[[float], str] = "{:.10g}".format,
) -> Floats:
    """The values with NaN for these no-data codes, which the log names."""
    for code in codes:
        coded = values == code
        message = tr(
            "In “{field}”, {value} was taken to mean no data, and is missing ({count} of "
            "{size} values)."
        )
        count = np.count_nonzero(coded)
        progress.warn(
            message.format(field=name, value=text_of(code), count=count, size=len(values))
        )
        values = np.where(coded, np.nan, values)
    return values
