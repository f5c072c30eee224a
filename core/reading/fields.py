"""Reads a column as numbers, as categories or as keys."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Floats, Ints
from ..errors import TaxonomyError
from ..table import Column, Kind
from ..text import tr
from .codes import as_codes, shown_as_numbers, spelt_like
from .dates import read_dates
from .numbers import OtherMarks, read_numbers
from .spelling import AmbiguousText, Spellings

MOST_LEVELS = 199  # each is an axis, and a field with more holds names rather than categories
# As programs and spreadsheets in several languages write them.
_TRUTHS = dict.fromkeys(["true", "истина", "wahr", "vrai", "verdadero"], 1.0) | dict.fromkeys(
    ["false", "ложь", "falsch", "faux", "falso"], 0.0
)

Namer = Callable[[int], str]  # how messages name the feature in a row


@dataclass(frozen=True)
class Variable:
    """A field as numbers, NaN where missing. For a category they index `levels`."""

    name: str
    kind: Kind
    values: Floats
    levels: list[str] | None = None

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "real")

    def take(self, rows: Ints) -> Variable:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Keys:
    """A field of exact values, such as groups or classes, in sorted order."""

    codes: Ints  # for each row its level, or -1 if it is NULL or blank
    levels: Column  # in the field's own type
    texts: list[str]
    numeric: bool = False  # the layer shows them as numbers

    def texts_like(self, known: list[str]) -> list[str]:
        """The texts to look up among the `known` ones of another layer."""
        return spelt_like(self.texts, known) if self.numeric else self.texts


def read_variable(
    name: str, column: Column, namer: Namer, category: bool = False, other_marks: OtherMarks = set
) -> Variable:
    """A field to compare features on: numbers if it holds numbers, and otherwise a category."""
    if category:
        return _category(name, read_keys(column))
    column = column.as_written()
    if column.kind == "text":
        return _read_text(name, column, namer, other_marks)
    values = column.values
    if column.kind == "date":
        values = values.astype("datetime64[ms]")  # one unit, so that dates match date-times
    numbers = values.astype(float)
    numbers[column.null | np.isinf(numbers)] = np.nan
    return Variable(name, column.kind, numbers)


def _read_text(name: str, column: Column, namer: Namer, other_marks: OtherMarks) -> Variable:
    """Tries true and false, numbers and dates in turn. Other text is a category."""
    spellings = Spellings(np.where(column.null, "", column.values).tolist())
    missing = spellings.marks[spellings.form_of]

    def refusal(message: str, row: int, **more: str) -> TaxonomyError:
        value = column.values[row].strip()
        return TaxonomyError(message.format(field=name, value=value, feature=namer(row), **more))

    truths = _read_truths(spellings)
    if truths is not None:
        return Variable(name, "boolean", truths)
    try:
        numbers, unreadable = read_numbers(spellings, column.written, other_marks)
    except AmbiguousText as ambiguous:
        message = tr(
            "The value “{value}” in field “{field}” ({feature}) can be read two ways: with a "
            "decimal mark or with a thousands separator. Save the numbers without thousands "
            "separators. If the marks are decimal points, convert the field to a number and save "
            "the layer as a GeoPackage. If the file has decimal commas, you can add it as a "
            "delimited text layer with “Decimal separator is comma”."
        )
        raise refusal(message, ambiguous.position) from None
    if not unreadable.any():
        return Variable(name, "real", numbers)
    if not np.isnan(numbers).all():
        row = int(unreadable.argmax())
        message = tr(
            "Field “{field}” holds numbers such as “{example}”, but {feature} has “{value}”. "
            "Correct or clear that value, so that all are numbers in one unit and one notation."
        )
        if row == 0:
            message += " " + tr("If that row holds units or more of the header, delete it.")
        example = column.values[np.isnan(numbers).argmin()].strip()
        raise refusal(f"{message} {_if_codes()}", row, example=example)
    try:
        dates = read_dates(spellings)
    except AmbiguousText as ambiguous:
        message = tr(
            "The date “{value}” in field “{field}” ({feature}) can be read more than one way. "
            "Save the dates as year-month-day, such as 2024-01-31, or convert the field to a date."
        )
        raise refusal(f"{message} {_if_codes()}", ambiguous.position) from None
    if dates is None:
        return _category(name, read_keys(replace(column, null=missing)))
    kind, ticks, unreadable = dates
    if unreadable.any():
        message = tr(
            "Field “{field}” holds dates or times, but {feature} has “{value}”. Correct or clear "
            "that value."
        )
        raise refusal(f"{message} {_if_codes()}", int(unreadable.argmax()))
    return Variable(name, kind, ticks)


def _if_codes() -> str:
    return tr("If the field holds codes, list it under the category fields (CATEGORY_FIELDS).")


def _read_truths(spellings: Spellings) -> Floats | None:
    """0 and 1 if the column holds nothing but true and false."""
    truths = []
    for form, mark in zip(spellings.forms, spellings.marks, strict=True):
        truths.append(np.nan if mark else _TRUTHS.get(form.strip().casefold()))
        if truths[-1] is None:
            return None
    return None if spellings.marks.all() else np.array(truths, dtype=float)[spellings.form_of]


def read_keys(column: Column) -> Keys:
    """Values as they are, but for surrounding spaces: 01 is not 1, and NA is not missing."""
    numeric = shown_as_numbers(column)
    column = as_codes(column)
    codes = np.full(len(column.values), -1, dtype=np.int64)
    present = ~column.null
    if column.kind == "text":
        given = column.values[present].tolist()
        # macOS keeps an accent apart from its letter, and fixed-width exports pad with NUL.
        tidy = {text: unicodedata.normalize("NFC", text.strip("\0").strip()) for text in set(given)}
        texts = sorted(set(tidy.values()) - {""})
        index = {text: code for code, text in enumerate(texts)} | {"": -1}
        codes[present] = [index[tidy[text]] for text in given]
        return Keys(codes, Column.of("text", texts), texts, numeric)
    if column.kind == "real":
        present &= ~np.isnan(column.values)
    values, codes[present] = np.unique(column.values[present], return_inverse=True)
    # A code of 3 must match whether a layer stores it as an integer, a real or text.
    texts = [str(value).removesuffix(".0") for value in values.tolist()]
    return Keys(codes, Column.of(column.kind, values), texts, numeric)


def _category(name: str, keys: Keys) -> Variable:
    """Keys that differ only in case are one level, spelt as the first of them."""
    used = np.unique(keys.codes[keys.codes >= 0]).tolist()
    spelling = {keys.texts[code].casefold(): keys.texts[code] for code in reversed(used)}
    if len(spelling) > MOST_LEVELS:
        message = tr(
            "Field “{field}” has {count} different values, such as “{value}”, which is too many "
            "for a category. Leave it out, or group its values into {most} or fewer."
        )
        raise TaxonomyError(
            message.format(
                field=name, count=len(spelling), value=keys.texts[used[0]], most=MOST_LEVELS
            )
        )
    index = {folded: level for level, folded in enumerate(sorted(spelling))}
    level_of_key = [index.get(text.casefold(), np.nan) for text in keys.texts]
    levels = np.array([*level_of_key, np.nan])  # a code of -1 takes the last
    return Variable(name, "text", levels[keys.codes], [spelling[folded] for folded in index])
