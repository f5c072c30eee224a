"""Brings sums of sizes within their limits by moving and swapping whole objects.

This is bin packing, so a search may fail where a solution exists.
"""

from __future__ import annotations

import heapq
from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...space.space import squared_lengths
from .transport import Problem

NEAR, WIDE = 30, 150  # objects on each side of a class's border that an exchange considers
EXACT_CELLS = 600  # objects x classes up to which integer programming has the last word


@dataclass(frozen=True)
class _Exchanges:
    """Object `leaving` goes from a class to `other`, and `joining` comes back; -1 is none."""

    leaving: Ints
    joining: Ints
    other: Ints
    cost: Floats
    relief: Floats  # the fall in the sum of squared breaches


class Packing:
    """Labels that change one exchange at a time, while the centres stand still."""

    def __init__(self, problem: Problem, labels: Ints, centres: Floats) -> None:
        self.problem, self.labels, self.centres = problem, labels.copy(), centres
        self.totals = np.bincount(labels, problem.sizes, len(centres))
        self.errors = problem.errors(labels, centres)

    def mend(self, steps: int, rng: np.random.Generator, progress: Progress) -> None:
        """Relieves breaches at the least cost, and shakes a class that nothing relieves."""
        shakes = 0
        for _ in range(steps):
            progress(0)
            broken = np.flatnonzero(self.problem.limits.breach(self.totals))
            if len(broken) == 0 or shakes > steps // 10:
                return
            chosen = int(rng.choice(broken))
            for width in (NEAR, WIDE):
                options = self._exchanges(chosen, width, rng)
                helpful = np.flatnonzero(options.relief > 1e-18)
                if len(helpful):
                    gain, cost = options.relief[helpful], options.cost[helpful]
                    best = helpful[np.where(cost > 0, cost / gain, cost * gain).argmin()]
                    self._make(chosen, options, int(best))
                    break
            else:
                shakes += 1
                mildest = np.argsort(-options.relief, kind="stable")[:NEAR]
                if len(mildest):
                    self._make(chosen, options, int(rng.choice(mildest)))

    def polish(self, rng: np.random.Generator, progress: Progress) -> None:
        """Makes a few exchanges for each class that lower the error and breach nothing more."""
        for chosen in range(len(self.centres)):
            progress(0)
            for _ in range(4):
                options = self._exchanges(chosen, NEAR, rng)
                costs = np.where(options.relief >= 0, options.cost, 0)
                if costs.min(initial=0) >= 0:
                    break
                self._make(chosen, options, int(costs.argmin()))

    def _exchanges(self, chosen: int, width: int, rng: np.random.Generator) -> _Exchanges:
        space, sizes, labels = self.problem.space, self.problem.sizes, self.labels
        inside = np.flatnonzero(labels == chosen)
        alone = len(inside) == 1
        to_join = squared_lengths(space.points - self.centres[chosen]) * space.weights - self.errors
        beyond = labels != chosen
        outside = _cheapest(np.flatnonzero(beyond), to_join[beyond], width, rng)
        roomy = np.argsort(self.totals, kind="stable")[:NEAR]
        others = np.setdiff1d(np.append(labels[outside], roomy), chosen)
        to_leave = space.cross(space.points[inside], self.centres[others]) ** 2
        to_leave = to_leave * space.weights[inside, None] - self.errors[inside, None]
        kept = _cheapest(np.arange(len(inside)), to_leave.min(axis=1), width, rng)
        inside, to_leave = inside[kept], to_leave[kept]

        # A table: rows are the leaving objects and then none; columns, the joining objects and
        # then none from each other class.
        leaving, joining = np.append(inside, -1), np.append(outside, np.full(len(others), -1))
        other = np.append(labels[outside], others)
        cost = np.pad(to_leave, ((0, 1), (0, 0)))[:, np.searchsorted(others, other)]
        cost[:, : len(outside)] += to_join[outside]
        gained = np.where(joining < 0, 0, sizes[joining]) - np.append(sizes[inside], 0)[:, None]
        own, theirs = self.totals[chosen], self.totals[other]
        relief = self._fine(own) - self._fine(own + gained)
        relief += self._fine(theirs) - self._fine(theirs - gained)
        allowed = np.ones(cost.shape, dtype=bool)  # no class may be left empty
        allowed[-1] = (joining >= 0) & (np.bincount(labels)[other] > 1)
        allowed[:-1, len(outside) :] = not alone
        rows, columns = np.nonzero(allowed)
        return _Exchanges(
            leaving[rows], joining[columns], other[columns], cost[allowed], relief[allowed]
        )

    def _fine(self, totals: Floats) -> Floats:
        # Squared, so that passing half of a breach on to a full neighbour counts as progress.
        return (self.problem.limits.breach(totals) / self.problem.limits.most) ** 2

    def _make(self, chosen: int, options: _Exchanges, index: int) -> None:
        moves = ((options.leaving[index], options.other[index]), (options.joining[index], chosen))
        for moved, target in moves:
            if moved >= 0:
                self.labels[moved] = target
        self.totals = np.bincount(self.labels, self.problem.sizes, len(self.centres))
        self.errors = self.problem.errors(self.labels, self.centres)


def _cheapest(objects: Ints, costs: Floats, width: int, rng: np.random.Generator) -> Ints:
    """The `width` cheapest objects. In a wide search, half of them are drawn from anywhere."""
    if len(objects) <= width:
        return objects
    order = np.argsort(costs, kind="stable")
    if width == WIDE:
        order[width // 2 : width] = rng.choice(order[width // 2 :], width // 2, replace=False)
    return objects[np.sort(order[:width])]


def largest_first(sizes: Floats, count: int) -> Ints:
    """A packing that ignores distance: each object, largest first, joins the smallest class."""
    labels = np.empty(len(sizes), dtype=np.int64)
    classes = [(0.0, 0, label) for label in range(count)]
    for position in np.argsort(-sizes, kind="stable").tolist():
        total, held, labels[position] = classes[0]
        heapq.heapreplace(classes, (total + sizes[position], held + 1, int(labels[position])))
    return labels


def exact_packing(problem: Problem, count: int) -> Ints | None:
    """Any packing of a small problem, by integer programming with a bounded search."""
    size, limits = len(problem.sizes), problem.limits
    if size * count > EXACT_CELLS:
        return None
    constraint, classes = scipy.optimize.LinearConstraint, np.eye(count)
    solution = scipy.optimize.milp(
        np.zeros(size * count),
        integrality=1,
        bounds=(0, 1),
        constraints=[
            constraint(np.kron(np.eye(size), np.ones(count)), 1, 1),
            constraint(np.kron(np.ones(size), classes), 1),
            constraint(
                np.kron(problem.sizes / limits.most, classes), limits.least / limits.most, 1
            ),
        ],
        options={"node_limit": 200},
    )
    return None if solution.x is None else solution.x.reshape(size, count).argmax(axis=1)
