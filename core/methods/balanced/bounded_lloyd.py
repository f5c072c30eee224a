"""Lloyd's iteration within size limits, from one start or from many."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...count.size_limits import Limits
from ...progress import Progress
from ...search.centres import nearest_centres
from ...space.distinct import distinct
from ...space.space import class_argmin
from ..kmeans.kmeans import kmeans
from .bisection import bisected
from .packing import Packing
from .transport import Problem, reassign

SAMPLE, SAMPLE_A_CLASS = 3000, 60  # objects on which starts are compared
ROUGH, MIDDLING, FINE = 2e-3, 5e-4, 2e-5  # falls in the error at which the iteration stops


@dataclass(frozen=True, order=True)
class Classes:
    """Those nearer the limits sort first, and then those with less error."""

    breach: float
    error: float
    labels: Ints = field(compare=False)
    centres: Floats = field(compare=False)

    @staticmethod
    def of(problem: Problem, labels: Ints, count: int) -> Classes:
        centres = problem.space.centres(labels, count)
        error = float(problem.errors(labels, centres).sum())
        return Classes(problem.breach(labels, count), error, labels, centres)


@dataclass(frozen=True)
class Search:
    problem: Problem
    count: int
    rng: np.random.Generator
    progress: Progress

    def during(self, start: float, end: float) -> Search:
        return replace(self, progress=self.progress.part(start, end))

    def improved(self, labels: Ints, budget: float, whole: bool, afresh: bool) -> Classes:
        """The best found from `labels`, by which the objects are sorted, and from other starts.

        `budget` is counted in objects. `whole` says that no later search will refine the result,
        and `afresh` that k-means is to be a start whatever the budget.
        """
        counted = self.problem.limits.counted
        trial = replace(self.during(0, 0.6), problem=self._sample())
        # An iteration costs its objects, its classes and a fixed part; rounding sums triples it.
        cost = (len(trial.problem.sizes) + 200 * self.count + 5000) * (1 if counted else 3)
        starts = trial._from_many_starts(max(int(budget / cost), 2 * whole, afresh))
        tolerance = FINE if whole and counted else MIDDLING
        finalists = starts[: max(min(int(budget / (10 * len(labels) + 5 * cost)), 3), 1)]
        found = [
            Classes.of(self.problem, labels, self.count),
            *starts[: trial.problem is self.problem],
        ]
        if not whole:
            found.append(self.during(0.6, 0.7)._lloyd(labels, tolerance))
        for index, start in enumerate(finalists):
            final = replace(self, progress=self.progress.part(0.7, 1).step(index, len(finalists)))
            if trial.problem is self.problem:
                found.append(final._lloyd(start.labels, tolerance))
            else:
                found.append(final._from_centres(start.centres, tolerance))
        return min(found)

    def polished(self, classes: Classes) -> Classes:
        """Swaps whole objects of unequal size, which a flow cannot do."""
        for _ in range(20):
            packing = Packing(self.problem, classes.labels, classes.centres)
            packing.polish(self.rng, self.progress)
            before, classes = classes, Classes.of(self.problem, packing.labels, self.count)
            if classes.error >= before.error * (1 - 2 * ROUGH):
                break
        return classes

    def _sample(self) -> Problem:
        """Evenly from all classes. Sizes may be too uneven for a sample, and get none."""
        problem, size = self.problem, max(SAMPLE, SAMPLE_A_CLASS * self.count)
        share = size / len(problem.sizes)
        if share > 0.5 or not problem.limits.counted:
            return problem
        least, most = problem.limits.least * share, problem.limits.most * share
        limits = Limits(max(math.floor(least), 1), math.ceil(most), counted=True)
        sample = problem.take(np.linspace(0, len(problem.sizes) - 1, size).astype(np.int64))
        return replace(sample, limits=limits)

    def _from_many_starts(self, trials: int) -> list[Classes]:
        """Rough results, best first: from k-means, from bisections, and from the best so far."""
        found: list[Classes] = []
        trials = min(trials, 12 + len(self.problem.sizes) // 8)
        for index in range(trials):
            if index == 4 and np.ptp([each.error for each in found]) <= 1e-9 * found[0].error:
                break  # every start ends in the same classes
            step = self.during(index / trials, (index + 1) / trials)
            quiet = step.progress.part(0, 0)
            if index == 0:
                found.append(step._from_centres(self._free_centres(quiet), ROUGH))
            elif index <= 1 + trials // 4:
                labels = bisected(self.problem, self.count, self.rng, quiet)
                found.append(step._lloyd(labels, ROUGH))
            else:
                found.append(step._from_centres(self._relocated(min(found)), ROUGH))
        return sorted(found)

    def _free_centres(self, progress: Progress) -> Floats:
        """Those of plain k-means, repeated if there are too few distinct objects."""
        space = self.problem.space
        sites = distinct(list(space.points.T))
        space = replace(space.take(sites.rows), weights=np.bincount(sites.of_row, space.weights))
        seed = int(self.rng.integers(2**31))
        free = kmeans(space, min(self.count, len(space)), None, seed, progress, share=0.2)
        return space.centres(free.labels, free.count)[np.arange(self.count) % free.count]

    def _relocated(self, classes: Classes) -> Floats:
        """The centres, with one of them moved to an object that is badly served."""
        errors = np.cumsum(self.problem.errors(classes.labels, classes.centres))
        chosen = np.searchsorted(errors, self.rng.random() * errors[-1])
        centres = classes.centres.copy()
        centres[self.rng.integers(self.count)] = self.problem.space.points[chosen]
        return centres

    def _from_centres(self, centres: Floats, tolerance: float) -> Classes:
        space = self.problem.space
        labels = nearest_centres(space.points, centres).astype(np.int64)
        for empty in np.flatnonzero(np.bincount(labels, minlength=self.count) == 0):
            gaps = space.cross(centres[[empty]], space.points)[0]
            labels[np.where(np.bincount(labels)[labels] > 1, gaps, np.inf).argmin()] = empty
        return self._lloyd(labels, tolerance)

    def _lloyd(self, labels: Ints, tolerance: float) -> Classes:
        problem = self.problem
        prices: Floats = np.zeros(self.count)
        now = Classes.of(problem, labels, self.count)
        least_error, least_breach, calm = now.error, now.breach, 0
        for index in range(200):
            self.progress(index / (index + 20))
            labels, prices, _ = reassign(
                problem, now.labels, now.centres, prices, self.rng, self._anchors(now)
            )
            now = Classes.of(problem, labels, self.count)
            # On the way to the limits the error may rise. Sums only ever come near them.
            if now.breach < least_breach * (1 if problem.limits.counted else 0.7):
                least_error, least_breach = np.inf, now.breach
            calm = 0 if now.error < least_error * (1 - tolerance) else calm + 1
            least_error = min(least_error, now.error)
            if calm >= (2 if tolerance > FINE else 3):
                break
        return self._rounded(now, prices) if now.breach and not problem.limits.counted else now

    def _anchors(self, classes: Classes) -> Bools:
        """One object a class that stays, where the limits do not keep a class from emptying."""
        pinned = np.zeros(len(classes.labels), dtype=bool)
        if classes.breach or not self.problem.limits.counted:
            errors = self.problem.errors(classes.labels, classes.centres)
            pinned[class_argmin(errors, classes.labels, self.count, errors)] = True
        return pinned

    def _rounded(self, classes: Classes, prices: Floats) -> Classes:
        """Pins the objects that the flow would split, so that smaller ones make up for them."""
        problem, labels, limits = self.problem, classes.labels, self.problem.limits
        pinned, quiet, best = self._anchors(classes), self.progress.part(1, 1), classes
        mean = float(np.clip(problem.sizes.sum() / self.count, limits.least, limits.most))
        step = min(float(np.median(problem.sizes)) / 2, (limits.most - limits.least) / 20)
        for index in range(1, 9):
            quiet(0)
            # Aiming inside the limits leaves room for the rounding.
            least = min(limits.least + step * index, (limits.least + mean) / 2)
            most = max(limits.most - step * index, (limits.most + mean) / 2)
            inner = replace(problem, limits=Limits(least, most, counted=False))
            labels, prices, split = reassign(
                inner, labels, classes.centres, prices, self.rng, pinned
            )
            pinned[split] = True
            best = min(best, Classes.of(problem, labels, self.count))
            if not best.breach:
                return best
        packing = Packing(problem, best.labels, best.centres)
        packing.mend(20 + 2 * self.count, self.rng, quiet)
        return min(best, Classes.of(problem, packing.labels, self.count))
