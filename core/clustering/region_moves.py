"""Improves regions by moving nodes across their borders, with annealing."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.space import class_means, squared_lengths
from .limits import ROUNDING
from .region_graph import Graph

REACH = 300  # nodes visited in search of a way round a node, before it is taken to be a bridge
SETTLING = 12  # sweeps without heat, at most


class Borders:
    """Regions of a graph, each of which stays connected and keeps at least one node."""

    def __init__(self, graph: Graph, labels: Ints, least: float, random: np.random.Generator):
        self.graph, self.least, self.random = graph, least * (1 - ROUNDING), random
        self.labels, self.count = labels.copy(), int(labels.max()) + 1
        self.listed: list[int] = labels.tolist()  # single items of a list are read much faster
        self.bridges = np.zeros(len(graph), dtype=bool)
        # What a region pays for each unit that it is short. It rises while the region stays short,
        # which passes the shortage on until it reaches a region with something to spare.
        self.fines = np.zeros(self.count)

    def anneal(self, heat: float, sweeps: int, patience: int, progress: Progress) -> Ints:
        """Cools from `heat` times the cost of a typical move, and then takes only gains.

        `patience` is the number of further sweeps that regions under the least size may take.
        """
        costs = self._proposals()[2]
        if len(costs) == 0:
            return self.labels
        typical = float(np.median(np.abs(costs))) or float(np.abs(costs).mean()) or 1e-9
        if self.least:
            self.fines[:] = typical / float(self.graph.sizes.mean())
        settled = 0
        for sweep in range(sweeps + SETTLING + patience):
            progress(sweep / (sweeps + SETTLING))
            if sweep % 5 == 0 or sweep == sweeps:
                self.bridges[:] = False
            short = np.bincount(self.labels, self.graph.sizes) < self.least
            self.fines[short] *= 1.5
            cooling = max(1 - sweep / sweeps, 0) if sweeps else 0
            moves = self._sweep(heat * typical * cooling, 1e-9 * typical, progress.part(0, 0))
            if sweep >= sweeps and not short.any():
                settled += 1
                if moves <= len(self.graph) // 2000 or settled >= SETTLING:
                    break
        return self.labels

    def _proposals(self) -> tuple[Ints, Ints, Floats]:
        """Every node on a border, the region across it, and what the move adds to the error."""
        graph, labels = self.graph, self.labels
        self.masses = np.bincount(labels, graph.weights)
        self.centres = class_means(graph.means, graph.weights, labels, self.count)
        border = graph.pairs[labels[graph.pairs[:, 0]] != labels[graph.pairs[:, 1]]]
        nodes, targets = border.ravel(), labels[border[:, ::-1].ravel()]
        free = ~self.bridges[nodes]
        nodes, targets = nodes[free], targets[free]
        means, weights, sources = (
            graph.means.take(nodes, axis=0),
            graph.weights[nodes],
            labels[nodes],
        )
        gaining, losing = self.masses[targets], self.masses[sources]
        added = squared_lengths(means - self.centres.take(targets, axis=0))
        saved = squared_lengths(means - self.centres.take(sources, axis=0))
        added *= gaining / (gaining + weights)
        saved *= losing / np.maximum(losing - weights, 1e-9 * losing)
        return nodes, targets, weights * (added - saved)

    def _sweep(self, temperature: float, slight: float, progress: Progress) -> int:
        """Picks moves for all borders at once, and then checks and makes them one at a time."""
        graph, labels, least = self.graph, self.listed, self.least
        nodes, targets, costs = self._proposals()
        totals = np.bincount(self.labels, graph.sizes)
        if least:
            sources, sizes = self.labels[nodes], graph.sizes[nodes]
            costs += self.fines[sources] * np.clip(least - totals[sources] + sizes, 0, sizes)
            costs -= self.fines[targets] * np.clip(least - totals[targets], 0, sizes)
        allowances = temperature * self.random.standard_exponential(len(nodes)) - slight
        picked = np.flatnonzero(costs < allowances)
        picked = picked[np.argsort((costs - allowances)[picked])]
        picked = picked[np.sort(np.unique(nodes[picked], return_index=True)[1])]
        nodes = nodes[picked]

        centres, masses, totals = self.centres.tolist(), self.masses.tolist(), totals.tolist()
        fines, neighbours, moves = self.fines.tolist(), graph.neighbours, 0
        columns = nodes, targets[picked], allowances[picked], graph.means[nodes]
        columns += graph.weights[nodes], graph.sizes[nodes]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for index, (node, target, allowance, mean, weight, size) in enumerate(rows):
            if index % 2000 == 1999:
                progress(0)
            source = labels[node]
            rest, joined = masses[source] - weight, masses[target] + weight
            if rest <= 1e-9 * weight:
                continue
            cost = weight * (
                math.dist(mean, centres[target]) ** 2 * masses[target] / joined
                - math.dist(mean, centres[source]) ** 2 * masses[source] / rest
            )
            if least:
                cost += fines[source] * min(max(least - totals[source] + size, 0), size)
                cost -= fines[target] * min(max(least - totals[target], 0), size)
            if cost >= allowance or target not in [labels[other] for other in neighbours[node]]:
                continue
            if not _can_leave(node, labels, neighbours):
                self.bridges[node] = True
                continue
            for region, mass, pull in ((source, rest, -weight), (target, joined, weight)):
                share, masses[region] = pull / mass, mass
                centres[region] = [
                    c + share * (x - c) for c, x in zip(centres[region], mean, strict=True)
                ]
            totals[source] -= size
            totals[target] += size
            labels[node] = self.labels[node] = target
            moves += 1
        return moves


def _can_leave(node: int, labels: list[int], neighbours: list[list[int]]) -> bool:
    """Whether the node's region is sure to stay one piece, and not empty, without it.

    A search spreads from each of its neighbours in the region. They must all meet before any
    of them runs out of nodes, so a small branch that would break off is noticed at once.
    """
    region = labels[node]
    seeds = [other for other in neighbours[node] if labels[other] == region]
    apart = len(seeds)
    if apart < 2:
        return apart == 1
    owners = dict(zip(seeds, range(apart), strict=True))
    searches, fronts, queue = list(range(apart)), [1] * apart, deque(seeds)
    for _ in range(REACH):
        current = queue.popleft()
        search = searches[owners[current]]
        for other in neighbours[current]:
            if labels[other] != region or other == node:
                continue
            if other not in owners:
                owners[other] = search
                fronts[search] += 1
                queue.append(other)
            elif (met := searches[owners[other]]) != search:
                apart -= 1
                if apart == 1:
                    return True
                fronts[search] += fronts[met]
                searches = [search if each == met else each for each in searches]
        fronts[search] -= 1
        if fronts[search] == 0:
            return False
    return False
