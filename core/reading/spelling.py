"""What the readers of numbers and of dates share: missing marks, and texts grouped by form."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..arraytypes import Ints
from .forms import FLAG_LETTERS

MISSING_MARKS = frozenset(
    ["", "-", "--", "---", "—", ".", "..", "...", "…", "?", ":", "na", "n/a", "n.a.", "n.a", "null"]
    + ["nan", "-nan", "nat", "<na>", "\\n", "н/д", "#n/a", "#n/d", "#nv", "#н/д"]
    + ["inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞"]
    + ["0000-00-00", "0000-00-00 00:00:00", "0000/00/00", "00.00.0000", "00/00/0000"]
)
# #DIV/0! and #NAME? in any language, a column too narrow, and LibreOffice's Err:502.
_SPREADSHEET_ERROR = re.compile(r"#\D+0?[!?]|#{3,}|err:\d{3}")
_FLAGGED_GAP = re.compile(rf": *(?:{FLAG_LETTERS}|@?[a-z])")  # Eurostat's ": c", for confidential
_LOOKALIKES = (
    dict.fromkeys("\xa0\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("−–‐‑", "-")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff", "")
    | dict(zip("’０１２３４５６７８９．，－＋％", "'0123456789.,-+%", strict=True))
)
_ONES = bytes.maketrans(b"23456789", b"11111111")
_BREAK = "\0"


class AmbiguousText(Exception):
    """The text at `position` reads two ways, and nothing says which is meant."""

    def __init__(self, position: int) -> None:
        self.position = position


class Spellings:
    """A column's texts, and their forms: the same texts with 1 for every digit but 0.

    A million numbers have few forms, so patterns are matched against those alone.
    `form_of` gives each row's form. `counts` and `marks` (whether it means "missing") go by form.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        # One long string is edited far faster than a million short ones.
        joined = _BREAK.join(texts)
        if joined.count(_BREAK) >= len(texts):  # fixed-width exports pad with it
            joined = _BREAK.join(text.replace(_BREAK, " ") for text in texts)
        for lookalike, plain in _LOOKALIKES.items():
            joined = joined.replace(lookalike, plain)
        self.texts = joined.split(_BREAK)[: len(texts)]
        forms = joined.encode(errors="replace").translate(_ONES).decode().split(_BREAK)
        index = {form: code for code, form in enumerate(dict.fromkeys(forms))}
        self.forms = list(index)
        self.form_of: Ints = np.fromiter(map(index.__getitem__, forms), np.int64, len(texts))
        self.counts: Ints = np.bincount(self.form_of, minlength=len(index))
        self.marks = np.array([_is_mark(form) for form in self.forms], dtype=bool)


def _is_mark(form: str) -> bool:
    text = form.strip().casefold()
    if text in MISSING_MARKS:
        return True
    return bool(_SPREADSHEET_ERROR.fullmatch(text) or _FLAGGED_GAP.fullmatch(text))
