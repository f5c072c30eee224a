"""How messages name a feature."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..table import Column, Table
from ..text import tr
from .codes import as_codes


@dataclass(frozen=True)
class FeatureNames:
    """Names the feature in a row by its id field, or by its row number from 1."""

    field: str | None
    ids: Column

    @staticmethod
    def of(table: Table, field: str | None) -> FeatureNames:
        if field:
            return FeatureNames(field, as_codes(table.columns[field]))
        return FeatureNames(None, Column.of("integer", np.arange(1, table.size + 1)))

    def __call__(self, row: int) -> str:
        if self.field is None or self.ids.null[row]:
            return tr("feature {number}").format(number=row + 1)
        message = tr("the feature with {field} = {id}")
        return message.format(field=self.field, id=self.ids.values[row])
