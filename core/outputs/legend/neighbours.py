"""How classes lie on the map: which are next to each other, and whether they lie apart at all."""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats, Ints
from ...geo.pairs import unique_pairs
from ...geo.triangulation import delaunay_edges, links_over_copies
from ...kd_tree import kd_tree
from ...progress import Progress
from ...space.space import class_means

_MOST_CELLS = 10_000  # over all classes, as so many are triangulated in a tenth of a second
_MOST_ACROSS = 12  # cells along one side of a class's box
_NEAREST = 10  # with more classes than cells, so many around each count as its neighbours
_STEPS = 2**20  # across the map. Places are rounded to these, so that their sums are exact
# Of the share of the variance of places that strips of equal size would explain. Set by trial.
_LEAST_APART = 0.6


def neighbouring_classes(places: Floats, labels: Ints, count: int, progress: Progress) -> Ints:
    """Pairs of classes that lie side by side, whatever the order of the rows.

    A class stands as a few points: the mean of its members in each cell of a grid over its box.
    """
    low = float(places.min())
    step = max(float(np.ptp(axis)) for axis in places.T) / _STEPS or 1.0
    whole = np.rint((places - low) / step)
    across = min(max(math.isqrt(_MOST_CELLS // count), 1), _MOST_ACROSS)
    cells = labels.astype(np.int64)
    if across > 1:
        for axis in whole.T:
            cells = cells * across + _strips(np.ascontiguousarray(axis), labels, count, across)
    sizes = np.bincount(cells)
    occupied = np.flatnonzero(sizes)
    sums = np.column_stack([np.bincount(cells, axis)[occupied] for axis in whole.T])
    points = np.rint(sums / sizes[occupied, None]) * step + low
    if count > _MOST_CELLS:
        around = kd_tree(points).query(points, _NEAREST + 1)[1]
        pairs = np.column_stack((np.repeat(np.arange(count), _NEAREST + 1), around.ravel()))
    else:
        on_globe = places.shape[1] == 3
        pairs = links_over_copies(points, lambda at: delaunay_edges(at, on_globe, progress)[0])
    classes = (occupied // across ** places.shape[1])[pairs]
    return unique_pairs(classes[classes[:, 0] != classes[:, 1]], count)


def _strips(axis: Floats, labels: Ints, count: int, across: int) -> Ints:
    """Which of `across` strips of its class's range each value is in."""
    lows = np.full(count, np.inf)
    highs = np.full(count, -np.inf)
    np.minimum.at(lows, labels, axis)
    np.maximum.at(highs, labels, axis)
    scales = across / (highs - lows + 1)
    strips: Ints = ((axis - lows[labels]) * scales[labels]).astype(np.int64)
    return strips


def lie_apart(places: Floats, labels: Ints, count: int) -> bool:
    """Whether the classes take up different parts of the map, so that each has a place."""
    known = ~np.isnan(places[:, 0])
    if not known.all():
        places, labels = places[known], labels[known]
    if len(places) == 0:
        return False
    offsets = places - places[0]
    offsets -= offsets.mean(axis=0)
    means = np.nan_to_num(class_means(offsets, np.ones(len(labels)), labels, count))
    between = np.bincount(labels, minlength=count) @ (means**2).sum(axis=1)
    return bool(between >= _LEAST_APART * (1 - 1 / count) * np.vdot(offsets, offsets))
