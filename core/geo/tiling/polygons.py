"""Tiles from polygons: dissolved by class, with overlaps given to one side and gaps filled."""

from __future__ import annotations

import numpy as np
import shapely

from ...arraytypes import Array, Floats, Ints
from ...blocks import blocks
from ...progress import Progress
from ..contacts import shared_borders
from ..waiting import waited_for
from .faces import Tiling, faces_within, lines_of, tiles_of
from .merging import Members, Mosaic, first_of_each, with_traits_of_neighbours
from .plane import Plane, buffered, polygons_in, united
from .points import sites_of
from .voronoi import Voronoi

_HAIRLINE = 0.002  # of a polygon's usual width: a narrower gap is a slip of the digitising
_SHORE_STEP = 0.1  # of that width, between the points from which a wide gap is shared out
_MOST_SHORE_POINTS = 200_000
_BLOCK = 5_000  # features that are placed between two progress reports


def tile_polygons(
    polygons: Array,
    classes: Array,
    members: Members,
    plane: Plane,
    boundary: shapely.Geometry | None,
    *,
    least_area: float,
    progress: Progress,
) -> Tiling:
    """Tiles `boundary`, or else what the polygons cover. All are valid and in the plane.

    `classes` has the union of each class's polygons. Where they overlap, the smaller patch is on
    top. Ground within the boundary that no polygon covers goes to the nearest class.
    """
    patches, labels = shapely.get_parts(classes, return_index=True)
    width = float(np.sqrt(np.median(shapely.area(polygons))))
    cover = waited_for(lambda: united(classes), progress)
    if boundary is None:
        boundary = waited_for(lambda: without_hairlines(cover, _HAIRLINE * width), progress)
    area = plane.on_earth(boundary)
    progress(0.2)
    across = _across_gaps(patches, labels, area, cover, width, progress.part(0.2, 0.4))
    lines = [shapely.boundary(patches), across]
    faces, inner = faces_within(area, np.concatenate(lines), progress.part(0.4, 0.4))
    progress(0.4)
    face_labels = labels[_patches_at(shapely.points(inner), patches)]
    face_of = _faces_of(polygons, members.labels, faces, face_labels, progress.part(0.5, 0.7))

    placed = np.flatnonzero(face_of >= 0)
    placed = placed[np.lexsort(members.sums[placed].T)] if members.sums.size else placed
    if members.sums.shape[1] == 0 and least_area > 0:
        bare = members.take(placed).grouped(face_of[placed], face_labels)
        mosaic = Mosaic(bare, shapely.area(faces), *shared_borders(faces))
        members = with_traits_of_neighbours(members, mosaic)
    held = members.take(placed).grouped(face_of[placed], face_labels)
    # A face without a feature of its own, such as a second part of one, is typical of its class.
    # A sliver, or one in a gap, stays empty, and so never becomes a tile beside others.
    shapely.prepare(cover)
    class_means = members.class_means()
    bare_faces = (held.counts == 0) & shapely.contains_xy(cover, *inner.T)
    bare_faces &= 2 * shapely.area(faces) > _HAIRLINE * width * shapely.length(faces)
    held.counts[bare_faces] = 1
    held.sums[bare_faces] = class_means[face_labels[bare_faces]]
    return tiles_of(faces, held, face_of, plane, least_area, class_means, progress.part(0.7, 1))


def without_hairlines(area: shapely.Geometry, width: float) -> shapely.Geometry:
    """The area with its narrow gaps closed, and otherwise with the very same vertices."""
    if _rings(area) == 1:
        return area
    closed = buffered(buffered(area, width), -width)
    if _rings(closed) == _rings(area) and closed.length > area.length - 100 * width:
        return area
    gaps = polygons_in(np.array([closed.difference(area)]))
    return united(np.append(shapely.buffer(gaps, width / 1000, join_style="mitre"), area))


def _rings(area: shapely.Geometry) -> int:
    return len(shapely.get_rings(shapely.get_parts(area)))


def _across_gaps(
    patches: Array,
    labels: Ints,
    area: shapely.Geometry,
    cover: shapely.Geometry,
    width: float,
    progress: Progress,
) -> Array:
    """Lines that part the uncovered ground midway between the classes on its shores."""
    if area is cover:
        return np.empty(0, dtype=object)
    gaps = waited_for(lambda: united(np.array([area.difference(cover)])), progress)
    if gaps.is_empty:
        return np.empty(0, dtype=object)
    step = max(_SHORE_STEP * width, shapely.length(patches).sum() / _MOST_SHORE_POINTS)
    # A little inland, so that the two sides of a shared border have points of their own.
    shores = shapely.segmentize(shapely.buffer(patches, -step / 100, join_style="mitre"), step)
    xy, owners = shapely.get_coordinates(shores, return_index=True)
    if len(xy) == 0:
        return np.empty(0, dtype=object)
    sites, site_of = sites_of(xy, 0.0)
    site_labels = labels[owners[first_of_each(site_of)]]
    diagram = Voronoi.of(sites, shapely.bounds(area), progress)
    segments: Floats = diagram.corners[diagram.ends[diagram.between(site_labels)]]
    shapely.prepare(gaps)
    near = shapely.dwithin(gaps, shapely.linestrings(segments), step / 100)
    return lines_of(segments[near])


def _patches_at(points: Array, patches: Array) -> Ints:
    """The smallest patch that holds each point, or else the nearest."""
    found = np.full(len(points), -1, dtype=np.int64)
    areas = shapely.area(patches)
    holders, rows = shapely.STRtree(points).query(patches, predicate="intersects")
    best = first_of_each(rows, areas[holders], holders)
    found[rows[best]] = holders[best]
    bare = np.flatnonzero(found < 0)
    rows, nearest = shapely.STRtree(patches).query_nearest(points[bare])
    found[bare] = nearest[first_of_each(rows, nearest)]
    return found


def _faces_of(
    polygons: Array, labels: Ints, faces: Array, face_labels: Ints, progress: Progress
) -> Ints:
    """The face that has the middle of each polygon, or else most of it; -1 if none has any."""
    tree = shapely.STRtree(faces)
    shapely.prepare(faces)
    face_of = np.full(len(polygons), -1, dtype=np.int64)
    for block in blocks(len(polygons), _BLOCK, progress):
        shapes = polygons[block]
        middles = shapely.point_on_surface(shapes)
        rows, near = tree.query(middles)
        own = face_labels[near] == labels[block][rows]
        own &= shapely.intersects(faces[near], middles[rows])
        face_of[block][rows[own]] = near[own]
        lost = np.flatnonzero(face_of[block] < 0)
        rows, near = tree.query(shapes[lost], predicate="intersects")
        shares = shapely.area(shapely.intersection(shapes[lost[rows]], faces[near]))
        best = first_of_each(rows, -shares, near)
        best = best[shares[best] > 0]
        face_of[block][lost[rows[best]]] = near[best]
    shapely.destroy_prepared(faces)
    return face_of
