"""Improves regions by moving nodes across their borders, with simulated annealing.

A move is made if what it adds to the error is below a random allowance, whose mean is the
temperature. That is the Metropolis rule.
"""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats, Ints
from ...count.size_limits import ROUNDING
from ...progress import Progress
from ...space.space import class_means, squared_lengths
from .connectivity import leaving_with
from .graph import Graph, NodeValues

# Set by trial; the comparison in docs/methods/regions.md guards them.
SETTLING = 12  # sweeps without heat, at most
SETTLED_NODES_A_MOVE = 2000  # a sweep that moves at most one node in so many ends the settling
BRIDGE_MEMORY = 5  # sweeps for which a node that could not leave is not tried again
PENALTY_GROWTH = 1.5  # in each sweep that a region stays under the least size

_NEGLIGIBLE = 1e-9  # of a cost or a weight: no more than rounding
_NODES_A_CHECK = 2000  # for a cancel


@dataclass(frozen=True)
class _Proposals:
    """Moves of nodes on a border to the regions across it."""

    nodes: Ints
    targets: Ints
    costs: Floats  # what each move, alone, adds to the error


class Borders:
    """Regions of a graph, each of which stays connected and keeps at least one node."""

    def __init__(self, graph: Graph, labels: Ints, least: float, rng: np.random.Generator):
        self._graph = graph
        self._least = least * (1 - ROUNDING)
        self._rng = rng
        self._count = int(labels.max()) + 1
        self._labels = labels.copy()
        self._label_list: list[int] = labels.tolist()  # the same, but faster to read one by one
        self._bridges = np.zeros(len(graph), dtype=bool)  # nodes that hold their region together
        # What a region pays for each unit that it is short. It rises while the region stays short,
        # which passes the shortage on until it reaches a region with something to spare.
        self._penalties = np.zeros(self._count)

    def anneal(self, heat: float, sweeps: int, patience: int, progress: Progress) -> Ints:
        """Cools from `heat` times the cost of a typical move, and then takes only gains.

        `patience` is the number of further sweeps that regions under the least size may take.
        """
        costs = np.abs(self._proposals(*self._centres_and_masses()).costs)
        if len(costs) == 0:
            return self._labels
        typical = float(np.median(costs)) or float(costs.mean()) or _NEGLIGIBLE  # never zero
        if self._least > 0:
            self._penalties[:] = typical / float(self._graph.sizes.mean())
        settled = 0
        for sweep in range(sweeps + SETTLING + patience):
            progress(sweep / (sweeps + SETTLING))
            if sweep % BRIDGE_MEMORY == 0 or sweep == sweeps:
                self._bridges[:] = False
            short = np.bincount(self._labels, self._graph.sizes) < self._least
            self._penalties[short] *= PENALTY_GROWTH
            temperature = heat * typical * max(1 - sweep / sweeps, 0)
            moves = self._sweep(temperature, _NEGLIGIBLE * typical, progress.part(0, 0))
            if sweep >= sweeps and not short.any():
                settled += 1
                if moves <= len(self._graph) // SETTLED_NODES_A_MOVE or settled >= SETTLING:
                    break
        return self._labels

    def _centres_and_masses(self) -> tuple[Floats, Floats]:
        graph = self._graph
        centres = class_means(graph.means, graph.weights, self._labels, self._count)
        return centres, np.asarray(np.bincount(self._labels, graph.weights), dtype=float)

    def _proposals(self, centres: Floats, masses: Floats) -> _Proposals:
        graph = self._graph
        labels = self._labels
        border = graph.pairs[labels[graph.pairs[:, 0]] != labels[graph.pairs[:, 1]]]
        nodes = border.ravel()
        targets = labels[border[:, ::-1].ravel()]
        free = ~self._bridges[nodes]
        nodes = nodes[free]
        targets = targets[free]
        sources = labels[nodes]
        means = graph.means.take(nodes, axis=0)
        weights = graph.weights[nodes]
        # Hartigan's formula, as in _Tally.cost. The fractions allow for both centres shifting.
        gaining = masses[targets]
        added = squared_lengths(means - centres.take(targets, axis=0))
        added *= gaining / (gaining + weights)
        losing = masses[sources]
        saved = squared_lengths(means - centres.take(sources, axis=0))
        saved *= losing / np.maximum(losing - weights, _NEGLIGIBLE * losing)
        return _Proposals(nodes, targets, weights * (added - saved))

    def _with_penalties(self, proposals: _Proposals, totals: Floats) -> Floats:
        """The costs, plus the shortage that each move makes, less that which it mends."""
        if self._least == 0:
            return proposals.costs
        sources = self._labels[proposals.nodes]
        sizes = self._graph.sizes[proposals.nodes]
        made = np.clip(self._least - totals[sources] + sizes, 0, sizes)
        mended = np.clip(self._least - totals[proposals.targets], 0, sizes)
        costs = proposals.costs + self._penalties[sources] * made
        return np.asarray(costs - self._penalties[proposals.targets] * mended)

    def _sweep(self, temperature: float, least_gain: float, progress: Progress) -> int:
        """Picks moves for all borders at once, makes those that still pay, and counts them."""
        centres, masses = self._centres_and_masses()
        totals = np.asarray(np.bincount(self._labels, self._graph.sizes), dtype=float)
        proposals = self._proposals(centres, masses)
        costs = self._with_penalties(proposals, totals)
        allowances = temperature * self._rng.standard_exponential(len(costs)) - least_gain
        picked = np.flatnonzero(costs < allowances)
        if len(picked) == 0:
            return 0
        picked = picked[np.argsort((costs - allowances)[picked], kind="stable")]
        tally = _Tally(
            centres.tolist(),
            masses.tolist(),
            totals.tolist(),
            self._penalties.tolist(),
            self._least,
        )
        moves = 0
        tried: set[int] = set()
        for node, target, allowance in zip(
            proposals.nodes[picked].tolist(),
            proposals.targets[picked].tolist(),
            allowances[picked].tolist(),
            strict=True,
        ):
            if node in tried:
                continue
            tried.add(node)
            if len(tried) % _NODES_A_CHECK == 0:
                progress(0)
            if self._try_move(node, target, allowance, tally):
                moves += 1
        return moves

    def _try_move(self, node: int, target: int, allowance: float, tally: _Tally) -> bool:
        """Checks a move afresh, since earlier ones have changed the regions, and makes it."""
        labels = self._label_list
        neighbours = self._graph.neighbours
        node_values = self._graph.node_values
        source = labels[node]
        values = node_values[node]
        if source == target or tally.cost(values, source, target) >= allowance:
            return False
        if target not in [labels[other] for other in neighbours[node]]:
            return False
        leaving = leaving_with(node, labels, neighbours)
        can_leave = len(leaving) > 0
        if len(leaving) > 1:
            values = _together([node_values[other] for other in leaving])
            can_leave = tally.cost(values, source, target) < allowance
        if not can_leave:
            self._bridges[node] = True
            return False
        tally.move(values, source, target)
        for other in leaving:
            labels[other] = target
            self._labels[other] = target
        return True


