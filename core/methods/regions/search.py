"""Searches for the connected regions with the least error.

A run merges neighbours by Ward's method, and then undoes the merging level by level, moving
first large blocks and last single objects across the borders. Later runs start from what two
earlier ones agree on.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...arraytypes import Ints
from ...count.size_limits import Limits
from ...progress import Progress
from ...trees.spanning_tree import components
from .graph import Graph, Recipe, ward_levels
from .moves import Borders

KEPT = 8  # different results from which later runs start
FRESH = 0.4  # the share of the runs that start from nothing
RESCUES = 12  # more runs, while no result has all its regions large enough
AGREEING = 7  # first runs that settle the matter, if they all give the same regions
SWEEPS = 25  # of annealing over single objects; blocks get a third as many
# Heat, in typical costs of a move. A small graph gains from melting, and a large one would take
# too long to set again.
MILD, MELTING, MELTS_UP_TO = 0.15, 2.5, 100


@dataclass(frozen=True, order=True)
class Regions:
    """Those that lack less of the least size sort first, and then those with less error."""

    shortage: float
    error: float
    labels: Ints = field(compare=False)

    def adds_to(self, other: Regions) -> bool:
        return abs(self.error - other.error) > 1e-9 * other.error or self.shortage < other.shortage


def best_regions(
    graph: Graph, count: int, least: float, runs: int, seed: int, progress: Progress
) -> Regions:
    """The graph may have no more pieces than `count`, and no fewer nodes."""
    rng = np.random.default_rng(seed)
    pieces = int(components(len(graph), graph.pairs).max()) + 1
    runs = 1 if count in (pieces, len(graph)) else min(runs, 15 + len(graph) ** 2 // 40)
    found: list[Regions] = []
    for run in range(runs + RESCUES):
        lacking = bool(found) and found[0].shortage > 0
        if run >= (2 * RESCUES if lacking else runs):
            break
        if run == AGREEING and len(found) == 1 and not lacking:
            break
        part = progress.step(min(run, runs - 1), runs)
        if run == 0:
            recipe = Recipe(count, least)
        elif lacking:
            evenness = run / 3 if run <= 3 else rng.uniform(0.3, 1)
            recipe = Recipe(count, least, 0.2, evenness)
        elif run < FRESH * runs:
            recipe = Recipe(count, least, rng.uniform(0.3, 1.2), rng.random() * (run % 2))
        else:
            one, other = (found[int(len(found) * rng.random() ** 2)].labels for _ in range(2))
            recipe = Recipe(count, least, noise=0.2, cells=one * count + other)
            if one is other or rng.random() < 0.5:
                # A detour through another count lets one region dissolve and one form elsewhere.
                detour = min(max(count + int(rng.choice([-2, -1, 1, 2])), pieces), len(graph))
                aside = Recipe(detour, 0, noise=1.0, cells=one)
                between = _run(graph, aside, rng, part.part(0, 0.5))
                recipe, part = replace(recipe, noise=1.0, cells=between.labels), part.part(0.5, 1)
        result = _run(graph, recipe, rng, part)
        if all(map(result.adds_to, found)):
            found = sorted([*found, result])[:KEPT]
    return found[0]


def _run(graph: Graph, recipe: Recipe, rng: np.random.Generator, progress: Progress) -> Regions:
    count, least = recipe.count, recipe.least
    levels = ward_levels(graph, recipe, rng, progress.part(0, 0.3))
    labels: Ints = np.arange(count)
    # Some layers need heat to leave Ward's borders; on others it melts small regions of outliers.
    hot = recipe.noise > 0 and rng.random() < 0.5
    for level, blocks in reversed(levels):
        share = len(level) / len(graph)
        melting = MELTING * min(MELTS_UP_TO / len(level), 1) * min(5 / count, 1) ** 0.5
        heat = MILD + melting * rng.random() * hot
        sweeps, patience = (SWEEPS, 150) if level is graph else (SWEEPS // 3, 10)
        borders = Borders(level, labels[blocks], least, rng)
        labels = borders.anneal(
            heat, sweeps, patience, progress.part(0.3, 1).part(share / 2, share)
        )
    lack = Limits(least, np.inf, counted=False).breach(np.bincount(labels, graph.sizes))
    return Regions(float(lack.sum()), graph.error(labels), labels)
