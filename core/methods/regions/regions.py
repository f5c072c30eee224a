"""Contiguous regions: classes of alike objects, each of which is one connected piece.

The aim is that of k-means, the least weighted sum of squared distances to the class centres, under
two constraints: each region is connected, and its size is within the limits. The literature calls
this regionalisation, or the p-regions problem. Territories are the same search with other aims.

1. adjacency.py finds the neighbours, and links.py joins separate pieces where that is needed.
2. room.py refuses counts that the pieces cannot hold, and shares the regions out among them.
3. tension.py prices the borders, where they should be short.
4. search/ finds the regions.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...count.family import Cut
from ...count.size_limits import LimitedPartition, Limits, too_few_distinct
from ...effort import Budget, Effort
from ...progress import Progress
from ...space.distinct import distinct
from ...space.partition import Partition
from ...space.scatter import squared_errors
from ...space.space import Space, squared_lengths
from ...trees.spanning_tree import components
from .adjacency import Adjacency
from .links import links_for, links_to_fit, report_links
from .room import outside_limits, quotas_for, require_room
from .search.best import best_regions
from .search.fines import breach
from .search.graph import Graph
from .search.merging import MergePlan, ward_regions
from .search.most import most_regions
from .search.run import Aim, Zoning
from .tension import POINT_TENSION, border_tensions

TICKS_AN_OBJECT = 50  # in one run; measured roughly on 1,400 counties
TICKS_A_RUN = 80 * TICKS_AN_OBJECT  # besides its objects
BUDGET: Budget = {0: 18_000 * TICKS_AN_OBJECT}  # the same for any layer; set by trial
# Set by trial; the comparisons in docs/methods/ guard them.
TIGHT_RUN_COST = 3  # ordinary runs
TIGHT_BUDGETS = 4  # ordinary budgets, for a search within tight limits
MOST_REGIONS_BUDGETS = 5
MOST_TIGHT_RUNS = 30
FEWEST_TIGHT_RUNS = 3  # for up to so many objects:
SEVERAL_RUNS_UP_TO = 250_000
# A base weighs as much as so many mean regions. Otherwise a region would drift away from its base,
# and hold it by a thread.
BASE_PULL = 3
TIGHT_FULLNESS = 0.75  # the mean region's share of the largest size, from which that is tight
TRIAL_BLOCKS = 2000  # on which counts are compared, at least
TRIAL_BLOCKS_A_REGION = 20
WORTH_BLOCKS = 5  # objects to a block; with fewer, blocks would save little
# With fewer points in the layer, or in the mean region, a region has too little interior for a
# tendril to be told from it.
FEWEST_THICK_POINTS = 200
FEWEST_THICK_POINTS_A_REGION = 20


@dataclass(frozen=True)
class Regions:
    """One layer's objects and neighbours, from which any count of regions is cut."""

    space: Space
    adjacency: Adjacency
    sizes: Floats  # a column for each of the limits
    limits: tuple[Limits, ...]
    seed: int
    name: Callable[[int], str]  # of an object, in messages
    by_location: bool  # the space has no fields
    compact: bool = False  # borders should be short, as those of territories
    bases: Bools | None = None  # objects of which each region holds exactly one

    def cut(self, count: int, progress: Progress, *, effort: Effort) -> LimitedPartition:
        first_limits = self.limits[0]
        sizes = self.sizes[:, 0]
        require_room(count, np.zeros_like(self.adjacency.pieces), sizes, first_limits.least)
        links = self._links(count, progress)
        graph = self._graph(links, count, progress)
        require_room(count, components(len(graph), graph.pairs), sizes, first_limits.least)
        full = float(sizes.sum()) / count >= TIGHT_FULLNESS * first_limits.most
        aim = Aim(self.limits, tight=self.compact or full, thick=self._is_thick(count))

        def search(graph: Graph, aim: Aim) -> Zoning:
            possible = min(count, len(graph))
            return best_regions(
                graph,
                possible,
                aim,
                runs=_runs(effort, len(self.space), TIGHT_BUDGETS if aim.tight else None),
                seed=self.seed,
                progress=progress.part(0.2, 1),
                quotas=quotas_for(graph, possible, self.limits) if aim.tight else None,
            )

        found = self._keeping_twins(graph, lambda graph: search(graph, aim))
        is_trial = effort.restarts is not None
        if found.breach > 0 and not aim.tight and not is_trial:
            found = min(found, search(graph, replace(aim, tight=True)))
        if found.breach == 0 and found.count < count:
            progress.warn(too_few_distinct(count, found.count))
        return self._partition(graph, found, links, progress)

    def most(self, progress: Progress, *, effort: Effort) -> LimitedPartition:
        """As many regions as the least size allows."""
        count = max(int(self.sizes[:, 0].sum() / self.limits[0].least), 1)  # about
        adjacency = self.adjacency
        links = links_for(
            adjacency.pieces,
            self.sizes[:, 0],
            len(self.space),
            self.limits[0].least,
            lambda: adjacency.crossings,
        )
        graph = self._graph(links, count, progress)
        aim = Aim(self.limits, tight=True, thick=self._is_thick(count))
        runs = _runs(effort, len(self.space), MOST_REGIONS_BUDGETS)
        part = progress.part(0.2, 1)
        found = self._keeping_twins(
            graph, lambda graph: most_regions(graph, aim, runs=runs, seed=self.seed, progress=part)
        )
        return self._partition(graph, found, links, progress)

    def trial_cuts(self, most_count: int, progress: Progress) -> Cut | None:
        """Rough cuts of a large layer, for comparing counts: of blocks that are merged only once.

        None where the blocks would be too coarse, or where limits or pieces need a full run.
        """
        limited = self.limits[0].least > 0 or self.limits[0].most < math.inf
        block_count = max(TRIAL_BLOCKS, TRIAL_BLOCKS_A_REGION * most_count)
        if limited or self.adjacency.pieces.any() or len(self.space) < WORTH_BLOCKS * block_count:
            return None
        graph = self._graph(self.adjacency.pairs[:0], most_count, progress)
        plan = MergePlan(block_count, self.limits[0])
        blocks = ward_regions(graph, plan, np.random.default_rng(self.seed), progress)
        coarse = graph.merged(blocks)

        def cut(count: int, progress: Progress) -> Partition:
            found = best_regions(coarse, count, Aim(), runs=1, seed=self.seed, progress=progress)
            return self._described(found.labels[blocks])

        return cut

    def _links(self, count: int, progress: Progress) -> Ints:
        adjacency = self.adjacency
        least = self.limits[0].least
        links = links_for(
            adjacency.pieces, self.sizes[:, 0], count, least, lambda: adjacency.crossings
        )
        if self.bases is None and all(limit.most == math.inf for limit in self.limits):
            return links
        return links_to_fit(
            adjacency, links, self.sizes, self.limits, count, self.bases, progress.part(0.2, 0.2)
        )

    def _is_thick(self, count: int) -> bool:
        """Whether tendrils must be kept off. By location alone there are none."""
        if self.by_location or self.adjacency.of_polygons:
            return False
        return len(self.space) >= max(FEWEST_THICK_POINTS, FEWEST_THICK_POINTS_A_REGION * count)

    def _graph(self, links: Ints, count: int, progress: Progress) -> Graph:
        space = self.space
        pairs = np.vstack((self.adjacency.pairs, links)) if len(links) else self.adjacency.pairs
        # Centred and of unit spread, so that the search's floors suit any units.
        points = space.points - space.points.mean(axis=0)
        points /= math.sqrt(squared_lengths(points).mean()) or 1.0
        weights = space.weights / space.weights.mean()
        graph = Graph(points, weights, self.sizes, pairs)
        tensions = None
        if self.compact:
            gaps = np.zeros(len(links))  # which make good borders
            lengths = np.append(self.adjacency.border_lengths, gaps)
            tensions = border_tensions(graph, lengths, count, progress.part(0.2, 0.2))
        elif self._is_thick(count):
            tensions = np.full(len(pairs), POINT_TENSION)
        if self.bases is not None:
            weights = np.where(self.bases, weights + BASE_PULL * len(space) / count, weights)
        return replace(graph, weights=weights, tensions=tensions, bases=self.bases)

    def _keeping_twins(self, graph: Graph, search: Callable[[Graph], Zoning]) -> Zoning:
        """Identical neighbours move as one, unless the limits or the bases forbid it."""
        objects = distinct([*self.space.points.T, *self.adjacency.places.T]).of_row
        blocks = components(len(graph), graph.pairs[~graph.parted(objects)])
        if blocks.max() + 1 == len(graph):
            return search(graph)
        merged = graph.merged(blocks)
        too_large = breach([replace(limit, least=0) for limit in self.limits], merged.sizes).any()
        shares_bases = self.bases is not None and np.bincount(blocks, self.bases).max() > 1
        if not too_large and not shares_bases:
            found = search(merged)
            if found.breach == 0:
                return replace(found, labels=found.labels[blocks])
        return search(graph)

    def _partition(
        self, graph: Graph, found: Zoning, links: Ints, progress: Progress
    ) -> LimitedPartition:
        if found.breach > 0:
            raise outside_limits(graph, found.labels, self.limits, self.name)
        report_links(self.adjacency.pieces, links, self.name, progress)
        return self._described(found.labels)

    def _described(self, labels: Ints) -> LimitedPartition:
        centres = self.space.centres(labels, int(labels.max()) + 1)
        error = float(squared_errors(self.space, labels, centres).sum())
        return LimitedPartition(labels, centres, error, limits=self.limits)


def _runs(effort: Effort, objects: int, tight_budgets: int | None) -> int:
    """Rounded up, unlike `Effort.runs`: a large layer has so few runs that each one counts."""
    if effort.restarts is not None:
        return effort.restarts
    runs = effort.ticks(BUDGET, objects) / (TICKS_A_RUN + TICKS_AN_OBJECT * objects)
    if tight_budgets is None:
        return math.ceil(runs)
    runs = min(runs * tight_budgets / TIGHT_RUN_COST, MOST_TIGHT_RUNS * effort.share)
    fewest = effort.at_least(FEWEST_TIGHT_RUNS) if objects <= SEVERAL_RUNS_UP_TO else 1
    return max(math.ceil(runs), fewest)
