"""Which polygons are neighbours on the ground, and how wide the gaps between the others are."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Bools, Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..table import Crs
from .contacts import blocks_of_shapes, contacts, prepared
from .ellipsoid import UNIT_SPHERE
from .mending import in_sheet_degrees, is_wide, mended, repaired, sheet_of, shifted
from .pairs import unique_pairs
from .sheet import Sheet, lonlat_of
from .triangulation import delaunay_links

_FACING = 4  # degrees: polygons with a wider gap across the cut are not compared for contact
_PAIRS_A_BLOCK = 2000  # whose gaps are measured between two progress reports
_NO_CONTACTS = (np.empty((0, 2), dtype=np.int64), np.empty(0, dtype=bool))


class Polygons:
    """A layer's polygons, repaired.

    With a `crs` they are on the globe, and `places` has their Earth-centred locations. Without
    one they are in a plane, and stand at their centroids.
    """

    def __init__(self, shapes: Array, places: Floats, crs: Crs | None, progress: Progress) -> None:
        self.crs = crs
        self.shapes = _repaired(mended(shapes, crs), progress.part(0, 0.5))
        self.places = places
        if crs is None:
            rows = blocks_of_shapes(self.shapes, progress.part(0.5, 1))
            centroids = (shapely.centroid(self.shapes[block]) for block in rows)
            self.places = np.vstack([shapely.get_coordinates(some) for some in centroids])
        # The same polygons in sheet degrees, if the short way between some may cross the cut.
        self.in_degrees: Array | None = None
        self.sheet = sheet_of(self.shapes, crs) if crs and is_wide(self.shapes, crs) else None
        if self.sheet is not None:
            self.in_degrees = _around_the_globe(self.shapes, self.sheet, progress.part(0.5, 1))

    def neighbours(self, rook: bool, snap: float, progress: Progress) -> tuple[Ints, int]:
        """The pairs, and how many of them do not touch. `snap` is a share of a polygon's width."""
        pairs, touching = contacts(self.shapes, rook, snap, progress)
        if self.sheet is not None and self.in_degrees is not None:
            last = progress.part(1, 1)
            for across, meeting in (
                _contacts_at_cut(self.in_degrees, rook, snap, last),
                _contacts_at_inner_cuts(self.in_degrees, self.sheet, rook, snap, last),
            ):
                pairs = np.vstack((pairs, across))
                touching = np.append(touching, meeting)
        neighbours = unique_pairs(pairs, len(self.shapes))
        if touching.all():
            return neighbours, 0
        return neighbours, len(neighbours) - len(unique_pairs(pairs[touching], len(self.shapes)))

    def crossings(self, pieces: Ints, progress: Progress) -> tuple[Ints, Floats]:
        """Pairs across gaps, and the gaps: enough to connect all, with each piece's nearest."""
        pairs = delaunay_links(self.places, self.crs is not None, progress.part(0, 0))
        pairs = pairs[pieces[pairs[:, 0]] != pieces[pairs[:, 1]]]
        # A large polygon can be nearest by its shore and yet far by its centroid. So each piece
        # looks around as far as the nearest shore that those pairs have found.
        reaches = np.full(pieces.max() + 1, np.inf)
        lengths = shapely.length(self._bridges(pairs, progress.part(0, 0.3)))
        np.minimum.at(reaches, pieces[pairs].ravel(), np.repeat(lengths, 2))
        near = self._within_reach(pieces, reaches, progress.part(0.3, 0.6))
        pairs = unique_pairs(np.vstack((pairs, near)), len(self.shapes))
        ends = shapely.get_coordinates(self._bridges(pairs, progress.part(0.6, 1)))
        if self.in_degrees is not None:
            ends = UNIT_SPHERE.points(ends)
        elif self.crs is not None:
            ends = UNIT_SPHERE.points(lonlat_of(ends, self.crs))
        return pairs, np.linalg.norm(ends[::2] - ends[1::2], axis=1)

    def _within_reach(self, pieces: Ints, reaches: Floats, progress: Progress) -> Ints:
        """The pairs of a polygon and one of another piece that is within its piece's reach."""
        shapes = self.shapes if self.in_degrees is None else self.in_degrees
        tree = shapely.STRtree(shapes)
        largest = np.bincount(pieces).argmax()  # the others will find it
        found = []
        for block in blocks_of_shapes(shapes, progress):
            block = block[pieces[block] != largest]
            reach = reaches[pieces[block]]
            views = [shapes[block]]
            if self.in_degrees is not None:
                views += [shifted(shapes[block], 360), shifted(shapes[block], -360)]
            for view in views:
                # By boxes first, as most polygons within reach are of the same piece.
                boxes = shapely.bounds(view) + reach[:, None] * [-1, -1, 1, 1]
                first, second = tree.query(shapely.box(*boxes.T))
                foreign = pieces[block[first]] != pieces[second]
                first = first[foreign]
                second = second[foreign]
                with prepared(view):
                    near = shapely.dwithin(view[first], shapes[second], reach[first])
                found.append(np.column_stack((block[first], second))[near])
        return np.vstack(found)

    def _bridges(self, pairs: Ints, progress: Progress) -> Array:
        """The shortest line between each pair: in sheet degrees if there are any."""
        bridges = []
        for span in blocks(len(pairs), _PAIRS_A_BLOCK, progress):
            block = pairs[span]
            if self.in_degrees is None:
                bridges.append(shapely.shortest_line(*self.shapes[block].T))
            else:
                bridges.append(_shortest_either_way(*self.in_degrees[block].T))
        return np.concatenate(bridges)


