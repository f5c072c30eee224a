"""The Voronoi diagram of points in a plane, as arrays over its borders."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...progress import Progress
from ..triangulation import joggled_delaunay

# Four far points close the outer cells. At this many times the area's radius, their own cells
# stay clear of it.
_FRAME = 6.0 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_JOGGLE_EFFECT = 0.01  # of a circle's radius; a centre that the joggle moves more is ill-defined
_MOST_LEFT_OUT = 0.01  # the share of sites that Qhull may take for copies of others
_VAST = 500  # times the size of all clumps of points together, for the gaps between them to close
_CLOSED_GAP = 20  # times that size, to which they close
_GRID_BITS = 36  # of the area's radius that a corner keeps, so that a lattice's corners coincide


@dataclass(frozen=True)
class Voronoi:
    """Each border parts the cells of a pair of sites, and runs between two corners.

    A corner is the centre of the circle around the Delaunay triangle of the same number.
    """

    sites: Floats
    triangles: Ints  # numbers from len(sites) up are those of the frame
    corners: Floats
    pairs: Ints  # of sites, for each border
    ends: Ints  # its two corners
    open_sites: Ints  # those whose cells reach the frame's

    @staticmethod
    def of(sites: Floats, bounds: Floats | None, progress: Progress) -> Voronoi:
        """The diagram of distinct sites. It is right near them, and within `bounds`."""
        held = sites if bounds is None else np.vstack((sites, np.reshape(bounds, (2, 2))))
        shifts = np.zeros_like(held)
        view, middle, radius = _framed(held, len(sites))
        mesh = joggled_delaunay(view, progress)
        if len(mesh.coplanar) > _MOST_LEFT_OUT * len(sites):
            shifts = _closing_gaps(held)
            view, middle, radius = _framed(held + shifts, len(sites))
            mesh = joggled_delaunay(view, progress)
        triangles = mesh.simplices
        corners = _corners(view, mesh.points, triangles)
        corners = np.round(corners * 2.0**_GRID_BITS) * (radius / 2.0**_GRID_BITS) + middle
        if shifts.any():  # a corner goes back with the clump that has most of its triangle
            corners -= np.median(shifts[_without_frame(triangles, len(sites))], axis=1)
        # Each edge once: from the lower of its two triangles, where it faces the vertex `apex`.
        own, apex = np.nonzero(mesh.neighbors > np.arange(len(triangles))[:, None])
        pairs = np.column_stack((triangles[own, (apex + 1) % 3], triangles[own, (apex + 2) % 3]))
        ends = np.column_stack((own.astype(np.int32), mesh.neighbors[own, apex]))
        real = pairs < len(sites)
        inner = real.all(axis=1)
        open_sites = np.unique(pairs[~inner][real[~inner]])
        return Voronoi(sites, triangles, corners, pairs[inner], ends[inner], open_sites)

    @cached_property
    def spans(self) -> Floats:
        """The distance between the two sites of each border."""
        return distances(self.sites, self.pairs)

    @cached_property
    def lengths(self) -> Floats:
        return distances(self.corners, self.ends)

    def between(self, labels: Ints) -> Bools:
        """Which borders part sites of different classes."""
        return np.asarray(
            (labels[self.pairs[:, 0]] != labels[self.pairs[:, 1]]) & (self.lengths > 0)
        )


def distances(xy: Floats, pairs: Ints) -> Floats:
    x, y = (xy[pairs[:, 0]] - xy[pairs[:, 1]]).T
    return np.asarray(np.sqrt(x * x + y * y))


def _framed(held: Floats, count: int) -> tuple[Floats, Floats, float]:
    """The first `count` points and the frame, about the middle of all and over their radius."""
    middle = (held.min(axis=0) + held.max(axis=0)) / 2
    # A power of two, by which scaling is exact.
    radius = 2.0 ** np.frexp(np.ptp(held, axis=0).max() / 2 or 1.0)[1]
    return np.vstack(((held[:count] - middle) / radius, _FRAME)), middle, float(radius)


def _closing_gaps(xy: Floats) -> Floats:
    """Shifts that bring tiny clumps which are vastly far apart nearer, each as a whole.

    Beside a stray fix at 0°, 0°, Qhull could not tell the points of a field apart.
    """
    shifts = np.zeros_like(xy)
    ordered = np.sort(xy, axis=0)
    gaps = np.diff(ordered, axis=0)
    size = np.ptp(xy, axis=0).max()
    clumps = gaps[gaps < size / _VAST].sum()
    if 0 < clumps < size / _VAST:
        closed = np.cumsum(np.maximum(gaps - _CLOSED_GAP * clumps, 0), axis=0)
        for axis in range(2):
            shifts[:, axis] = -np.interp(
                xy[:, axis], ordered[:, axis], np.append(0, closed[:, axis])
            )
    return shifts


def _without_frame(triangles: Ints, size: int) -> Ints:
    """The triangles with one of their own sites in place of each point of the frame."""
    return np.where(triangles < size, triangles, triangles.min(axis=1, keepdims=True) % size)


def _corners(view: Floats, joggled: Floats, triangles: Ints) -> Floats:
    """The true centres, but for triangles that only the joggle keeps from being flat."""
    rough = _circumcentres(joggled, triangles)
    true = _circumcentres(view, triangles)
    radii = np.abs(rough - view[triangles[:, 0]]).max(axis=1)
    sound = np.abs(true - rough).max(axis=1) <= _JOGGLE_EFFECT * radii
    corners = np.where(sound[:, None], true, rough)
    return np.where(np.isfinite(corners), corners, view[triangles[:, 0]])


def _circumcentres(xy: Floats, triangles: Ints) -> Floats:
    origins = xy[triangles[:, 0]]
    ax, ay = (xy[triangles[:, 1]] - origins).T
    bx, by = (xy[triangles[:, 2]] - origins).T
    a = ax * ax + ay * ay
    b = bx * bx + by * by
    offsets = np.column_stack((by * a - ay * b, ax * b - bx * a))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(origins + offsets / (2 * (ax * by - ay * bx))[:, None])
