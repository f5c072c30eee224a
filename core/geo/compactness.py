"""How round polygons are on the ground."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats
from ..table import Crs
from .ground import Ground


def polsby_popper(polygons: Array, ground: Ground, crs: Crs | None) -> Floats:
    """4π × area ÷ perimeter², which is 1 for a circle; NaN where there is no polygon.

    On the globe a ring's area is that of its flat view, which is 0.2% short at 1,000 km across.
    """
    parts, owners = shapely.get_parts(polygons, return_index=True)
    rings, part_of = shapely.get_rings(parts, return_index=True)
    if len(rings) == 0:
        return np.full(len(polygons), np.nan)
    xy, ring_of = shapely.get_coordinates(rings, return_index=True)
    places = ground.places(xy, crs)
    places = np.pad(places, ((0, 0), (0, 3 - places.shape[1])))
    places -= places[np.searchsorted(ring_of, ring_of)]  # from each ring's first vertex
    # A ring ends where it starts, so the step from one ring to the next adds nothing.
    lengths = np.linalg.norm(np.diff(places, axis=0), axis=1)
    swept = np.cross(places[:-1], places[1:]) / 2
    areas = np.linalg.norm([np.bincount(ring_of[1:], axis) for axis in swept.T], axis=0)
    is_hole = np.append(False, part_of[1:] == part_of[:-1])
    area = np.bincount(owners[part_of], np.where(is_hole, -areas, areas), len(polygons))
    perimeter = np.bincount(owners[part_of[ring_of[1:]]], lengths, len(polygons))
    return np.asarray(4 * np.pi * area / np.where(perimeter > 0, perimeter, np.nan) ** 2)
