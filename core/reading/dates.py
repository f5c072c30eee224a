"""Reads dates and times from text as people write them."""

from __future__ import annotations

import re

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..table import Kind
from .spelling import AmbiguousText, Spellings

DAY = 86_400_000  # milliseconds
MINUTE = 60_000

_MONTHS = {
    name: number
    for names in (
        "january february march april may june july august september october november december",
        "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    )
    for number, full in enumerate(names.split(), start=1)
    for name in (full, full[:3], full[:4])
}
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,3})\d*)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt|(?P<zone>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?))?"
)
# `first` and `other` are a day and a month whose order the whole column must settle.
_DATES = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<year>\d{4})-(?P<month>\d\d)",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|(?<=\d\d\.)\d\d)",
    r"(?P<first>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ]{_NAME},?[- ](?P<year>\d{{4}}|\d\d)(?: г\.?)?",
    rf"{_NAME} (?:(?P<day>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{{4}})",
)
_PATTERNS = [
    re.compile(rf"\s*{pattern}\s*", re.IGNORECASE)
    for pattern in (*(rf"{date}(?:(?:t|,? +){_TIME})?" for date in _DATES), _TIME)
]
_CLOCK = ("hour", "minute", "second", "fraction")
_PARTS = ("year", "month", "day", "first", "other", *_CLOCK)
_ZONE = ("zone_hour", "zone_minute")


def read_dates(column: Spellings) -> tuple[Kind, Floats, Bools] | None:
    """The kind, the milliseconds since 1970 or midnight, and which texts are unreadable.

    None if no text has the form of a date or a time. The whole column decides between day first
    and month first. Raises `AmbiguousText` where it cannot, and for a year of two digits.
    """
    parts = _split(column)
    if parts is None:
        return None
    _settle_day_and_month(parts)
    dated = parts["year"] >= 0
    timed = parts["hour"] >= 0
    hour, minute, second, fraction = (np.maximum(parts[name], 0) for name in _CLOCK)
    ticks = ((hour * 60 + minute) * 60 + second) * 1000 + fraction
    valid = (hour < 24) & (minute < 60) & (second <= 60)
    kind: Kind
    if dated.any():
        kind = "datetime" if timed.any() else "date"
        month = ((parts["year"] - 1970) * 12 + parts["month"] - 1).astype("datetime64[M]")
        day = month.astype("datetime64[D]") + (parts["day"] - 1)
        valid &= dated & (parts["month"] >= 1) & (parts["month"] <= 12)
        valid &= day.astype("datetime64[M]") == month  # 30 February runs into March
        ticks += day.astype(np.int64) * DAY - parts["offset"] * MINUTE
    else:
        kind = "time"
        valid &= timed
    if not valid.any():
        return None
    return kind, np.where(valid, ticks, np.nan), ~valid & ~column.marks[column.form_of]


def _split(column: Spellings) -> dict[str, Ints] | None:
    """Each row's year, month and so on, with -1 for a part that it lacks."""
    # A layout is a form with 0 for every digit. Its texts have their parts in the same places.
    layouts: dict[str, int] = {}
    of_form = [layouts.setdefault(form.replace("1", "0"), len(layouts)) for form in column.forms]
    matches = [_match(layout) for layout in layouts]
    if not any(matches):
        return None
    layout_of = np.array(of_form)[column.form_of]
    texts = np.array(column.texts, dtype=object)
    parts: dict[str, Ints] = {
        name: np.full(len(texts), -1, np.int64) for name in (*_PARTS, "offset")
    }
    for layout, match in enumerate(matches):
        if match is not None:
            rows = np.flatnonzero(layout_of == layout)
            if len(match.groupdict().get("year", "")) == 2:
                raise AmbiguousText(int(rows[0]))
            for name, values in _read_parts(match, texts[rows].tolist()).items():
                parts[name][rows] = values
    return parts


def _match(layout: str) -> re.Match[str] | None:
    if "00" not in layout:  # every date and time has two digits in a row
        return None
    return next(filter(None, (pattern.fullmatch(layout) for pattern in _PATTERNS)), None)


def _read_parts(match: re.Match[str], texts: list[str]) -> dict[str, Ints | int]:
    """The parts of texts that have their digits in the same places."""
    found = {name: text for name, text in match.groupdict().items() if text}
    if not all(found[name].isascii() for name in (*_PARTS, *_ZONE) if name in found):
        return {}
    # One row of code points for each text, so that a part is a block of columns.
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), "<i4").reshape(len(texts), -1)
    parts: dict[str, Ints | int] = {"day": 1, "zone_hour": 0, "zone_minute": 0}
    for name in found.keys() & {*_PARTS, *_ZONE}:
        start, end = match.span(name)
        width = 3 if name == "fraction" else end - start  # .25 is 250 milliseconds
        places = width - 1 - np.arange(end - start, dtype=np.int64)
        parts[name] = (letters[:, start:end] - ord("0")) @ 10**places
    if "name" in found:
        parts["month"] = _MONTHS.get(found["name"].casefold(), 0)
    if "half" in found:
        parts["hour"] = parts["hour"] % 12 + (12 if found["half"] in "pP" else 0)
    minutes = parts.pop("zone_hour") * 60 + parts.pop("zone_minute")
    return parts | {"offset": -minutes if found.get("zone") == "-" else minutes}


def _settle_day_and_month(parts: dict[str, Ints]) -> None:
    """Numbers above 12 are days, and the order that most of them show holds for all rows."""
    first = parts["first"]
    other = parts["other"]
    day_first = np.count_nonzero(first > 12)
    month_first = np.count_nonzero(other > 12)
    if day_first == month_first and (first != other).any():
        raise AmbiguousText(int((first != other).argmax()))
    rows = first >= 0
    day, month = (first, other) if day_first >= month_first else (other, first)
    parts["day"][rows] = day[rows]
    parts["month"][rows] = month[rows]
