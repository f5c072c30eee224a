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


def centre_reach(space: Space, labels: Ints, gaps: Floats, centres: Floats) -> Floats:
    """For each class, from its centre. `gaps` go from the objects to their centres."""
    reach = _reach(space, labels, gaps, len(centres))
    return _reach_of_lone_points(space, centres) if reach is None else reach


def member_reach(space: Space, labels: Ints, count: int, progress: Progress) -> Floats:
    """For each class, from its nearest member. The objects must be distinct."""
    reach = None
    if len(space) > count:
        most = max(_SAMPLE // count, _LEAST_SAMPLE)
        sample = np.concatenate([at[:: len(at) // most + 1] for at in members(labels, count)])
        nearest, gaps = nearest_saved(space.take(sample), space.points, progress, rank=2)
        inside = labels[nearest] == labels[sample]  # a gap to another class is no spacing
        reach = _reach(space, labels[sample][inside], gaps[inside], count)
    return _reach_of_lone_points(space, space.points)[:1].repeat(count) if reach is None else reach


def _reach(space: Space, labels: Ints, gaps: Floats, count: int) -> Floats | None:
    """Each class's largest gap, but no less than is usual: a small class has shown little."""
    largest = np.zeros(count)
    np.maximum.at(largest, labels, gaps)
    spread = largest[largest > _rounding(space)]
    return MARGIN * np.maximum(largest, np.median(spread)) if len(spread) else None


def _reach_of_lone_points(space: Space, points: Floats) -> Floats:
    """Where no class has any extent: half the usual distance from one point to the next."""
    reach = _rounding(space)
    if len(points) > 1:
        lone = Space.of(points, power=space.power, axis_weights=space.axis_weights)
        gaps = nearest_saved(lone, points, Progress(), rank=2)[1]
        reach = max(reach, float(np.median(gaps)) / 2)
    return np.full(len(points), reach)


def _rounding(space: Space) -> float:
    """A distance that may come of rounding alone."""
    return 1e-9 * float(max(space.points.max(), -space.points.min())) if space.has_means else 0.0