@dataclass
class _Tally:
    """The regions' centres, weights, sizes and penalties, kept up to date through a sweep."""

    centres: list[list[float]]
    masses: list[float]
    totals: list[float]
    penalties: list[float]
    least: float

    def cost(self, values: NodeValues, source: int, target: int) -> float:
        mean, weight, size = values
        losing = self.masses[source]
        gaining = self.masses[target]
        if losing - weight <= _NEGLIGIBLE * weight:  # the region would be left empty
            return math.inf
        cost = weight * (
            math.dist(mean, self.centres[target]) ** 2 * gaining / (gaining + weight)
            - math.dist(mean, self.centres[source]) ** 2 * losing / (losing - weight)
        )
        if self.least > 0:
            made = min(max(self.least - self.totals[source] + size, 0), size)
            mended = min(max(self.least - self.totals[target], 0), size)
            cost += self.penalties[source] * made
            cost -= self.penalties[target] * mended
        return cost

    def move(self, values: NodeValues, source: int, target: int) -> None:
        mean, weight, size = values
        for region, sign in ((source, -1), (target, 1)):
            self.totals[region] += sign * size
            self.masses[region] += sign * weight
            share = sign * weight / self.masses[region]
            pairs = zip(self.centres[region], mean, strict=True)
            self.centres[region] = [centre + share * (x - centre) for centre, x in pairs]


def _together(nodes: list[NodeValues]) -> NodeValues:
    means, weights, sizes = zip(*nodes, strict=True)
    weight = sum(weights)
    mean = [sum(map(operator.mul, axis, weights)) / weight for axis in zip(*means, strict=True)]
    return mean, weight, sum(sizes)
