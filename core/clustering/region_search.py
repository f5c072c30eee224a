"""Searches for the connected regions with the least error.

A run merges neighbours by Ward's method, and then undoes the merging level by level, moving
first large blocks and last single objects across the borders. Later runs start from what two
earlier ones agree on.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..arraytypes import Ints
from ..progress import Progress
from .limits import Limits
from .region_graph import Graph, Recipe, ward_levels
from .region_moves import Borders

KEPT = 8  # different results from which later runs start
FRESH = 0.35  # the share of the runs that start from nothing
RESCUES = 12  # more runs, while no result has all its regions large enough
HEAT, SWEEPS = 0.35, 25


@dataclass(frozen=True, order=True)
class Regions:
    """Those that lack less of the least size sort first, and then those with less error."""

    shortage: float
    error: float
    labels: Ints = field(compare=False)


def best_regions(
    graph: Graph, count: int, least: float, runs: int, seed: int, progress: Progress
) -> Regions:
    """The graph may have no more pieces than `count`, and no fewer nodes."""
    random = np.random.default_rng(seed)
    found: list[Regions] = []
    for run in range(runs + RESCUES):
        lacking = bool(found) and found[0].shortage > 0
        if run >= runs and not lacking:
            break
        if lacking:
            recipe = Recipe(noise=0.2, evenness=min(0.25 * run, 1) if run < 5 else random.random())
        elif run < FRESH * runs:
            recipe = Recipe(noise=0.5 * (run > 0), evenness=0.3 * random.random() * (run % 2))
        else:
            recipe = _from_earlier(found, count, random)
        result = _run(graph, count, least, recipe, random, progress.step(min(run, runs - 1), runs))
        if all(
            abs(result.error - other.error) > 1e-9 * other.error or result.shortage < other.shortage
            for other in found
        ):
            found = sorted([*found, result])[:KEPT]
    return found[0]


def _from_earlier(found: list[Regions], count: int, random: np.random.Generator) -> Recipe:
    one, other = (found[int(len(found) * random.random() ** 2)].labels for _ in range(2))
    if random.random() < 0.5 and one is not other:
        return Recipe(noise=0.2, cells=one * count + other)
    # Leaving a few regions in two lets others merge in their place.
    return Recipe(noise=0.4, cells=one, release=count + int(random.integers(4)))


def _run(
    graph: Graph,
    count: int,
    least: float,
    recipe: Recipe,
    random: np.random.Generator,
    progress: Progress,
) -> Regions:
    levels, _ = ward_levels(graph, count, least, recipe, random, progress.part(0, 0.3))
    labels: Ints = np.arange(count)
    for level, blocks in reversed(levels):
        share = len(level) / len(graph)
        part = progress.part(0.3, 1).part(share / 2, share)
        finest = level is graph
        heat = HEAT * random.random()
        borders = Borders(level, labels[blocks], least, random)
        labels = borders.anneal(
            heat, SWEEPS if finest else SWEEPS // 3, 150 if finest else 10, part
        )
    lack = Limits(least, np.inf, counted=False).breach(np.bincount(labels, graph.sizes))
    return Regions(float(lack.sum()), graph.error(labels), labels)
