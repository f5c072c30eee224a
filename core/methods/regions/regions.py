"""Contiguous regions: classes of alike objects, each of which is one connected piece."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.size_limits import (
    amount,
    most_classes,
    too_few_distinct,
    too_many_classes,
)
from ...effort import Effort
from ...errors import TaxonomyError
from ...progress import Progress
from ...space.distinct import distinct
from ...space.partition import Partition
from ...space.space import Space, squared_lengths
from ...text import tr
from ...trees.spanning_tree import components
from .adjacency import Adjacency
from .graph import Graph
from .links import links_for, report_links
from .search import best_regions

BUDGET, RUN_COST = 18_000, 80  # in objects: for all runs, and what one costs besides its own


class Regions:
    """One layer's objects and neighbours, from which any count of regions is cut."""

    def __init__(
        self,
        space: Space,
        adjacency: Adjacency,
        sizes: Floats,
        *,
        least: float,
        seed: int,
        name: Callable[[int], str],
    ) -> None:
        """No region's `sizes` add up to less than `least`. `name` names an object in messages."""
        self.space = space
        self.adjacency = adjacency
        self.sizes = sizes
        self.least = least
        self.seed = seed
        self.name = name

    def cut(self, count: int, progress: Progress, *, effort: Effort) -> Partition:
        space, adjacency = self.space, self.adjacency
        self._require_room(count, np.zeros_like(adjacency.pieces))
        links = links_for(
            adjacency.pieces, self.sizes, count, self.least, lambda: adjacency.crossings
        )
        pairs = np.vstack((adjacency.pairs, links))
        self._require_room(count, components(len(space), pairs))

        # Centred and of unit spread, so that the search's floors suit any units.
        points = space.points - space.points.mean(axis=0)
        points /= math.sqrt(squared_lengths(points).mean()) or 1.0
        graph = Graph(points, space.weights / space.weights.mean(), self.sizes, pairs)
        runs = effort.restarts or math.ceil(effort.share * BUDGET / (len(space) + RUN_COST))
        labels = self._search(graph, count, runs, progress.part(0.2, 1))
        report_links(adjacency.pieces, links, self.name, progress)
        centres = space.centres(labels, int(labels.max()) + 1)
        errors = squared_lengths(space.points - centres[labels]) * space.weights
        return Partition(labels, centres, float(errors.sum()))

    def _search(self, graph: Graph, count: int, runs: int, progress: Progress) -> Ints:
        """Identical neighbours move as one, unless the least size cannot be met that way."""
        twins = distinct([*self.space.points.T, *self.adjacency.places.T]).of_row
        blocks = components(len(graph), graph.pairs[np.equal(*twins[graph.pairs].T)])
        seed, least, left = self.seed, self.least, int(blocks.max()) + 1
        if left < len(graph):
            found = best_regions(
                graph.merged(blocks), min(count, left), least, runs, seed, progress
            )
            if not found.shortage:
                if left < count:
                    progress.warn(too_few_distinct(count, left))
                return found.labels[blocks]
        found = best_regions(graph, count, least, runs, seed, progress)
        if found.shortage:
            message = tr(
                "The search found no {count} connected regions of at least {least} each, though "
                "the total, {total}, would allow it. In its best try the smallest had {smallest}. "
                "Lower MIN_SIZE or CLUSTERS."
            )
            raise TaxonomyError(
                message.format(
                    count=count,
                    least=amount(least),
                    total=amount(self.sizes.sum()),
                    smallest=amount(np.bincount(found.labels, self.sizes).min()),
                )
            )
        return found.labels

    def _require_room(self, count: int, pieces: Ints) -> None:
        totals, held = np.bincount(pieces, self.sizes), np.bincount(pieces)
        room = list(map(most_classes, totals.tolist(), [self.least] * len(held), held.tolist()))
        if count <= sum(room):
            return
        if len(room) == 1:
            raise too_many_classes(count, self.least, totals[0], room[0])
        message = tr(
            "The layer is in separate pieces of sizes {sizes}, which hold {room} = {most} regions "
            "of at least {least}. Set CLUSTERS to {most} or fewer, or lower MIN_SIZE."
        )
        more = "…" if len(room) > 10 else ""
        raise TaxonomyError(
            message.format(
                sizes="; ".join(map(amount, totals[:10])) + more,
                room=" + ".join(map(str, room[:10])) + more,
                most=sum(room),
                least=amount(self.least),
            )
        )
