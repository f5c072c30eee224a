"""Finds the pairs within given distances by looking at all: first roughly, and then exactly.

The rough look is the float32 screen, or a table of Manhattan or Chebyshev distances. The other
Minkowski distances are many times dearer, and are bounded from below by one of those three.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
import scipy

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..space.space import minkowski_lengths, squared_lengths
from .screen import (
    UNDERFLOW,
    central_origin,
    lowered_squares,
    product_error,
    query_rows,
    target_rows,
)

# These change only the speed, and were set by trial.
BLOCK = 2**18  # pairs, or coordinates, held at once
_MOST_TARGETS = 2**11  # in a block, so that they stay in the processor's cache
_HIGHEST_BY_PRODUCT = 4.5  # Minkowski power; above it, Chebyshev's distance is the closer bound
_SAMPLE = 200  # points, from which the origin and the unit are taken
_BLUR = 0.15  # the share of a limit that rounding may amount to

_MARGIN = 1e-9  # a share by which limits are overstated, to cover rounding
_FARTHEST = 1e9  # units: far enough to be ruled out, and safe to square
_RANGE = 1e6  # units: queries and limits stay below it, and limits above its inverse

Pairs = tuple[Ints, Ints, Floats]


class Targets:
    """Points to be looked among. Their rows for the product are made once, around one origin."""

    def __init__(self, points: Floats, power: float) -> None:
        self.points = points
        self.power = power
        self.origin = central_origin(points, _SAMPLE)
        sample = points[:: 1 + len(points) // _SAMPLE]
        self.unit = float(np.median(np.abs(sample - self.origin).max(axis=1))) or 1.0

    @cached_property
    def rows(self) -> Floats:
        parts = blocks(len(self.points), _MOST_TARGETS)
        return np.vstack([_rows(self.points[part], self.origin, self.unit) for part in parts])


class PairScreen:
    """Some `queries` near a `centre`, each with a limit above zero."""

    def __init__(self, targets: Targets, queries: Floats, limits: Floats, centre: Floats) -> None:
        self._targets = targets
        self._queries = queries
        self._limits = limits
        self._rough_power = _rough_power(targets.power)
        # At a lower power, a distance is at most this many times longer.
        stretch = len(centre) ** max(1 / self._rough_power - 1 / targets.power, 0)
        self._rough_limits = limits * stretch * (1 + _MARGIN)
        if self._rough_power == 2:
            self._prepare_product(centre)

    def _prepare_product(self, centre: Floats) -> None:
        """Short limits far from the targets' origin would drown in rounding, and get their own."""
        limits = self._rough_limits
        self._origin = self._targets.origin
        self._unit = self._targets.unit
        error = product_error(len(centre))
        away = np.sqrt(squared_lengths(self._queries - self._origin))
        in_range = max(away.max(), limits.max()) < _RANGE * self._unit < limits.min() * _RANGE**2
        self._rows_fit = in_range and (away * math.sqrt(error) < _BLUR * limits).all()
        if not self._rows_fit:
            self._origin = centre
            self._unit = max(float(limits.max()), float(np.abs(self._queries - centre).max()))
        offsets = (self._queries - self._origin) / self._unit
        # With the squared limit taken off |q|², a product is at most zero for a pair within it.
        raised = (limits / self._unit) ** 2 / (1 - error)
        self._query_rows = query_rows(offsets, lowered_squares(offsets) - raised - UNDERFLOW)

    def close_pairs(self, targets: Ints, fragments: tuple[Ints, Ints] | None) -> Pairs:
        """A position in the queries, one of the `targets` below its limit, and their distance.

        They come query by query, in the order of the targets. With `fragments` for the queries and
        for the points, pairs within one fragment are left out.
        """
        points = self._targets.points
        rows = []
        columns = []
        for block in blocks(len(targets), min(BLOCK // len(self._queries), _MOST_TARGETS)):
            some = targets[block]
            close = self._may_be_close(some)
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
            lengths[block] = minkowski_lengths(differences, self._targets.power)
        kept = np.flatnonzero(lengths < self._limits[at])
        kept = kept[np.argsort(at[kept], kind="stable")]
        return at[kept], found[kept], lengths[kept]

    def _may_be_close(self, some: Ints) -> Bools:
        """Queries x `some` targets: true for every pair within its limit, and for a few more."""
        points = self._targets.points
        if self._rough_power != 2:
            metric = "cityblock" if self._rough_power == 1 else "chebyshev"
            table = scipy.spatial.distance.cdist(self._queries, points.take(some, axis=0), metric)
            return np.asarray(table <= self._rough_limits[:, None])
        if self._rows_fit:
            rows = self._targets.rows.take(some, axis=0)
        else:
            rows = _rows(points.take(some, axis=0), self._origin, self._unit)
        return np.asarray(self._query_rows @ rows.T <= 0)


def _rows(points: Floats, origin: Floats, unit: float) -> Floats:
    offsets = points - origin
    np.clip(offsets, -_FARTHEST * unit, _FARTHEST * unit, out=offsets)
    offsets /= unit
    return target_rows(offsets, lowered_squares(offsets))


def _rough_power(power: float) -> float:
    if power < 2:
        return 1
    return 2 if power <= _HIGHEST_BY_PRODUCT else math.inf
