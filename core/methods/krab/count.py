"""How KRAB compares class counts: it stops where the next cut would no longer be a real border.

Classic form: a count K scores the fall F(K) - F(K + 1).

Robust form: F is a mean over the K - 1 cuts, which one bad cut among many hardly moves. So each
cut is measured by its *gain*, which is what it adds to their sum:

    sum(K)  = (K - 1)·F(K), and sum(1) = 0
    gain(K) = sum(K) - sum(K - 1)
    fall(K) = (F(K) + gain(K)) / 2 - gain(K + 1)

That compares the next cut with the cuts so far: half with their mean, and half with the last one.
A positive fall is then multiplied by a *trust* below 1.

Where counts were skipped, each difference is divided by the step between the counts.
"""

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
    """Scores a count by how much worse the next cut is: in F if classic, in its gain if robust."""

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
        """The counts and their scores. The largest count has no next one, and is left out."""
        counts = np.array(sorted(self._values), dtype=np.int64)
        values = np.array([self._values[count] for count in counts])
        if not self._mean_of_cuts:
            return counts[:-1], -np.diff(values) / np.diff(counts)
        sums = values * (counts - 1)
        gains = np.diff(sums, prepend=0) / np.diff(counts, prepend=1)  # one class has a sum of 0
        cuts_so_far = (values[:-1] + gains[:-1]) / 2
        next_cut = gains[1:]
        falls = cuts_so_far - next_cut
        counts = counts[:-1]
        size_trust = np.maximum(1 - SMALLEST_CLASS * counts / self._rows, LEAST_SIZE_TRUST)
        trust = counts**TRUST_BY_COUNT * size_trust**2
        return counts, np.where(falls > 0, falls * trust, falls)
