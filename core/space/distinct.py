"""Puts rows in an order that depends on their values alone, and merges identical ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Array, Bools, Ints

_FEWEST_TO_PACK = 1000  # rows; fewer are sorted at once in any way
_PACKED_BITS = 62  # of an int64, with room for its sign and for rounding up
_LEAST_SPAN = 1e-280  # of values that are scaled to those bits; any less would overflow


@dataclass(frozen=True)
class Objects:
    """How rows map to the sorted, distinct objects that methods see."""

    order: Ints  # the rows, sorted
    first: Bools  # along `order`: whether the row starts a new object
    rows: Ints  # one row for each object
    of_row: Ints  # the object of each row


def sort_rows(keys: Sequence[Array]) -> tuple[Ints, Bools]:
    """The rows' lexicographic order, and along it whether a row differs from the one before."""
    order, first = _roughly_sorted(keys[0])
    # What is left matters only within ties, which real coordinates seldom have.
    tied = _tied(first)
    in_row_order = True  # within each tie
    for key in keys:
        if len(tied) == 0:
            break
        values = key[order[tied]]
        if not ((values[1:] != values[:-1]) & ~first[tied[1:]]).any():
            continue
        in_row_order = False
        ranks = np.unique(values, return_inverse=True)[1]
        # One sort orders every run of tied rows: by the run's number, then by this key's rank.
        runs = np.cumsum(first[tied], dtype=np.int64)
        within = np.argsort(runs * len(tied) + ranks)  # ties in any order: they are settled below
        order[tied] = order[tied[within]]
        ranks = ranks[within]
        first[tied[1:]] |= ranks[1:] != ranks[:-1]
        tied = tied[_tied(first[tied])]
    if in_row_order:
        return order, first
    # Identical rows keep their order. This is quicker than stable sorts where few rows are tied.
    runs = np.cumsum(first[tied], dtype=np.int64)
    order[tied] = np.sort(runs * len(order) + order[tied]) % len(order)
    return order, first


def _roughly_sorted(key: Array) -> tuple[Ints, Bools]:
    """As `sort_rows` for one key, but values that are very close may be taken for equal.

    Each value becomes a whole number with its row in the lowest bits, since numpy sorts numbers
    several times faster than it finds their order.
    """
    size = len(key)
    first = np.ones(size, dtype=bool)
    row_bits = size.bit_length()
    low, span = _range_of(key) if size >= _FEWEST_TO_PACK else (0.0, 0.0)
    if not _LEAST_SPAN < span < math.inf:
        order = np.argsort(key, kind="stable")
        leading = key[order]
        first[1:] = leading[1:] != leading[:-1]
        return order, first
    scaled = np.subtract(key, low, dtype=float)
    scaled *= 2.0 ** (_PACKED_BITS - row_bits) / span
    packed = scaled.astype(np.int64)
    packed <<= row_bits
    packed |= np.arange(size)
    packed.sort()
    order = packed & (2**row_bits - 1)
    packed >>= row_bits
    first[1:] = packed[1:] != packed[:-1]
    return order, first


def _range_of(key: Array) -> tuple[float, float]:
    """The least value and the distance to the greatest; zeros for what is not numbers."""
    if key.dtype.kind not in "fiu":
        return 0.0, 0.0
    low = float(key.min())
    return low, float(key.max()) - low


def _tied(first: Bools) -> Ints:
    """The places in the order whose row equals the one before or after it."""
    return np.flatnonzero(~first | np.append(~first[1:], False))


def distinct(keys: Sequence[Array], merge: bool = True) -> Objects:
    """The rows as objects in sorted order: one for each distinct row, or each row by itself."""
    order, first = sort_rows(keys)
    if not merge:
        first = np.ones_like(first)
    of_row = np.empty(len(order), dtype=np.int64)
    if first.all():
        of_row[order] = np.arange(len(order))
        return Objects(order, first, order, of_row)
    of_row[order] = np.cumsum(first) - 1
    return Objects(order, first, order[first], of_row)
