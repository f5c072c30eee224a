"""K-means: the centres with the least error, the weighted sum of squared distances to them.

Lloyd's iteration finds only a local optimum, so the search has these steps:

1. Restart it from k-means++ centres, on a sample if the layer is large.
2. Improve the best fit by the moves in `moves.py`.
3. Refine the best fits on larger and larger samples.
4. Where the classes run into each other, anneal the best fit, as `annealing.py` describes.
5. Refine the winner on all the objects.

Many objects with few axes are first gathered in the cells of a grid, and the search is among those.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...centres.grid import grid_for
from ...centres.lloyd import Lloyd, LloydFit
from ...centres.seeding import Sampler, seed_centres
from ...effort import Budget, Effort
from ...progress import Progress
from ...space.partition import Partition
from ...space.space import Space
from ...text import tr
from .annealing import affordable_anneals, annealed, classes_touch
from .moves import relocate, transfer

# The budget and the tuning below were set by trial. tests/core/test_kmeans.py guards the quality
# that they give, and `make bench` the speed.
_BUDGET: Budget = {0: 7500, 4000: 37_860, 1_000_000: 105_000}
_TICKS_PER_RUN = 120
_TICKS_PER_OBJECT = 0.6
_TICKS_PER_DISTANCE = 0.03  # there is one for each object and class
_MOST_RESTARTS = 60
_AGREEING_RESTARTS = 6  # once so many have found the best optimum, more are unlikely to beat it
_SAME_OPTIMUM = 1e-6  # the share by which their errors may differ

# Lloyd's iteration stops once a step gains less than this share of the error.
_WHILE_SEARCHING = 1e-4
_WHILE_REFINING = 1e-5
_AFTER_ANNEALING = 3e-5
_AT_THE_END = 3e-6
_AFTER_THE_GRID = 2e-5  # the slow drift is over, and what is left is the cells' coarseness
_WORK_TO_COME_TO_REST = 2e6  # objects that the last run may still look at after that

_SMALLEST_SAMPLE = 4000  # objects
_SAMPLE_PER_CLASS = 60  # objects, until the sample is large
_LARGE_SAMPLE = 30_000
_LEAST_SAMPLE_PER_CLASS = 20  # objects, however large that makes it
_SAMPLE_GROWTH = 6  # from one stage to the next
_MOST_FINALISTS = 10  # fits that are refined on a later sample
_RIVAL_ERROR = 1.03  # times the best: a worse fit will not overtake it
_JUDGING_PER_CLASS = 2000  # objects of a sample that ranks annealed fits as well as all would
_FINALIST_DISTANCES = 8_000_000  # objects x classes x finalists

_MOST_RELOCATIONS = 30
_LEAST_PATIENCE = 3  # vain relocations after which the search stops
_MOST_PATIENCE = 10
_VAIN_GAIN = 2e-3  # of the error: a relocation that gains less was in vain
_CLASSES_PER_MOVE = 8  # the first relocation moves one centre in so many
_FEW_MEMBERS = 60  # objects a class, below which Hartigan's move pays
_MOST_TRANSFER_DISTANCES = 200_000  # objects x classes: it measures them all at every step
_SAME_ERROR = 3e-4  # fits whose errors differ by a smaller share count as the same


def kmeans(
    space: Space, clusters: int, *, effort: Effort, seed: int, progress: Progress
) -> Partition:
    """The objects must be distinct, and no fewer than `clusters`."""
    if clusters == len(space):
        return Partition(np.arange(clusters), space.points, 0.0)
    if clusters == 1:
        return kmeans_from(space, space.points[:1], progress)
    rng = np.random.default_rng(seed)
    grid = grid_for(space, clusters, progress.part(0, 0.05))
    if grid is None:
        centres = _searched(space, len(space), clusters, effort, rng, progress.part(0.05, 0.7))
        return kmeans_from(space, centres, progress.part(0.7, 1))
    centres = _searched(grid.cells, len(space), clusters, effort, rng, progress.part(0.05, 0.6))
    centres = Lloyd(grid.cells).run(centres, _AT_THE_END, progress.part(0.6, 0.8)).centres
    return _finished(space, centres, _AFTER_THE_GRID, progress.part(0.8, 1), grid.guess(centres))


def _searched(
    space: Space,
    layer_size: int,
    clusters: int,
    effort: Effort,
    rng: np.random.Generator,
    progress: Progress,
) -> Floats:
    """The best centres for the objects of a layer, or for the cells that stand in for them."""
    samples = _growing_samples(space, clusters, rng, progress.part(0, 0.1))
    searched = Lloyd(samples[0] if samples else space)

    affordable_runs = runs_in_budget(effort, layer_size, len(searched.space), clusters)
    # The budget alone sets this, whatever restarts the user asked for.
    patience = max(min(affordable_runs, _MOST_PATIENCE), effort.at_least(_LEAST_PATIENCE))

    fits = _restarted(searched, clusters, effort, affordable_runs, rng, progress.part(0.1, 0.3))
    fits += _relocated(searched, _ranked(fits)[0], patience, rng, progress.part(0.3, 0.5))
    larger = [space] if len(samples) == 1 else samples[1:]
    best = _best_refined(_ranked(fits), larger, progress.part(0.5, 0.7))
    anneals = affordable_anneals(effort, len(space), clusters)
    if anneals == 0 or not classes_touch(searched.space, best.centres):
        return best.centres
    rivals = annealed(space, best.centres, anneals, rng, progress.part(0.7, 0.85))
    if not rivals:
        return best.centres
    large = (sample for sample in samples if len(sample) >= _JUDGING_PER_CLASS * clusters)
    judge = Lloyd(next(large, space))
    part = progress.part(0.85, 1)
    fits = [judge.run(centres, _AFTER_ANNEALING, part) for centres in (best.centres, *rivals)]
    return _ranked(fits)[0].centres


def kmeans_from(space: Space, centres: Floats, progress: Progress) -> Partition:
    """Lloyd's iteration from the given centres."""
    if len(centres) > len(space):
        message = tr(
            "There are more starting centres than the {count} distinct features, so each feature "
            "has a class of its own."
        )
        progress.warn(message.format(count=len(space)))
        centres = space.points
    return _finished(space, centres, _AT_THE_END, progress)


