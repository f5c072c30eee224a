"""Contiguous regions: classes of alike objects, each of which is one connected piece."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ...arraytypes import Ints
from ...errors import TaxonomyError
from ...geo.contiguity import Polygons
from ...geo.natural_neighbours import natural_neighbours
from ...progress import Progress
from ...space.distinct import distinct
from ...space.partition import Family, Partition, Task
from ...space.space import squared_lengths
from ...text import tr
from ...trees.spanning_tree import components
from ..balanced.limits import (
    amount,
    least_size,
    most_classes,
    require_total,
    sizes_of,
    too_few_distinct,
    too_many_classes,
)
from .graph import Graph
from .links import links_for, report_links
from .search import best_regions

BUDGET, RUN_COST = 18_000, 80  # in objects: for all runs, and what one costs besides its own


def regions(task: Task) -> Family:
    return Family(_Layer(task).cut, cheap=True)


class _Layer:
    """The adjacency of a task's objects, which serves every count of regions."""

    def __init__(self, task: Task) -> None:
        if task.places is None:
            raise TypeError("regions need the places of their objects")
        self.task, self.places = task, task.places
        self.sizes, self.least = sizes_of(task), least_size(task) if task.values["MIN_SIZE"] else 0
        self.tried: set[int] = set()
        require_total(math.fsum(self.sizes), self.least)
        progress = task.progress.part(0, 0.2)
        if task.shapes is None:
            if task.globe is None and self.places.shape[1] > 2:
                message = tr(
                    "Neighbours need a location for each row. Give places= as x and y, or shapes= "
                    "as polygons."
                )
                raise TaxonomyError(message)
            self.pairs = natural_neighbours(self.places, task.globe is not None, progress)
        else:
            self.polygons = Polygons(task.shapes, self.places, task.globe, progress.part(0, 0.2))
            self.places = self.polygons.places
            rook, snap = task.values["CONTIGUITY"] == "rook", task.values["SNAP"] / 100
            self.pairs, snapped = self.polygons.neighbours(rook, snap, progress.part(0.2, 1))
            if snapped and task.share == 1:
                message = tr("Pairs of neighbours that have a hairline gap between them: {count}.")
                progress.info(message.format(count=snapped))
        self.pieces = components(len(self.sizes), self.pairs)

    def cut(self, count: int, progress: Progress) -> Partition:
        """When the count is being chosen, the first cut at each count is only a quick trial."""
        task, space = self.task, self.task.space
        trial = task.values["CLUSTERS"] == 0 and count not in self.tried
        self.tried.add(count)
        self._require_room(count, np.zeros_like(self.pieces))
        links = links_for(self.pieces, self.sizes, count, self.least, lambda: self._crossings)
        pairs = np.vstack((self.pairs, links))
        self._require_room(count, components(len(space), pairs))

        # Centred and of unit spread, so that the search's floors suit any units.
        points = space.points - space.points.mean(axis=0)
        points /= math.sqrt(squared_lengths(points).mean()) or 1.0
        graph = Graph(points, space.weights / space.weights.mean(), self.sizes, pairs)
        runs = 1 if trial else math.ceil(task.share * BUDGET / (len(space) + RUN_COST))
        labels = self._search(graph, count, runs, progress.part(0.2, 1))
        report_links(self.pieces, links, task.name, progress)
        centres = space.centres(labels, int(labels.max()) + 1)
        errors = squared_lengths(space.points - centres[labels]) * space.weights
        return Partition(labels, centres, float(errors.sum()))

    def _search(self, graph: Graph, count: int, runs: int, progress: Progress) -> Ints:
        """Identical neighbours move as one, unless the least size cannot be met that way."""
        twins = distinct([*self.task.space.points.T, *self.places.T]).of_row
        blocks = components(len(graph), graph.pairs[np.equal(*twins[graph.pairs].T)])
        seed, least, left = self.task.values["SEED"], self.least, int(blocks.max()) + 1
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

    @cached_property
    def _crossings(self) -> Ints:
        # Only polygons come in pieces. Gaps equal but for rounding go by the order of the objects.
        pairs, gaps = self.polygons.crossings(self.pieces, self.task.progress.part(0.2, 0.3))
        return pairs[np.argsort(gaps.astype(np.float32), kind="stable")]
