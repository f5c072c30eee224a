"""Numbers whose type a program guessed from text, taking 1.200 for 1.2 whatever was meant."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arraytypes import Floats
from ..errors import TaxonomyError
from ..progress import Progress
from ..table import Column
from ..text import tr
from .numbers import Mark, marks_in

_OUT_OF_SCALE = 10  # times the largest value with decimals
_FIRST_LOOK = 1000  # rows; enough to clear nearly every column of measurements


def may_be_thousands(column: Column) -> bool:
    """Whether every number could have been written as a whole number or like 1.200."""
    if column.kind != "real":
        return False
    top = slice(_FIRST_LOOK)
    if not _fit_thousands(column.values[top][~column.null[top]]):
        return False
    return _fit_thousands(column.values[~column.null])


def _fit_thousands(values: Floats) -> bool:
    fractions = np.abs(values[np.isfinite(values) & (values != np.round(values))])
    return bool(((fractions > 1) & (fractions < 1000) & (fractions.round(3) == fractions)).all())


def check_for_lost_thousands(
    name: str, column: Column, other_texts: Callable[[], list[list[str]]], progress: Progress
) -> None:
    """For a data frame, whose text cannot be asked for again.

    A reader that expects decimal points leaves 1,5 as text and turns 1.200 into 1.2. The user may
    also have converted one column and not the other, so only a telling column stops the run.
    """
    if not may_be_thousands(column):
        return
    values = np.abs(column.values[~column.null & np.isfinite(column.values)])
    fractions = values[values != np.round(values)]
    if len(fractions) == 0 or marks_in(other_texts()) != {Mark.DECIMAL_COMMA}:
        return
    message = tr(
        "Column “{field}” has {value:g}, but other columns are text with decimal commas, so the "
        "file may have meant {meant:g}. Read it with decimal=',' and thousands='.', or convert "
        "those columns to numbers too."
    ).format(field=name, value=fractions[0], meant=1000 * fractions[0])
    three_decimals = (fractions.round(2) != fractions).any()
    out_of_scale = _OUT_OF_SCALE * fractions.max() < values.max() < 1000  # 950 beside 1.2
    if three_decimals or out_of_scale:
        raise TaxonomyError(message)
    progress.warn(message)
