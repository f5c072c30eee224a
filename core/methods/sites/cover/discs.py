"""The few places among which some best cover from anywhere has all its sites.

Draw a circle of the radius around each feature. The circles cut the ground into cells, and all
places in a cell cover the same features. Crossing into a circle only adds a feature, so the cells
that matter are those that lie inside every circle on their border. This refines Church's circle
intersection points, of which it keeps fewer than a tenth.
"""

from __future__ import annotations

import numpy as np

from ....arraytypes import Bools, Floats, Ints
from ....blocks import blocks
from ....geo.ellipsoid import Ellipsoid
from ....kd_tree import kd_tree
from ....progress import Progress
from ....space.space import class_means, squared_lengths

_CIRCLES_AT_A_TIME = 256
_SURFACE_STEPS = 5  # each brings a crossing over a hundred times nearer to the ellipsoid


def best_places(
    points: Floats, radius: float, surface: Ellipsoid | None, progress: Progress
) -> Floats:
    """A place in each such cell. `points` are in a plane, or on `surface` with a chord as radius.

    A circle that meets no other gives none: its feature's own place serves.
    """
    tree = kd_tree(points)
    found = []
    for part in blocks(len(points), _CIRCLES_AT_A_TIME, progress):
        near = kd_tree(points[part]).sparse_distance_matrix(tree, 2 * radius, output_type="ndarray")
        near = near[near["v"] > 0]
        keys = np.sort((near["i"].astype(np.int64) + part.start) * len(points) + near["j"])
        circles, others = np.divmod(keys, len(points))
        found.append(_inner_arcs(points, circles, others, radius, surface))
    circles, entered, left, corners = (np.concatenate(each) for each in zip(*found, strict=True))
    if len(circles) == 0:
        return points[:0]
    # Where an arc leaves a circle, the cell's border goes on along that circle.
    keys = circles * len(points) + entered
    order = np.argsort(keys, kind="stable")
    wanted = left * len(points) + circles
    following = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    on_border, firsts = _cycles(np.where(keys[following] == wanted, following, len(keys)))
    borders, cells = np.unique(firsts[on_border], return_inverse=True)
    if len(borders) == 0:
        return points[:0]
    # The cells are convex, so the mean of the corners is inside.
    places = class_means(corners[on_border], np.ones(len(cells)), cells, len(borders))
    return places if surface is None else surface.settle(places)


def _inner_arcs(
    points: Floats, circles: Ints, others: Ints, radius: float, surface: Ellipsoid | None
) -> tuple[Ints, Ints, Ints, Floats]:
    """The arcs that, going anticlockwise, start by entering a circle and end by leaving one.

    For each: its own circle, the one entered, the one left, and the point at which it starts.
    """
    circles = np.tile(circles, 2)
    others = np.tile(others, 2)
    entering = np.arange(len(circles)) < len(circles) // 2
    centres = points[circles]
    to_left = np.where(entering, -1.0, 1.0)
    if surface is None:
        spokes, real = _crossings_in_plane(points[others] - centres, to_left, radius)
        angles = _pseudo_angles(spokes[:, 0], spokes[:, 1])
    else:
        spokes, real = _crossings_on_globe(centres, points[others], to_left, radius, surface)
        angles = _bearings(centres, spokes)
    order = np.flatnonzero(real)
    order = order[np.lexsort((angles[order], circles[order]))]
    on_circle = circles[order]
    after = np.arange(1, len(order) + 1)
    last = np.flatnonzero(np.diff(on_circle, append=-1))
    after[last] = np.searchsorted(on_circle, on_circle[last])
    inner = entering[order] & ~entering[order[after]]
    starts = order[inner]
    ends = order[after[inner]]
    return circles[starts], others[starts], others[ends], centres[starts] + spokes[starts]


def _crossings_in_plane(offsets: Floats, to_left: Floats, radius: float) -> tuple[Floats, Bools]:
    """From a circle's centre to where it crosses one at `offsets`, and whether it does."""
    squared = radius * radius / squared_lengths(offsets) - 0.25
    aside = to_left * np.sqrt(np.maximum(squared, 0))
    return offsets / 2 + aside[:, None] * offsets[:, ::-1] * (-1, 1), squared > 0


def _crossings_on_globe(
    centres: Floats, others: Floats, to_left: Floats, radius: float, surface: Ellipsoid
) -> tuple[Floats, Bools]:
    """The same on an ellipsoid. Two spheres meet in a ring, which pierces the surface twice."""
    offsets = others - centres
    middles = centres + offsets / 2
    ring_squared = radius * radius - squared_lengths(offsets) / 4
    left = _unit(np.cross(middles, offsets))
    up = _unit(np.cross(offsets, left))
    height = np.einsum("ij,ij->i", middles, up)
    ring_level = squared_lengths(middles) + ring_squared
    crossings = middles
    for _ in range(_SURFACE_STEPS):
        # Exact on the sphere that passes through the surface under the last estimate.
        rise = (squared_lengths(surface.settle(crossings)) - ring_level) / (2 * height)
        squared = ring_squared - rise * rise
        aside = to_left * np.sqrt(np.maximum(squared, 0))
        crossings = middles + rise[:, None] * up + aside[:, None] * left
    return crossings - centres, squared > 0


def _bearings(centres: Floats, spokes: Floats) -> Floats:
    """Pseudo-angles of spokes around the vertical of their centres, anticlockwise from above."""
    axes = np.eye(3)[np.abs(centres).argmin(axis=1)]  # never the vertical itself
    first = _unit(np.cross(axes, centres))
    second = _unit(np.cross(centres, first))
    return _pseudo_angles(
        np.einsum("ij,ij->i", spokes, first), np.einsum("ij,ij->i", spokes, second)
    )


def _pseudo_angles(x: Floats, y: Floats) -> Floats:
    """Numbers in the order of the angles. The last bits of arctan2 vary with the system."""
    slope = y / (np.abs(x) + np.abs(y))
    return np.asarray(np.where(x >= 0, slope, 2 - slope))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(squared_lengths(vectors))[:, None])


def _cycles(following: Ints) -> tuple[Bools, Ints]:
    """Which arcs lie on a closed border, and the first arc of each one's border.

    `following` is the next arc, or the number of arcs where there is none.
    """
    end = len(following)
    following = np.append(following, end)
    firsts = np.arange(end + 1, dtype=np.int64)
    for _ in range(end.bit_length()):  # each pass doubles the stretch that has been seen
        firsts = np.minimum(firsts, firsts[following])
        following = following[following]
    return following[:end] != end, firsts[:end]
