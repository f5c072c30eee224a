"""Finds the pairs within given distances by looking at all: first roughly, and then exactly.

The rough look is the float32 screen, or a table of Manhattan or Chebyshev distances. The other
Minkowski distances are many times dearer, and are bounded from below by one of those three.
"""

from __future__ import annotations

import math

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..space.space import minkowski_lengths
from .screen import UNDERFLOW, lowered_squares, product_error, query_rows, target_rows

# These change only the speed, and were set by trial.
BLOCK = 2**18  # pairs, or coordinates, held at once
_MOST_TARGETS = 2**11  # in a block, so that they stay in the processor's cache
_HIGHEST_BY_PRODUCT = 4.5  # Minkowski power; above it, Chebyshev's distance is the closer bound

_MARGIN = 1e-9  # a share by which limits are overstated, to cover rounding
_FARTHEST = 1e9  # in units of the limit: far enough to be ruled out, and safe to square

Pairs = tuple[Ints, Ints, Floats]


class PairScreen:
    """Some `queries` around an `origin`, each with a limit above zero."""

    def __init__(self, queries: Floats, limits: Floats, origin: Floats, power: float) -> None:
        self._queries = queries
        self._limits = limits
        self._origin = origin
        self._power = power
        self._rough_power = _rough_power(power)
        axes = len(origin)
        # At a lower power, a distance is at most this many times longer.
        stretch = axes ** max(1 / self._rough_power - 1 / power, 0)
        self._rough_limits = limits * stretch * (1 + _MARGIN)
        if self._rough_power == 2:
            offsets = queries - origin
            self._unit = max(float(self._rough_limits.max()), float(np.abs(offsets).max()))
            offsets /= self._unit
            # With the squared limit taken off |q|², a product is at most zero for a pair within it.
            raised = (self._rough_limits / self._unit) ** 2 / (1 - product_error(axes))
            self._rows = query_rows(offsets, lowered_squares(offsets) - raised - UNDERFLOW)

    def close_pairs(
        self, points: Floats, targets: Ints, fragments: tuple[Ints, Ints] | None
    ) -> Pairs:
        """A position in the queries, one of the `targets` below its limit, and their distance.

        They come query by query, in the order of the targets. With `fragments` for the queries and
        for the points, pairs within one fragment are left out.
        """
        rows = []
        columns = []
        for block in blocks(len(targets), min(BLOCK // len(self._queries), _MOST_TARGETS)):
            some = targets[block]
            close = self._may_be_close(points.take(some, axis=0))
            if fragments is not None:
                close &= fragments[0][:, None] != fragments[1][some]
            row, column = np.divmod(np.flatnonzero(close), len(some))
            rows.append(row)
            columns.append(some[column])
        at = np.concatenate(rows)
        found = np.concatenate(columns)
        lengths = np.empty(len(at))
        for block in blocks(len(at), BLOCK // points.shape[1]):
            differences = self._queries.take(at[block], axis=0) - points.take(found[block], axis=0)
            lengths[block] = minkowski_lengths(differences, self._power)
        kept = np.flatnonzero(lengths < self._limits[at])
        kept = kept[np.argsort(at[kept], kind="stable")]
        return at[kept], found[kept], lengths[kept]

    def _may_be_close(self, targets: Floats) -> Bools:
        """Queries x targets, which it overwrites. True for every pair within its limit."""
        if self._rough_power != 2:
            metric = "cityblock" if self._rough_power == 1 else "chebyshev"
            table = scipy.spatial.distance.cdist(self._queries, targets, metric)
            return np.asarray(table <= self._rough_limits[:, None])
        targets -= self._origin
        targets /= self._unit
        np.clip(targets, -_FARTHEST, _FARTHEST, out=targets)
        return np.asarray(self._rows @ target_rows(targets, lowered_squares(targets)).T <= 0)


def _rough_power(power: float) -> float:
    if power < 2:
        return 1
    return 2 if power <= _HIGHEST_BY_PRODUCT else math.inf
