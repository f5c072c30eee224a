"""Candidates for sites that may stand anywhere."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....arraytypes import Floats
from ....progress import Progress
from ....space.space import Space
from ..straight_lines import StraightLines
from .discs import best_places
from .model import cells_of, estimate_pairs, spread_sample

_MOST_CROSSING_PAIRS = 3_000_000  # of features whose circles cross; a pair takes about a tick
_MOST_MIDPOINTS = 50_000
_FINEST_SIDE = 1 / 16  # of the radius: the first grid that is tried on too many features
_LONGEST_CHORD = 1.2  # Earth radii; a circle that is larger is nearly a hemisphere
_RADIUS_MARGIN = 1e-8  # relative; larger circles keep the places where circles only touch
_COORDINATE_ROUNDING = 1e-14  # relative
_TWIN_MARGINS = 100  # points within so many margins of each other share one circle


@dataclass(frozen=True)
class Places:
    points: Floats
    # Whatever one site can cover, one of these places or of the features' own covers, with a radius
    # that is longer by so much. None if that is not so.
    margin: float | None


def places_for(space: Space, radius: float, progress: Progress) -> Places:
    """Places that are worth trying besides the features' own."""
    reach = space.inward(radius)
    points = np.unique(space.points, axis=0)
    thinned = _thinned(space, points, reach, progress)
    if thinned is None:
        return Places(points[:0], None)
    if not _has_circles(space, reach):
        return Places(_midpoints(space, thinned, reach, progress), None)
    margin = reach * _RADIUS_MARGIN + float(np.abs(points).max()) * _COORDINATE_ROUNDING
    width = points.shape[1]
    # Rounding would shuffle the crossings of circles that all but coincide, and so lose cells.
    twins = cells_of(space, thinned, _TWIN_MARGINS * margin)
    centres = thinned[np.sort(twins.delegates)]
    on_map = np.column_stack([centres, np.zeros(len(centres))]) if width == 1 else centres
    places = best_places(on_map, reach + margin, space.surface, progress)[:, :width]
    margin += float(twins.spreads.max())
    # An arc grows faster than its chord, though less than twice as fast.
    return Places(places, 2 * margin if len(thinned) == len(points) else None)


def _has_circles(space: Space, reach: float) -> bool:
    """Whether what a site reaches is a disc, on a map or a line."""
    width = space.points.shape[1]
    if space.surface is None:
        return width == 1 or (width == 2 and space.power == 2)
    return width == 3 and reach < _LONGEST_CHORD * space.surface.radius


def _among(space: Space, points: Floats) -> StraightLines:
    """The distances between some points, in the space's own measure."""
    return StraightLines(Space.of(points, power=space.power), points)


def _thinned(space: Space, points: Floats, reach: float, progress: Progress) -> Floats | None:
    """All points, or one from each cell of a grid, so that few enough circles cross."""
    side = reach * _FINEST_SIDE
    kept = points
    while estimate_pairs(_among(space, kept), 2 * reach, progress) > _MOST_CROSSING_PAIRS:
        if not 0 < side <= reach:
            return None
        kept = kept[cells_of(space, kept, side).delegates]
        side *= np.sqrt(2)
    return kept


def _midpoints(space: Space, points: Floats, reach: float, progress: Progress) -> Floats:
    """Places that cover two points which do not cover each other."""
    pairs = _among(space, points).within(2 * reach, progress)
    apart = np.flatnonzero((pairs.sites < pairs.features) & (pairs.distances > reach))
    apart = apart[spread_sample(len(apart), _MOST_MIDPOINTS)]
    return space.settle((points[pairs.sites[apart]] + points[pairs.features[apart]]) / 2)
