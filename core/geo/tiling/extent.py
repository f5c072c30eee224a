"""The area that points cover, which may be concave, have holes, and be in several pieces.

It is the Delaunay triangles without a side that is long for the spacing of the points there,
with a margin of half a cell.
"""

from __future__ import annotations

import numpy as np
import shapely

from ...arraytypes import Bools, Floats, Ints
from ...kd_tree import kd_tree
from ..pairs import pieces_of
from .plane import buffered, united
from .voronoi import Voronoi

_REACH = 3.0  # spacings that a side may span; among a million random points none is longer
_AROUND = 16  # points that set a spacing: enough that most are not on the rim of a gap
_LEAST_HOLE = 2.0  # squares of the reach; a smaller hole is a chance gap between the points
_MITRE = 1.5  # margins that a corner may stick out: a lattice keeps its right angles


def extent_of(diagram: Voronoi, least_margin: float = 0.0) -> shapely.Geometry:
    """It holds all that is within `least_margin` of a site."""
    sites = diagram.sites
    if len(diagram.pairs) == 0:
        return shapely.buffer(shapely.multipoints(sites), max(least_margin, 1), cap_style="square")
    reaches = _reaches(diagram)
    short = diagram.spans <= reaches
    areas = _triangle_areas(diagram)
    kept = np.isfinite(areas)
    kept[diagram.ends[~short]] = False
    kept |= _in_small_holes(diagram, kept, areas, reaches)

    sides = kept[diagram.ends].sum(axis=1)  # of each edge, on which there is a kept triangle
    rim = shapely.linestrings(sites[diagram.pairs[sides == 1]])
    body = shapely.build_area(shapely.node(shapely.multilinestrings(rim)))
    threads = shapely.linestrings(sites[diagram.pairs[short & (sides == 0)]])
    alone = np.ones(len(sites), dtype=bool)
    alone[diagram.pairs[short | (sides > 0)]] = False

    # A cell has the area of two triangles. Points along a line have only their steps to go by.
    cell = np.sqrt(2 * areas[kept].mean()) if kept.any() else 0.0
    margin = max(cell / 2, np.quantile(diagram.spans, 0.25) / 2, least_margin)
    grown = [buffered(body, float(margin), _MITRE)]
    # The rim too, where its triangles are so flat that they have no area.
    shapely.prepare(body)
    loose = np.concatenate(
        (threads, shapely.points(sites[alone]), rim[~shapely.intersects(body, rim)])
    )
    loose = loose[~shapely.contains_properly(body, loose)]
    return united(np.append(grown, shapely.buffer(loose, margin, cap_style="square")))


def _reaches(diagram: Voronoi) -> Floats:
    """How long each edge may be.

    A spacing is the median of the sites' longest edges, because that of points in rows, as from a
    harvester, is that of the rows. It is the layer's, or that nearby if the points are sparser.
    """
    longest = np.zeros(len(diagram.sites))
    for ends in diagram.pairs.T:
        np.maximum.at(longest, ends, diagram.spans)
    meshed = np.flatnonzero(longest)  # rounding may leave a site out of the triangles
    spacings = np.full(len(longest), np.median(longest[meshed]))
    sparse = np.flatnonzero(longest > _REACH * spacings)
    if len(sparse):
        ranks = list(range(1, min(_AROUND + 1, len(meshed)) + 1))
        apart, around = kd_tree(diagram.sites[meshed]).query(diagram.sites[sparse], ranks)
        # On the rim of a dense clump, the longest edge leads across the gap beside it.
        longest[sparse] = np.minimum(longest[sparse], apart[:, -1])
        spacings[sparse] = np.maximum(spacings[sparse], np.median(longest[meshed][around], axis=1))
    return np.asarray(_REACH * spacings[diagram.pairs].max(axis=1))


def _triangle_areas(diagram: Voronoi) -> Floats:
    """Those of the frame have an infinite one."""
    real = np.flatnonzero(diagram.triangles.max(axis=1) < len(diagram.sites))
    first, second, third = diagram.triangles[real].T
    ax, ay = (diagram.sites[second] - diagram.sites[first]).T
    bx, by = (diagram.sites[third] - diagram.sites[first]).T
    areas = np.full(len(diagram.triangles), np.inf)
    areas[real] = np.abs(ax * by - ay * bx) / 2
    return areas


def _in_small_holes(diagram: Voronoi, kept: Bools, areas: Floats, reaches: Floats) -> Bools:
    within = diagram.spans > reaches  # a short edge is the rim of a hole
    holes: Ints = pieces_of(diagram.ends[within], len(kept))
    reach = np.zeros(len(kept))
    np.maximum.at(reach, holes[diagram.ends[within, 0]], reaches[within])
    return np.asarray(np.bincount(holes, areas, len(kept)) < _LEAST_HOLE * reach**2)[holes]
