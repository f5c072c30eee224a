"""How features have changed class since an earlier field was written."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Ints
from ...errors import TaxonomyError
from ...progress import Progress
from ...reading.fields import read_keys
from ...table import Column, Table
from ...text import tr
from ..criteria import cross_table
from ..model.envelope import SavedClasses
from ..wording import percent, quoted_list


@dataclass(frozen=True)
class Changes:
    """The features that have a class both then and now."""

    earlier: Ints  # positions in `names`
    later: Ints
    names: list[str]  # the model's classes, and then any earlier values that are none of them

    @property
    def changed(self) -> int:
        return int(np.count_nonzero(self.earlier != self.later))


def changes_since(
    field: str, column: Column, later: Ints, namings: list[SavedClasses], progress: Progress
) -> Changes:
    """`column` may hold the classes or their labels in any naming, for the rows of `later`."""
    keys = read_keys(column)
    known = keys.codes >= 0
    if not known.any():
        message = tr(
            "No classified feature has a value in “{field}”. Choose another earlier field."
        )
        raise TaxonomyError(message.format(field=field))
    names = namings[0].names
    position = {
        text: at
        for classes in namings
        for texts in (classes.descriptions, classes.labels, names)
        for at, text in enumerate(texts)
    }
    texts = keys.texts_like(names)
    strangers = [text for text in dict.fromkeys(texts) if text not in position]
    position |= {text: at for at, text in enumerate(strangers, len(names))}
    if strangers:
        message = tr(
            "“{field}” has values that are no class of this model, such as {values}. They count as "
            "changed. To compare two different classifications, use Evaluate classes."
        )
        progress.warn(message.format(field=field, values=quoted_list(strangers, 3)))
    earlier = np.array([position[text] for text in texts], dtype=np.int64)[keys.codes[known]]
    changes = Changes(earlier, later[known], [*names, *strangers])
    message = tr(
        "{count} of the {total} features with a class in “{field}” have changed ({share})."
    )
    share = percent(changes.changed / len(earlier))
    progress.info(
        message.format(count=changes.changed, total=len(earlier), field=field, share=share)
    )
    return changes


def change_table(changes: Changes | None) -> Table:
    """The CHANGES output: one row for each pair of an earlier and a later class that occurs."""
    if changes is None:
        changes = Changes(np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64), [])
    earlier, later, sizes = cross_table(changes.earlier, changes.later)
    names = Column.of("text", changes.names)
    columns = {
        "EARLIER": names.take(earlier),
        "LATER": names.take(later),
        "SIZE": Column.of("integer", sizes),
        "SHARE": Column.of("real", sizes / np.bincount(earlier, sizes)[earlier]),
    }
    return Table(len(sizes), columns)
