"""Which points are neighbours: those whose Voronoi cells share a border near the points.

Cells also meet far outside the layer and in the middle of its holes, and a region held together
by such a border is in two pieces on the ground. So an edge of the triangulation counts only if
a small empty circle passes through its ends. This is Edelsbrunner's alpha complex, with a size
of circle that follows the local spacing of the points.
"""

from __future__ import annotations

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..kd_tree import kd_tree
from ..progress import Progress
from .pairs import pair_codes, pieces_of
from .triangulation import ANGLE_ROUNDING, delaunay_edges, links_over_copies

_HOLE = 1.5  # spacings: a wider empty circle is a hole. A lattice's missing point leaves 2
_AROUND = 16  # points that set a spacing: enough that most are not on the rim of a hole
_SLIVER = np.radians(120)  # an edge that faces a wider angle says nothing about the spacing
# Along a single road every point has an edge across the fields beside it. So a spacing is at
# most this many times the distance that holds the points around: some 30 steps along a line.
_MOST_SPACING = 4
_NEAR_GAP = 1.5  # times the narrowest gap between two clumps, up to which they are linked
_BLOCK = 50_000  # points whose spacing is found between two progress reports


def natural_neighbours(places: Floats, on_globe: bool, progress: Progress) -> Ints:
    """Pairs that connect all the places, which are Earth-centred if `on_globe`."""
    return links_over_copies(places, lambda sites: _links(sites, on_globe, progress))


def _links(sites: Floats, on_globe: bool, progress: Progress) -> Ints:
    pairs, angles = delaunay_edges(sites, on_globe, progress)
    if len(sites) < 3:
        return pairs
    lengths = np.linalg.norm(sites[pairs[:, 0]] - sites[pairs[:, 1]], axis=1)
    # The smallest empty circle has the edge as its diameter, unless an obtuse angle faces the
    # edge. Then it is the circle around that triangle.
    circles = lengths / np.sin(np.maximum(angles, np.pi / 2))
    plump = angles < _SLIVER
    spacings = _spacings(sites, pairs[plump], lengths[plump], progress.part(0.6, 1))
    kept = circles <= _HOLE * spacings[pairs].max(axis=1)
    # Edges with no point in their own circle (Gabriel's graph) connect everything. Only where
    # rounding has spoilt the triangulation are the others needed.
    direct = angles <= np.pi / 2 + ANGLE_ROUNDING
    for usable in (direct, np.ones_like(direct)):
        progress(1)
        clumps = pieces_of(pairs[kept], len(sites))
        kept[usable] |= _across_narrow_gaps(clumps[pairs[usable]], lengths[usable], len(sites))
    return pairs[kept]


def _spacings(sites: Floats, pairs: Ints, lengths: Floats, progress: Progress) -> Floats:
    """For each site, the median of the longest edges of the sites around it.

    The longest, because the spacing of points in rows, as from a harvester, is that of the rows.
    """
    longest = np.zeros(len(sites))
    for ends in pairs.T:
        np.maximum.at(longest, ends, lengths)
    tree = kd_tree(sites)
    count = min(_AROUND + 1, len(sites))
    workers = -1 if len(sites) > _BLOCK else 1  # threads cost more than a small search
    spacings = np.empty(len(sites))
    for block in blocks(len(sites), _BLOCK, progress):
        distances, around = tree.query(sites[block], count, workers=workers)
        usual = np.median(longest[around], axis=1)
        spacings[block] = np.minimum(usual, _MOST_SPACING * distances[:, -1])
    return spacings


def _across_narrow_gaps(clumps: Ints, lengths: Floats, size: int) -> Bools:
    """Which edges join two clumps about where those are nearest. `clumps` is that of each end."""
    across = clumps[:, 0] != clumps[:, 1]
    gaps, gap_of = np.unique(pair_codes(clumps[across], size), return_inverse=True)
    narrowest = np.full(len(gaps), np.inf)
    np.minimum.at(narrowest, gap_of, lengths[across])
    chosen = np.zeros(len(lengths), dtype=bool)
    chosen[across] = lengths[across] <= _NEAR_GAP * narrowest[gap_of]
    return chosen
