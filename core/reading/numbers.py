"""Reads a column of text as numbers, in one notation and one unit."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto

import numpy as np

from ..arraytypes import Bools, Floats
from ..table import Written
from .forms import MONEY, OPTIONAL_UNIT, WITHHELD, DecimalMark, Form, parse_form
from .spelling import AmbiguousText, Spellings


class Mark(Enum):
    """What a column shows of how its file writes numbers."""

    DECIMAL_POINT = auto()
    DECIMAL_COMMA = auto()
    THOUSANDS_COMMA = auto()


# Gives the marks of the layer's other columns. It is called only in case of doubt.
OtherMarks = Callable[[], set[Mark]]

# What turns digits into Python's notation: a table of replacements, and the bytes to drop.
_TO_PYTHON = {".": (None, b" ',"), ",": (bytes.maketrans(b",", b"."), b" '.")}
# A whole number this many times the typical 1.234 beside it suggests that 1234 was meant.
_OUT_OF_SCALE = 3


class _Reading:
    """A column's forms as they read with one decimal mark: None for those that do not."""

    def __init__(self, column: Spellings, mark: DecimalMark) -> None:
        self.column = column
        self.mark = mark
        self.forms = _in_one_unit([parse_form(form, mark) for form in column.forms], column)
        self.readable = np.array([form is not None for form in self.forms], dtype=bool)
        self.count = int(column.counts[self.readable].sum())

    def rows_where(self, test: Callable[[Form, str], object]) -> Bools:
        """The rows whose form passes a test, which also gets the form's text."""
        pairs = zip(self.forms, self.column.forms, strict=True)
        passed = [form is not None and bool(test(form, text)) for form, text in pairs]
        return np.array(passed, dtype=bool)[self.column.form_of]

    def rows_with_digits(self, pattern: str) -> Bools:
        return self.rows_where(lambda form, text: re.search(pattern, text[form.digits]))

    def numbers(self) -> Floats:
        column = self.column
        numbers = np.full(len(column.texts), np.nan)
        if self.count:
            # map() and one translation of all the text keep Python's loop out of the rows.
            spans = [form.digits if form else slice(0) for form in self.forms]
            span_of_row = map(spans.__getitem__, column.form_of.tolist())
            digits = map(str.__getitem__, column.texts, span_of_row)
            plain = "\n".join(digits).encode().translate(*_TO_PYTHON[self.mark])
            numbers[self.readable[column.form_of]] = np.fromiter(map(float, plain.split()), float)
        return np.where(self.rows_where(lambda form, _: form.negative), -numbers, numbers)

    def strays(self) -> Bools:
        """The forms that are neither numbers nor missing."""
        known: Bools = self.readable | self.column.marks
        if self.count:
            texts = [form.strip() for form in self.column.forms]
            withheld = np.array([WITHHELD.fullmatch(text) is not None for text in texts])
            # Where capitals such as N and S fill most of the column, they are codes.
            capitals = np.array([text in ("F", "N", "S") for text in texts])
            if 2 * self.column.counts[capitals].sum() > len(self.column.texts):
                withheld &= ~capitals
            known |= withheld
        return ~known


def read_numbers(
    texts: Sequence[str] | Spellings,
    written: Written | None = None,
    other_marks: OtherMarks = set,
) -> tuple[Floats, Bools]:
    """The numbers (NaN where missing or unreadable), and which texts are neither.

    The column decides between a decimal point and a decimal comma, then the layer's setting,
    then its other columns. Raises `AmbiguousText` where none of them can.

    >>> read_numbers(["1.200", "3,5 p", "n/a"])[0]
    array([1200. ,    3.5,    nan])
    """
    column = texts if isinstance(texts, Spellings) else Spellings(texts)
    point = _Reading(column, ".")
    comma = _Reading(column, ",")
    reading = point if point.count >= comma.count else comma
    if np.array_equal(point.readable, comma.readable) and not point.strays().any():
        reading = _settle(point, comma, written or Written(), other_marks)
    numbers = reading.numbers()
    unreadable = reading.strays()[column.form_of]
    unreadable |= _fractions_among_percentages(reading, numbers)
    unreadable |= _lower_limits(reading, numbers)
    numbers[unreadable | np.isinf(numbers)] = np.nan
    return numbers, unreadable


