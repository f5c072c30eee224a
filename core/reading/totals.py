"""Finds a spreadsheet's row of totals, which would otherwise be classified as a huge feature."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import shapely

from ..errors import TaxonomyError
from ..progress import Progress
from ..table import Source, Table
from ..text import tr
from .fields import Namer, Variable

_LABEL = re.compile(
    r"(?i)\b(total(s|e|es|t)?|totaal|sum(me|ma|a)?|(ins)?gesamt|razem|celkem|toplam|итого?|всего"
    r"|всього|сумма)\b|合计|合計|총계|합계"
)
_FEWEST_TERMS = 3


def check_for_totals(
    source: Source, table: Table, variables: Iterable[Variable], namer: Namer, progress: Progress
) -> None:
    """Stops at a row that is the sum of the others and says so, and warns of one that does not."""
    for variable in variables:
        row = _sum_of_the_others(variable)
        if row is None or _has_shape(table, row):
            continue
        message = tr(
            "In field “{field}”, {feature} is the sum of all the others. If it is a row of totals, "
            "delete it or filter it out."
        ).format(field=variable.name, feature=namer(row))
        whole = source.read(source.field_names, table.shapes is not None, progress)
        texts = [c.values[row] for c in whole.columns.values() if c.kind == "text"]
        if any(_LABEL.search(str(text)) for text in texts):
            raise TaxonomyError(message)
        if np.count_nonzero(variable.values > 0) > 2 * _FEWEST_TERMS:  # 1 + 2 + 3 is 6 by chance
            progress.warn(message)
            return


def _sum_of_the_others(variable: Variable) -> int | None:
    if variable.levels is not None or variable.kind not in ("integer", "real"):
        return None
    values = np.nan_to_num(variable.values)
    if np.count_nonzero(values) <= _FEWEST_TERMS:
        return None
    row = int(np.abs(values).argmax())
    # The terms may have been rounded after they were added.
    return row if abs((values / values[row]).sum() - 2) < 1e-3 else None


def _has_shape(table: Table, row: int) -> bool:
    if table.shapes is None:
        return False
    shape = table.shapes[row]
    if table.shapes.ndim == 2:
        return not np.isnan(shape[0])
    return shape is not None and not shapely.is_empty(shape)
