"""Turns the zigzag of Voronoi borders into curves. A border is smoothed once, for both sides."""

from __future__ import annotations

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...kd_tree import kd_tree
from ...progress import Progress
from .voronoi import distances

# All these are shares of a vertex's *room*: the distance to the nearest site, or the slack.
_STEP = 0.5  # the longest edge
_MOST_SHIFT = 0.75  # with the step above, no border passes over a site that sets its room
_BLUR = 1.4  # the distance along the border over which each pass averages
_POLISH = 0.8  # the same, the second time
_SHORTEST = 1e-3  # an edge counts as no shorter, which keeps the equations well conditioned
_PASSES = 2
_REFILLS = 2  # give back what blurring takes off wide bends (Tukey's twicing), which keeps areas
_MOST_HALVINGS = 24


def smoothed(
    corners: Floats, ends: Ints, sites: Floats, slack: float, progress: Progress
) -> Floats:
    """The borders between these corners, as m x 2 x 2 segments.

    They may move by about `slack`. With none, every site stays on its side.
    """
    x, y = corners[ends.ravel()].T
    used, vertices = np.unique(x + 1j * y, return_inverse=True)
    xy = np.column_stack((used.real, used.imag))
    xy, edges, room = _subdivided(xy, vertices.reshape(-1, 2), sites, slack, progress.part(0, 0.5))
    xy = _moved(xy, edges, room, _BLUR)
    progress(0.8)
    if slack:  # where the limit held, it has left ripples
        xy = _moved(xy, edges, room, _POLISH)
    return np.asarray(xy[edges])


def _moved(xy: Floats, edges: Ints, room: Floats, width: float) -> Floats:
    shifts = _blurred(xy, edges, room, width) - xy
    # A soft limit, as a hard one would leave kinks.
    excess = (shifts**2).sum(axis=1) / (_MOST_SHIFT * room) ** 2
    shifts /= np.sqrt(np.sqrt(1 + excess * excess))[:, None]
    shifts[np.bincount(edges.ravel()) == 1] = 0  # loose ends must stay outside the area
    return np.asarray(xy + shifts)


def _subdivided(
    xy: Floats, edges: Ints, sites: Floats, slack: float, progress: Progress
) -> tuple[Floats, Ints, Floats]:
    """Halves the edges until all are short for their room."""
    tree = kd_tree(sites)
    room = np.maximum(tree.query(xy)[0], slack)
    finished = []
    for done in range(_MOST_HALVINGS):
        progress(done / _MOST_HALVINGS)
        long = distances(xy, edges) > _STEP * room[edges].min(axis=1)
        finished.append(edges[~long])
        edges = edges[long]
        if len(edges) == 0:
            break
        middles = xy[edges].mean(axis=1)
        numbers = len(xy) + np.arange(len(edges), dtype=np.int64)
        xy = np.vstack((xy, middles))
        room = np.append(room, np.maximum(tree.query(middles)[0], slack))
        edges = np.column_stack((edges.T.ravel(), np.tile(numbers, 2)))
    return xy, np.vstack((*finished, edges)), room


def _blurred(xy: Floats, edges: Ints, room: Floats, width: float) -> Floats:
    """Implicit steps of the heat equation along the borders, with lengths measured in rooms."""
    size = len(xy)
    rooms = room[edges].mean(axis=1)
    lengths = np.maximum(distances(xy, edges) / rooms, _SHORTEST)
    # Dividing by the room keeps the long edges outside the area from dragging on the short ones.
    masses = np.bincount(edges.ravel(), np.repeat(lengths / rooms / 2, 2), size)
    stiffness = width**2 / (lengths * rooms)
    springs = scipy.sparse.csc_matrix((stiffness, edges.T.astype(np.int32)), (size, size))
    diagonal = masses + np.bincount(edges.ravel(), np.repeat(stiffness, 2), size)
    system = (scipy.sparse.diags(diagonal) - springs - springs.T).tocsc()
    solver = scipy.sparse.linalg.splu(system, relax=1, panel_size=1)

    def blur(values: Floats) -> Floats:
        for _ in range(_PASSES):
            values = solver.solve(masses[:, None] * values)
        return values

    middle = xy.mean(axis=0)
    curves = np.zeros_like(xy)
    for _ in range(_REFILLS + 1):
        curves += blur(xy - middle - curves)
    return np.asarray(middle + curves)
