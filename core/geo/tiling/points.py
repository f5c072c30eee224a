"""Tiles from points: their Voronoi cells, joined by class.

Only the borders between classes are ever made into shapes. All else is done on arrays.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from ...arraytypes import Array, Floats, Ints
from ...blocks import blocks
from ...errors import TaxonomyError
from ...kd_tree import kd_tree
from ...progress import Progress
from ...text import tr
from ..waiting import waited_for
from .extent import extent_of
from .faces import Tiling, faces_within, lines_of, tiles_of
from .merging import Members, Mosaic, first_of_each, merged, with_traits_of_neighbours
from .plane import Plane
from .reviving import revived
from .smoothing import smoothed
from .voronoi import Voronoi
from .voting import Ballot

# Shares of the side of the smallest patch, taken as a square.
_VOTING_RADIUS = 0.3  # a tendril about as wide as this is outvoted
_SLACK = 0.15  # how far smoothing may move a border, even past points
_GRAIN = 1 / 16  # points in a square of this side count as one site
_COARSE_GRAIN = 1 / 8  # the same in a large layer
_LARGE = 100_000  # points
_WORTH_THINNING = 0.5  # of the points; where more sites than that would be left, all are kept

_CORNER = 1e-3  # of the distance between two sites; cells with a shorter border only touch
_MOST_PATCHES = 100_000  # more would take minutes and gigabytes, and make no map
_BLOCK = 100_000  # points that are shapes at one time


def tile_points(
    xy: Floats,
    members: Members,
    plane: Plane,
    boundary: shapely.Geometry | None,
    *,
    least_area: float,
    smooth: bool,
    progress: Progress,
) -> Tiling:
    """Tiles `boundary`, which must hold the points, or else their own extent; all in the plane.

    No tile has less than `least_area` square metres, if all together have that much. With 0, each
    point is in a tile of its class, unless others at the very same place outnumber it.
    """
    side = np.sqrt(least_area) / plane.metres
    grain = _COARSE_GRAIN * side if len(xy) > _LARGE else _GRAIN * side if smooth else 0.0
    order = np.lexsort((*members.sums.T, members.labels, *xy.T))  # for sums in any row order
    xy = xy[order]
    members = members.take(order)
    sites, site_of = sites_of(xy, grain)
    if grain and len(sites) > _WORTH_THINNING * len(xy):
        sites, site_of = sites_of(xy, 0.0)
    progress(0.05)
    bounds = None if boundary is None else shapely.bounds(boundary)
    diagram = Voronoi.of(sites, bounds, progress.part(0.05, 0.35))
    progress(0.35)
    if boundary is None:
        margin = np.linalg.norm(xy - sites[site_of], axis=1).max() * 1.01
        boundary = waited_for(lambda: extent_of(diagram, margin), progress.part(0.35, 0.45))
    area = plane.followed(np.array([plane.on_earth(boundary)]))[0]
    progress(0.45)

    of_sites = members.by_majority(site_of, len(sites))
    cells = _cells(diagram, of_sites, area, least_area > 0, progress.part(0.45, 0.5))
    if members.sums.shape[1] == 0 and least_area > 0:
        profiled = with_traits_of_neighbours(members, cells)
        cells = replace(cells, members=profiled.grouped(site_of, cells.members.labels))
        members = profiled
    class_means = members.class_means()
    labels = _site_classes(sites, cells, class_means, side, smooth, progress.part(0.5, 0.7))

    ends = diagram.ends[diagram.between(labels)]
    segments = diagram.corners[ends]
    if smooth and len(ends):
        segments = smoothed(diagram.corners, ends, sites, _SLACK * side, progress.part(0.7, 0.75))
    stage = progress.part(0.75, 0.8)
    lines = waited_for(lambda: lines_of(segments), stage)
    faces, inner = faces_within(area, plane.followed(lines), stage)
    face_of = _faces_at(xy, faces, progress.part(0.8, 0.92))
    voted = replace(members, labels=labels[site_of]).by_majority(face_of, len(faces))
    empty = np.flatnonzero(voted.labels < 0)
    if len(empty):
        voted.labels[empty] = labels[kd_tree(sites).query(inner[empty])[1]]
    face_of = face_of[np.argsort(order, kind="stable")]
    return tiles_of(faces, voted, face_of, plane, least_area, class_means, progress.part(0.92, 1))


def sites_of(xy: Floats, grain: float) -> tuple[Floats, Ints]:
    """One site for the points in each square of a grid, or at each place; and each point's site."""
    keys = np.floor((xy - xy.min(axis=0)) / grain) if grain else xy
    _, first, site_of = np.unique(keys[:, 0] + 1j * keys[:, 1], True, True)
    offsets = xy - xy[first][site_of]
    sums = np.column_stack([np.bincount(site_of, axis) for axis in offsets.T])
    return xy[first] + sums / np.bincount(site_of)[:, None], site_of


