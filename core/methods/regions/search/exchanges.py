"""Finds pairs of nodes to exchange across a border, where narrow limits allow no single move.

An exchange changes two regions by the difference of two sizes, which can be far less than either.
"""

from __future__ import annotations

import numpy as np

from ....arraytypes import Floats, Ints
from .fines import Fines

PARTNERS = 24  # moves the other way that are drawn for each move; set by trial


def exchanges(
    sources: Ints,
    targets: Ints,
    sizes: Floats,
    costs: Floats,
    fines: Fines,
    excesses: Floats,
    rng: np.random.Generator,
) -> Ints:
    """Pairs of opposite moves that seem to pay, the best first, and at most one for each move.

    The arrays describe single moves. One region of each pair is outside its limits.
    """
    count = excesses.shape[1]
    borders = sources.astype(np.int64) * count + targets
    order = np.argsort(borders, kind="stable")
    outward = np.flatnonzero((excesses > 0).any(axis=0)[sources])
    opposite = targets[outward].astype(np.int64) * count + sources[outward]
    starts = np.searchsorted(borders[order], opposite)
    choices = np.searchsorted(borders[order], opposite, side="right") - starts
    possible = choices > 0
    draws = rng.random((np.count_nonzero(possible), PARTNERS)) * choices[possible, None]
    back = order[starts[possible, None] + draws.astype(np.int64)].ravel()
    out = np.repeat(outward[possible], PARTNERS)
    totals = costs[out] + costs[back]
    totals += fines.of_moves(sizes[out] - sizes[back], sources[out], targets[out], excesses)
    best = totals.reshape(-1, PARTNERS).argmin(axis=1) + np.arange(0, len(totals), PARTNERS)
    best = best[totals[best] < 0]
    best = best[np.argsort(totals[best], kind="stable")]
    return np.column_stack((out[best], back[best]))
