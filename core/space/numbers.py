"""Reads numbers from text as people write them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from ..arraytypes import Bools, Floats

MISSING_MARKS = frozenset(
    ["", "-", "--", "–", "—", ".", "..", "...", "…", "?", "na", "n/a", "n.a.", "#n/a", "null"]
    + ["nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "н/д"]
)
_TIDY = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[ '{thousands}]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"([+-]?(?:{digits})(?:[eE][+-]?\d+)?) ?%?", re.ASCII)


_CONVENTIONS = (
    (_pattern(".", ","), str.maketrans("", "", " ',")),
    (_pattern(",", "."), str.maketrans(",", ".", " '.")),
)


class AmbiguousNumber(Exception):
    """The text at `position` reads two ways, and its column does not say which is meant."""

    def __init__(self, position: int) -> None:
        self.position = position


def read_numbers(texts: Sequence[str]) -> tuple[Floats, Bools]:
    """The numbers (NaN where missing or unreadable), and which texts are neither.

    The whole column decides between a decimal point and a decimal comma.
    """
    tidy = [text.translate(_TIDY).strip() for text in texts]
    marked = np.array([text.casefold() in MISSING_MARKS for text in tidy], dtype=bool)
    point, comma = (_read(tidy, *convention) for convention in _CONVENTIONS)
    lead = int(np.isnan(comma).sum()) - int(np.isnan(point).sum())
    if lead == 0:
        for position in np.flatnonzero((point != comma) & ~np.isnan(point + comma)):
            if "," in tidy[position]:
                raise AmbiguousNumber(int(position))
    numbers = point if lead >= 0 else comma
    unreadable = np.isnan(numbers) & ~marked
    return np.where(np.isinf(numbers), np.nan, numbers), unreadable


def _read(texts: Sequence[str], pattern: re.Pattern[str], plain: dict[int, int | None]) -> Floats:
    matches = map(pattern.fullmatch, texts)
    return np.array([float(m[1].translate(plain)) if m else math.nan for m in matches], dtype=float)
