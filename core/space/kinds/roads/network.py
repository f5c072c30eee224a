"""A road network: junctions, and the edges between them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ....arraytypes import Bools, Floats, Ints
from .ragged import starts_run

# Costs are whole multiples of this, so that their sums are exact: a route then costs the same in
# both directions, and whichever search finds it.
_COST_STEP = 2.0**-24

Graph = Any  # scipy.sparse.csr_array, which has no type stubs


@dataclass(frozen=True)
class Network:
    """An edge runs from its *tail* to its *head*. Pairs of rows are forward, then backward."""

    ends: Ints  # 2 x edges: the junctions at the tail and at the head
    paces: Floats  # 2 x edges: the cost of a unit of length. All are finite
    is_open: Bools  # 2 x edges
    vertices: Floats  # on the ground, edge after edge
    first_vertex: Ints  # of each edge, and one more for the end
    mileage: Floats  # of each vertex: the length of all the edges up to it

    @cached_property
    def junctions(self) -> int:
        return int(self.ends.max()) + 1

    @cached_property
    def starts(self) -> Floats:
        """The mileage of each edge's tail."""
        return self.mileage[self.first_vertex[:-1]]

    @cached_property
    def lengths(self) -> Floats:
        return np.asarray(self.mileage[self.first_vertex[1:] - 1] - self.starts)

    @cached_property
    def costs(self) -> Floats:
        """2 x edges, whether or not that direction is open."""
        return rounded(self.lengths * self.paces)

    @cached_property
    def total_cost(self) -> float:
        """No route costs more."""
        return float(self.costs.max(axis=0).sum())

    @cached_property
    def usual_pace(self) -> float:
        return self.total_cost / float(self.lengths.sum())

    @cached_property
    def arcs(self) -> tuple[Ints, Ints, Ints]:
        """From each junction to each next one, sorted: those two, and the cheapest way between.

        A way is its edge's number, plus the number of edges if it runs backward.
        """
        ways = np.flatnonzero(self.is_open.ravel())
        sources = self.ends.ravel()[ways]
        targets = self.ends[::-1].ravel()[ways]
        order = np.lexsort((self.costs.ravel()[ways], sources * self.junctions + targets))
        kept = order[starts_run(sources[order], targets[order])]
        return sources[kept], targets[kept], ways[kept]

    @cached_property
    def graph(self) -> Graph:
        sources, targets, ways = self.arcs
        return graph_of(self.junctions, sources, targets, self.costs.ravel()[ways])

    @cached_property
    def reversed_graph(self) -> Graph:
        sources, targets, ways = self.arcs
        return graph_of(self.junctions, targets, sources, self.costs.ravel()[ways])

    def places_at(self, edges: Ints, offsets: Floats) -> Floats:
        """The points on the ground that lie so far from the tails of `edges`."""
        miles = self.starts[edges] + offsets
        before = np.searchsorted(self.mileage, miles, side="right") - 1
        before = np.clip(before, self.first_vertex[edges], self.first_vertex[edges + 1] - 2)
        spans = self.mileage[before + 1] - self.mileage[before]
        shares = (miles - self.mileage[before]) / np.where(spans > 0, spans, 1)
        steps = self.vertices[before + 1] - self.vertices[before]
        return np.asarray(self.vertices[before] + shares[:, None] * steps)


def rounded(costs: Floats) -> Floats:
    return np.asarray(np.rint(costs / _COST_STEP) * _COST_STEP)


def graph_of(size: int, sources: Ints, targets: Ints, costs: Floats) -> Graph:
    """Built from its parts, as scipy would add up parallel arcs. Arcs of no cost stay arcs."""
    order = np.argsort(sources, kind="stable")
    first_arc = np.append(0, np.cumsum(np.bincount(sources, minlength=size)))
    parts = (costs[order], targets[order].astype(np.int32), first_arc.astype(np.int32))
    return scipy.sparse.csr_array(parts, shape=(size, size))
