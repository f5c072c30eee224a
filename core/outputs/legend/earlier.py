"""The labels that an earlier run gave to the classes of a layer, and left in CLASS_LABEL."""

from __future__ import annotations

import re

import numpy as np

from ...arraytypes import Ints
from ...names import field_after
from ...reading.fields import read_keys
from ...table import Column

# Under any free name, and as a shapefile cuts it.
_LABEL_NAME = re.compile(r"CLASS_LA(BE|BEL)?(_\d+)?", re.IGNORECASE)


def label_field(names: list[str], class_field: str) -> str | None:
    return field_after(names, class_field, _LABEL_NAME)


def earlier_labels(column: Column, classes: Ints, count: int) -> list[str]:
    """Each class's label. There are none unless labels and classes go one to one.

    The field may belong to another class field, or the classes may have been edited since.
    """
    keys = read_keys(column)
    if len(keys.texts) != count or keys.codes.min(initial=0) < 0:
        return []
    label_of_class = np.zeros(count, dtype=np.int64)
    label_of_class[classes] = keys.codes
    if not np.array_equal(label_of_class[classes], keys.codes):
        return []
    return [keys.texts[code] for code in label_of_class.tolist()]
