"""Brings sums of sizes within their limits by moving and swapping whole objects.

This is bin packing, so a search may fail where a solution exists.
"""

from __future__ import annotations

import heapq
from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...integer_programme import best_choices
from ...progress import Progress
from ...space.scatter import squared_errors
from ...space.space import squared_lengths
from .problem import Problem, Solution

# These were set by trial. tests/core/test_balanced.py checks that planted packings are found.
_NEAR = 30  # objects on each side of a class's border that an exchange considers
_WIDE = 150  # the same, where none of those helps
_ROOMIEST = 30  # the smallest classes, to which an object may go however far they are
_MILDEST = 30  # exchanges from which a shake is drawn
_STEPS_PER_SHAKE = 10  # mending gives up when it has had to shake more often
_LEAST_RELIEF = 1e-18  # any less is rounding

_MENDING_STEPS = 300
_MENDING_STEPS_PER_CLASS = 10
_MENDING_WORK = 200_000_000  # objects x steps, since each step measures every object
_STEPS_AT_ANY_COST = 100

_MOST_POLISHING_ROUNDS = 20
_POLISHING_EXCHANGES = 4  # for each class in a round
_POLISHING_GAIN = 4e-3  # of the error: a round that gains less is the last

_MOST_EXACT_VARIABLES = 600  # objects x classes, up to which integer programming is tried
_MOST_EXACT_NODES = 200  # of its branch and bound

_NOBODY = -1


def mended(
    problem: Problem, labels: Ints, count: int, rng: np.random.Generator, progress: Progress
) -> Solution:
    """The classes after a long try to bring them within the limits."""
    wanted_steps = _MENDING_STEPS + _MENDING_STEPS_PER_CLASS * count
    affordable_steps = _STEPS_AT_ANY_COST + _MENDING_WORK // len(problem)
    packing = Packing(problem, labels, problem.space.centres(labels, count))
    packing.mend(min(wanted_steps, affordable_steps), rng, progress)
    return problem.solution(packing.labels, count)


def polished(
    problem: Problem, solution: Solution, rng: np.random.Generator, progress: Progress
) -> Solution:
    """Lowers the error by swapping whole objects of unequal size, which a flow cannot do."""
    for _ in range(_MOST_POLISHING_ROUNDS):
        error_before = solution.error
        packing = Packing(problem, solution.labels, solution.centres)
        packing.polish(rng, progress)
        solution = problem.solution(packing.labels, len(solution.centres))
        if solution.error >= error_before * (1 - _POLISHING_GAIN):
            break
    return solution


@dataclass(frozen=True)
class _Exchanges:
    """What one class could do, an entry for each exchange.

    Object `leaving` goes to class `other`, and `joining` comes from there. In a plain move, one of
    the two is _NOBODY.
    """

    leaving: Ints
    joining: Ints
    other: Ints
    cost: Floats  # the rise in the error
    relief: Floats  # the fall in the sum of squared breaches


