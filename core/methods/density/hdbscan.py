"""HDBSCAN (Campello, Moulavi and Sander, 2013): dense groups, each at a density of its own.

1. Build the hierarchy of dense objects over all distances (hierarchy.py).
2. Keep the branches that last longest (selection.py).

With nothing set, an even background is looked for first, and left out (background.py). Without one,
several settings are tried. The one is kept whose classes agree best with
those of the others and hold the most weight, so that the result hangs on no lucky setting.
"""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.small_classes import reaches
from ...outputs.criteria import adjusted_rand
from ...progress import Progress
from ...space.partition import NO_CLASS, NOISE
from ...space.space import Space
from .background import above_background
from .groups import DenseGroups, Setting, row_weight
from .hierarchy import density_tree, find_cores
from .selection import Branches, Selection

# Settings are in rows of mean weight. They were set by trial on generated sets and the public
# FCPS and SIPU sets; tests/core/test_density.py guards them.
_SIZE_FACTORS = (1, 0.7, 1.4, 0.5, 2)  # times √rows. Of equally good ones, the first is kept
_NEIGHBOUR_COUNTS = (4, 2, 7)
_LEAST_ROWS = 2
# Many small groups that stand well apart are below all those sizes, so one more is tried.
_SMALL_ROWS = 5
_CLEAR = 0.6  # the clarity that it needs,
_CLEARER = 0.2  # and by how much it must beat the consensus

_MOST_FOR_ALL_TREES = 50_000  # objects; a larger layer gets only the first neighbour count
_MOST_FOR_ALL_SIZES = 200_000  # and only the first size
_COMPARED = 2000  # objects on which two settings are compared
_SCORE_DECIMALS = 9  # last bits must decide nothing
_MOST_DEFAULT_NEIGHBOURS = 50  # rows; more would only blur the classes' edges, and take long


def hdbscan(
    space: Space, progress: Progress, *, min_size: float | None, min_neighbours: float | None
) -> DenseGroups:
    """MEMBERSHIP is 1 in the heart of a class, and falls with the density."""
    sizes, neighbour_counts = _settings_to_try(space, min_size, min_neighbours)
    if len(space) == 1 or not reaches(space.weights.sum(keepdims=True), min(neighbour_counts))[0]:
        nothing = Selection(np.full(len(space), NO_CLASS), np.zeros(len(space)), 0.0)
        return _groups(Setting(sizes[0], neighbour_counts[0]), nothing)
    if min_size is None and min_neighbours is None:
        hot_spots = above_background(space, progress.part(0, 0.4))
        if hot_spots is not None:
            return hot_spots
        progress = progress.part(0.4, 1)
    small_size = _SMALL_ROWS * row_weight(space)
    tried: dict[Setting, Selection] = {}
    small = None
    for number, neighbours in enumerate(neighbour_counts):
        stage = progress.step(number, len(neighbour_counts))
        cores = find_cores(space, neighbours, stage.part(0, 0.4))
        tree = density_tree(space, cores, stage.part(0.4, 0.9))
        for size in sizes:
            stage(0.9)
            tried[Setting(size, neighbours)] = Branches.of(tree, size).selection(space.weights)
        if number == 0 and min_size is None and small_size < min(sizes):
            small = Branches.of(tree, small_size).selection(space.weights)
    setting = _consensus(tried, space.weights)
    if small is not None and small.clarity >= max(_CLEAR, tried[setting].clarity + _CLEARER):
        return _groups(Setting(small_size, neighbour_counts[0]), small)
    return _groups(setting, tried[setting])


def _groups(setting: Setting, found: Selection) -> DenseGroups:
    columns = {"MEMBERSHIP": found.strengths}
    return DenseGroups(found.labels, columns=columns, classless=NOISE, setting=setting)


def _settings_to_try(
    space: Space, min_size: float | None, min_neighbours: float | None
) -> tuple[list[float], list[float]]:
    unit = row_weight(space)
    if min_size is not None:
        return [min_size], [min_neighbours or min(min_size, _MOST_DEFAULT_NEIGHBOURS * unit)]
    rows = int(space.counts.sum())
    factors = _SIZE_FACTORS if len(space) <= _MOST_FOR_ALL_SIZES else _SIZE_FACTORS[:1]
    sizes = [max(round(factor * math.sqrt(rows)), _LEAST_ROWS) for factor in factors]
    counts = _NEIGHBOUR_COUNTS if len(space) <= _MOST_FOR_ALL_TREES else _NEIGHBOUR_COUNTS[:1]
    neighbours = [count * unit for count in counts if count <= max(sizes)]
    return (
        [size * unit for size in dict.fromkeys(sizes)],
        neighbours if min_neighbours is None else [min_neighbours],
    )


def _consensus(tried: dict[Setting, Selection], weights: Floats) -> Setting:
    """The setting with the highest mean agreement, times the share of the weight in its classes."""
    labels = {s: found.labels for s, found in tried.items() if found.labels.max() != NO_CLASS}
    if len(labels) <= 1:
        return next(iter(labels or tried))
    step = len(weights) // _COMPARED + 1
    samples: list[Ints] = [found[::step] + 1 for found in labels.values()]  # noise is class 0
    agreement = np.eye(len(samples))
    for first, second in zip(*np.triu_indices(len(samples), 1), strict=True):
        index = adjusted_rand(samples[first], samples[second])
        agreement[first, second] = agreement[second, first] = index
    shares = [np.average(found != NO_CLASS, weights=weights) for found in labels.values()]
    scores = (agreement.mean(axis=1) * shares).round(_SCORE_DECIMALS)
    return list(labels)[int(scores.argmax())]
