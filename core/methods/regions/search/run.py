"""One run of the search: merges, and then anneals each level from the coarsest to the objects."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ....arraytypes import Ints
from ....count.size_limits import Limits
from ....progress import Progress
from .fines import Fines, breach
from .graph import Graph
from .merging import MergePlan, ward_levels
from .moves import Borders, Cooling
from .tendrils import without_tendrils

# All of these were set by trial; the comparisons in docs/methods/ guard them.
# Sweeps of annealing, and the further ones allowed while a region is outside the limits.
OBJECT_SWEEPS = 25
OBJECT_PATIENCE = 150
BLOCK_SWEEPS = 8
BLOCK_PATIENCE = 10
TIGHT_OBJECT_SWEEPS = 60
TIGHT_BLOCK_SWEEPS = 40
# Heat, in typical costs of a move. A small graph gains from melting, and a large one would take
# too long to set again.
MILD = 0.15
TIGHT_HEAT = 0.4
MELTING = 2.5
MELTING_CHANCE = 0.5
MELTS_UP_TO_NODES = 100  # beyond these two, the melting heat falls off
MELTS_UP_TO_REGIONS = 5
BLOCK_SLACK = 0.5  # mean blocks: tight limits are at least so far from the mean, but for objects
TRIMMINGS = 3  # of tendrils, at most, while each leaves a region outside its limits
STIFFENING = 10  # of the tension, while a trimmed region grows back to its least size

_SAME_ERROR = 1e-9  # results whose errors differ by a smaller share are taken to be the same


@dataclass(frozen=True)
class Aim:
    """What the regions must be, besides connected."""

    limits: tuple[Limits, ...] = (Limits(0, math.inf, counted=False),)  # for each column of sizes
    tight: bool = False  # nearly every region is at a limit, so the annealing must be slow
    thick: bool = False  # without tendrils
    patient: bool = True  # a run tries long to bring its last regions within the limits


@dataclass(frozen=True, order=True)
class Zoning:
    """The regions of one run. Less breach sorts first, and then less error."""

    breach: float  # how far the regions are outside the limits, in all
    error: float
    labels: Ints = field(compare=False)

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @staticmethod
    def of(graph: Graph, labels: Ints, aim: Aim) -> Zoning:
        outside = breach(aim.limits, graph.totals(labels))
        return Zoning(float(outside.sum()), graph.error(labels), labels)

    def adds_to(self, other: Zoning) -> bool:
        """Whether it is worth keeping beside `other`."""
        differs = abs(self.error - other.error) > _SAME_ERROR * other.error
        return differs or self.breach < other.breach


def one_run(
    graph: Graph, plan: MergePlan, aim: Aim, rng: np.random.Generator, progress: Progress
) -> Zoning:
    levels = ward_levels(graph, plan, rng, progress.part(0, 0.3))
    labels: Ints = np.arange(plan.count)
    # Some layers need heat to leave Ward's borders; on others it melts small regions of outliers.
    melts = plan.noise > 0 and rng.random() < MELTING_CHANCE
    while levels:
        level, blocks = levels.pop()  # which frees the memory of the one before
        extra_heat = _melting_heat(len(level), plan.count) * rng.random()
        cooling = _cooling(aim, level is graph, extra_heat if melts else 0.0)
        limits = aim.limits
        if aim.tight and level is not graph:
            limits = _loosened(limits, level, plan.count)
        share = len(level) / len(graph)
        borders = Borders(level, labels[blocks], Fines(limits, plan.count), rng)
        labels = borders.anneal(cooling, progress.part(0.3, 1).part(share / 2, share))
    if aim.thick and graph.bases is None:
        labels = _trimmed(graph, labels, aim, rng, progress.part(1, 1))
    return Zoning.of(graph, labels, aim)


def _cooling(aim: Aim, of_objects: bool, extra_heat: float) -> Cooling:
    patience = OBJECT_PATIENCE if of_objects and aim.patient else BLOCK_PATIENCE
    if aim.tight:
        sweeps = TIGHT_OBJECT_SWEEPS if of_objects else TIGHT_BLOCK_SWEEPS
        return Cooling(TIGHT_HEAT, sweeps, patience, gentle=True)
    return Cooling(MILD + extra_heat, OBJECT_SWEEPS if of_objects else BLOCK_SWEEPS, patience)


def _melting_heat(nodes: int, regions: int) -> float:
    by_nodes = min(MELTS_UP_TO_NODES / nodes, 1)
    by_regions: float = min(MELTS_UP_TO_REGIONS / regions, 1) ** 0.5
    return MELTING * by_nodes * by_regions


def _loosened(limits: tuple[Limits, ...], level: Graph, count: int) -> tuple[Limits, ...]:
    """Large blocks could meet narrow limits only by giving up the regions' shapes."""
    loosened = []
    for limit, total in zip(limits, level.sizes.sum(axis=0).tolist(), strict=True):
        slack = BLOCK_SLACK * total / len(level)
        least = min(limit.least, total / count - slack)
        most = max(limit.most, total / count + slack)
        loosened.append(Limits(least, most, counted=False))
    return tuple(loosened)


def _trimmed(
    graph: Graph, labels: Ints, aim: Aim, rng: np.random.Generator, progress: Progress
) -> Ints:
    """Without tendrils, and then within the limits again."""
    regrowing = Cooling(heat=0, sweeps=1, patience=OBJECT_PATIENCE)
    for _ in range(TRIMMINGS):
        labels = without_tendrils(graph, labels)
        if not breach(aim.limits, graph.totals(labels)).any() or graph.tensions is None:
            break
        stiff = replace(graph, tensions=STIFFENING * graph.tensions)
        fines = Fines(aim.limits, int(labels.max()) + 1)
        labels = Borders(stiff, labels, fines, rng).anneal(regrowing, progress)
    return labels
