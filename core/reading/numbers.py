"""Reads numbers from text as people write them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arraytypes import Bools, Floats
from .spelling import Spellings

_SIGN = r"[$¢£¥֏฿\u20a0-\u20c0]"
_MONEY = rf"[A-Z]{{0,3}}{_SIGN}|(?:USD|EUR|GBP|CHF|RUB|JPY|CNY|INR|CAD|AUD|UAH|PLN)"
_LETTER = r"(?:[^\W\d_]|[°℃℉/㎡])"
# The forms have 1 for the 2 of km2.
_UNIT = rf"[%‰]|{_SIGN}?(?:{_LETTER}(?:{_LETTER}|[. ](?={_LETTER})){{0,15}}(?:(?<=m)1|\.)?)?"
# These may stand on some values only: 5 beside $7 is 5 dollars, but 5 beside 7k is not 5k.
_OPTIONAL_UNIT = re.compile(rf"[%‰]|{_MONEY}")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"1[01]{{0,2}}(?:[ '{thousands}][01]{{3}})+"
    if thousands == ",":
        grouped += r"|1[01]?(?:,[01]{2})+,[01]{3}"  # lakhs and crores
    digits = rf"(?:{grouped}|[01]+)(?:[{decimal}][01]*)?|[{decimal}][01]+"
    return re.compile(
        rf"\s*(?P<open>\()?(?P<sign>[+-])?(?:(?P<money>{_MONEY}) *(?P<inner>-)?)?"
        rf"(?P<digits>(?:{digits})(?:[eE][+-]?[01]+)?)(?P<after>-)?"
        rf" *(?P<unit>{_UNIT})(?(open)\))\s*"
    )


_POINT, _COMMA = _pattern(".", ","), _pattern(",", ".")
_PLAIN = {_POINT: (None, b" ',"), _COMMA: (bytes.maketrans(b",", b"."), b" '.")}


class AmbiguousNumber(Exception):
    """The text at `position` reads two ways, and its column does not say which is meant."""

    def __init__(self, position: int) -> None:
        self.position = position


class _Form(NamedTuple):
    """Where the digits are in texts of one form, and what stands around them."""

    digits: slice
    negative: bool
    unit: str


def read_numbers(texts: Sequence[str] | Spellings) -> tuple[Floats, Bools]:
    """The numbers (NaN where missing or unreadable), and which texts are neither.

    The whole column decides between a decimal point and a decimal comma, and has one unit.
    Raises `AmbiguousNumber` where it cannot decide.
    """
    column = texts if isinstance(texts, Spellings) else Spellings(texts)
    point, comma = (
        _in_one_unit([_parse(form, pattern) for form in column.forms], column)
        for pattern in (_POINT, _COMMA)
    )
    by_point, by_comma = (
        np.array([form is not None for form in forms]) for forms in (point, comma)
    )
    lead = int(column.counts[by_point].sum() - column.counts[by_comma].sum())
    numbers = _values(column, point, _POINT) if lead >= 0 else _values(column, comma, _COMMA)
    read = by_point if lead >= 0 else by_comma
    if np.array_equal(by_point, by_comma):
        _refuse_doubtful_marks(column, point, numbers)
    unreadable = ~(read | column.marks)[column.form_of]
    unreadable |= _fractions_among_percentages(column, point if lead >= 0 else comma, numbers)
    numbers[unreadable | np.isinf(numbers)] = np.nan
    return numbers, unreadable


def _parse(form: str, pattern: re.Pattern[str]) -> _Form | None:
    match = pattern.fullmatch(form)
    if match is None:
        return None
    signs = [sign for sign in match.group("open", "sign", "inner", "after") if sign]
    if len(signs) > 1 or (match["after"] and not _OPTIONAL_UNIT.fullmatch(match["unit"] or "%")):
        return None  # --5 is no number, and 4-lane is no -4
    unit = (match["money"] or "") + match["unit"]
    return _Form(slice(*match.span("digits")), signs not in ([], ["+"]), unit)


def _in_one_unit(forms: list[_Form | None], column: Spellings) -> list[_Form | None]:
    """Without the forms whose unit is not the column's."""
    units: Counter[str] = Counter()
    for form, count in zip(forms, column.counts.tolist(), strict=True):
        if form is not None and form.unit:
            units[form.unit] += count
    unit = min(units, key=lambda unit: (-units[unit], unit), default="")
    if _OPTIONAL_UNIT.fullmatch(unit):
        allowed = {unit, ""}
    else:  # a word on a few values is a remark, or part of a category's name
        allowed = {unit if 2 * units.total() > column.counts[~column.marks].sum() else ""}
    return [form if form is not None and form.unit in allowed else None for form in forms]


def _values(column: Spellings, forms: list[_Form | None], pattern: re.Pattern[str]) -> Floats:
    numbers = np.full(len(column.texts), np.nan)
    read = np.array([form is not None for form in forms])[column.form_of]
    if read.any():
        spans = [form.digits if form else slice(0) for form in forms]
        digits = map(str.__getitem__, column.texts, map(spans.__getitem__, column.form_of.tolist()))
        plain = "\n".join(digits).encode().translate(*_PLAIN[pattern])
        numbers[read] = np.fromiter(map(float, plain.split()), float)
    negative = np.array([form is not None and form.negative for form in forms])
    return np.where(negative[column.form_of], -numbers, numbers)


def _refuse_doubtful_marks(column: Spellings, forms: list[_Form | None], numbers: Floats) -> None:
    """For a column in which every point or comma could also part thousands."""
    digits = [text[f.digits] if f else "" for text, f in zip(column.forms, forms, strict=True)]

    def having(test: str) -> Bools:
        return np.array([re.search(test, text) is not None for text in digits])[column.form_of]

    commas, points = having(","), having(r"\.")
    if commas.any():
        raise AmbiguousNumber(int(commas.argmax()))
    if not points.any():
        return
    # 1.200 is a decimal unless the column speaks against it: whatever pads it with zeros would
    # pad 950 too, 950 is out of scale with 1.234, and money seldom has three decimals.
    whole = np.abs(numbers[having("^[^.]*1[^.]*$")])
    padded = having(r"\..*0$")
    money = any(form is not None and re.search(_MONEY, form.unit) for form in forms)
    if padded.any() and len(whole):
        raise AmbiguousNumber(int(padded.argmax()))
    if money or (len(whole) and whole.max() > 3 * np.median(np.abs(numbers[points]))):
        raise AmbiguousNumber(int(points.argmax()))


def _fractions_among_percentages(
    column: Spellings, forms: list[_Form | None], numbers: Floats
) -> Bools:
    """A spreadsheet keeps 5% as 0.05, so beside a typed 7% that is not the number it seems."""
    percent = np.array([form is not None and form.unit == "%" for form in forms])[column.form_of]
    bare = ~percent & (np.abs(numbers) > 0)
    mixed = (np.abs(numbers[percent]) > 1).any() and (np.abs(numbers[bare]) < 1).all()
    return bare if mixed else np.zeros(len(numbers), dtype=bool)
