"""What every step of the method works on: the objects with their limits, and a try at classes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.size_limits import Limits
from ...space.scatter import squared_errors
from ...space.space import Space


@dataclass(frozen=True, order=True)
class Solution:
    """The better sorts first: the one nearer the limits, and then the one with less error."""

    breach: float  # how far the classes' sizes lie outside the limits, in all; 0 if they hold
    error: float  # the weighted sum of squared distances to the centres
    labels: Ints = field(compare=False)
    centres: Floats = field(compare=False)

    @property
    def within_limits(self) -> bool:
        return self.breach == 0


@dataclass(frozen=True)
class Problem:
    space: Space
    sizes: Floats  # what each object adds to its class's size. Its weight is what pulls the centre
    limits: Limits

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, objects: Ints) -> Problem:
        return replace(self, space=self.space.take(objects), sizes=self.sizes[objects])

    def breach(self, labels: Ints, count: int) -> float:
        return float(self.limits.breach(np.bincount(labels, self.sizes, count)).sum())

    def solution(self, labels: Ints, count: int) -> Solution:
        """These classes, with their centres at their means."""
        centres = self.space.centres(labels, count)
        error = float(squared_errors(self.space, labels, centres).sum())
        return Solution(self.breach(labels, count), error, labels, centres)
