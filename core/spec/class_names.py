"""The table in which users give classes their own names and colours."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..errors import TaxonomyError
from ..text import tr
from .colour_names import WEB_COLOURS
from .tool import Parameter

CLASS_NAMES = Parameter(
    "CLASS_NAMES",
    "names",
    tr("Your names and colours for the classes"),
    tr(
        "A row a class: its number or its label, your name for it, and a colour such as dark "
        "green or #006400. The name or the colour may be empty. Other data or settings give the "
        "numbers to other classes, so to keep the names, save the model and apply it."
    ),
    optional=True,
)
_ROW_LENGTH = 3  # class, name, colour


class ClassName(NamedTuple):
    key: str  # the class's value, or its label
    name: str  # empty to keep the label
    colour: str  # "#rrggbb", or empty to keep the colour

    def __str__(self) -> str:
        return f"{self.key}: {self.name} {self.colour}".rstrip()


def checked_names(given: Any) -> list[ClassName]:
    """From rows of class, name and colour; or a mapping of class to name, or to both."""
    if isinstance(given, Mapping):
        given = [(key, *(rest if _is_row(rest) else [rest])) for key, rest in given.items()]
    rows = list(given) if _is_row(given) else [given]
    if _is_row(given) and not any(map(_is_row, rows)):  # one list of cells, as a dialog gives
        rows = [rows[start : start + _ROW_LENGTH] for start in range(0, len(rows), _ROW_LENGTH)]
    names = []
    for row in rows:
        cells = [_text(cell) for cell in row] if _is_row(row) else None
        if cells is None or len(cells) > _ROW_LENGTH or (any(cells) and not cells[0]):
            raise TaxonomyError(tr("Each row of CLASS_NAMES needs a class, a name and a colour."))
        if any(cells):
            key, name, colour = cells + [""] * (_ROW_LENGTH - len(cells))
            names.append(ClassName(key, " ".join(name.split()), _colour(key, colour)))
    return names


def _is_row(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _text(cell: Any) -> str:
    if cell is None or cell != cell:  # pandas has NaN in an empty cell
        return ""
    # The command line turns class 3 into the number 3.0.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def _colour(key: str, text: str) -> str:
    word = text.lower().replace(" ", "")
    if re.fullmatch("#[0-9a-f]{3}", word):
        return "#" + "".join(2 * digit for digit in word[1:])
    if not word or re.fullmatch("#[0-9a-f]{6}", word):
        return word
    if word not in WEB_COLOURS:
        message = tr(
            "In CLASS_NAMES, “{text}” is no colour for class “{key}”. Each row has a class, a name "
            "and a colour such as dark green or #006400, which may be empty."
        )
        raise TaxonomyError(message.format(text=text, key=key))
    return WEB_COLOURS[word]