def _finished(
    space: Space,
    centres: Floats,
    tolerance: float,
    progress: Progress,
    guess: tuple[Ints, Floats] | None = None,
) -> Partition:
    fit = Lloyd(space).run(centres, tolerance, progress, _WORK_TO_COME_TO_REST, guess)
    return as_partition(fit)


def as_partition(fit: LloydFit) -> Partition:
    """The fit without any class that has ended empty."""
    used = np.bincount(fit.labels, minlength=len(fit.centres)) > 0
    if used.all():
        return Partition(fit.labels, fit.centres, fit.error)
    new_numbers = np.cumsum(used) - 1
    return Partition(new_numbers[fit.labels], fit.centres[used], fit.error)


def _growing_samples(
    space: Space, clusters: int, rng: np.random.Generator, progress: Progress
) -> list[Space]:
    """Each has at most half of the objects, so a small layer has none."""
    size = max(
        _SMALLEST_SAMPLE,
        min(_SAMPLE_PER_CLASS * clusters, _LARGE_SAMPLE),
        _LEAST_SAMPLE_PER_CLASS * clusters,
    )
    if 2 * size > len(space):
        return []
    sampler = Sampler(space, clusters, rng, progress)
    samples = []
    while 2 * size <= len(space):
        samples.append(sampler.sample(size))
        size *= _SAMPLE_GROWTH
    return samples


def runs_in_budget(effort: Effort, layer_size: int, objects: int, clusters: int) -> int:
    """How many runs on so many objects the budget of a layer pays for."""
    run_ticks = _TICKS_PER_RUN + objects * (_TICKS_PER_OBJECT + _TICKS_PER_DISTANCE * clusters)
    return max(round(effort.ticks(_BUDGET, layer_size) / run_ticks), 1)


def _restarted(
    lloyd: Lloyd,
    clusters: int,
    effort: Effort,
    affordable_runs: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[LloydFit]:
    restarts = effort.restarts or min(affordable_runs, _MOST_RESTARTS)
    fits = []
    for restart in range(restarts):
        part = progress.step(restart, restarts)
        centres = seed_centres(lloyd.space, clusters, rng, part)
        fit = lloyd.run(centres, _WHILE_SEARCHING, part)
        fits.append(transferred_if_small(lloyd, fit, part))
        errors = np.array([fit.error for fit in fits])
        agreeing = np.count_nonzero(errors <= errors.min() * (1 + _SAME_OPTIMUM))
        if effort.restarts is None and agreeing == _AGREEING_RESTARTS:
            break
    return fits


def _relocated(
    lloyd: Lloyd, best: LloydFit, patience: int, rng: np.random.Generator, progress: Progress
) -> list[LloydFit]:
    """Fits made by moving centres of the best so far, until `patience` attempts were in vain."""
    moves = max(len(best.centres) // _CLASSES_PER_MOVE, 1)
    fits = []
    for attempt in range(_MOST_RELOCATIONS):
        part = progress.step(attempt, _MOST_RELOCATIONS)
        fit = relocate(lloyd, best, moves, _WHILE_SEARCHING, rng, part)
        fit = transferred_if_small(lloyd, fit, part)
        fits.append(fit)
        if fit.error > best.error * (1 - _VAIN_GAIN):
            moves = max(moves // 3, 1)  # a smaller change may still gain
            patience -= 1
        if fit.error < best.error:
            best = fit
        if patience == 0:
            break
    return fits


def transferred_if_small(lloyd: Lloyd, fit: LloydFit, progress: Progress) -> LloydFit:
    objects = len(lloyd.space)
    clusters = len(fit.centres)
    if objects < _FEW_MEMBERS * clusters and objects * clusters < _MOST_TRANSFER_DISTANCES:
        return transfer(lloyd, fit, progress)
    return fit


def _best_refined(ranked: list[LloydFit], samples: list[Space], progress: Progress) -> LloydFit:
    """A small sample ranks close fits by chance, so the best few run again on each larger one."""
    clusters = len(ranked[0].centres)
    for number, sample in enumerate(samples):
        affordable = _FINALIST_DISTANCES // (len(sample) * clusters)
        finalists = ranked[: max(min(affordable, _MOST_FINALISTS), 1)]
        finalists = [fit for fit in finalists if fit.error <= _RIVAL_ERROR * ranked[0].error]
        lloyd = Lloyd(sample)
        part = progress.step(number, len(samples))
        ranked = _ranked([lloyd.run(fit.centres, _WHILE_REFINING, part) for fit in finalists])
    return ranked[0]


def _ranked(fits: list[LloydFit]) -> list[LloydFit]:
    """By rising error, with one of each set of fits that are the same but for their order."""
    ranked: list[LloydFit] = []
    for fit in sorted(fits, key=lambda fit: fit.error):
        if not ranked or fit.error > ranked[-1].error * (1 + _SAME_ERROR):
            ranked.append(fit)
    return ranked
