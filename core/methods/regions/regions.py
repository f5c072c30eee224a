"""Contiguous regions: classes of alike objects, each of which is one connected piece.

The aim is that of k-means, the least weighted sum of squared distances to the class centres, under
two constraints: each region is connected, and none is under the least size. The literature calls
this regionalisation, or the p-regions problem.

1. adjacency.py finds the neighbours, and links.py joins separate pieces where that is needed.
2. merging.py builds regions by Ward's method along the edges of that graph.
3. moves.py improves their borders by simulated annealing.
4. search.py repeats 2 and 3, and keeps the best result.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.size_limits import (
    amount,
    most_classes,
    too_few_distinct,
    too_many_classes,
)
from ...effort import Budget, Effort
from ...errors import TaxonomyError
from ...progress import Progress
from ...space.distinct import distinct
from ...space.partition import Partition
from ...space.scatter import squared_errors
from ...space.space import Space, squared_lengths
from ...text import tr
from ...trees.spanning_tree import components
from .adjacency import Adjacency
from .graph import Graph
from .links import links_for, report_links
from .search import best_regions

TICKS_AN_OBJECT = 50  # in one run; measured roughly on 1,400 counties
TICKS_A_RUN = 80 * TICKS_AN_OBJECT  # besides its objects
BUDGET: Budget = {0: 18_000 * TICKS_AN_OBJECT}  # the same for any layer; set by trial
_MOST_PIECES_LISTED = 10  # in a message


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
        space = self.space
        adjacency = self.adjacency
        self._require_room(count, np.zeros_like(adjacency.pieces))  # were it all one piece
        links = links_for(
            adjacency.pieces, self.sizes, count, self.least, lambda: adjacency.crossings
        )
        pairs = np.vstack((adjacency.pairs, links))
        self._require_room(count, components(len(space), pairs))

        # Centred and of unit spread, so that the search's floors suit any units.
        points = space.points - space.points.mean(axis=0)
        points /= math.sqrt(squared_lengths(points).mean()) or 1.0
        graph = Graph(points, space.weights / space.weights.mean(), self.sizes, pairs)
        labels = self._search(graph, count, _runs(effort, len(space)), progress.part(0.2, 1))
        report_links(adjacency.pieces, links, self.name, progress)
        centres = space.centres(labels, int(labels.max()) + 1)
        return Partition(labels, centres, float(squared_errors(space, labels, centres).sum()))

    def _search(self, graph: Graph, count: int, runs: int, progress: Progress) -> Ints:
        """Identical neighbours move as one, unless the least size cannot be met that way."""
        search = partial(
            best_regions, least=self.least, runs=runs, seed=self.seed, progress=progress
        )
        objects = distinct([*self.space.points.T, *self.adjacency.places.T]).of_row
        identical = objects[graph.pairs[:, 0]] == objects[graph.pairs[:, 1]]
        blocks = components(len(graph), graph.pairs[identical])
        block_count = int(blocks.max()) + 1
        if block_count < len(graph):
            found = search(graph.merged(blocks), min(count, block_count))
            if found.shortage == 0:
                if block_count < count:
                    progress.warn(too_few_distinct(count, block_count))
                return found.labels[blocks]
        found = search(graph, count)
        if found.shortage > 0:
            message = tr(
                "The search found no {count} connected regions of at least {least} each, though "
                "the total, {total}, would allow it. In its best try the smallest had {smallest}. "
                "Lower MIN_SIZE or CLUSTERS."
            )
            raise TaxonomyError(
                message.format(
                    count=count,
                    least=amount(self.least),
                    total=amount(self.sizes.sum()),
                    smallest=amount(np.bincount(found.labels, self.sizes).min()),
                )
            )
        return found.labels

    def _require_room(self, count: int, pieces: Ints) -> None:
        """Refuses a `count` that the connected `pieces` are too small to hold."""
        totals = np.bincount(pieces, self.sizes)
        room = [
            most_classes(total, self.least, objects)
            for total, objects in zip(totals.tolist(), np.bincount(pieces).tolist(), strict=True)
        ]
        if count <= sum(room):
            return
        if len(room) == 1:
            raise too_many_classes(count, self.least, totals[0], room[0])
        message = tr(
            "The layer is in separate pieces of sizes {sizes}, which hold {room} = {most} regions "
            "of at least {least}. Set CLUSTERS to {most} or fewer, or lower MIN_SIZE."
        )
        more = "…" if len(room) > _MOST_PIECES_LISTED else ""
        raise TaxonomyError(
            message.format(
                sizes="; ".join(map(amount, totals[:_MOST_PIECES_LISTED])) + more,
                room=" + ".join(map(str, room[:_MOST_PIECES_LISTED])) + more,
                most=sum(room),
                least=amount(self.least),
            )
        )


def _runs(effort: Effort, objects: int) -> int:
    """Rounded up, unlike `Effort.runs`: a large layer has so few runs that each one counts."""
    if effort.restarts is not None:
        return effort.restarts
    return math.ceil(effort.ticks(BUDGET, objects) / (TICKS_A_RUN + TICKS_AN_OBJECT * objects))
