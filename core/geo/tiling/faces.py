"""From lines to the faces that they enclose, and from faces to tiles.

All faces come from one set of noded lines, so neighbours share their vertices exactly.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ...arraytypes import Array, Floats, Ints
from ...progress import Progress
from ..contacts import shared_borders
from ..waiting import waited_for
from .merging import Members, Mosaic, first_of_each, merged
from .plane import Plane, polygons_in

_SNAPPED_BITS = 44  # that a coordinate keeps where lines must be snapped: about a micrometre
_ROUNDING = 1e-9  # of the least area, by which a patch may fall short of it


@dataclass(frozen=True)
class Tiling:
    """Tiles on the layer's map, by class and then by falling area."""

    shapes: Array
    labels: Ints
    areas: Floats  # square metres on the ground
    tile_of: Ints  # for each feature; -1 outside the boundary
    islands: int  # pieces that were too small, had no neighbour, and are part of the nearest tile


def lines_of(segments: Floats) -> Array:
    """The longest lines that m x 2 x 2 segments make."""
    if len(segments) == 0:
        return np.empty(0, dtype=object)
    whole = shapely.multilinestrings(shapely.linestrings(segments))
    return np.asarray(shapely.get_parts(shapely.line_merge(whole)))


def faces_within(area: shapely.Geometry, lines: Array, progress: Progress) -> tuple[Array, Floats]:
    """The polygons into which the lines cut the area, and a point inside each."""
    return waited_for(lambda: _faces_within(area, lines), progress)


def _faces_within(area: shapely.Geometry, lines: Array) -> tuple[Array, Floats]:
    lines = np.append(lines, area.boundary)
    noded = shapely.union_all(lines)
    if not noded.is_simple:  # lines that all but coincide can leave crossings, and so lose faces
        magnitude = np.frexp(np.abs(shapely.bounds(area)).max())[1]
        noded = shapely.union_all(lines, grid_size=2.0 ** (magnitude - _SNAPPED_BITS))
    faces = shapely.get_parts(shapely.polygonize([noded]))
    faces = faces[shapely.area(faces) > 0]
    inner = shapely.get_coordinates(shapely.point_on_surface(faces))
    shapely.prepare(area)
    kept = np.flatnonzero(shapely.contains_xy(area, *inner.T))
    kept = kept[np.lexsort(inner[kept].T)]
    return faces[kept], inner[kept]


def tiles_of(
    faces: Array,
    members: Members,
    face_of: Ints,
    plane: Plane,
    least_area: float,
    class_means: Floats,
    progress: Progress,
) -> Tiling:
    """Joins faces into tiles. `members` describes the faces, and `face_of` places the features."""
    least_area *= 1 - _ROUNDING
    mosaic = Mosaic(members, plane.areas(faces), *shared_borders(faces))
    mosaic, patch_of = merged(mosaic, least_area, class_means, progress.part(0, 0.3))
    shapes = unions(faces, patch_of, progress.part(0.3, 0.8))
    hosts = _hosts(shapes, mosaic.areas, least_area)
    kept, tile_of = np.unique(hosts, return_inverse=True)
    islands = len(shapes) - len(kept)
    shapes = unions(shapes, tile_of, progress.part(0.8, 0.9))
    labels = mosaic.members.labels[kept]
    areas = np.bincount(tile_of, mosaic.areas)
    order = np.lexsort((-areas.astype(np.float32), labels))  # rounding must not order equal ones
    numbers = np.append(np.argsort(order, kind="stable")[tile_of[patch_of]], -1)
    return Tiling(
        plane.on_map(shapes[order]), labels[order], areas[order], numbers[face_of], islands
    )


def unions(shapes: Array, groups: Ints, progress: Progress) -> Array:
    """The union of each group's polygons. No group may be empty."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    starts = np.cumsum(sizes, dtype=np.int64) - sizes
    whole: Array = shapes[order[starts]]
    for group in np.flatnonzero(sizes > 1):
        progress(group / len(sizes))
        rows = order[starts[group] : starts[group] + sizes[group]]
        whole[group] = shapely.union_all(polygons_in(shapes[rows]))
    return whole


def _hosts(shapes: Array, areas: Floats, least_area: float) -> Ints:
    """Each patch itself, or for a small island the nearest patch that is large enough."""
    hosts = np.arange(len(shapes), dtype=np.int64)
    small = areas < least_area
    if small.all():  # an archipelago: the largest island is the host of all
        return np.full(len(shapes), areas.argmax())
    if small.any():
        islands, nearest = shapely.STRtree(shapes[~small]).query_nearest(shapes[small])
        first = first_of_each(islands, nearest)
        hosts[small] = np.flatnonzero(~small)[nearest[first]]
    return hosts
