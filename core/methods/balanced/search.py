"""The search for compact classes of one count: bounded Lloyd's iteration from many starts.

Bisection gives the first classes. Up to 250 of them are then improved all together. More are
improved a neighbourhood at a time, in several passes with different borders, so that the work
grows with the layer and no faster.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.size_limits import Limits
from ...effort import Budget, Effort
from ...progress import Progress
from ...space.distinct import distinct
from ...space.scatter import squared_errors
from ...space.space import members
from ..kmeans.kmeans import kmeans
from .bisection import bisected, neighbourhoods
from .bounded_lloyd import FINE, MIDDLING, ROUGH, BoundedLloyd, Precision
from .packing import mended, polished
from .problem import Problem, Solution

# The budget and the tuning below were set by trial. tests/core/test_balanced.py guards the quality
# that they give, and benchmarks/bench_limits.py the speed.
BUDGET: Budget = {0: 600_000, 15_000: 2_400_000}
_TICKS_PER_START = 15_000
_TICKS_PER_CLASS = 600
_TICKS_PER_OBJECT = 3
_COST_OF_SUMS = 3  # times that of counts, since sums must be rounded to whole objects
_FINALIST_TICKS_PER_OBJECT = 30  # of all, as a finalist is not run on a sample
_FINALIST_COST_IN_STARTS = 5  # besides that
_MOST_FINALISTS = 3

MOST_AT_ONCE = 250  # classes that are improved all together; `reassign` takes up to 255
_NEIGHBOURHOOD = 100  # classes that are improved together, where there are more
_PASSES = 4  # over all neighbourhoods
_KMEANS_PASS = 1  # counted from 0: the one that tries k-means whatever the budget

_SMALLEST_SAMPLE = 3000  # objects on which starts are compared
_SAMPLE_PER_CLASS = 60
_BASE_START_CAP = 12  # the cap on starts rises by one for so many objects:
_OBJECTS_PER_START = 8
_AGREEING_STARTS = 4  # if the first so many end in the same classes, no more are tried
_KMEANS_SHARE = 0.2  # of its usual effort, for the first start


def compact_classes(
    problem: Problem, count: int, effort: Effort, rng: np.random.Generator, progress: Progress
) -> Solution:
    """Limits on the number of objects are always met. Limits on sums of sizes may not be."""
    labels = bisected(problem, count, rng, progress.part(0, 0.1))
    found = problem.solution(labels, count)
    if count in (1, len(problem)):
        return found
    passes = 1 if count <= MOST_AT_ONCE else _PASSES
    for number in range(passes):
        plan = _plan_of_pass(problem, number, passes, effort)
        found = _after_pass(problem, found, plan, rng, progress.part(0.1, 1).step(number, passes))
    if found.within_limits:
        return found
    return mended(problem, found.labels, count, rng, progress.part(1, 1))


@dataclass(frozen=True)
class _PassPlan:
    ticks: float  # for the whole pass; each neighbourhood gets its share of them
    kmeans_effort: Effort
    most_classes: int  # in a neighbourhood
    fewest_starts: int  # that are tried whatever they cost
    precision: Precision
    continues: bool  # the classes that the pass was given are iterated too, besides new starts
    polishes: bool


def _plan_of_pass(problem: Problem, number: int, passes: int, effort: Effort) -> _PassPlan:
    ticks = effort.ticks(BUDGET, len(problem))
    kmeans_effort = effort.part(_KMEANS_SHARE)
    counted = problem.limits.counted
    if passes == 1:
        return _PassPlan(
            ticks,
            kmeans_effort,
            most_classes=MOST_AT_ONCE,
            fewest_starts=2,  # k-means, and a bisection
            precision=FINE if counted else MIDDLING,
            continues=False,
            polishes=not counted,
        )
    return _PassPlan(
        ticks / passes,
        kmeans_effort,
        most_classes=_NEIGHBOURHOOD,
        fewest_starts=1 if number == _KMEANS_PASS else 0,  # bisection is blind to clear groups
        precision=MIDDLING,
        continues=True,
        polishes=not counted and number == passes - 1,
    )


def _after_pass(
    problem: Problem, start: Solution, plan: _PassPlan, rng: np.random.Generator, progress: Progress
) -> Solution:
    """Improves each neighbourhood of classes as a problem by itself."""
    count = len(start.centres)
    labels = start.labels.copy()
    members_of = members(labels, count)
    done = 0
    for classes in neighbourhoods(start.centres, plan.most_classes, rng):
        objects = np.concatenate([members_of[label] for label in classes])
        local_labels = np.repeat(np.arange(len(classes)), [len(members_of[c]) for c in classes])
        local = BoundedLloyd(problem.take(objects), len(classes), rng)
        ticks = plan.ticks * len(objects) / len(problem)
        part = progress.part(done / len(problem), (done + len(objects)) / len(problem))
        best = _improved(local, local_labels, plan, ticks, part)
        if plan.polishes and best.within_limits:
            best = polished(local.problem, best, rng, part.part(1, 1))
        labels[objects] = classes[best.labels]
        done += len(objects)
    return problem.solution(labels, count)


def _improved(
    lloyd: BoundedLloyd, labels: Ints, plan: _PassPlan, ticks: float, progress: Progress
) -> Solution:
    """The best of `labels` and of new starts. All run roughly, and the best few to the end."""
    problem = lloyd.problem
    sample = _sample(problem, lloyd.count)
    on_sample = lloyd if sample is None else replace(lloyd, problem=sample)
    start_ticks = _ticks_per_start(on_sample.problem, lloyd.count)
    starts = max(int(ticks / start_ticks), plan.fewest_starts)
    rough = _from_many_starts(on_sample, starts, plan.kmeans_effort, progress.part(0, 0.6))

    candidates = [problem.solution(labels, lloyd.count)]
    if sample is None:
        candidates += rough[:1]  # rounding sums again may fail where it has succeeded once
    if plan.continues:
        candidates.append(lloyd.from_labels(labels, plan.precision, progress.part(0.6, 0.7)))

    finalist_ticks = _FINALIST_TICKS_PER_OBJECT * len(problem)
    finalist_ticks += _FINALIST_COST_IN_STARTS * start_ticks
    finalists = rough[: max(min(int(ticks / finalist_ticks), _MOST_FINALISTS), 1)]
    for number, finalist in enumerate(finalists):
        part = progress.part(0.7, 1).step(number, len(finalists))
        if sample is None:
            candidates.append(lloyd.from_labels(finalist.labels, plan.precision, part))
        else:
            candidates.append(lloyd.from_centres(finalist.centres, plan.precision, part))
    return min(candidates)


def _ticks_per_start(problem: Problem, count: int) -> int:
    ticks = _TICKS_PER_START + _TICKS_PER_CLASS * count + _TICKS_PER_OBJECT * len(problem)
    return ticks if problem.limits.counted else _COST_OF_SUMS * ticks


def _sample(problem: Problem, count: int) -> Problem | None:
    """Fewer objects, with limits to scale. They are sorted by class, so it draws evenly from all.

    None if it would not halve the work, and for sums, whose sizes may be too uneven for a sample.
    """
    size = max(_SMALLEST_SAMPLE, _SAMPLE_PER_CLASS * count)
    share = size / len(problem)
    if share > 0.5 or not problem.limits.counted:
        return None
    least = max(math.floor(problem.limits.least * share), 1)
    most = math.ceil(problem.limits.most * share)
    sample = problem.take(np.linspace(0, len(problem) - 1, size).astype(np.int64))
    return replace(sample, limits=Limits(least, most, counted=True))


def _from_many_starts(
    lloyd: BoundedLloyd, starts: int, kmeans_effort: Effort, progress: Progress
) -> list[Solution]:
    """Rough solutions, best first.

    The first start is plain k-means, and about a quarter are bisections. The rest are the best
    solution so far with one centre moved.
    """
    problem = lloyd.problem
    starts = min(starts, _BASE_START_CAP + len(problem) // _OBJECTS_PER_START)
    bisections = 1 + starts // 4
    found: list[Solution] = []
    for number in range(starts):
        if number == _AGREEING_STARTS and _all_alike(found):
            break
        part = progress.step(number, starts)
        if number == 0:
            centres = _kmeans_centres(
                problem, lloyd.count, kmeans_effort, lloyd.rng, part.part(0, 0)
            )
            found.append(lloyd.from_centres(centres, ROUGH, part))
        elif number <= bisections:
            labels = bisected(problem, lloyd.count, lloyd.rng, part.part(0, 0))
            found.append(lloyd.from_labels(labels, ROUGH, part))
        else:
            centres = _with_one_centre_moved(problem, min(found), lloyd.rng)
            found.append(lloyd.from_centres(centres, ROUGH, part))
    return sorted(found)


def _all_alike(solutions: list[Solution]) -> bool:
    errors = [solution.error for solution in solutions]
    return max(errors) - min(errors) <= 1e-9 * errors[0]  # equal but for rounding


def _kmeans_centres(
    problem: Problem, count: int, effort: Effort, rng: np.random.Generator, progress: Progress
) -> Floats:
    """Those of k-means without limits, repeated if there are too few distinct objects."""
    sites = distinct(list(problem.space.points.T))
    weights = np.bincount(sites.of_row, problem.space.weights)
    space = replace(problem.space.take(sites.rows), weights=weights)
    seed = int(rng.integers(2**31))
    found = kmeans(space, min(count, len(space)), effort=effort, seed=seed, progress=progress)
    return space.centres(found.labels, found.count)[np.arange(count) % found.count]


def _with_one_centre_moved(problem: Problem, start: Solution, rng: np.random.Generator) -> Floats:
    """A random centre moves to an object that is drawn in proportion to its error."""
    cumulative_errors = np.cumsum(squared_errors(problem.space, start.labels, start.centres))
    drawn = np.searchsorted(cumulative_errors, rng.random() * cumulative_errors[-1])
    centres = start.centres.copy()
    centres[rng.integers(len(centres))] = problem.space.points[drawn]
    return centres
