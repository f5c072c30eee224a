"""FOREL's class count against its radius: the search for a wanted count, and the report's curve."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...arraytypes import Floats
from ...progress import Progress
from ...space.space import Space, squared_lengths
from ...text import tr
from .forel import Run, Spheres, budget, one_pass
from .index import tree_of

_MOST_TRIALS = 300


class RadiusSearch:
    def __init__(self, space: Space, restarts: int | None, seed: int, share: float) -> None:
        self._space, self._restarts, self._seed = space, restarts, seed
        self._budget, self._tree = budget(space, share), tree_of(space.points)

    def partition(self, clusters: int, progress: Progress) -> Spheres:
        """The tightest partition seen with the count nearest to `clusters`.

        The count does not fall steadily as the radius grows, so once the radius is bracketed the
        trials scatter around it, each from new starts.
        """
        space, rng = self._space, np.random.default_rng(self._seed)
        middle = space.centres(np.zeros(len(space), dtype=np.int64), 1)
        radius = math.sqrt(squared_lengths(space.points - middle).max()) or 1.0
        too_small, large_enough = 0.0, 2.001 * radius  # the latter holds all from any start
        radius = large_enough if clusters == 1 else radius / math.sqrt(clusters)
        most, trials, scattered, work = 2 * clusters + 10, [], 0, 0.0
        best: Run | None = None
        for trial in range(_MOST_TRIALS + (self._restarts or 0)):
            starts = rng.permutation(len(space))
            part = progress.part(trial / (trial + 10), (trial + 1) / (trial + 11))
            run = one_pass(space, radius, starts, part, self._tree, most)
            count, work = run.partition.count, work + run.work
            if count <= most:
                trials.append((radius, count))
                if best is None or _miss(run, clusters) < _miss(best, clusters):
                    best = run
            exact = best is not None and best.partition.count == clusters
            spent = scattered >= self._restarts if self._restarts else work > self._budget
            if exact and (spent or clusters in (1, len(space))):
                break
            if best and spent and scattered > 20 and work > 10 * self._budget:
                break
            if large_enough > 1.01 * too_small:
                too_small, large_enough = (
                    (radius, large_enough) if count > clusters else (too_small, radius)
                )
                lower = radius * min(max(math.sqrt(count / clusters), 0.2), 0.9)
                radius = math.sqrt(too_small * large_enough) if too_small else lower
            else:
                scattered += 1
                too_small = large_enough = large_enough * (count / clusters) ** 0.05
                radius = large_enough * rng.lognormal(0, 0.3 / clusters)
        found = (best or run).partition
        _tell(space, found, clusters, progress)
        return replace(found, radius_trials=_outward(space, trials))


def with_trials(space: Space, partition: Spheres, seed: int, progress: Progress) -> Spheres:
    """Adds the class counts that one pass gives at some other radii."""
    radius, tree = partition.radius or 1.0, tree_of(space.points)
    starts = np.random.default_rng(seed).permutation(len(space))
    factors = (0.7, 1.4, 2) if len(space) > 100_000 else (0.5, 0.7, 0.85, 1.2, 1.4, 2, 2.8, 4)
    trials = [(radius, partition.count)]
    for number, factor in enumerate(factors):
        run = one_pass(space, radius * factor, starts, progress.step(number, len(factors)), tree)
        trials.append((radius * factor, run.partition.count))
    return replace(partition, radius_trials=_outward(space, trials))


def _miss(run: Run, clusters: int) -> tuple[int, int, float]:
    # F is compared only at equal counts, since more classes nearly always have less of it.
    return abs(run.partition.count - clusters), run.partition.count, run.error


def _outward(space: Space, trials: list[tuple[float, int]]) -> Floats:
    radii, counts = np.reshape(sorted(trials), (-1, 2)).T
    return np.column_stack((space.outward(radii), counts))


def _tell(space: Space, found: Spheres, clusters: int, progress: Progress) -> None:
    radius = float(space.outward(found.radius))
    progress.info(tr("The radius found is {radius:.7g}.").format(radius=radius))
    if found.count != clusters:
        message = tr(
            "FOREL found no radius that gives {wanted} classes; the nearest was {count}. For an "
            "exact count, use K-means."
        )
        progress.warn(message.format(wanted=clusters, count=found.count))
