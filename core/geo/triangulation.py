"""The Delaunay triangulation, in the plane or on the globe.

Its edges join the points whose Voronoi cells share a border.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..kd_tree import kd_tree
from ..progress import Progress
from .pairs import pair_codes, pieces_of, unique_pairs
from .waiting import waited_for

_STRAIGHT = 1e-7  # of the points' extent: with none further from a line, they form a chain
# Qhull takes quadratic time over points that are exactly on a line or a circle, so it gets them
# moved by up to this share of the distance to their nearest neighbour.
_JOGGLE = 1e-4
_WIDE_JOGGLE = 1e-3  # likewise, where that is too little for Qhull's rounding
_LEAST_MOVE = 1e-7  # of the points' extent: rounding is likely to swallow a smaller one
_MERGING = "Qbb Qc Qz Q12"
# Most of its time on such points goes into merging facets, which the joggle makes needless.
_NOT_MERGING = f"{_MERGING} Q0"
_BLOCK = 200_000  # triangles that are measured between two progress reports
# By one point, in a stack next door. If it met them all, every border would run through the stack.
_MOST_COPIES_MET = 50
ANGLE_ROUNDING = 1e-6  # radians


def delaunay_links(places: Floats, on_globe: bool, progress: Progress) -> Ints:
    """Pairs that connect all the places: the whole triangulation, however long its edges."""
    return links_over_copies(places, lambda sites: delaunay_edges(sites, on_globe, progress)[0])


def links_over_copies(places: Floats, link: Callable[[Floats], Ints]) -> Ints:
    """Pairs of rows, from the pairs that `link` finds among the distinct places.

    Copies of a place are neighbours, one after another.
    """
    order = np.lexsort(places.T[::-1])
    is_copy = (places[order[1:]] == places[order[:-1]]).all(axis=1)
    starts = np.flatnonzero(np.append(True, ~is_copy))
    pairs = link(places[order[starts]])
    if not is_copy.any():
        return unique_pairs(order[pairs], len(places))
    chains = np.column_stack((order[:-1], order[1:]))[is_copy]
    # The n-th copy meets the n-th next door: all with all could be a vast number of pairs.
    copies = np.diff(starts, append=len(places))
    repeats = np.minimum(copies[pairs].max(axis=1), _MOST_COPIES_MET * copies[pairs].min(axis=1))
    ranks = np.arange(repeats.sum()) - np.repeat(np.cumsum(repeats) - repeats, repeats)
    pairs = np.repeat(pairs, repeats, axis=0)
    across = order[starts[pairs] + ranks[:, None] % copies[pairs]]
    return unique_pairs(np.vstack((chains, across)), len(places))


def delaunay_edges(sites: Floats, on_globe: bool, progress: Progress) -> tuple[Ints, Floats]:
    """The edges that connect distinct sites, and the wider of the angles that face each.

    Sites are Earth-centred if `on_globe`, and otherwise have one or two coordinates.
    """
    if not on_globe:
        flat = sites if sites.shape[1] == 2 else np.pad(sites, ((0, 0), (0, 1)))
        return _edges_in_view(flat, flat, progress)
    units = sites / np.linalg.norm(sites, axis=1, keepdims=True)
    found = [_edges_in_view(units, view, progress) for view in _views_of_globe(units)]
    if len(found) == 1:
        return found[0]
    codes = np.concatenate([pair_codes(pairs, len(sites)) for pairs, _ in found])
    codes, edge_of = np.unique(codes, return_inverse=True)
    widest = np.zeros(len(codes))
    np.maximum.at(widest, edge_of, np.concatenate([angles for _, angles in found]))
    return np.column_stack(np.divmod(codes, len(sites))), widest


def _edges_in_view(sites: Floats, view: Floats, progress: Progress) -> tuple[Ints, Floats]:
    """Triangulates `view`, a flat picture of the sites. Angles are those of the sites."""
    view = view - view.mean(axis=0)
    view /= np.abs(view).max() or 1.0
    far_x, far_y = view[np.abs(view).max(axis=1).argmax()]
    if len(view) < 3 or np.abs(view[:, 0] * far_y - view[:, 1] * far_x).max() < _STRAIGHT:
        order = np.argsort(view[:, 0] * far_x + view[:, 1] * far_y, kind="stable")
        return np.column_stack((order[:-1], order[1:])), np.zeros(len(view) - 1)
    # A copy, as the original would keep all the memory of Qhull's thread from being given back.
    triangles = joggled_delaunay(view, progress).simplices.copy()
    pairs, widest = _edges_of(triangles, sites, progress)
    progress(0)
    strays = _strays(view, pairs)
    return np.vstack((pairs, strays)), np.append(widest, np.zeros(len(strays)))


def _edges_of(triangles: Ints, sites: Floats, progress: Progress) -> tuple[Ints, Floats]:
    codes = np.empty(triangles.shape, dtype=np.int64)
    angles = np.empty(triangles.shape)
    for block in blocks(len(triangles), _BLOCK, progress.part(0, 0)):
        for corner in range(3):
            apex, one, other = np.roll(triangles[block], corner, axis=1).T
            codes[block, corner] = pair_codes(np.column_stack((one, other)), len(sites))
            angles[block, corner] = _angles(sites[one] - sites[apex], sites[other] - sites[apex])
    order = np.argsort(codes, axis=None)  # ties in any order: an edge has two angles at most
    progress(0)
    codes = codes.ravel()[order]
    facing = angles.ravel()[order]
    starts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
    # Where the two angles that face an edge add up to a straight one, as for the diagonals of a
    # lattice, the cells meet at a single point, and which edge was drawn is a matter of chance.
    kept = np.add.reduceat(facing, starts) < np.pi - ANGLE_ROUNDING
    widest = np.maximum.reduceat(facing, starts)[kept]
    return np.column_stack(np.divmod(codes[starts[kept]], len(sites))), widest


def joggled_delaunay(view: Floats, progress: Progress) -> Any:
    """scipy's triangulation of distinct points near the origin, each moved a very little."""
    return waited_for(lambda: _joggled_delaunay(view), progress)


