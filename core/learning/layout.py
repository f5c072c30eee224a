"""Where the known rows were gathered, and what is to be predicted from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..space.distinct import distinct

_MOST_NEW = 1000  # features to be predicted that stand for them all
_FEWEST_NEW = 10  # fewer say too little about where the rule will be used


@dataclass(frozen=True)
class Layout:
    """What is known of how the known rows were gathered, and of the features to be predicted."""

    matched: bool = True  # False for random folds
    blocks: Ints | None = None  # the user's, for each known row; -1 for none
    places: Floats | None = None  # of each known row
    on_globe: bool = False  # places are Earth-centred
    has_fields: bool = True  # False if the points are the places
    categorical: bool = False  # every field is a category
    new_points: Floats | None = None  # of a sample of the features to be predicted
    new_places: Floats | None = None

    @property
    def keys(self) -> list[Array]:
        """They order the known rows that are equal in all else."""
        keys: list[Array] = [] if self.places is None else list(self.places.T)
        return keys if self.blocks is None else [*keys, self.blocks]

    def take(self, rows: Ints) -> Layout:
        return replace(
            self,
            blocks=None if self.blocks is None else self.blocks[rows],
            places=None if self.places is None else self.places[rows],
        )


def sample_of_new(new: Sequence[Array], known: Sequence[Array] | None = None) -> Ints:
    """Rows that stand for the features to be predicted, in any row order. Both are lists of keys.

    Each `known` row cancels one equal row, since a layer often holds its own training features.
    """
    size = len(new[0])
    if known is None:
        rows = distinct(new, merge=False).order
    else:
        objects = distinct([np.concatenate(pair) for pair in zip(new, known, strict=True)])
        cancelled = np.bincount(objects.of_row[size:], minlength=len(objects.rows))
        rows = objects.order[objects.order < size]
        of_row = objects.of_row[rows]
        rank_among_equals = np.arange(size) - np.searchsorted(of_row, of_row)
        rows = rows[rank_among_equals >= cancelled[of_row]]
    if len(rows) < _FEWEST_NEW:
        return rows[:0]
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_NEW)).astype(np.int64)]