def _cells(
    diagram: Voronoi, members: Members, area: shapely.Geometry, clip: bool, progress: Progress
) -> Mosaic:
    """The sites' cells. Unless they are clipped to the area, those on its rim are too large."""
    size = len(diagram.sites)
    lengths = diagram.lengths
    # A cell is made of a triangle from its site to each of its borders.
    areas = np.bincount(diagram.pairs.ravel(), np.repeat(lengths * diagram.spans / 4, 2), size)
    areas = areas.astype(float)
    shared = lengths > _CORNER * diagram.spans
    if clip:
        shapely.prepare(area)
        outside = ~shapely.contains_xy(area, *diagram.corners.T)[diagram.ends]
        on_rim = np.zeros(size, dtype=bool)
        on_rim[diagram.pairs[outside.any(axis=1)]] = True
        on_rim[diagram.open_sites] = True
        borders = diagram.ends[on_rim[diagram.pairs].any(axis=1) & (lengths > 0)]
        faces, inner = faces_within(area, lines_of(diagram.corners[borders]), progress)
        owners = kd_tree(diagram.sites).query(inner)[1]
        areas[on_rim] = np.bincount(owners, shapely.area(faces), size)[on_rim]
        shared &= ~outside.all(axis=1)
        lengths = np.where(outside.any(axis=1), np.minimum(lengths, diagram.spans), lengths)
    return Mosaic(members, areas, diagram.pairs[shared], lengths[shared])


def _site_classes(
    sites: Floats, cells: Mosaic, class_means: Floats, side: float, smooth: bool, progress: Progress
) -> Ints:
    """The classes once the patches that are smaller than `side` squared have gone."""

    def without_small(labels: Ints, part: Progress) -> Ints:
        mosaic = replace(cells, members=replace(cells.members, labels=labels))
        patches, patch_of = merged(mosaic, side**2, class_means, part)
        if len(patches.areas) > _MOST_PATCHES:
            message = tr(
                "The classes are scattered in {count} patches, and at most {most} can be drawn. "
                "Set a larger minimum area."
            )
            raise TaxonomyError(message.format(count=len(patches.areas), most=_MOST_PATCHES))
        return patches.members.labels[patch_of]

    labels = cells.members.labels
    if not (smooth and side):
        return without_small(labels, progress)
    ballot = Ballot(sites, cells.members, class_means, _VOTING_RADIUS * side)
    # Merging is first: in speckled ground a vote would go to the commonest class, not the likest.
    labels = without_small(labels, progress.step(0, 6))
    labels = without_small(ballot.settled(labels, progress.step(1, 6)), progress.step(2, 6))
    labels, fixed = revived(sites, cells, labels, ballot, class_means, side, progress.step(3, 6))
    # The second vote tidies the borders that those steps have left, and may pinch off patches.
    return without_small(ballot.settled(labels, progress.step(4, 6), fixed), progress.step(5, 6))


def _faces_at(xy: Floats, faces: Array, progress: Progress) -> Ints:
    """The face that holds each point, or the nearest where rounding has left it just outside."""
    tree = shapely.STRtree(faces)
    shapely.prepare(faces)
    face_of = np.full(len(xy), len(faces), dtype=np.int64)
    for block in blocks(len(xy), _BLOCK, progress):
        points = shapely.points(xy[block])
        rows, near = tree.query(points)
        inside = shapely.intersects_xy(faces[near], *xy[block][rows].T)
        np.minimum.at(face_of[block], rows[inside], near[inside])
        lost = np.flatnonzero(face_of[block] == len(faces))
        rows, near = tree.query_nearest(points[lost])
        face_of[block][lost] = near[first_of_each(rows, near)]
    shapely.destroy_prepared(faces)
    return face_of
