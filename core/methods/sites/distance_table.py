"""Distances that are all at hand, in a table."""

from __future__ import annotations

from dataclasses import dataclass

from ...arraytypes import Floats, Ints
from .problem import Distances


@dataclass(frozen=True)
class DistanceTable(Distances):
    table: Floats  # a row for each site, and a column for each feature

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], self.table.shape[1]

    def block(self, sites: Ints) -> Floats:
        return self.table.take(sites, axis=0)

    def take(self, sites: Ints | None = None, features: Ints | None = None) -> DistanceTable:
        table = self.table if sites is None else self.table.take(sites, axis=0)
        return DistanceTable(table if features is None else table.take(features, axis=1))
