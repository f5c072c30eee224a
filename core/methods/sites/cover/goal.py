"""What a cover is asked for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Bools, Ints
from ....progress import Progress
from ..problem import Problem

# Relative. It is more than rounding, and than the tiny weights that stand for weights of zero.
_SHARE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Goal:
    """Either `count` sites, with the existing ones, or the fewest for a `share` of the weight."""

    radius: float
    count: int | None = None
    share: float = 1.0
    seed: int = 0  # of the searches' random choices

    @property
    def is_full(self) -> bool:
        return self.count is None and self.share >= 1

    def enough(self, problem: Problem) -> float:
        """The weight to be covered. Nine of ten features are 90%, whatever the rounding."""
        return self.share * float(problem.weights.sum()) * (1 - _SHARE_TOLERANCE)


def within_reach(problem: Problem, sites: Ints, radius: float, progress: Progress) -> Bools:
    """Which features have one of `sites` within the radius."""
    if len(sites) == 0:
        return np.zeros(len(problem.weights), dtype=bool)
    return problem.distances.take(sites).nearest(1, progress)[1][:, 0] <= radius
