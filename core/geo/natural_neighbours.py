"""Points whose Voronoi cells share a border, in the plane or on the globe."""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..errors import TaxonomyError
from ..space.distinct import distinct
from ..text import tr


def on_globe(places: Floats) -> bool:
    """Whether these are Earth-centred coordinates."""
    if places.shape[1] != 3:
        return False
    radii = np.linalg.norm(places, axis=1)
    return bool(radii.min() > 0.9 * radii.max())


def unique_pairs(pairs: Ints, size: int) -> Ints:
    """Each pair of different objects once, the lower first, in rising order."""
    low, high = np.minimum(*pairs.T).astype(np.int64), np.maximum(*pairs.T)
    codes = np.sort((low * size + high)[low != high])
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], size))


def natural_neighbours(places: Floats) -> Ints:
    """Pairs that connect all the places. Copies of a place are neighbours, one after another."""
    sites = distinct(list(places.T))
    pairs = np.vstack([_in_plane(flat) for flat in _flattened(places[sites.rows])])
    if len(sites.rows) == len(places):
        return unique_pairs(sites.rows[pairs], len(places))
    order, starts = np.argsort(sites.of_row, kind="stable"), np.flatnonzero(sites.first)
    copies = np.bincount(sites.of_row)
    chains = np.column_stack((order[:-1], order[1:]))[~sites.first[1:]]
    # The n-th copy meets the n-th next door: all with all could be a vast number of pairs.
    repeats = copies[pairs].max(axis=1)
    ranks = np.arange(repeats.sum()) - np.repeat(np.cumsum(repeats) - repeats, repeats)
    pairs = np.repeat(pairs, repeats, axis=0)
    across = order[starts[pairs] + ranks[:, None] % copies[pairs]]
    return unique_pairs(np.vstack((chains, across)), len(places))


def _in_plane(flat: Floats) -> Ints:
    flat = flat - flat.mean(axis=0)
    flat /= np.abs(flat).max() or 1.0
    far = flat[np.abs(flat).max(axis=1).argmax()]
    along, aside = flat[:, 0] * far[0] + flat[:, 1] * far[1], _cross(flat, far)
    if len(flat) < 3 or np.abs(aside).max() < 1e-7:
        order = np.argsort(along, kind="stable")
        return np.column_stack((order[:-1], order[1:]))
    try:
        mesh = scipy.spatial.Delaunay(flat)
    except scipy.spatial.QhullError:
        mesh = scipy.spatial.Delaunay(flat, qhull_options="QJ")
    corners = mesh.simplices
    ends = np.stack((np.roll(corners, 1, axis=1), np.roll(corners, 2, axis=1)), axis=-1)
    angles = np.empty(corners.shape)
    for corner in range(3):
        first, second = (flat[end] - flat[corners[:, corner]] for end in ends[:, corner].T)
        angles[:, corner] = np.arctan2(np.abs(_cross(first, second)), (first * second).sum(axis=1))
    # Where the two angles that face an edge add up to a straight one, as for the diagonals of a
    # lattice, the cells meet at a single point, and which edge was drawn is a matter of chance.
    codes = ends.min(axis=2).astype(np.int64) * len(flat) + ends.max(axis=2)
    edges, of_side = np.unique(codes.ravel(), return_inverse=True)
    pairs = np.column_stack(np.divmod(edges, len(flat)))
    pairs = pairs[np.bincount(of_side, angles.ravel()) < np.pi - 1e-6]
    return np.vstack((pairs, _strays(flat, pairs)))


def _strays(flat: Floats, pairs: Ints) -> Ints:
    """Hangs the points that rounding left out of the triangulation on their nearest in it."""
    graph = scipy.sparse.coo_array(
        (np.ones(len(pairs)), pairs.T.astype(np.int32)), (len(flat),) * 2
    )
    pieces = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    meshed = pieces == np.bincount(pieces).argmax()
    if meshed.all():
        return pairs[:0]
    nearest = scipy.spatial.cKDTree(flat[meshed], balanced_tree=False).query(flat[~meshed])[1]
    return np.column_stack((np.flatnonzero(~meshed), np.flatnonzero(meshed)[nearest]))


def _cross(first: Floats, second: Floats) -> Floats:
    return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])


def _flattened(sites: Floats) -> list[Floats]:
    """Plane coordinates. The stereographic projection keeps circles, and so keeps neighbours."""
    if sites.shape[1] <= 2:
        return [np.pad(sites, ((0, 0), (0, 2 - sites.shape[1])))]
    if not on_globe(sites):
        message = tr(
            "Neighbours need a location for each row. Give places= as x and y, or shapes= as "
            "polygons."
        )
        raise TaxonomyError(message)
    units = sites / np.linalg.norm(sites, axis=1)[:, None]
    middle = units.mean(axis=0)
    if np.einsum("ij,j->i", units, middle).min() > 1e-3:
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
