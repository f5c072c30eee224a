"""Distances between objects that are not points, and all that methods may ask about them."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..blocks import blocks
from ..progress import Progress

NOBODY = -1  # fills up a list of neighbours
BLOCK_SIZE = 2**21  # distances held at a time: 16 MB


class Measure(ABC):
    """Symmetric, finite distances between objects numbered from 0, in the units that users read.

    A kind must give its length, `block` and `take`. The rest is written here in terms of blocks,
    which takes n² work, and a kind that knows a faster way to the same answer overrides it.
    """

    # Whether `nearest` is far quicker than a block, so that it pays to ask it several times.
    has_index: ClassVar[bool] = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def block(self, first: Ints, second: Ints) -> Floats:
        """A new array of the distances from each of `first` to each of `second`."""

    @abstractmethod
    def take(self, objects: Ints) -> Measure:
        """The distances between some of the objects, numbered in the order given."""

    @property
    def quick_rows(self) -> float:
        """How many rows of distances take a few seconds, where even a short row is dear."""
        return math.inf

    def paired(self, first: Ints, second: Ints) -> Floats:
        """The distance from each of `first` to its partner in `second`."""
        lengths = np.empty(len(first))
        by_partner = np.argsort(second, kind="stable")
        starts = np.flatnonzero(np.diff(second[by_partner])) + 1
        for at in np.split(by_partner, starts) if len(first) else []:
            lengths[at] = self.block(second[at[:1]], first[at])[0]
        return lengths

    def nearest(
        self, objects: Ints, targets: Ints, width: int, limit: float, progress: Progress
    ) -> tuple[Ints, Floats]:
        """Each object's `width` nearest targets below `limit`, itself included, and how far.

        They are positions in `targets`, nearest first, of which there are `width` or more. Short
        lists are filled up with NOBODY, at infinity.
        """
        found = np.full((len(objects), width), NOBODY, dtype=np.int64)
        gaps = np.full(found.shape, np.inf)
        for part in blocks(len(objects), BLOCK_SIZE // len(targets), progress):
            table = self.block(objects[part], targets)
            furthest = np.partition(table, width - 1, axis=1)[:, width - 1]
            rows, columns = np.nonzero((table <= furthest[:, None]) & (table < limit))
            columns = columns[np.lexsort((table[rows, columns], rows))]
            places = np.arange(len(rows)) - np.searchsorted(rows, rows)
            kept = places < width  # ties may give more
            rows, columns, places = rows[kept], columns[kept], places[kept]
            found[part][rows, places] = columns
            gaps[part][rows, places] = table[rows, columns]
        return found, gaps

    def pairs_within(self, limit: float, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
        """Every pair that is nearer than `limit`, one way round at least, a batch at a time."""
        objects = np.arange(len(self), dtype=np.int64)
        for part in blocks(len(self), BLOCK_SIZE // len(self), progress):
            rows, columns = np.nonzero(self.block(objects[part], objects[part.start :]) < limit)
            yield rows + part.start, columns + part.start

    def chain_links(self, limit: float, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
        """Enough of `pairs_within` to connect all that they connect."""
        return self.pairs_within(limit, progress)

    def spanning_tree(
        self, floors: Floats | None, progress: Progress
    ) -> tuple[Ints, Floats] | None:
        """The minimum spanning tree's ends (2 x (n - 1)) and lengths, in any order.

        With `floors`, no edge is shorter than the floor of either of its objects. None leaves it
        to Prim's method, which takes one row of distances at a time.
        """
        return None

    def remoteness(self, classes: list[Ints], weights: Floats) -> Floats:
        """Each object's weighted sum of distances to its class, whose medoid has the least.

        It may be infinite for an object that is not the medoid.
        """
        totals = np.zeros(len(self))
        for rows in classes:
            for part in blocks(len(rows), BLOCK_SIZE // max(len(rows), 1)):
                totals[rows[part]] = (self.block(rows[part], rows) * weights[rows]).sum(axis=1)
        return totals

    def ranks(self, objects: Ints) -> Floats:
        """A key for each object that breaks ties whatever the order of the rows."""
        everything = np.arange(len(self), dtype=np.int64)
        return np.asarray(np.sort(self.block(objects, everything), axis=1).sum(axis=1))

    def links(self, first: Ints, second: Ints, progress: Progress) -> Array | None:
        """For each pair, the shapely line along which it is measured, in the input's CRS.

        None stands for straight lines between the features' locations.
        """
        return None


@dataclass(frozen=True)
class Matrix(Measure):
    """Distances that are all at hand."""

    table: Floats  # n x n

    def __len__(self) -> int:
        return len(self.table)

    def block(self, first: Ints, second: Ints) -> Floats:
        if len(first) == 1:  # several times quicker, for the methods that go row by row
            return np.asarray(self.table[first[0]].take(second)[None], dtype=float)
        return np.asarray(self.table[np.ix_(first, second)], dtype=float)

    def take(self, objects: Ints) -> Matrix:
        return Matrix(self.block(objects, objects))

    def paired(self, first: Ints, second: Ints) -> Floats:
        return self.table[first, second]
