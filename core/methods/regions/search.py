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
from .graph import Graph
from .merging import MergePlan, ward_levels
from .moves import Borders

# All of these were set by trial; the comparison in docs/methods/regions.md guards them.
KEPT = 8  # different results from which later runs start
FRESH = 0.4  # the share of the runs that start from nothing
RESCUES = 12  # more runs, while no result has all its regions large enough
MOST_FAILURES = 24  # runs, after which the least size is given up
AGREEING = 7  # first runs that settle the matter, if they all give the same regions
TINY_GRAPH_RUNS = 15  # a tiny graph has few answers: it gets at most these runs,
NODE_PAIRS_A_RUN = 40  # and one more for so many pairs of nodes

# Noise on the costs of merges, as in MergePlan.
SLIGHT_NOISE = 0.2
FRESH_NOISE = (0.3, 1.2)  # the range from which a fresh run draws it
DETOUR_NOISE = 1.0
DETOUR_STEPS = (-2, -1, 1, 2)  # regions more or fewer
DETOUR_CHANCE = 0.5
EVENNESS_STEPS = 3  # the first rescues raise the evenness to 1 in so many steps,
RESCUE_EVENNESS = (0.3, 1)  # and later ones draw it from this range

# Sweeps of annealing, and the further ones allowed while a region is under the least size.
OBJECT_SWEEPS = 25
OBJECT_PATIENCE = 150
BLOCK_SWEEPS = 8
BLOCK_PATIENCE = 10
# Heat, in typical costs of a move. A small graph gains from melting, and a large one would take
# too long to set again.
MILD = 0.15
MELTING = 2.5
MELTING_CHANCE = 0.5
MELTS_UP_TO_NODES = 100  # beyond these two, the melting heat falls off
MELTS_UP_TO_REGIONS = 5

_SAME_ERROR = 1e-9  # results whose errors differ by a smaller share are taken to be the same


@dataclass(frozen=True, order=True)
class Zoning:
    """The regions of one run. Less shortage sorts first, and then less error."""

    shortage: float  # what the regions lack of the least size, in all
    error: float
    labels: Ints = field(compare=False)

    def adds_to(self, other: Zoning) -> bool:
        """Whether it is worth keeping beside `other`."""
        differs = abs(self.error - other.error) > _SAME_ERROR * other.error
        return differs or self.shortage < other.shortage


def best_regions(
    graph: Graph, count: int, *, least: float, runs: int, seed: int, progress: Progress
) -> Zoning:
    """The graph may have no more pieces than `count`, and no fewer nodes."""
    rng = np.random.default_rng(seed)
    pieces = int(components(len(graph), graph.pairs).max()) + 1
    runs = min(runs, TINY_GRAPH_RUNS + len(graph) ** 2 // NODE_PAIRS_A_RUN)
    if count in (pieces, len(graph)):  # there is only one answer
        runs = 1
    plain = MergePlan(count, least)
    kept = [_run(graph, plain, rng, progress.step(0, runs))]  # the best first
    for run in range(1, runs + RESCUES):
        too_small = kept[0].shortage > 0
        if run >= (MOST_FAILURES if too_small else runs):
            break
        if run == AGREEING and len(kept) == 1 and not too_small:
            break
        part = progress.step(min(run, runs - 1), runs)
        if too_small:
            result = _run(graph, _rescue_plan(plain, run, rng), rng, part)
        elif run < FRESH * runs:
            result = _run(graph, _fresh_plan(plain, run, rng), rng, part)
        else:
            result = _run_from_earlier(graph, plain, kept, pieces, rng, part)
        if all(result.adds_to(other) for other in kept):
            kept = sorted([*kept, result])[:KEPT]
    return kept[0]


def _rescue_plan(plain: MergePlan, run: int, rng: np.random.Generator) -> MergePlan:
    """Merges small blocks first, so that the regions may reach the least size."""
    evenness = run / EVENNESS_STEPS if run <= EVENNESS_STEPS else rng.uniform(*RESCUE_EVENNESS)
    return replace(plain, noise=SLIGHT_NOISE, evenness=evenness)


def _fresh_plan(plain: MergePlan, run: int, rng: np.random.Generator) -> MergePlan:
    """Noisy merging, which in every other run also favours even sizes."""
    noise = rng.uniform(*FRESH_NOISE)
    evenness = rng.random()
    return replace(plain, noise=noise, evenness=evenness if run % 2 == 1 else 0.0)


def _run_from_earlier(
    graph: Graph,
    plain: MergePlan,
    kept: list[Zoning],
    pieces: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Zoning:
    """Starts from what two earlier results agree on, or from one of them by way of a detour."""
    one = _favouring_the_best(kept, rng)
    other = _favouring_the_best(kept, rng)
    if one is not other and rng.random() >= DETOUR_CHANCE:
        overlaps = one.labels * plain.count + other.labels
        return _run(graph, replace(plain, noise=SLIGHT_NOISE, zones=overlaps), rng, progress)
    # A detour through another count lets one region dissolve and one form elsewhere.
    other_count = min(max(plain.count + int(rng.choice(DETOUR_STEPS)), pieces), len(graph))
    outward = MergePlan(other_count, least=0, noise=DETOUR_NOISE, zones=one.labels)
    between = _run(graph, outward, rng, progress.part(0, 0.5))
    back = replace(plain, noise=DETOUR_NOISE, zones=between.labels)
    return _run(graph, back, rng, progress.part(0.5, 1))


def _favouring_the_best(kept: list[Zoning], rng: np.random.Generator) -> Zoning:
    return kept[int(len(kept) * rng.random() ** 2)]


def _run(graph: Graph, plan: MergePlan, rng: np.random.Generator, progress: Progress) -> Zoning:
    """Merges, and then anneals each level from the coarsest to the objects themselves."""
    levels = ward_levels(graph, plan, rng, progress.part(0, 0.3))
    labels: Ints = np.arange(plan.count)
    # Some layers need heat to leave Ward's borders; on others it melts small regions of outliers.
    melts = plan.noise > 0 and rng.random() < MELTING_CHANCE
    for level, blocks in reversed(levels):
        extra_heat = _melting_heat(len(level), plan.count) * rng.random()
        heat = MILD + extra_heat if melts else MILD
        share = len(level) / len(graph)
        part = progress.part(0.3, 1).part(share / 2, share)
        borders = Borders(level, labels[blocks], plan.least, rng)
        if level is graph:
            labels = borders.anneal(heat, OBJECT_SWEEPS, OBJECT_PATIENCE, part)
        else:
            labels = borders.anneal(heat, BLOCK_SWEEPS, BLOCK_PATIENCE, part)
    lack = Limits(plan.least, np.inf, counted=False).breach(np.bincount(labels, graph.sizes))
    return Zoning(float(lack.sum()), graph.error(labels), labels)


def _melting_heat(nodes: int, regions: int) -> float:
    by_nodes = min(MELTS_UP_TO_NODES / nodes, 1)
    by_regions: float = min(MELTS_UP_TO_REGIONS / regions, 1) ** 0.5
    return MELTING * by_nodes * by_regions
