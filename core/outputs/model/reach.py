"""How far from a class a new feature may lie before it is unusual."""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...search.point_index import nearest_saved
from ...space.space import Space, members

# Without a margin, one in n + 1 ordinary newcomers would lie beyond all n members of its class.
MARGIN = 1.25

_SAMPLE = 4000  # members whose nearest neighbours are looked up
_LEAST_SAMPLE = 20  # of them in each class
_ROUNDING_SHARE = 1e-9  # of the largest coordinate


def centre_reach(space: Space, labels: Ints, gaps: Floats, centres: Floats) -> Floats:
    """For each class, from its centre. `gaps` go from the objects to their centres."""
    reach = _reach(space, labels, gaps, len(centres))
    if reach is None:
        return np.full(len(centres), _reach_of_lone_points(space, centres))
    return reach


def member_reach(space: Space, labels: Ints, count: int, progress: Progress) -> Floats:
    """For each class, from its nearest member. The objects must be distinct."""
    reach = None
    if len(space) > count:
        most = max(_SAMPLE // count, _LEAST_SAMPLE)
        sample = np.concatenate([at[:: len(at) // most + 1] for at in members(labels, count)])
        nearest, gaps = nearest_saved(space.take(sample), space.points, progress, rank=2)
        inside = labels[nearest] == labels[sample]  # a gap to another class is no spacing
        reach = _reach(space, labels[sample][inside], gaps[inside], count)
    if reach is None:
        return np.full(count, _reach_of_lone_points(space, space.points))
    return reach


def _reach(space: Space, labels: Ints, gaps: Floats, count: int) -> Floats | None:
    """Each class's largest gap, but no less than is usual: a small class has shown little.

    None if no class has any extent.
    """
    largest = np.zeros(count)
    np.maximum.at(largest, labels, gaps)
    spread = largest[largest > _rounding(space)]
    return MARGIN * np.maximum(largest, np.median(spread)) if len(spread) else None


def _reach_of_lone_points(space: Space, points: Floats) -> float:
    """Where no class has any extent: half the usual distance from one point to the next."""
    reach = _rounding(space)
    if len(points) > 1:
        lone = Space.of(points, power=space.power, axis_weights=space.axis_weights)
        gaps = nearest_saved(lone, points, Progress(), rank=2)[1]
        reach = max(reach, float(np.median(gaps)) / 2)
    return reach


def _rounding(space: Space) -> float:
    """A distance that may come of rounding alone."""
    if not space.has_means:
        return 0.0
    return _ROUNDING_SHARE * float(max(space.points.max(), -space.points.min()))
