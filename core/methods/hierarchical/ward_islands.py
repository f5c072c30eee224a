"""Finds *islands*: groups of points so far from the rest that their cheap merges are their own.

A union is never cheaper for a third class than both its parts were. So no merge across a gap costs
less than the cheapest pair of points across it, and below that an island is worked on alone. Where
a search compares every pair, k islands take a k-th of the time.
"""

from __future__ import annotations

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...search.cells import Cells
from ...search.indexes import suits_cells
from ...space.space import members, squared_lengths
from .ward_costs import SAFE_BOUND

# This changes only the speed. It is no round number, which a gap in a lattice could equal.
_LEAST_GAP = 1.23  # times the usual distance of a point from its cell's centre


def islands(points: Floats, weights: Floats, progress: Progress) -> list[tuple[Ints, float]]:
    """Each island's points, and a cost that any merge with an outsider exceeds. May be empty."""
    if not suits_cells(points, 2):
        return []
    cells = Cells(points, 2, progress)
    radii = [
        np.sqrt(squared_lengths(points[rows] - centre).mean())
        for rows, centre in zip(cells.members, cells.centres, strict=True)
    ]
    gaps = cells.gaps()
    touching = scipy.sparse.csr_array(gaps <= _LEAST_GAP * np.median(radii))
    count, island_of_cell = scipy.sparse.csgraph.connected_components(touching, directed=False)
    if count == 1:
        return []
    lightest = np.array([1 / weights[rows].min() for rows in cells.members])
    costs = gaps**2 / (lightest + lightest[:, None]) * SAFE_BOUND
    costs[island_of_cell == island_of_cell[:, None]] = np.inf
    return [
        (np.sort(np.concatenate([cells.members[cell] for cell in own])), float(costs[own].min()))
        for own in members(island_of_cell, count)
    ]
