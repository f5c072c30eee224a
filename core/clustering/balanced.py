"""K-means within size limits.

Lloyd's iteration runs with `transport.reassign` in place of the nearest centre, from several
starts. Many classes are improved a neighbourhood at a time, so the work grows with the layer
and no faster.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..errors import TaxonomyError
from ..progress import Progress
from ..space.distinct import distinct
from ..space.nearest import nearest_centres
from ..space.space import class_argmin, members
from ..text import tr
from .bisection import bisected, neighbourhoods
from .kmeans import kmeans
from .limits import Limits, amount, plan, sizes_of, too_few_distinct
from .packing import Packing, exact_packing, largest_first
from .partition import Partition, Task
from .transport import Problem, reassign

NEIGHBOURHOOD = 100  # classes that are improved together; at most transport.MOST_CLASSES
PASSES = 4  # over all neighbourhoods
SAMPLE, SAMPLE_A_CLASS = 3000, 60  # objects on which starts are compared
ROUGH, FINE = 2e-3, 2e-5  # falls in the error at which Lloyd's iteration stops
BUDGET = 600_000  # for further starts, in objects; a class counts as 300


@dataclass(frozen=True, order=True)
class _Classes:
    """Those nearer the limits sort first, and then those with less error."""

    breach: float
    error: float
    labels: Ints = field(compare=False)
    centres: Floats = field(compare=False)

    @staticmethod
    def of(problem: Problem, labels: Ints, count: int) -> _Classes:
        centres = problem.space.centres(labels, count)
        error = float(problem.errors(labels, centres).sum())
        return _Classes(problem.breach(labels, count), error, labels, centres)


def balanced(task: Task) -> Partition:
    limits, counts = plan(task)
    problem = Problem(task.space, sizes_of(task), limits)
    sites = distinct(list(task.space.points.T)).of_row
    if sites.max() < counts[0] and task.values["CLUSTERS"] and limits.hold(problem.sizes, sites):
        return _reported(task, problem, sites)
    for count in counts:
        random = np.random.default_rng(task.values["SEED"])
        found = _search(problem, count, task.share, random, task.progress)
        if not found.breach:
            if count != counts[0]:
                message = tr("No way was found to pack the sizes into {count} classes.")
                task.progress.info(message.format(count=counts[0]))
            return _reported(task, problem, _reunited(problem, found.labels, sites))
    message = tr(
        "The search found no way to pack these sizes into {count} classes of {least} to {most}, "
        "though the total, {total}, would allow it. The largest feature has {largest}. Widen the "
        "limits (MIN_SIZE and MAX_SIZE, or else TOLERANCE), change CLUSTERS, or split the "
        "largest features."
    )
    raise TaxonomyError(
        message.format(
            count=counts[0],
            least=amount(limits.least),
            most=amount(limits.most),
            total=amount(problem.sizes.sum()),
            largest=amount(problem.sizes.max()),
        )
    )


def _reported(task: Task, problem: Problem, labels: Ints) -> Partition:
    totals = np.bincount(labels, problem.sizes)
    if len(totals) < (task.values["CLUSTERS"] or 0):
        task.progress.warn(too_few_distinct(task.values["CLUSTERS"], len(totals)))
    message = tr("Class sizes run from {least} to {most}.")
    task.progress.info(message.format(least=amount(totals.min()), most=amount(totals.max())))
    found = _Classes.of(problem, labels, len(totals))
    return Partition(labels, found.centres, found.error)


def _search(
    problem: Problem, count: int, share: float, random: np.random.Generator, progress: Progress
) -> _Classes:
    size = len(problem.sizes)
    found = _Classes.of(problem, bisected(problem, count, random, progress.part(0, 0.1)), count)
    if count == 1 or count == size:
        return found
    passes = 1 if count <= NEIGHBOURHOOD else PASSES
    for index in range(passes):
        stage = progress.part(0.1, 0.95).step(index, passes)
        labels, of_class, done = found.labels.copy(), members(found.labels, count), 0
        for classes in neighbourhoods(found.centres, NEIGHBOURHOOD, random):
            objects = np.concatenate([of_class[label] for label in classes])
            own = np.repeat(np.arange(len(classes)), [len(of_class[label]) for label in classes])
            part = stage.part(done / size, (done + len(objects)) / size)
            effort = share * len(objects) / size / passes
            search = _Neighbourhood(problem.take(objects), len(classes), random, part)
            labels[objects] = classes[search.improved(own, effort, passes == 1).labels]
            done += len(objects)
        found = _Classes.of(problem, labels, count)
    return _packed(problem, found, random, progress.part(0.95, 1)) if found.breach else found


@dataclass(frozen=True)
class _Neighbourhood:
    problem: Problem
    count: int
    random: np.random.Generator
    progress: Progress

    def improved(self, labels: Ints, effort: float, whole: bool) -> _Classes:
        given = _Classes.of(self.problem, labels, self.count)
        trial = replace(self, problem=self._sample(labels), progress=self.progress.part(0, 0.7))
        cost = 3000 + len(trial.problem.sizes) + 300 * self.count
        starts = trial._from_many_starts(int(BUDGET * effort / cost)) if whole else []
        if not whole and BUDGET * effort >= cost:
            starts = trial._from_many_starts(int(BUDGET * effort / cost))
        final = replace(self, progress=self.progress.part(0.7, 1))
        tolerance = FINE if whole else ROUGH / 4
        found = [] if whole and starts else [final._lloyd(labels, tolerance)]
        for start in starts[: 3 if len(labels) < 50_000 and whole else 1]:
            if trial.problem is self.problem:
                found.append(final._lloyd(start.labels, tolerance))
            else:
                found.append(final._from_centres(start.centres, tolerance))
        best = min([given, *filter(None, found)])
        return (
            best
            if self.problem.limits.counted
            else _polished(self.problem, best, self.random, final.progress.part(1, 1))
        )

    def _sample(self, labels: Ints) -> Problem:
        """Evenly from all classes. Sizes and weights may be too uneven for one, and get none."""
        problem, size = self.problem, max(SAMPLE, SAMPLE_A_CLASS * self.count)
        if len(labels) < 2 * size or not problem.limits.counted:
            return problem
        share = size / len(labels)
        least, most = problem.limits.least * share, problem.limits.most * share
        limits = Limits(max(math.floor(least), 1), math.ceil(most), counted=True)
        sample = problem.take(np.linspace(0, len(labels) - 1, size).astype(np.int64))
        return replace(sample, limits=limits)

    def _from_many_starts(self, trials: int) -> list[_Classes]:
        """Rough results, best first: from k-means, from bisections, and from the best so far."""
        problem, trials = self.problem, min(max(trials, 2), 60)
        found: list[_Classes] = []
        for index in range(trials):
            step = replace(self, progress=self.progress.step(index, trials))
            quiet = step.progress.part(0, 0)
            if index == 1 and len(np.unique(problem.space.points, axis=0)) >= self.count:
                seed = int(self.random.integers(2**31))
                free = kmeans(problem.space, self.count, 3, seed, quiet)
                result = step._from_centres(problem.space.centres(free.labels, free.count), ROUGH)
            elif index <= trials // 3:
                result = step._lloyd(bisected(problem, self.count, self.random, quiet), ROUGH)
            else:
                result = step._from_centres(self._relocated(min(found)), ROUGH)
            found += [result] if result else []
        return sorted(found)

    def _relocated(self, classes: _Classes) -> Floats:
        """The centres, with one of them moved to an object that is badly served."""
        errors = np.cumsum(self.problem.errors(classes.labels, classes.centres))
        chosen = np.searchsorted(errors, self.random.random() * errors[-1])
        centres = classes.centres.copy()
        centres[self.random.integers(self.count)] = self.problem.space.points[chosen]
        return centres

    def _from_centres(self, centres: Floats, tolerance: float) -> _Classes | None:
        labels = nearest_centres(self.problem.space.points, centres).astype(np.int64)
        for empty in np.flatnonzero(np.bincount(labels, minlength=self.count) == 0):
            gaps = self.problem.space.cross(centres[[empty]], self.problem.space.points)[0]
            labels[np.where(np.bincount(labels)[labels] > 1, gaps, np.inf).argmin()] = empty
        return self._lloyd(labels, tolerance)

    def _lloyd(self, labels: Ints, tolerance: float) -> _Classes:
        problem, prices, calm = self.problem, np.zeros(self.count), 0
        now = _Classes.of(problem, labels, self.count)
        least = np.inf
        for index in range(200):
            self.progress(index / (index + 20))
            labels, prices, _ = reassign(
                problem, now.labels, now.centres, prices, self.random, self._anchors(now)
            )
            before, now = now, _Classes.of(problem, labels, self.count)
            if now.breach < before.breach * (1 if problem.limits.counted else 0.5):
                least, calm = (np.inf, 0) if problem.limits.counted or index < 8 else (least, calm)
            calm = 0 if now.error < least * (1 - tolerance) else calm + 1
            least = min(least, now.error)
            if calm >= (2 if tolerance > FINE else 3):
                break
        return self._rounded(now, prices) if now.breach and not problem.limits.counted else now

    def _anchors(self, classes: _Classes) -> Bools | None:
        """One object a class that stays, where the limits do not keep a class from emptying."""
        if self.problem.limits.counted:
            return None
        errors = self.problem.errors(classes.labels, classes.centres)
        pinned = np.zeros(len(errors), dtype=bool)
        pinned[class_argmin(errors, classes.labels, self.count, errors)] = True
        return pinned

    def _rounded(self, classes: _Classes, prices: Floats) -> _Classes:
        """Pins the objects that the flow would split, so that smaller ones make up for them."""
        problem, labels, limits = self.problem, classes.labels, self.problem.limits
        pinned, quiet = self._anchors(classes), self.progress.part(1, 1)
        mean = problem.sizes.sum() / self.count
        best = classes
        for index in range(1, 9):
            quiet(0)
            # Aiming inside the limits leaves room for the rounding.
            margin = min(
                float(np.median(problem.sizes)) * index / 2,
                (limits.most - limits.least) * index / 20,
            )
            least = min(limits.least + margin, max((limits.least + mean) / 2, limits.least))
            most = max(limits.most - margin, min((limits.most + mean) / 2, limits.most))
            inner = replace(problem, limits=Limits(least, most, counted=False))
            labels, prices, split = reassign(
                inner, labels, classes.centres, prices, self.random, pinned
            )
            pinned[split] = True
            best = min(best, _Classes.of(problem, labels, self.count))
            if not best.breach:
                return best
        packing = Packing(problem, best.labels, best.centres)
        packing.mend(20 + 3 * self.count, self.random, quiet)
        return min(best, _Classes.of(problem, packing.labels, self.count))


def _polished(
    problem: Problem, classes: _Classes, random: np.random.Generator, progress: Progress
) -> _Classes:
    for _ in range(30):
        packing = Packing(problem, classes.labels, classes.centres)
        packing.polish(random, progress)
        before, classes = classes, _Classes.of(problem, packing.labels, len(classes.centres))
        if classes.error >= before.error * (1 - ROUGH):
            break
    return classes


def _packed(
    problem: Problem, classes: _Classes, random: np.random.Generator, progress: Progress
) -> _Classes:
    """The last resorts for sums of sizes, each caring less for distance than the one before."""
    count = len(classes.centres)
    steps = min(300 + 20 * count, 100 + 200_000_000 // len(problem.sizes) // 4)
    for start in (
        lambda: classes.labels,
        lambda: largest_first(problem.sizes, count),
        lambda: exact_packing(problem, count),
    ):
        labels = start()
        if labels is not None:
            packing = Packing(problem, labels, problem.space.centres(labels, count))
            packing.mend(steps, random, progress)
            found = _Classes.of(problem, packing.labels, count)
            if not found.breach:
                return _polished(problem, found, random, progress)
    return classes


def _reunited(problem: Problem, labels: Ints, sites: Ints) -> Ints:
    """Gathers identical objects into one of their classes, where the limits allow it."""
    labels, limits = labels.copy(), problem.limits
    totals, held = np.bincount(labels, problem.sizes), np.bincount(labels)
    parted = (sites[1:] == sites[:-1]) & (labels[1:] != labels[:-1])  # the objects are sorted
    for site in np.unique(sites[1:][parted]):
        objects = slice(*np.searchsorted(sites, [site, site + 1]))
        classes, own, counts = np.unique(labels[objects], return_inverse=True, return_counts=True)
        amounts = np.bincount(own, problem.sizes[objects])
        without = totals[classes] - amounts
        stuck = (limits.breach(without) > 0) | (held[classes] == counts)
        takers = (limits.breach(without + amounts.sum()) == 0) & (stuck.sum() == stuck)
        if takers.any():
            taker = classes[np.where(takers, counts, 0).argmax()]
            labels[objects], totals[classes] = taker, without
            held[classes] -= counts
            totals[taker] += amounts.sum()
            held[taker] += counts.sum()
    return labels
