"""K-means: search widely on a sample, and refine the best finds on more and more objects."""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats
from ...centres.lloyd import Fit, Lloyd
from ...centres.seeding import Sampler, seed_centres
from ...progress import Progress
from ...space.partition import Partition
from ...space.space import Space
from ...text import tr
from .moves import relocate, transfer

# Lloyd's iteration stops once a step gains less than this share of the error.
_WHILE_SEARCHING = 1e-4
_WHILE_REFINING = 1e-5
_AT_THE_END = 3e-6


def kmeans(
    space: Space,
    clusters: int,
    restarts: int | None,
    seed: int,
    progress: Progress,
    share: float = 1.0,
) -> Partition:
    """The objects must be distinct, and no fewer than `clusters`.

    `share` is their part of the layer, whose groups share the default number of restarts.
    """
    if clusters == len(space):
        return Partition(np.arange(clusters), space.points, 0.0)
    if clusters == 1:
        return kmeans_from(space, space.points[:1], progress)
    rng = np.random.default_rng(seed)
    stages = _stages(space, clusters, rng, progress.part(0, 0.1))
    # A run costs its distances, its objects, and a fixed part worth about 4,000 distances.
    allowance = share * (250_000 + 250 * min(len(space), 4000) + 3 * min(len(space), 10**6))
    effort = max(round(allowance / (4000 + len(stages[0]) * (clusters + 20))), 1)
    # Each of very many small groups must be quick; any other gets a few tries at least.
    patience = max(min(effort, 10), 3 if share > 0.01 else 1)
    restarts = restarts or min(effort, 60)
    fits = _search(Lloyd(stages[0]), clusters, restarts, patience, rng, progress.part(0.1, 0.5))
    for number, stage in enumerate(stages[1:-1]):
        # A small sample ranks close finds by chance, so a few race on the next one.
        racing = fits[: max(min(8_000_000 // (len(stage) * clusters), 5), 1)]
        lloyd, part = Lloyd(stage), progress.part(0.5, 0.7).step(number, len(stages) - 2)
        fits = _ranked([lloyd.run(fit.centres, _WHILE_REFINING, part) for fit in racing])
    return kmeans_from(space, fits[0].centres, progress.part(0.7, 1))


def kmeans_from(space: Space, centres: Floats, progress: Progress) -> Partition:
    """Lloyd's iteration from the given centres."""
    if len(centres) > len(space):
        message = tr(
            "There are more starting centres than the {count} distinct features, so each feature "
            "has a class of its own."
        )
        progress.warn(message.format(count=len(space)))
        centres = space.points
    fit = Lloyd(space).run(centres, _AT_THE_END, progress, spare_looks=2e6)
    used = np.bincount(fit.labels, minlength=len(centres)) > 0
    return Partition((np.cumsum(used) - 1)[fit.labels], fit.centres[used], fit.error)


def _stages(
    space: Space, clusters: int, rng: np.random.Generator, progress: Progress
) -> list[Space]:
    """Samples of growing size, and last the space itself."""
    size = max(4000, min(60 * clusters, 30_000), 20 * clusters)
    if 2 * size > len(space):
        return [space]
    sampler, stages = Sampler(space, clusters, rng, progress), []
    while 2 * size <= len(space):
        stages.append(sampler.sample(size))
        size *= 6
    return [*stages, space]


def _search(
    lloyd: Lloyd,
    clusters: int,
    restarts: int,
    patience: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[Fit]:
    """Distinct local optima, the best first. It stops after `patience` vain relocations."""
    space = lloyd.space
    cells = len(space) * clusters
    few_members = len(space) < 60 * clusters and cells < 200_000
    fits = []
    for restart in range(restarts):
        part = progress.part(0, 0.5).step(restart, restarts)
        fit = lloyd.run(seed_centres(space, clusters, rng, part), _WHILE_SEARCHING, part)
        fits.append(transfer(lloyd, fit, part) if few_members else fit)
    best, moves = _ranked(fits)[0], max(clusters // 8, 1)
    for attempt in range(30):
        part = progress.part(0.5, 1).step(attempt, 30)
        fit = relocate(lloyd, best, moves, _WHILE_SEARCHING, rng, part)
        fits.append(transfer(lloyd, fit, part) if few_members else fit)
        if fits[-1].error > best.error * (1 - 2e-3):
            moves, patience = max(moves // 3, 1), patience - 1
        best = min(best, fits[-1], key=lambda fit: fit.error)
        if patience == 0:
            break
    return _ranked(fits)


def _ranked(fits: list[Fit]) -> list[Fit]:
    """By rising error, with one of each set of finds that are the same but for their order."""
    ranked: list[Fit] = []
    for fit in sorted(fits, key=lambda fit: fit.error):
        if not ranked or fit.error > ranked[-1].error * (1 + 3e-4):
            ranked.append(fit)
    return ranked
