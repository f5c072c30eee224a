"""Outlines of points as tiles, which cover the points' extent and do not overlap."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..geo.tiling.merging import Members
from ..geo.tiling.plane import Plane
from ..geo.tiling.points import sites_of, tile_points
from ..kd_tree import kd_tree
from ..progress import Progress
from ..table import Crs
from ..text import tr

_MOST_PILE = 1.5  # times the area that hulls cover together, up to which their own may add up
_PROBES = 20_000  # points that tell whether hulls are piled, or classes scattered
_FEWEST_PROBES = 200
_MOST_HITS = 2_000_000  # of a probe and a hull, should every hull cover the whole map
_PLASTIC = np.array([0.7548776662466927, 0.5698402909980532])  # steps of Roberts' even sequence
_MOST_STRAYS = 10_000  # points whose nearest is of another class; more make confetti, slowly
_GENERAL_TILES = 2_000  # the most that scattered classes are generalised to
_MINGLED = 0.3  # of the mixing that chance would give; groups that only adjoin have far less
_FAN = 0.01  # of the distance to the next place, by which points at one place are moved apart


def are_piled(hulls: Array) -> bool:
    """Whether the hulls lie on top of each other so much that they would hide the map."""
    west, south, east, north = shapely.total_bounds(hulls)
    count = int(np.clip(_MOST_HITS // len(hulls), _FEWEST_PROBES, _PROBES))
    shares = np.arange(count, dtype=float)[:, None] * _PLASTIC % 1
    probes = shapely.points((west, south) + shares * (east - west, north - south))
    covered = shapely.STRtree(probes).query(hulls, predicate="intersects")[1]
    return len(covered) > _MOST_PILE * len(np.unique(covered))


def share_ground(xy: Floats, groups: Ints) -> bool:
    """Whether the groups, numbered from 0, lie among each other rather than side by side."""
    if groups.max() == 0:
        return False
    # Copies would make the search slow, and the order of the rows must not matter.
    distinct = np.unique(np.column_stack((xy, groups)), axis=0)
    places = distinct[:, :2]
    owners = distinct[:, 2].astype(np.int64)
    step = len(places) // _PROBES + 1
    # Of two points at one place, either may come first.
    nearest = kd_tree(places).query(places[::step], [1, 2])[1]
    mixed = (owners[nearest] != owners[::step, None]).any(axis=1).mean()
    by_chance = 1 - ((np.bincount(owners) / len(owners)) ** 2).sum()
    return bool(mixed > _MINGLED * by_chance)


def class_tiles(xy: Floats, labels: Ints, crs: Crs | None, flat: bool, progress: Progress) -> Array:
    """A multipolygon for each class, which holds its points. No class may be empty."""
    plane = Plane.fit(xy, crs, flat=flat)
    xy = _fanned_out(plane.points(xy), labels)
    least_area = 0.0
    if _strays(xy, labels) > _MOST_STRAYS:
        box = np.diff(np.quantile(xy, (0.05, 0.95), axis=0), axis=0) * plane.metres
        least_area = float(box.prod()) / _GENERAL_TILES
        progress.warn(
            tr(
                "The classes are finely mixed on the map, so each outline shows where its class "
                "prevails, and does not hold every member."
            )
        )
    members = Members(labels, np.ones(len(xy)), np.empty((len(xy), 0)))
    tiling = tile_points(
        xy, members, plane, None, least_area=least_area, smooth=True, progress=progress
    )
    parts, tile_of = shapely.get_parts(tiling.shapes, return_index=True)
    outlines = np.full(labels.max() + 1, None, dtype=object)
    shapely.multipolygons(parts, indices=tiling.labels[tile_of], out=outlines)
    # Tiles of one class meet along the map's cut, or where a polar map has none.
    for label in np.flatnonzero(~shapely.is_valid(outlines) & ~shapely.is_missing(outlines)):
        outlines[label] = shapely.union_all(shapely.get_parts(outlines[label]))
    return outlines


def _strays(xy: Floats, labels: Ints) -> float:
    """About how many points have one of another class as their nearest."""
    if len(xy) <= _MOST_STRAYS:
        return 0
    # Copies would make the search slow, and the order of the rows must not matter.
    places, place_of = sites_of(xy, 0.0)
    classes = np.zeros(len(places), dtype=np.int64)
    np.maximum.at(classes, place_of, labels)
    if len(places) <= _MOST_STRAYS:
        return 0
    step = len(places) // _PROBES + 1
    nearest = kd_tree(places).query(places[::step], [2])[1][:, 0]
    return float(np.count_nonzero(classes[nearest] != classes[::step]) * step)


def _fanned_out(xy: Floats, labels: Ints) -> Floats:
    """Classes that share a place go round it, so that each gets a wedge of the place's cell."""
    places, place_of = sites_of(xy, 0.0)
    width = int(labels.max()) + 1
    shares, share_of = np.unique(place_of.astype(np.int64) * width + labels, return_inverse=True)
    if len(shares) == len(places):
        return xy
    owners = shares // width
    sharers = np.bincount(owners)[owners]
    ranks = np.arange(len(shares), dtype=np.int64) - np.searchsorted(owners, owners)
    radii = np.zeros(len(shares))
    shared = sharers > 1
    radii[shared] = _FAN * kd_tree(places).query(places[owners[shared]], [2])[0][:, 0]
    radii[np.isinf(radii)] = _FAN  # there is no other place
    angles = 2 * np.pi * ranks / sharers
    return np.asarray(xy + (radii * [np.cos(angles), np.sin(angles)]).T[share_of])
