"""Improves many regions a few at a time.

A whole run is better than the last in some places and worse in others. So the regions are grouped
into windows of a few neighbours, one run redraws all the windows, and each keeps the better
of its two versions. This is a large neighbourhood search.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....arraytypes import Floats, Ints
from ....count.size_limits import Limits
from ....progress import Progress
from ....space.space import class_means, squared_lengths
from ....trees.spanning_tree import components
from .fines import breach
from .graph import Graph
from .merging import MergePlan, ward_regions
from .run import Aim, Zoning, one_run

REGIONS_A_WINDOW = 6  # set by trial; the comparison in docs/methods/regions.md guards it
_WINDOW_NOISE = 2.0  # as in MergePlan: enough to give other windows each time
_WINDOW_EVENNESS = 0.7


def redrawn_by_windows(
    graph: Graph,
    old: Zoning,
    plan: MergePlan,
    aim: Aim,
    rng: np.random.Generator,
    progress: Progress,
) -> Zoning:
    window_of_region = _windows(graph.merged(old.labels), rng, progress.part(0, 0))
    inside = ~graph.parted(window_of_region[old.labels])
    tensions = None if graph.tensions is None else graph.tensions[inside]
    apart = replace(graph, pairs=graph.pairs[inside], tensions=tensions)
    windows = components(len(apart), apart.pairs)
    quotas = np.bincount(_window_of_each(old.labels, windows))
    new = one_run(apart, replace(plan, quotas=quotas), replace(aim, patient=False), rng, progress)
    old_breach, old_error = _scores(apart, old.labels, windows, aim)
    new_breach, new_error = _scores(apart, new.labels, windows, aim)
    better = np.where(new_breach == old_breach, new_error < old_error, new_breach < old_breach)
    mixed = np.where(better[windows], new.labels + old.count, old.labels)
    return Zoning.of(graph, np.unique(mixed, return_inverse=True)[1], aim)


def _windows(regions: Graph, rng: np.random.Generator, progress: Progress) -> Ints:
    """A window for each region. Windows are connected, and hold about equally many."""
    pieces = int(components(len(regions), regions.pairs).max()) + 1
    count = max(round(len(regions) / REGIONS_A_WINDOW), pieces)
    counted = Graph(regions.means, regions.weights, np.ones((len(regions), 1)), regions.pairs)
    plan = MergePlan(count, Limits(0, len(regions), counted=True), _WINDOW_NOISE, _WINDOW_EVENNESS)
    return ward_regions(counted, plan, rng, progress)


def _window_of_each(labels: Ints, windows: Ints) -> Ints:
    return windows[np.unique(labels, return_index=True)[1]]


def _scores(graph: Graph, labels: Ints, windows: Ints, aim: Aim) -> tuple[Floats, Floats]:
    """Each window's breach and error."""
    outside = breach(aim.limits, graph.totals(labels))
    centres = class_means(graph.means, graph.weights, labels, len(outside))
    squares = graph.weights * squared_lengths(graph.means - centres.take(labels, axis=0))
    errors = np.asarray(np.bincount(windows, squares), dtype=float)
    if graph.tensions is not None:
        parted = graph.parted(labels)
        errors += np.bincount(windows[graph.pairs[parted, 0]], graph.tensions[parted], len(errors))
    return np.asarray(np.bincount(_window_of_each(labels, windows), outside), dtype=float), errors