def _joggled_delaunay(view: Floats) -> Any:
    """Where rounding defeats Qhull, it says so, and the next joggle and options are tried."""
    nearest = kd_tree(view).query(view, [2])[0]
    for joggle, options in (
        (_JOGGLE, _NOT_MERGING),
        (_WIDE_JOGGLE, _NOT_MERGING),
        (_JOGGLE, _MERGING),
    ):
        joggled = np.random.default_rng(0).uniform(-1, 1, view.shape)
        joggled *= np.clip(_LEAST_MOVE, joggle * nearest, _WIDE_JOGGLE * nearest)
        joggled += view
        with suppress(scipy.spatial.QhullError):
            return scipy.spatial.Delaunay(joggled, qhull_options=options)
    return scipy.spatial.Delaunay(joggled, qhull_options="QJ")


def _angles(first: Floats, second: Floats) -> Floats:
    """The angles between vectors, by a formula of Kahan's that is exact also near 0 and 180°."""
    one = first * np.linalg.norm(second, axis=1, keepdims=True)
    other = second * np.linalg.norm(first, axis=1, keepdims=True)
    apart = np.linalg.norm(one - other, axis=1)
    together = np.linalg.norm(one + other, axis=1)
    return np.asarray(2 * np.arctan2(apart, together))


def _strays(view: Floats, pairs: Ints) -> Ints:
    """Hangs the points that rounding left out of the triangulation on their nearest in it."""
    pieces = pieces_of(pairs, len(view))
    meshed = pieces == np.bincount(pieces).argmax()
    if meshed.all():
        return pairs[:0]
    nearest = kd_tree(view[meshed]).query(view[~meshed])[1]
    return np.column_stack((np.flatnonzero(~meshed), np.flatnonzero(meshed)[nearest]))


def _views_of_globe(units: Floats) -> list[Floats]:
    """Plane coordinates. The stereographic projection keeps circles, and so keeps neighbours."""
    middle = units.mean(axis=0)
    in_one_hemisphere = np.einsum("ij,j->i", units, middle).min() > 1e-3
    if in_one_hemisphere:
        return [_stereographic(units, middle)]
    # A projection loses the neighbours around the spot opposite its centre, so points all over
    # the globe need two. The centres are arbitrary, so that no point is exactly at such a spot.
    centre = np.sqrt([2.0, 3.0, 5.0])
    return [_stereographic(units, centre), _stereographic(units, -centre)]


def _stereographic(units: Floats, centre: Floats) -> Floats:
    centre = centre / np.linalg.norm(centre)
    east = np.cross(centre, np.eye(3)[np.abs(centre).argmin()])
    axes = np.array([east, np.cross(centre, east)])
    heights = 1 + np.einsum("ij,j->i", units, centre)
    return np.asarray(np.einsum("ij,kj->ik", units - centre, axes) / heights[:, None])
