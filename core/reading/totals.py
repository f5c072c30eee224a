"""Finds a spreadsheet's row of totals or averages, which would otherwise pass for a feature.

The numbers point to a few rows, and only the labels of those rows are fetched from the layer.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from ..arraytypes import Bools, Floats
from ..errors import TaxonomyError
from ..progress import Progress
from ..table import Source, Table
from ..text import tr
from .fields import Namer, Variable

_TOTAL = (
    r"\b(?:(?:sub|sous-)?total(?:s|e|es|t)?|totaal|(?:zwischen|gesamt)?sum(?:me|ma|a)?|zusammen"
    r"|(?:ins)?gesamt|ensemble|razem|ogółem|celkem|toplam|итого?|всего|всього|разом|сумма)\b"
    r"|合计|合計|小计|小計|총계|합계"
)
_AVERAGE = (
    r"averages?|avg|mean|median|durchschnitt|mittelwert|moyenne|media|média|promedio|gemiddelde"
    r"|średnia|среднее|в среднем|平均|평균"
)
_MENTIONS_TOTAL = re.compile(rf"(?i).*(?:{_TOTAL}|^all\b).*", re.DOTALL)
# Nothing but the word: Total Garage is a name.
_IS_SUMMARY = re.compile(rf"(?i)\W*(?:grand |overall |общий )?(?:{_TOTAL}|{_AVERAGE})\W*")

_ROUNDING = 1e-3  # relative: the terms may have been rounded after they were added
_EXACT = 1e-9
_FEW_ROWS = 20
_MOSTLY = 0.75  # of the cells in a column of row labels are different
_FEWEST_TERMS = 3
_FEWEST_TERMS_TO_WARN = 6  # 1 + 2 + 3 is 6 by chance
_END_ROWS = 3  # a row of averages is among this many at the top or the bottom
_NEAR_MEAN = 0.5  # standard deviations; an average may be weighted, or be the median


@dataclass(frozen=True)
class _Suspect:
    row: int
    finding: str  # a message with {field} and {feature}
    label: re.Pattern[str]  # what one of its cells must say to confirm it
    warn_if_unlabelled: bool = False
    is_average: bool = False


def check_for_totals(
    source: Source, table: Table, variables: Iterable[Variable], namer: Namer, progress: Progress
) -> None:
    """Stops at a row that sums up others and says so, and warns of a sum that does not say so."""
    if _all_have_shapes(table):
        return
    numbers = [variable for variable in variables if variable.is_number]
    suspects = [
        (variable.name, suspect)
        for variable in numbers
        for suspect in _suspects(variable.values)
        if not has_shape(table, suspect.row)
    ]
    # A place called Media is no row of averages if another of its numbers is beyond all the rest.
    sums = {suspect.row for _, suspect in suspects if not suspect.is_average}
    suspects = [
        (name, suspect)
        for name, suspect in suspects
        if suspect.row in sums or not any(_is_outermost(v.values, suspect.row) for v in numbers)
    ]
    if not suspects:
        return
    # The first rows come too: a word that other rows share is a category, not a row's label.
    rows = sorted({suspect.row for _, suspect in suspects} | set(range(min(table.size, _FEW_ROWS))))
    texts = [c.tolist() for c in source.peek(table, np.array(rows)).values() if c.kind == "text"]
    warning = None
    for name, suspect in suspects:
        message = suspect.finding.format(field=name, feature=namer(suspect.row))
        message += " " + tr("If it is a row of totals or averages, delete it or filter it out.")
        for cells in texts:
            cell = cells[rows.index(suspect.row)] or ""
            shared = suspect.label is _IS_SUMMARY and len(set(cells)) < _MOSTLY * len(cells)
            if suspect.label.fullmatch(cell) and not shared:
                raise TaxonomyError(message)
        if suspect.warn_if_unlabelled:
            warning = warning or message
    if warning:
        progress.warn(warning)


def _suspects(values: Floats) -> Iterator[_Suspect]:
    """The rows whose number could be a summary of other rows."""
    present = ~np.isnan(values)
    terms = np.where(present, values, 0)
    count = int(np.count_nonzero(terms)) - 1
    if count < _FEWEST_TERMS:
        return
    largest = int(np.abs(terms).argmax())
    terms /= terms[largest]  # so that no sum overflows
    total = terms.sum()
    half = int(np.abs(terms - total / 2).argmin())  # with mixed signs the sum is not the largest
    if abs(total - 2 * terms[half]) < _ROUNDING * abs(terms[half]):
        finding = tr("In field “{field}”, {feature} is the sum of all the others.")
        unlikely_by_chance = half == largest and count >= _FEWEST_TERMS_TO_WARN
        yield _Suspect(half, finding, _MENTIONS_TOTAL, unlikely_by_chance)
    elif _is_sum_of_some(terms, largest):
        finding = tr("In field “{field}”, {feature} is the sum of other rows.")
        yield _Suspect(largest, finding, _MENTIONS_TOTAL)
    elif total < 2 + _ROUNDING * count and (terms >= 0).all():  # terms were withheld or left out
        finding = tr("In field “{field}”, {feature} is as large as all the others together.")
        yield _Suspect(largest, finding, _IS_SUMMARY if present.all() else _MENTIONS_TOTAL)
    for row in _end_rows_near_mean(terms, present):
        finding = tr(
            "In field “{field}”, {feature} is near the average, and its label is that of a summary."
        )
        yield _Suspect(row, finding, _IS_SUMMARY, is_average=True)


def _is_outermost(values: Floats, row: int) -> bool:
    """Whether the row's number is beyond all the others, as no average can be."""
    others = np.delete(values, row)
    others = others[~np.isnan(others)]
    if len(others) == 0 or np.isnan(values[row]):
        return False
    return bool(values[row] < others.min() or values[row] > others.max())


def _is_sum_of_some(terms: Floats, row: int) -> bool:
    """Whether a row, scaled to 1, is a subtotal of its neighbours or a total over subtotals."""
    if abs(terms.sum() - 3) < 2 * _ROUNDING:  # the rows, their subtotals and itself
        return True
    for neighbours in (terms[:row][::-1], terms[row + 1 :]):
        misses = np.abs(neighbours.cumsum()[1:] - 1)
        # A long run of small terms comes close to any number by chance, so it must be exact.
        if (misses[:_FEW_ROWS] < _ROUNDING).any() or (misses < _EXACT).any():
            return True
    return False


def _end_rows_near_mean(terms: Floats, present: Bools) -> list[int]:
    rows = np.flatnonzero(present)
    values = terms[rows]
    mean = values.mean()
    reach = _NEAR_MEAN * values.std()
    ends = {*rows[:_END_ROWS].tolist(), *rows[-_END_ROWS:].tolist()}
    return [row for row in sorted(ends) if abs(terms[row] - mean) < reach]


def _all_have_shapes(table: Table) -> bool:
    if table.shapes is None:
        return False
    if table.shapes.ndim == 2:
        return not np.isnan(table.shapes[:, 0]).any()
    return not (shapely.is_missing(table.shapes) | shapely.is_empty(table.shapes)).any()


def has_shape(table: Table, row: int) -> bool:
    """A row with a place on the map is a feature, whatever its values."""
    if table.shapes is None:
        return False
    shape = table.shapes[row]
    if table.shapes.ndim == 2:
        return not np.isnan(shape[0])
    return shape is not None and not shapely.is_empty(shape)
