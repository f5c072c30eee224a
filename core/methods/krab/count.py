"""How KRAB compares class counts."""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats, Ints
from ...space.partition import Partition
from ...space.space import Space
from ...text import tr


class CriterionFall:
    """How far KRAB's F falls with one more class."""

    def __init__(self, space: Space, mean_of_cuts: bool) -> None:
        self.name = tr("fall in F with one more class")
        self._rows, self._mean_of_cuts = int(space.counts.sum()), mean_of_cuts
        self._values: dict[int, float] = {}

    def add(self, partition: Partition) -> None:
        if partition.criterion is not None and math.isfinite(partition.criterion):
            self._values[partition.count] = partition.criterion

    def scores(self) -> tuple[Ints, Floats]:
        counts = np.array(sorted(self._values), dtype=np.int64)
        values = np.array([self._values[count] for count in counts])
        if not self._mean_of_cuts:
            return counts[:-1], -np.diff(values) / np.diff(counts)
        # One bad cut hardly moves the mean of many, so it is measured by what it adds to the sum.
        added = np.diff(values * (counts - 1), prepend=0) / np.diff(counts, prepend=1)
        falls, counts = (values + added)[:-1] / 2 - added[1:], counts[:-1]
        # Among many cuts, and in classes of a few rows, falls come by chance.
        trust = counts**-0.25 * np.maximum(1 - 2 * counts / self._rows, 0.2) ** 2
        return counts, np.where(falls > 0, falls * trust, falls)