class Packing:
    """Labels that change one exchange at a time, while the centres stand still."""

    def __init__(self, problem: Problem, labels: Ints, centres: Floats) -> None:
        self.problem = problem
        self.labels = labels.copy()
        self.centres = centres
        self.totals = np.bincount(labels, problem.sizes, len(centres))
        self.errors = squared_errors(problem.space, labels, centres)

    def mend(self, steps: int, rng: np.random.Generator, progress: Progress) -> None:
        """Relieves breaches at the least cost, and shakes a class that nothing relieves."""
        shakes = 0
        for _ in range(steps):
            progress(0)
            broken = np.flatnonzero(self.problem.limits.breach(self.totals))
            if len(broken) == 0 or shakes > steps // _STEPS_PER_SHAKE:
                return
            chosen = int(rng.choice(broken))
            options = self._exchanges(chosen, rng)
            if not (options.relief > _LEAST_RELIEF).any():
                options = self._exchanges(chosen, rng, wide=True)
            helpful = np.flatnonzero(options.relief > _LEAST_RELIEF)
            if len(helpful):
                relief = options.relief[helpful]
                cost = options.cost[helpful]
                # The least cost for its relief; or, of those that also gain, the most of both.
                scores = np.where(cost > 0, cost / relief, cost * relief)
                self._make(chosen, options, int(helpful[scores.argmin()]))
            else:
                shakes += 1  # a random exchange that does little harm may open a way
                mildest = np.argsort(-options.relief, kind="stable")[:_MILDEST]
                if len(mildest):
                    self._make(chosen, options, int(rng.choice(mildest)))

    def polish(self, rng: np.random.Generator, progress: Progress) -> None:
        """Makes a few exchanges for each class that lower the error and breach nothing more."""
        for chosen in range(len(self.centres)):
            progress(0)
            for _ in range(_POLISHING_EXCHANGES):
                options = self._exchanges(chosen, rng)
                costs = np.where(options.relief >= 0, options.cost, 0)
                if costs.min(initial=0) >= 0:
                    break
                self._make(chosen, options, int(costs.argmin()))

    def _exchanges(self, chosen: int, rng: np.random.Generator, wide: bool = False) -> _Exchanges:
        """The moves and swaps between a class and the others, among the objects near its border."""
        sizes = self.problem.sizes
        outside, joining_costs = self._could_join(chosen, wide, rng)
        roomiest = np.argsort(self.totals, kind="stable")[:_ROOMIEST]
        others = np.setdiff1d(np.append(self.labels[outside], roomiest), chosen)
        inside, leaving_costs = self._could_leave(chosen, others, wide, rng)

        # A table of exchanges. It has a row for each object that could leave, and one for nobody.
        # It has a column for each that could join, and one for nobody from each other class.
        leaving = np.append(inside, _NOBODY)
        joining = np.append(outside, np.full(len(others), _NOBODY))
        other = np.append(self.labels[outside], others)
        cost = np.vstack((leaving_costs, np.zeros(len(others))))[:, np.searchsorted(others, other)]
        cost[:, : len(outside)] += joining_costs

        size_leaving = np.where(leaving == _NOBODY, 0, sizes[leaving])
        size_joining = np.where(joining == _NOBODY, 0, sizes[joining])
        growth = size_joining - size_leaving[:, None]
        own = self.totals[chosen]
        theirs = self.totals[other]
        relief = self._penalty(own) - self._penalty(own + growth)
        relief += self._penalty(theirs) - self._penalty(theirs - growth)

        # A plain move must not leave a class empty.
        member_counts = np.bincount(self.labels, minlength=len(self.centres))
        allowed = np.ones(cost.shape, dtype=bool)
        allowed[-1] = (joining != _NOBODY) & (member_counts[other] > 1)
        allowed[:-1, len(outside) :] = member_counts[chosen] > 1
        rows, columns = np.nonzero(allowed)
        return _Exchanges(
            leaving[rows], joining[columns], other[columns], cost[allowed], relief[allowed]
        )

    def _could_join(self, chosen: int, wide: bool, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Some objects of other classes, and what each would add to the error by joining."""
        space = self.problem.space
        costs = squared_lengths(space.points - self.centres[chosen]) * space.weights - self.errors
        outside = np.flatnonzero(self.labels != chosen)
        outside = outside[_cheapest(costs[outside], wide, rng)]
        return outside, costs[outside]

    def _could_leave(
        self, chosen: int, others: Ints, wide: bool, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """Some members, and what each would add to the error by going to each of `others`."""
        space = self.problem.space
        inside = np.flatnonzero(self.labels == chosen)
        squares = space.cross(space.points[inside], self.centres[others]) ** 2
        costs = squares * space.weights[inside, None] - self.errors[inside, None]
        kept = _cheapest(costs.min(axis=1), wide, rng)
        return inside[kept], costs[kept]

    def _penalty(self, totals: Floats) -> Floats:
        # Squared, so that passing half of a breach on to a full neighbour counts as progress.
        return (self.problem.limits.breach(totals) / self.problem.limits.most) ** 2

    def _make(self, chosen: int, options: _Exchanges, index: int) -> None:
        if options.leaving[index] != _NOBODY:
            self.labels[options.leaving[index]] = options.other[index]
        if options.joining[index] != _NOBODY:
            self.labels[options.joining[index]] = chosen
        self.totals = np.bincount(self.labels, self.problem.sizes, len(self.centres))
        self.errors = squared_errors(self.problem.space, self.labels, self.centres)


def _cheapest(costs: Floats, wide: bool, rng: np.random.Generator) -> Ints:
    """The positions of the lowest costs. In a wide search, half are drawn from anywhere."""
    wanted = _WIDE if wide else _NEAR
    if len(costs) <= wanted:
        return np.arange(len(costs))
    order = np.argsort(costs, kind="stable")
    if wide:
        half = wanted // 2
        order[half:wanted] = rng.choice(order[half:], half, replace=False)
    return np.sort(order[:wanted])


def largest_first(sizes: Floats, count: int) -> Ints:
    """A packing that ignores distance: each object, largest first, joins the smallest class."""
    labels = np.empty(len(sizes), dtype=np.int64)
    smallest_first = [(0.0, 0, label) for label in range(count)]  # a heap
    for position in np.argsort(-sizes, kind="stable").tolist():
        total, member_count, label = smallest_first[0]
        labels[position] = label
        heapq.heapreplace(smallest_first, (total + sizes[position], member_count + 1, label))
    return labels


def can_pack_exactly(problem: Problem, count: int) -> bool:
    return len(problem) * count <= _MOST_EXACT_VARIABLES


def exact_packing(problem: Problem, count: int) -> Ints | None:
    """Any packing of a small problem, by integer programming with a bounded search.

    There is a variable for each object and class, which is 1 if the object is in that class.
    """
    if not can_pack_exactly(problem, count):
        return None
    objects = len(problem)
    limits = problem.limits
    constraint = scipy.optimize.LinearConstraint
    one_class_each = constraint(np.kron(np.eye(objects), np.ones(count)), 1, 1)
    no_class_empty = constraint(np.kron(np.ones(objects), np.eye(count)), 1)
    within_limits = constraint(
        np.kron(problem.sizes / limits.most, np.eye(count)), limits.least / limits.most, 1
    )
    result = best_choices(
        np.zeros(objects * count),
        [one_class_each, no_class_empty, within_limits],
        node_limit=_MOST_EXACT_NODES,
    )
    return None if result.x is None else result.x.reshape(objects, count).argmax(axis=1)