def marks_in(columns: Iterable[Sequence[str]]) -> set[Mark]:
    """The marks of those columns that hold numbers and can be read only one way."""
    marks = set()
    for column in map(Spellings, columns):
        point = _Reading(column, ".")
        comma = _Reading(column, ",")
        best = point if point.count > comma.count else comma
        if point.count == comma.count or best.strays().any():
            continue
        marks.add(Mark.DECIMAL_POINT if best is point else Mark.DECIMAL_COMMA)
        if best is point and point.rows_with_digits(",").any():
            marks.add(Mark.THOUSANDS_COMMA)
    return marks


def _in_one_unit(forms: list[Form | None], column: Spellings) -> list[Form | None]:
    """Without the forms whose unit is not the column's."""
    flags = {form.flag for form in forms if form is not None}
    # With a letter on every value, as in 30 s and 2 d, the letters are units, unless they include
    # the commonest flags: estimated and provisional.
    if "" not in flags and not re.search("[ep]", "".join(flags)):
        forms = [form and form._replace(unit=form.unit + form.flag) for form in forms]
    units: Counter[str] = Counter()
    for form, count in zip(forms, column.counts.tolist(), strict=True):
        if form is not None and form.unit:
            units[form.unit] += count
    unit = min(units, key=lambda unit: (-units[unit], unit), default="")
    optional = OPTIONAL_UNIT.fullmatch(unit) is not None
    if not optional and 2 * units.total() <= column.counts[~column.marks].sum():
        unit = ""  # a word on a few values is a remark, or part of a category's name

    def fits(form: Form) -> bool:
        # A flag does not excuse a missing unit: 50p beside £2 is not £50.
        return form.unit == unit or (optional and not form.unit and not form.flag)

    return [form if form is not None and fits(form) else None for form in forms]


def _settle(
    point: _Reading, comma: _Reading, written: Written, other_marks: OtherMarks
) -> _Reading:
    """Chooses for a column in which every point or comma could also part thousands."""
    commas = point.rows_with_digits(",")
    points = point.rows_with_digits(r"\.")
    if not commas.any() and not points.any():
        return point
    if written.decimal_comma:
        return comma
    elsewhere = other_marks()
    if elsewhere == {Mark.DECIMAL_COMMA}:
        return comma
    # Whatever pads 1.2 to 1.200 would also pad 950, so such a column is not plain decimals.
    whole = point.rows_with_digits("^1[01]{0,2}$")
    padded = point.rows_with_digits(r"\..*0$")
    if padded.any() and whole.any():
        raise AmbiguousText(int(padded.argmax()))
    only_points = bool(elsewhere) and Mark.DECIMAL_COMMA not in elsewhere
    if commas.any():
        # A file parted by semicolons may well have 3.5 in one column and mean 1.2 by 1,200.
        if only_points and (Mark.THOUSANDS_COMMA in elsewhere or written.point_is_usual):
            return point
        raise AmbiguousText(int(commas.argmax()))
    if only_points:
        return point
    if elsewhere or not written.point_is_usual or _looks_like_thousands(point, whole, points):
        raise AmbiguousText(int(points.argmax()))
    return point


def _looks_like_thousands(point: _Reading, whole: Bools, points: Bools) -> bool:
    """Money seldom has three decimals, and 950 is out of scale with 1.234."""
    if point.rows_where(lambda form, _: re.search(MONEY, form.unit)).any():
        return True
    if not whole.any():
        return False
    sizes = np.abs(point.numbers())
    return bool(sizes[whole].max() > _OUT_OF_SCALE * np.median(sizes[points]))


def _fractions_among_percentages(reading: _Reading, numbers: Floats) -> Bools:
    """A spreadsheet keeps 5% as 0.05, so beside a typed 7% that is not the number it seems."""
    percent = reading.rows_where(lambda form, _: form.unit == "%")
    if not (np.abs(numbers[percent]) > 1).any():
        return np.zeros_like(percent)
    bare = ~percent & (np.abs(numbers) > 0)
    return bare if (np.abs(numbers[bare]) < 1).all() else np.zeros_like(bare)


def _lower_limits(reading: _Reading, numbers: Floats) -> Bools:
    """The US Census writes 2,500- for "2,500 or less", where an accountant means -2,500."""
    dashed = reading.rows_where(lambda form, text: re.fullmatch(r"1[01,]{2,}-", text.strip()))
    limits = np.unique(-numbers[dashed])
    if len(limits) == 1 and not (numbers[~dashed] < limits[0]).any():
        return dashed
    return np.zeros_like(dashed)
