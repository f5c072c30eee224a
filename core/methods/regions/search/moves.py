"""Improves regions by moving nodes across their borders, with simulated annealing.

A move is made if what it adds to the error and the fines is below a random allowance, whose mean
is the temperature. That is the Metropolis rule.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ....progress import Progress
from ....space.space import class_means, squared_lengths
from .connectivity import leaving_with
from .exchanges import exchanges
from .fines import Fines
from .graph import Graph
from .tally import NEGLIGIBLE, Tally, together

# Set by trial; the comparison in docs/methods/regions.md guards them.
SETTLING = 12  # sweeps without heat, at most
SETTLED_NODES_A_MOVE = 2000  # a sweep that moves at most one node in so many ends the settling
BRIDGE_MEMORY = 5  # sweeps for which a node that could not leave is not tried again

_NODES_A_CHECK = 2000  # for a cancel


@dataclass(frozen=True)
class Cooling:
    heat: float  # at the start, in typical costs of a move
    sweeps: int  # in which it falls to nothing
    patience: int  # further sweeps that regions outside their limits may take
    gentle: bool = False  # fines fall as well as rise, for as long as there is heat


@dataclass(frozen=True)
class _Proposals:
    """Moves of nodes on a border to the regions across it."""

    nodes: Ints
    targets: Ints
    costs: Floats  # what each move, alone, adds to the error


class Borders:
    """Regions of a graph, each of which stays connected and keeps its base or at least one node."""

    def __init__(self, graph: Graph, labels: Ints, fines: Fines, rng: np.random.Generator):
        self._graph = graph
        self._fines = fines
        self._rng = rng
        self._count = int(labels.max()) + 1
        self._labels = labels.copy()
        self._label_list: list[int] = labels.tolist()  # the same, but faster to read one by one
        self._bases = np.zeros(len(graph), dtype=bool) if graph.bases is None else graph.bases
        self._staying = self._bases.copy()  # and the nodes that hold their region together

    def anneal(self, cooling: Cooling, progress: Progress) -> Ints:
        """Cools, and then takes only gains."""
        costs = np.abs(self._proposals(*self._centres_and_masses()).costs)
        if len(costs) == 0:
            return self._labels
        typical = float(np.median(costs)) or float(costs.mean()) or NEGLIGIBLE  # never zero
        self._fines.start(typical, self._graph.sizes)
        sweeps = cooling.sweeps
        settled = 0
        excesses = self._excesses()
        nearest = (math.inf, self._labels)  # to the limits, once the heat is gone
        for sweep in range(sweeps + SETTLING + cooling.patience):
            progress(sweep / (sweeps + SETTLING))
            if sweep % BRIDGE_MEMORY == 0 or sweep == sweeps:
                self._staying[:] = self._bases
            held_before = not (excesses > 0).any()
            self._fines.adapt(excesses, gently=cooling.gentle and sweep < sweeps)
            temperature = cooling.heat * typical * max(1 - sweep / sweeps, 0)
            moves = self._sweep(excesses, temperature, NEGLIGIBLE * typical, progress.part(0, 0))
            excesses = self._excesses()
            if cooling.gentle and sweep >= sweeps:
                if (excesses > 0).any():
                    self._exchange(excesses)
                    excesses = self._excesses()
                outside = self._fines.outside(excesses)
                if outside <= nearest[0]:
                    nearest = (outside, self._labels.copy())
            if sweep >= sweeps and held_before and not (excesses > 0).any():
                settled += 1
                if moves <= len(self._graph) // SETTLED_NODES_A_MOVE or settled >= SETTLING:
                    break
        return nearest[1]

    def _excesses(self) -> Floats:
        if not self._fines.bounds:
            return self._fines.rates  # which has no rows either
        return self._fines.excesses(self._graph.totals(self._labels))

    def _centres_and_masses(self) -> tuple[Floats, Floats]:
        graph = self._graph
        centres = class_means(graph.means, graph.weights, self._labels, self._count)
        return centres, np.asarray(np.bincount(self._labels, graph.weights), dtype=float)

    def _proposals(self, centres: Floats, masses: Floats) -> _Proposals:
        graph = self._graph
        labels = self._labels
        parted = np.flatnonzero(graph.parted(labels))
        border = graph.pairs.take(parted, axis=0)
        nodes = border.ravel()
        targets = labels[border[:, ::-1].ravel()]
        costs = np.zeros(len(nodes))
        if graph.tensions is not None:
            # A move closes the node's borders with the target, and opens those with its own region.
            tensions = np.repeat(graph.tensions[parted], 2)
            own = graph.node_tensions - np.bincount(nodes, tensions, len(graph))
            codes = nodes.astype(np.int64) * self._count + targets
            codes, move_of = np.unique(codes, return_inverse=True)
            nodes, targets = np.divmod(codes, self._count)
            costs = own[nodes] - np.bincount(move_of, tensions)
        free = ~self._staying[nodes]
        nodes = nodes[free]
        targets = targets[free]
        sources = labels[nodes]
        means = graph.means.take(nodes, axis=0)
        weights = graph.weights[nodes]
        # Hartigan's formula, as in Tally.cost. The fractions allow for both centres shifting.
        gaining = masses[targets]
        added = squared_lengths(means - centres.take(targets, axis=0))
        added *= gaining / (gaining + weights)
        losing = masses[sources]
        saved = squared_lengths(means - centres.take(sources, axis=0))
        saved *= losing / np.maximum(losing - weights, NEGLIGIBLE * losing)
        return _Proposals(nodes, targets, costs[free] + weights * (added - saved))

    def _sweep(
        self, excesses: Floats, temperature: float, least_gain: float, progress: Progress
    ) -> int:
        """Picks moves for all borders at once, makes those that still pay, and counts them."""
        centres, masses = self._centres_and_masses()
        proposals = self._proposals(centres, masses)
        costs = proposals.costs
        if self._fines.bounds:
            sizes = self._graph.sizes.take(proposals.nodes, axis=0)
            sources = self._labels[proposals.nodes]
            costs = costs + self._fines.of_moves(sizes, sources, proposals.targets, excesses)
        allowances = temperature * self._rng.standard_exponential(len(costs)) - least_gain
        picked = np.flatnonzero(costs < allowances)
        if len(picked) == 0:
            return 0
        picked = picked[np.argsort((costs - allowances)[picked], kind="stable")]
        tally = Tally(centres, masses, self._fines, excesses)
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

    def _exchange(self, excesses: Floats) -> None:
        """Makes the exchanges that pay, at most one for each region."""
        centres, masses = self._centres_and_masses()
        moves = self._proposals(centres, masses)
        sources = self._labels[moves.nodes]
        sizes = self._graph.sizes.take(moves.nodes, axis=0)
        found = exchanges(
            sources, moves.targets, sizes, moves.costs, self._fines, excesses, self._rng
        )
        tally = Tally(centres, masses, self._fines, excesses)
        changed: set[int] = set()
        for node, partner in moves.nodes[found].tolist():
            regions = (self._label_list[node], self._label_list[partner])
            if changed.isdisjoint(regions) and self._try_exchange(node, partner, tally):
                changed.update(regions)

    def _try_exchange(self, node: int, partner: int, tally: Tally) -> bool:
        labels = self._label_list
        source = labels[node]
        target = labels[partner]
        cost = self._cost([node], source, target, tally)
        if cost == math.inf or leaving_with(node, labels, self._graph.neighbours) != [node]:
            return False
        self._move([node], source, target, tally)
        holds_on = [other for other in self._graph.neighbours[node] if labels[other] == target]
        if holds_on != [partner] and self._try_move(partner, source, -cost, tally):
            return True
        self._move([node], target, source, tally)
        return False

    def _try_move(self, node: int, target: int, allowance: float, tally: Tally) -> bool:
        """Checks a move afresh, since earlier ones have changed the regions, and makes it."""
        graph = self._graph
        labels = self._label_list
        source = labels[node]
        if source == target:
            return False
        cost = tally.cost(graph.node_values[node], source, target)  # `_cost`, inline for speed
        if graph.tensions is not None:
            cost += self._added_tension([node], source, target)
        if cost >= allowance:
            return False
        if target not in [labels[other] for other in graph.neighbours[node]]:
            return False
        leaving = leaving_with(node, labels, graph.neighbours)
        can_leave = len(leaving) > 0
        if len(leaving) > 1:
            can_leave = self._cost(leaving, source, target, tally) < allowance
            can_leave = can_leave and not self._bases[leaving].any()
        if can_leave:
            self._move(leaving, source, target, tally)
        else:
            self._staying[node] = True
        return can_leave

    def _cost(self, leaving: list[int], source: int, target: int, tally: Tally) -> float:
        cost = tally.cost(together(leaving, self._graph.node_values), source, target)
        if self._graph.tensions is not None:
            cost += self._added_tension(leaving, source, target)
        return cost

    def _move(self, leaving: list[int], source: int, target: int, tally: Tally) -> None:
        tally.move(together(leaving, self._graph.node_values), source, target)
        for node in leaving:
            self._label_list[node] = target
            self._labels[node] = target

    def _added_tension(self, leaving: list[int], source: int, target: int) -> float:
        graph = self._graph
        labels = self._label_list
        added = 0.0
        for node in leaving:
            around = zip(graph.neighbours[node], graph.neighbour_tensions[node], strict=True)
            for other, tension in around:
                if labels[other] == target:
                    added -= tension
                elif labels[other] == source and other not in leaving:
                    added += tension
        return added
