"""Codes, such as groups, ids and classes, that a layer's type detection has made numbers of."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..table import Column

_LEADING_ZEROS = re.compile(r"^([+-]?)0+(?=\d)")


def as_codes(column: Column) -> Column:
    """The file's text, if the numbers have lost a leading zero or run two codes together."""
    if column.guessed_from is None:
        return column
    texts = column.guessed_from()
    codes = {text.strip() for text in texts[~column.null]}
    merged = len(codes) > len(np.unique(column.values[~column.null]))
    if merged or any(map(_LEADING_ZEROS.match, codes)):
        return Column("text", texts, column.null, guessed_from=column.guessed_from)
    return column


def shown_as_numbers(column: Column) -> bool:
    """Whether a copy of the layer would hold these codes as numbers, without leading zeros."""
    return column.kind in ("integer", "real") or column.guessed_from is not None


def unpadded(code: str) -> str:
    return _LEADING_ZEROS.sub(r"\1", code)


def spelt_like(codes: Sequence[str], known: Sequence[str]) -> list[str]:
    """Codes that are shown as numbers, spelt as in `known` where only one can be meant.

    This lets a model that was learnt on a text file serve a copy of it, and the other way round.

    >>> spelt_like(["1", "02", "3"], known=["01", "2", "03", "003"])
    ['01', '2', '3']
    """
    here = Counter(map(unpadded, codes))
    there = Counter(map(unpadded, known))
    spelling = {unpadded(code): code for code in known}
    return [
        spelling[number] if here[number] == there[number] == 1 else code
        for code, number in zip(codes, map(unpadded, codes), strict=True)
    ]
