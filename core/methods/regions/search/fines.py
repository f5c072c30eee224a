"""Draws regions within their size limits, by fines that adapt.

A region pays a fine for each unit by which it passes a limit. The fine rises for as long as it
does, which hands the shortage or the excess on until it reaches a region with room for it.
Each limit has its own fine, so a region can take in a large node and then give up a smaller one.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats, Ints
from ....count.size_limits import ROUNDING, Limits

# Set by trial; the comparisons in docs/methods/ guard them.
GROWTH = 1.5  # of a fine, in each sweep that its limit is passed
GENTLE_GROWTH = 1.2  # the same while fines also fall,
RELIEF = 0.9  # which they do by this factor in each sweep that the limit holds
_LOWEST = 0.1  # of a fine's first value
_HIGHEST = 1e30  # likewise; keeps it finite


@dataclass(frozen=True)
class Bound:
    """One limit on one column of sizes. It holds if sign × total ≤ value."""

    column: int
    sign: int
    value: float


def bounds_of(limits: Sequence[Limits]) -> list[Bound]:
    bounds = []
    for column, limit in enumerate(limits):
        if limit.least > 0:
            bounds.append(Bound(column, -1, -limit.least * (1 - ROUNDING)))
        if limit.most < math.inf:
            bounds.append(Bound(column, 1, limit.most * (1 + ROUNDING)))
    return bounds


def breach(limits: Sequence[Limits], totals: Floats) -> Floats:
    """How far each region lies outside the limits, as a share of the mean region's size."""
    shares = [
        limit.breach(column) / (column.mean() or 1.0)
        for limit, column in zip(limits, totals.T, strict=True)
    ]
    return np.asarray(np.sum(shares, axis=0))


class Fines:
    """`rates` has a row for each bound, and a column for each region."""

    def __init__(self, limits: Sequence[Limits], count: int) -> None:
        self.bounds = bounds_of(limits)
        self.rates = np.zeros((len(self.bounds), count))
        self._first_rates = np.zeros((len(self.bounds), 1))

    def start(self, typical_cost: float, sizes: Floats) -> None:
        """At first, to pass a limit by a mean node's size costs as much as a typical move."""
        for row, bound in enumerate(self.bounds):
            self._first_rates[row] = typical_cost / float(sizes[:, bound.column].mean())
        self.rates[:] = self._first_rates

    def excesses(self, totals: Floats) -> Floats:
        """By how much each region passes each bound, or below 0 the room that it has left."""
        rows = [bound.sign * totals[:, bound.column] - bound.value for bound in self.bounds]
        return np.reshape(rows, self.rates.shape)

    def outside(self, excesses: Floats) -> float:
        """How far all the regions are outside their limits, at the first fines."""
        return float((excesses.clip(0) * self._first_rates).sum())

    def adapt(self, excesses: Floats, gently: bool) -> None:
        """Gentle fines hover about the least that holds the limit, so borders can still slide."""
        if not self.bounds:
            return
        if gently:
            self.rates *= np.where(excesses > 0, GENTLE_GROWTH, RELIEF)
        else:
            self.rates[excesses > 0] *= GROWTH
        self.rates = self.rates.clip(_LOWEST * self._first_rates, _HIGHEST * self._first_rates)

    def of_moves(self, sizes: Floats, sources: Ints, targets: Ints, excesses: Floats) -> Floats:
        """What each move, alone, adds to the fines."""
        costs = np.zeros(len(sizes))
        for bound, rates, excess in zip(self.bounds, self.rates, excesses, strict=True):
            load = bound.sign * sizes[:, bound.column]
            for regions, change in ((sources, -load), (targets, load)):
                before = excess[regions]
                costs += rates[regions] * (np.maximum(before + change, 0) - np.maximum(before, 0))
        return costs
