"""The regions' centres, weights and fines, kept up to date through a sweep of single moves."""

from __future__ import annotations

import math
import operator

from ....arraytypes import Floats
from .fines import Fines
from .graph import ByNode, NodeValues

NEGLIGIBLE = 1e-9  # of a cost or a weight: no more than rounding


class Tally:
    """It holds plain lists, which are much faster than arrays to read one by one."""

    def __init__(self, centres: Floats, masses: Floats, fines: Fines, excesses: Floats) -> None:
        self._centres: list[list[float]] = centres.tolist()
        self._masses: list[float] = masses.tolist()
        self._bounds: list[tuple[int, int, list[float], list[float]]] = [
            (bound.column, bound.sign, rates.tolist(), excess.tolist())
            for bound, rates, excess in zip(fines.bounds, fines.rates, excesses, strict=True)
        ]

    def cost(self, values: NodeValues, source: int, target: int) -> float:
        """What a move adds to the sum of squares, by Hartigan's formula, and to the fines."""
        mean, weight, sizes = values
        losing = self._masses[source]
        gaining = self._masses[target]
        if losing - weight <= NEGLIGIBLE * weight:  # the region would be left empty
            return math.inf
        cost = weight * (
            math.dist(mean, self._centres[target]) ** 2 * gaining / (gaining + weight)
            - math.dist(mean, self._centres[source]) ** 2 * losing / (losing - weight)
        )
        for column, sign, rates, excesses in self._bounds:
            load = sign * sizes[column]
            before = excesses[source]
            if before > 0 or before > load:
                cost += rates[source] * (max(before - load, 0) - max(before, 0))
            before = excesses[target]
            if before > 0 or before > -load:
                cost += rates[target] * (max(before + load, 0) - max(before, 0))
        return cost

    def move(self, values: NodeValues, source: int, target: int) -> None:
        mean, weight, sizes = values
        for column, sign, _, excesses in self._bounds:
            excesses[source] -= sign * sizes[column]
            excesses[target] += sign * sizes[column]
        for region, change in ((source, -weight), (target, weight)):
            self._masses[region] += change
            share = change / self._masses[region]
            pairs = zip(self._centres[region], mean, strict=True)
            self._centres[region] = [centre + share * (x - centre) for centre, x in pairs]


def together(nodes: list[int], values: ByNode[NodeValues]) -> NodeValues:
    if len(nodes) == 1:
        return values[nodes[0]]
    means, weights, sizes = zip(*(values[node] for node in nodes), strict=True)
    weight = sum(weights)
    mean = [sum(map(operator.mul, axis, weights)) / weight for axis in zip(*means, strict=True)]
    return mean, weight, [sum(column) for column in zip(*sizes, strict=True)]