def _repaired(shapes: Array, progress: Progress) -> Array:
    return np.concatenate([repaired(shapes[block]) for block in blocks_of_shapes(shapes, progress)])


def _around_the_globe(shapes: Array, sheet: Sheet, progress: Progress) -> Array | None:
    """The polygons in sheet degrees, if the map is interrupted or they spread over half of it."""
    in_degrees = np.concatenate(
        [
            in_sheet_degrees(shapes[block], sheet)
            for block in blocks_of_shapes(shapes, progress.part(0, 0.5))
        ]
    )
    # A cell of a grid laid over the whole map can stick out of it. Its place never does.
    for row in np.flatnonzero(shapely.is_missing(in_degrees)):
        xy = shapely.get_coordinates([shapes[row], shapes[row].centroid])
        degrees = sheet.to_degrees(xy)
        in_degrees[row] = shapely.multipoints(degrees[~np.isnan(degrees[:, 0])]).convex_hull
    west, _, east, _ = shapely.total_bounds(in_degrees)
    if east - west > 180 or sheet.inner_cuts:
        return _repaired(in_degrees, progress.part(0.5, 1))
    return None


def _contacts_at_inner_cuts(
    in_degrees: Array, sheet: Sheet, rook: bool, snap: float, progress: Progress
) -> tuple[Ints, Bools]:
    """Compares the polygons near the inner cuts in sheet degrees, where the map has no gaps."""
    west, _, east, _ = shapely.bounds(in_degrees).T
    near = np.zeros(len(in_degrees), dtype=bool)
    for cut in sheet.inner_cuts:
        near |= (west < cut.east + _FACING) & (east > cut.east - _FACING)
    rows = np.flatnonzero(near)
    if len(rows) == 0:
        return _NO_CONTACTS
    pairs, touching = contacts(in_degrees[rows], rook, snap, progress)
    return rows[pairs], touching


def _contacts_at_cut(
    in_degrees: Array, rook: bool, snap: float, progress: Progress
) -> tuple[Ints, Bools]:
    """Lays the polygons of the map's left edge beside those of its right, and compares them."""
    west, _, east, _ = shapely.bounds(in_degrees).T
    left = np.flatnonzero(west + 360 < np.nanmax(east) + _FACING)
    right = np.flatnonzero(east - 360 > np.nanmin(west) - _FACING)
    if len(left) == 0:
        return _NO_CONTACTS
    side_by_side = np.append(in_degrees[right], shifted(in_degrees[left], 360))
    pairs, touching = contacts(side_by_side, rook, snap, progress)
    from_left = pairs >= len(right)
    across = from_left[:, 0] != from_left[:, 1]
    return np.append(right, left)[pairs[across]], touching[across]


def _shortest_either_way(first: Array, second: Array) -> Array:
    """The shortest lines between shapes in sheet degrees, on the map or across its cut."""
    lines = shapely.shortest_line(first, second)
    for one, other in ((first, second), (second, first)):
        gap_across = shapely.bounds(one)[:, 0] + 360 - shapely.bounds(other)[:, 2]
        rows = np.flatnonzero(gap_across < shapely.length(lines))
        around = shapely.shortest_line(shifted(one[rows], 360), other[rows])
        shorter = shapely.length(around) < shapely.length(lines[rows])
        lines[rows[shorter]] = around[shorter]
    return np.asarray(lines)
