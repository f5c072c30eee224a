"""How KRAB compares class counts."""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats, Ints
from ...space.partition import Partition
from ...space.space import Space
from ...text import tr

# Among many cuts, and in classes of a few rows, falls in F come by chance, and are trusted less.
# These were set by trial; docs/class-count.md says how often the count is then right.
TRUST_BY_COUNT = -0.25  # the power of the class count
SMALLEST_CLASS = 2  # rows: trust falls as the mean class shrinks towards this
LEAST_SIZE_TRUST = 0.2  # a floor on that factor, before it is squared


class CriterionFall:
    """Scores a count by how far F falls with one more class: then the real borders are used up."""

    def __init__(self, space: Space, mean_of_cuts: bool) -> None:
        """`mean_of_cuts` says that F is a mean over the cuts, as the robust form is."""
        self.name = tr("fall in F with one more class")
        self._rows = int(space.counts.sum())
        self._mean_of_cuts = mean_of_cuts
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
        sums = values * (counts - 1)
        merits = np.diff(sums, prepend=0) / np.diff(counts, prepend=1)  # of each count's last cut
        # The next cut is compared with the mean of two things: all cuts so far, and the last.
        falls = (values + merits)[:-1] / 2 - merits[1:]
        counts = counts[:-1]
        size_trust = np.maximum(1 - SMALLEST_CLASS * counts / self._rows, LEAST_SIZE_TRUST)
        trust = counts**TRUST_BY_COUNT * size_trust**2
        return counts, np.where(falls > 0, falls * trust, falls)
