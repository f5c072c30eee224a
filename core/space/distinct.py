"""Puts rows in an order that depends on their values alone, and merges identical ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Array, Bools, Ints


@dataclass(frozen=True)
class Objects:
    """How rows map to the sorted, distinct objects that methods see."""

    order: Ints  # the rows, sorted
    first: Bools  # along `order`: whether the row starts a new object
    rows: Ints  # one row for each object
    of_row: Ints  # the object of each row


def sort_rows(keys: Sequence[Array]) -> tuple[Ints, Bools]:
    """The rows' lexicographic order, and along it whether a row differs from the one before."""
    order = np.argsort(keys[0])  # ties in any order: they are settled below
    leading = keys[0][order]
    first = np.ones(len(order), dtype=bool)
    first[1:] = leading[1:] != leading[:-1]
    # Later keys matter only within ties, which real coordinates seldom have.
    for key in keys[1:]:
        tied = _tied(first)
        if len(tied) == 0:
            break
        values = key[order[tied]]
        ranks = np.unique(values, return_inverse=True)[1]
        # One sort orders every run of tied rows: by the run's number, then by this key's rank.
        runs = np.cumsum(first[tied], dtype=np.int64)
        within = np.argsort(runs * len(tied) + ranks)  # ties in any order: they are settled below
        order[tied] = order[tied[within]]
        ranks = ranks[within]
        first[tied[1:]] |= ranks[1:] != ranks[:-1]
    # Identical rows keep their order. This is quicker than stable sorts where few rows are tied.
    tied = _tied(first)
    runs = np.cumsum(first[tied], dtype=np.int64)
    order[tied] = np.sort(runs * len(order) + order[tied]) % len(order)
    return order, first


def _tied(first: Bools) -> Ints:
    """The places in the order whose row equals the one before or after it."""
    return np.flatnonzero(~first | np.append(~first[1:], False))


def distinct(keys: Sequence[Array], merge: bool = True) -> Objects:
    """The rows as objects in sorted order: one for each distinct row, or each row by itself."""
    order, first = sort_rows(keys)
    if not merge:
        first = np.ones_like(first)
    of_row = np.empty(len(order), dtype=np.int64)
    of_row[order] = np.cumsum(first) - 1
    return Objects(order, first, order[first], of_row)
