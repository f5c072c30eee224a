"""FOREL's class count against its radius: the search for a wanted count, and the report's curve.

A larger radius gives fewer classes, but not steadily, since the count also depends on the starts.
So the search first bisects, to bracket the radius. Then it scatters trials around that radius, each
from new starts, and keeps the best pass of all.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...arraytypes import Floats
from ...effort import Effort
from ...progress import Progress
from ...space.space import Space, squared_lengths
from ...text import tr
from .forel import BUDGET, ForelPass, Spheres, layer_size, one_pass
from .index import sphere_tree

# These were set by trial. tests/core/test_forel.py checks that the wanted counts are reached.
_MOST_TRIALS = 300  # besides the restarts that the user asked for
_NARROW_BRACKET = 1.01  # the ratio of its ends at which bisection stops
_STRONGEST_SHRINK = 0.2  # factors on the radius, while none has yet been too small
_WEAKEST_SHRINK = 0.9
_DRIFT_POWER = 0.05  # scattered trials drift by (count / wanted count) to this power
_SCATTER = 0.3  # over the wanted count: the standard deviation of the radius's logarithm
# A count that no trial has hit is given up after so many scattered trials, and so many budgets.
_TRIALS_BEFORE_GIVING_UP = 20
_BUDGETS_BEFORE_GIVING_UP = 10

# The report's curve tries these multiples of the radius, and fewer where a pass is slow.
_CURVE_FACTORS = (0.5, 0.7, 0.85, 1.2, 1.4, 2, 2.8, 4)
_LARGE_LAYER_FACTORS = (0.7, 1.4, 2)
_LARGE_LAYER = 100_000  # objects


class _RadiusBracket:
    """Proposes each next `radius` from the class count that the last one gave."""

    def __init__(self, space: Space, clusters: int) -> None:
        mean = space.centres(np.zeros(len(space), dtype=np.int64), 1)
        extent = math.sqrt(squared_lengths(space.points - mean).max()) or 1.0
        self._clusters = clusters
        self._too_small = 0.0
        self._large_enough = 2.001 * extent  # over the diameter, so it holds all from any start
        # In the plane, the count goes as 1 / radius².
        self.radius = self._large_enough if clusters == 1 else extent / math.sqrt(clusters)
        self.scattered_trials = 0

    def advance(self, count: int, rng: np.random.Generator) -> None:
        if self._large_enough > _NARROW_BRACKET * self._too_small:
            self._bisect(count)
        else:
            self._scatter(count, rng)

    def _bisect(self, count: int) -> None:
        if count > self._clusters:
            self._too_small = self.radius
        else:
            self._large_enough = self.radius
        if self._too_small > 0:
            self.radius = math.sqrt(self._too_small * self._large_enough)
        else:
            shrink = math.sqrt(count / self._clusters)
            self.radius *= min(max(shrink, _STRONGEST_SHRINK), _WEAKEST_SHRINK)

    def _scatter(self, count: int, rng: np.random.Generator) -> None:
        """The bracket closes to one radius, which drifts towards the wanted count."""
        self._large_enough *= (count / self._clusters) ** _DRIFT_POWER
        self._too_small = self._large_enough
        self.radius = self._large_enough * rng.lognormal(0, _SCATTER / self._clusters)
        self.scattered_trials += 1


class RadiusSearch:
    """FOREL by class count. One KD-tree serves every count that is asked for."""

    def __init__(self, space: Space, *, effort: Effort, seed: int) -> None:
        self._space = space
        self._seed = seed
        self._restarts = effort.restarts
        self._budget = effort.ticks(BUDGET, layer_size(space, effort))
        self._tree = sphere_tree(space.points)

    def partition(self, clusters: int, progress: Progress) -> Spheres:
        """The tightest partition seen with the count nearest to `clusters`."""
        space = self._space
        rng = np.random.default_rng(self._seed)
        bracket = _RadiusBracket(space, clusters)
        most_classes = 2 * clusters + 10  # beyond it the radius is plainly too small
        trials: list[tuple[float, int]] = []
        ticks = 0.0
        best: ForelPass | None = None
        for trial in range(_MOST_TRIALS + (self._restarts or 0)):
            # The number of trials is not known, so the bar nears its end ever more slowly.
            part = progress.part(trial / (trial + 10), (trial + 1) / (trial + 11))
            starts = rng.permutation(len(space))
            latest = one_pass(space, bracket.radius, starts, part, self._tree, most_classes)
            count = latest.partition.count
            ticks += latest.ticks
            if count <= most_classes:
                trials.append((bracket.radius, count))
                if best is None or _rank(latest, clusters) < _rank(best, clusters):
                    best = latest
            if best is not None and self._is_done(best, clusters, bracket.scattered_trials, ticks):
                break
            bracket.advance(count, rng)
        if best is None:  # an abandoned pass has a last class that fits no sphere
            best = one_pass(space, bracket.radius, starts, progress.part(1, 1), self._tree)
        found = best.partition
        _log_radius(space, found, clusters, progress)
        return replace(found, radius_trials=_trial_table(space, trials))

    def _is_done(self, best: ForelPass, clusters: int, scattered_trials: int, ticks: float) -> bool:
        if self._restarts is None:
            effort_spent = ticks > self._budget
        else:
            effort_spent = scattered_trials >= self._restarts
        if best.partition.count == clusters:
            only_one_partition = clusters in (1, len(self._space))
            return effort_spent or only_one_partition
        return (
            effort_spent
            and scattered_trials > _TRIALS_BEFORE_GIVING_UP
            and ticks > _BUDGETS_BEFORE_GIVING_UP * self._budget
        )


def with_trials(space: Space, partition: Spheres, seed: int, progress: Progress) -> Spheres:
    """Adds the class counts that one pass gives at some other radii."""
    radius = partition.radius or 1.0
    tree = sphere_tree(space.points)
    starts = np.random.default_rng(seed).permutation(len(space))
    factors = _LARGE_LAYER_FACTORS if len(space) > _LARGE_LAYER else _CURVE_FACTORS
    trials = [(radius, partition.count)]
    for number, factor in enumerate(factors):
        trial = one_pass(space, radius * factor, starts, progress.step(number, len(factors)), tree)
        trials.append((radius * factor, trial.partition.count))
    return replace(partition, radius_trials=_trial_table(space, trials))


def _rank(trial: ForelPass, clusters: int) -> tuple[int, int, float]:
    """Lower is better: nearer the wanted count, then fewer classes, then less F."""
    # F is compared only at equal counts, since more classes nearly always have less of it.
    return abs(trial.partition.count - clusters), trial.partition.count, trial.error


def _trial_table(space: Space, trials: list[tuple[float, int]]) -> Floats:
    """A row for each trial, by rising radius: the radius in the user's units, and the count."""
    radii, counts = np.reshape(sorted(trials), (-1, 2)).T
    return np.column_stack((space.outward(radii), counts))


def _log_radius(space: Space, found: Spheres, clusters: int, progress: Progress) -> None:
    radius = float(space.outward(found.radius))
    progress.info(tr("The radius found is {radius:.7g}.").format(radius=radius))
    if found.count != clusters:
        message = tr(
            "FOREL found no radius that gives {wanted} classes; the nearest was {count}. For an "
            "exact count, use “Typology (k-means)”."
        )
        progress.warn(message.format(wanted=clusters, count=found.count))
