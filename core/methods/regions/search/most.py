"""As many regions as a least size allows: the max-p problem of Duque, Anselin and Rey."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ....arraytypes import Ints
from ....count.size_limits import most_classes
from ....progress import Progress
from ....trees.spanning_tree import components
from .best import SLIGHT_NOISE, TIGHT_EVENNESS, best_regions
from .graph import Graph
from .merging import MergePlan
from .run import Aim, Zoning, one_run

# Set by trial; the comparison in docs/methods/regions.md guards them.
# Of the count that arithmetic allows. Above it only counts that come readily are taken: to force
# in the last region or two takes long, and leaves the others no freedom to be alike.
FIRST_TRY = 0.96
FEWEST_TRIES = 2
TRIES_SHARE = 0.5  # of the runs, at most; the others improve the regions of the best count


def most_regions(graph: Graph, aim: Aim, *, runs: int, seed: int, progress: Progress) -> Zoning:
    """Bisects the count. Each piece of the graph must reach the least size.

    A try that fails still gives an answer, once its short regions are merged into others.
    """
    rng = np.random.default_rng(seed)
    pieces = components(len(graph), graph.pairs)
    best = Zoning.of(graph, pieces, aim)
    too_many = _arithmetic_most(graph, pieces, aim.limits[0].least) + 1
    first_count = max(math.ceil(FIRST_TRY * (too_many - 1)), best.count)
    count = first_count
    tries = max(int(TRIES_SHARE * runs), FEWEST_TRIES)
    tried = 0
    while tried < tries:
        plan = MergePlan(count, aim.limits[0], SLIGHT_NOISE, TIGHT_EVENNESS)
        part = progress.part(0, TRIES_SHARE).step(tried, tries)
        found = one_run(graph, plan, replace(aim, patient=count <= first_count), rng, part)
        tried += 1
        found = Zoning.of(graph, _without_short_regions(graph, found.labels, aim), aim)
        if found.count < count:
            too_many = count
        best = min(best, found, key=lambda zoning: (zoning.breach, -zoning.count, zoning.error))
        if best.count + 1 >= too_many:
            break
        count = (best.count + too_many) // 2
    return best_regions(
        graph,
        best.count,
        aim,
        runs=max(runs - tried, 0) + 1,
        seed=seed,
        progress=progress.part(TRIES_SHARE, 1),
        start=best,
    )


def _arithmetic_most(graph: Graph, pieces: Ints, least: float) -> int:
    """A node above the least size still fills only one region."""
    filling = np.bincount(pieces, np.minimum(graph.sizes[:, 0], least)).tolist()
    return sum(most_classes(total, least, len(graph)) for total in filling)


def _without_short_regions(graph: Graph, labels: Ints, aim: Aim) -> Ints:
    """Each short region joins its smallest neighbour, which is best a short one too."""
    floor = replace(aim.limits[0], most=np.inf)
    while True:
        regions = graph.merged(labels)
        sizes = regions.sizes[:, 0]
        short = floor.breach(sizes) > 0
        pairs = regions.pairs[short[regions.pairs].any(axis=1)]
        if len(pairs) == 0:
            return labels
        merging: set[int] = set()
        merges = []
        for pair in pairs[np.argsort(sizes[pairs].sum(axis=1), kind="stable")].tolist():
            if merging.isdisjoint(pair):
                merging.update(pair)
                merges.append(pair)
        labels = components(len(regions), np.array(merges))[labels]
