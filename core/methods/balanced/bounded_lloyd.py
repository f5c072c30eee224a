"""Lloyd's iteration within size limits, from one start.

As in k-means, objects are assigned to centres and the centres move to the means. But the objects
are assigned by `transport.reassign`, which keeps the limits, and not to the nearest centre.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...count.size_limits import Limits
from ...progress import Progress
from ...search.centres import nearest_centres
from ...space.scatter import squared_errors
from ...space.space import class_argmin
from .packing import Packing
from .problem import Problem, Solution
from .transport import reassign


@dataclass(frozen=True)
class Precision:
    """The iteration stops after `calm_steps` in a row that gain under `tolerance` of the error.

    One such step is not enough, because each looks at a random part of the possible moves.
    """

    tolerance: float
    calm_steps: int


# These were set by trial. tests/core/test_balanced.py guards the limits and the quality.
ROUGH = Precision(2e-3, calm_steps=2)
MIDDLING = Precision(5e-4, calm_steps=2)
FINE = Precision(2e-5, calm_steps=3)
_MOST_STEPS = 200
_CLEARLY_NEARER = 0.7  # times the least breach so far: sums that are nearer have made progress
_ROUNDING_STEPS = 8
_STEPS_ACROSS_LIMITS = 20  # a rounding step narrows the limits by at most one such step
_MENDING_STEPS = 20  # exchanges after the rounding
_MENDING_STEPS_PER_CLASS = 2


@dataclass(frozen=True)
class BoundedLloyd:
    problem: Problem
    count: int
    rng: np.random.Generator

    def from_centres(self, centres: Floats, precision: Precision, progress: Progress) -> Solution:
        space = self.problem.space
        labels = nearest_centres(space.points, centres).astype(np.int64)
        # An empty class takes the nearest object that another class can spare.
        for empty in np.flatnonzero(np.bincount(labels, minlength=self.count) == 0):
            distances = space.cross(centres[[empty]], space.points)[0]
            can_be_spared = np.bincount(labels)[labels] > 1
            labels[np.where(can_be_spared, distances, np.inf).argmin()] = empty
        return self.from_labels(labels, precision, progress)

    def from_labels(self, labels: Ints, precision: Precision, progress: Progress) -> Solution:
        """The start may be outside the limits. With sums of sizes, so may the result."""
        problem = self.problem
        prices: Floats = np.zeros(self.count)
        current = problem.solution(labels, self.count)
        least_error = current.error
        least_breach = current.breach
        # Sums only ever come near the limits, so a slight fall in their breach says nothing.
        nearer = 1 if problem.limits.counted else _CLEARLY_NEARER
        calm_steps = 0
        for step in range(_MOST_STEPS):
            progress(step / (step + 20))  # the number of steps is not known
            labels, prices, _ = reassign(
                problem, current.labels, current.centres, prices, self.rng, self._pinned(current)
            )
            current = problem.solution(labels, self.count)
            if current.breach < least_breach * nearer:
                least_breach = current.breach
                least_error = np.inf  # on the way to the limits the error may rise
            if current.error < least_error * (1 - precision.tolerance):
                calm_steps = 0
            else:
                calm_steps += 1
            least_error = min(least_error, current.error)
            if calm_steps >= precision.calm_steps:
                break
        if current.within_limits or problem.limits.counted:
            return current
        return self._rounded(current, prices, progress.part(1, 1))

    def _pinned(self, solution: Solution) -> Bools:
        """The most central object of each class stays, unless the limits keep it from emptying."""
        pinned = np.zeros(len(self.problem), dtype=bool)
        if not (solution.within_limits and self.problem.limits.counted):
            errors = squared_errors(self.problem.space, solution.labels, solution.centres)
            pinned[class_argmin(errors, solution.labels, self.count, errors)] = True
        return pinned

    def _rounded(self, start: Solution, prices: Floats, progress: Progress) -> Solution:
        """Brings sums within the limits, where the flow kept them only by splitting objects.

        The split objects are pinned, so that in the next step smaller ones make up for them.
        """
        problem = self.problem
        labels = start.labels
        pinned = self._pinned(start)
        best = start
        for step in range(1, _ROUNDING_STEPS + 1):
            progress(0)
            narrowed = replace(problem, limits=self._narrowed_limits(step))
            labels, prices, split = reassign(
                narrowed, labels, start.centres, prices, self.rng, pinned
            )
            pinned[split] = True
            best = min(best, problem.solution(labels, self.count))
            if best.within_limits:
                return best
        packing = Packing(problem, best.labels, best.centres)
        packing.mend(_MENDING_STEPS + _MENDING_STEPS_PER_CLASS * self.count, self.rng, progress)
        return min(best, problem.solution(packing.labels, self.count))

    def _narrowed_limits(self, steps: int) -> Limits:
        """Aiming inside the limits leaves room for rounding. Each goes at most half way in."""
        sizes = self.problem.sizes
        limits = self.problem.limits
        mean = float(np.clip(sizes.sum() / self.count, limits.least, limits.most))
        half_an_object = float(np.median(sizes)) / 2
        margin = steps * min(half_an_object, (limits.most - limits.least) / _STEPS_ACROSS_LIMITS)
        least = min(limits.least + margin, (limits.least + mean) / 2)
        most = max(limits.most - margin, (limits.most + mean) / 2)
        return Limits(least, most, counted=False)
