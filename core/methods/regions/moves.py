"""Improves regions by moving nodes across their borders, with annealing."""

from __future__ import annotations

import math
import operator
from collections import deque
from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.size_limits import ROUNDING
from ...progress import Progress
from ...space.space import class_means, squared_lengths
from .graph import Graph, Item

REACH = 150  # nodes visited in search of a way round a node, before it is taken to be a bridge
SETTLING = 12  # sweeps without heat, at most


class Borders:
    """Regions of a graph, each of which stays connected and keeps at least one node."""

    def __init__(self, graph: Graph, labels: Ints, least: float, rng: np.random.Generator):
        self.graph, self.least, self.rng = graph, least * (1 - ROUNDING), rng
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
        allowances = temperature * self.rng.standard_exponential(len(nodes)) - slight
        picked = np.flatnonzero(costs < allowances)
        if len(picked) == 0:
            return 0
        picked = picked[np.argsort((costs - allowances)[picked], kind="stable")]
        lists = self.centres.tolist(), self.masses.tolist(), totals.tolist(), self.fines.tolist()
        tally, neighbours, items = _Tally(*lists, least), graph.neighbours, graph.items
        moves, seen = 0, set()
        columns = (column[picked].tolist() for column in (nodes, targets, allowances))
        for node, target, allowance in zip(*columns, strict=True):
            if node in seen:
                continue
            seen.add(node)
            if len(seen) % 2000 == 0:
                progress(0)
            source, item = labels[node], items[node]
            if source == target or tally.cost(item, source, target) >= allowance:
                continue
            if target not in [labels[other] for other in neighbours[node]]:
                continue
            branch = _branch(node, labels, neighbours)
            if len(branch) > 1:
                item = _together([items[other] for other in branch])
            if not branch or (len(branch) > 1 and tally.cost(item, source, target) >= allowance):
                self.bridges[node] = True
                continue
            tally.move(item, source, target)
            for other in branch:
                labels[other] = self.labels[other] = target
            moves += 1
        return moves


@dataclass
class _Tally:
    """The regions' centres, weights, sizes and fines, kept up to date through a sweep."""

    centres: list[list[float]]
    masses: list[float]
    totals: list[float]
    fines: list[float]
    least: float

    def cost(self, item: Item, source: int, target: int) -> float:
        mean, weight, size = item
        losing, gaining = self.masses[source], self.masses[target]
        if losing - weight <= 1e-9 * weight:
            return math.inf
        cost = weight * (
            math.dist(mean, self.centres[target]) ** 2 * gaining / (gaining + weight)
            - math.dist(mean, self.centres[source]) ** 2 * losing / (losing - weight)
        )
        if self.least:
            cost += self.fines[source] * min(max(self.least - self.totals[source] + size, 0), size)
            cost -= self.fines[target] * min(max(self.least - self.totals[target], 0), size)
        return cost

    def move(self, item: Item, source: int, target: int) -> None:
        mean, weight, size = item
        for region, sign in ((source, -1), (target, 1)):
            self.totals[region] += sign * size
            self.masses[region] += sign * weight
            share = sign * weight / self.masses[region]
            pairs = zip(self.centres[region], mean, strict=True)
            self.centres[region] = [centre + share * (x - centre) for centre, x in pairs]


def _together(items: list[Item]) -> Item:
    means, weights, sizes = zip(*items, strict=True)
    weight = sum(weights)
    mean = [sum(map(operator.mul, axis, weights)) / weight for axis in zip(*means, strict=True)]
    return mean, weight, sum(sizes)


def _branch(node: int, labels: list[int], neighbours: list[list[int]]) -> list[int]:
    """The node and whatever its leaving would cut off from its region. Empty if it must stay.

    A search spreads from each of its neighbours in the region, until all but one have met
    another or run out of nodes. So the work is that of the small side, not of the region.
    """
    region = labels[node]
    seeds = [other for other in neighbours[node] if labels[other] == region]
    spreading = len(seeds)
    if spreading < 2:
        return [node] * spreading
    owners = dict(zip(seeds, range(spreading), strict=True))
    searches, fronts, queue = list(range(spreading)), [1] * spreading, deque(seeds)
    ended: set[int] = set()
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
                spreading -= 1
                fronts[search] += fronts[met]
                searches = [search if each == met else each for each in searches]
        fronts[search] -= 1
        if fronts[search] == 0 and spreading > 1:
            ended.add(search)
            spreading -= 1
        if spreading == 1:
            return [node, *(other for other, owner in owners.items() if searches[owner] in ended)]
    return []
