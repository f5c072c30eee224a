"""Which polygons are neighbours, on borders as people really draw them."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import shapely

from ..arraytypes import Array, Bools, Floats, Ints
from ..progress import Progress
from .natural_neighbours import natural_neighbours, on_globe, unique_pairs

DEGREES, MERCATOR = 360.0, 2 * math.pi * 6_378_137  # the widths of maps that wrap around
# A contact shorter than this many tolerances is a corner, unless it is an exactly shared line.
# A wide tolerance gets the second figure, or no side of a polygon would be long enough.
BORDER = (8, 2)
BLOCK = 50_000  # vertices whose polygons are compared between two progress reports


class Polygons:
    """A layer's polygons, repaired, and with a copy of those that face the antimeridian."""

    def __init__(self, shapes: Array, places: Floats, progress: Progress) -> None:
        self.places, self.size, self.period = places, len(shapes), 0.0
        if on_globe(places):
            in_degrees = np.abs(shapely.bounds(shapes)).max() <= DEGREES + 1
            self.period = DEGREES if in_degrees else MERCATOR
            shapes = _unwrapped(shapes, self.period)
        self.shapes = _repaired(shapes, progress)
        if not self.period:
            self.places = shapely.get_coordinates(shapely.centroid(self.shapes))
        progress(1)
        self.owners: Ints = np.arange(self.size)
        if self.period:
            west, _, east, _ = shapely.bounds(self.shapes).T
            facing = np.flatnonzero(west + self.period * 0.99 < east.max())
            self.shapes = np.append(self.shapes, self._shifted(self.shapes[facing]))
            self.owners = np.append(self.owners, facing)
        self.tree = shapely.STRtree(self.shapes)
        progress(1)

    def neighbours(self, rook: bool, snap: float, progress: Progress) -> tuple[Ints, int]:
        """The pairs, and how many of them do not touch. `snap` is a share of a polygon's width."""
        widths, bounds = np.sqrt(shapely.area(self.shapes)), shapely.bounds(self.shapes)
        # A sliver is given the tolerance of an ordinary polygon.
        reaches = snap * np.maximum(widths, np.median(widths[: self.size]))
        bounds += reaches[:, None] * [-1, -1, 1, 1]
        found, snapped = [], 0
        for block in _blocks(self.shapes[: self.size], progress):
            first, second = self.tree.query(shapely.box(*bounds[block].T))
            pairs = np.column_stack((block[first], second))
            pairs = pairs[pairs[:, 0] < pairs[:, 1]]
            # Only the first of a pair is prepared, so it should be the more intricate one.
            vertices = shapely.get_num_coordinates(self.shapes[pairs])
            pairs = np.where(vertices[:, :1] < vertices[:, 1:], pairs[:, ::-1], pairs)
            reach = reaches[pairs].min(axis=1)
            shared = bounds[pairs, 2:].min(axis=1) - bounds[pairs, :2].max(axis=1)
            border = np.interp(snap, (0.002, 0.02), BORDER) * reach
            kept, touching = self._contacts(pairs, reach, border, np.hypot(*shared.T), rook)
            found.append(self.owners[pairs[kept]])
            snapped += int(np.count_nonzero(kept & ~touching))
        return unique_pairs(np.vstack(found), self.size), snapped

    def _contacts(
        self, pairs: Ints, reach: Floats, border: Floats, room: Floats, rook: bool
    ) -> tuple[Bools, Bools]:
        """Whether each pair are neighbours, and whether they touch.

        A contact is a `border` from that length on, and the pair's boxes leave `room` for it.
        """
        first, second = self.shapes[pairs].T
        fresh = first[~shapely.is_prepared(first)]
        shapely.prepare(fresh)
        touching = shapely.intersects(first, second)
        near = touching.copy()
        near[~near] = shapely.dwithin(first[~near], second[~near], reach[~near])
        shapely.destroy_prepared(fresh)
        kept = touching.copy()
        if rook:
            kept[touching] = shapely.relate_pattern(first[touching], second[touching], "****1****")
        else:
            # Across the short side of a third polygon there is no gap to close.
            apart = near & ~touching
            middles = shapely.centroid(shapely.shortest_line(first[apart], second[apart]))
            filled = self.tree.query(middles, predicate="intersects")[0]
            kept[apart] = np.bincount(filled, minlength=len(middles)) == 0
        open_ = near & ~kept & (room > border)
        widened = shapely.buffer(second[open_], reach[open_], quad_segs=2)
        strips = shapely.intersection(first[open_], widened)
        kept[open_] = shapely.length(strips) / 2 > border[open_]
        return kept, touching

    def crossings(self, pieces: Ints, progress: Progress) -> tuple[Ints, Floats]:
        """Pairs across gaps, and the gaps: enough to connect all, with each piece's nearest."""
        pairs = natural_neighbours(self.places)
        pairs = pairs[pieces[pairs[:, 0]] != pieces[pairs[:, 1]]]
        # A large polygon can be nearest by its shore and yet far by its centroid.
        reaches = np.full(pieces.max() + 1, np.inf)
        for part in np.array_split(pairs, 1 + len(pairs) // 2000):
            progress(0)
            distances = shapely.length(self._bridges(part))
            np.minimum.at(reaches, pieces[part].ravel(), np.repeat(distances, 2))
        found, largest = [pairs], np.bincount(pieces).argmax()
        for block in _blocks(self.shapes[: self.size], progress.part(0.3, 0.6)):
            block = block[pieces[block] != largest]
            first, second = self.tree.query(self.shapes[block], "dwithin", reaches[pieces[block]])
            near = np.column_stack((block[first], self.owners[second]))
            found.append(near[pieces[near[:, 0]] != pieces[near[:, 1]]])
        pairs, gaps = unique_pairs(np.vstack(found), self.size), []
        for part in np.array_split(pairs, 1 + len(pairs) // 2000):
            progress(0.8)
            start, end = (
                shapely.get_coordinates(self._bridges(part)).reshape(-1, 2, 2).swapaxes(0, 1)
            )
            steps = end - start
            if self.period == DEGREES:
                steps[:, 0] *= np.cos(np.radians(start[:, 1] + end[:, 1]) / 2)
            gaps.append(np.hypot(*steps.T))
        return pairs, np.concatenate(gaps)

    def _bridges(self, pairs: Ints) -> Array:
        """The shortest line between each pair, by the short way round the globe."""
        first, second = self.shapes[pairs].T
        lines = shapely.shortest_line(first, second)
        if self.period:
            far = np.flatnonzero(shapely.length(lines) > self.period / 2)
            for one, other in ((first, second), (second, first)):
                around = shapely.shortest_line(self._shifted(one[far]), other[far])
                shorter = shapely.length(around) < shapely.length(lines[far])
                lines[far[shorter]] = around[shorter]
        return np.asarray(lines)

    def _shifted(self, shapes: Array) -> Array:
        return np.asarray(shapely.transform(shapes, lambda xy: xy + [self.period, 0]))


def _unwrapped(shapes: Array, period: float) -> Array:
    """Moves the western side of shapes that lie across the antimeridian to beside the eastern."""
    west, _, east, _ = shapely.bounds(shapes).T
    wide = np.flatnonzero(east - west > period / 2)
    moved = shapely.transform(shapes[wide], lambda xy: xy + (xy[:, :1] < 0) * [period, 0])
    west, _, east, _ = shapely.bounds(moved).T
    narrower = (east - west < period / 2) & (east - west > 1e-9 * period)
    shapes = shapes.copy()
    shapes[wide[narrower]] = moved[narrower]
    return shapes


def _repaired(shapes: Array, progress: Progress) -> Array:
    shapes = shapes.copy()
    for block in _blocks(shapes, progress):
        broken = block[~shapely.is_valid(shapes[block])]
        valid = shapely.make_valid(shapes[broken])
        # Repairs can leave spikes as loose lines, which not every version of GEOS can compare.
        areas = shapely.buffer(valid, 0)
        shapes[broken] = np.where(shapely.is_empty(areas), shapely.convex_hull(valid), areas)
    return shapes


def _blocks(shapes: Array, progress: Progress) -> Iterator[Ints]:
    loads = np.cumsum(shapely.get_num_coordinates(shapes) + 10) // BLOCK
    for block in np.split(np.arange(len(shapes)), np.flatnonzero(np.diff(loads)) + 1):
        progress(block[0] / len(shapes))
        yield block
