"""What makes FOREL fast: a rolling sphere looks only at the objects that could enter or leave.

The classes are those of measuring to every free object at every step. Two things spare that work:

- A sphere *gathers* the free objects within its radius plus a *leeway*. It asks the KD-tree again
  only when it has rolled so far that others could enter.
- Where it has gathered many, it *splits* them. Those deep inside, the *core*, are summed once.
  Only the thin *shell* around its surface is measured, until it has rolled by the shell's width.

The sizes and costs here were set by trial, and `make bench` guards the speed that they give.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...arraytypes import Array, Bools, Floats, Ints
from ...blocks import blocks
from ...kd_tree import KdTree, kd_tree
from ...progress import Progress
from ...space.space import Space

_LEEWAY = 0.6  # radii, in up to three dimensions
_LEEWAY_IN_MANY_DIMENSIONS = 0.25  # radii; the volume to be gathered grows steeply with it there
_SPLIT_ABOVE = 1500  # gathered objects, above which keeping a shell of them pays
_SHELL = 0.08  # its half-thickness, in radii

# Taking all the free objects is quicker than the tree when few are left, of a layer that is small.
_FEW_FREE = 750
_SMALL_LAYER = 30_000
# The tree is rebuilt once it has returned this many objects that already had a class.
_STALE_HITS = 20_000
_STALE_HITS_PER_FREE_OBJECT = 6
_STARTS_AT_ONCE = 1024  # that are checked for being free in one array step
_UNTHREADED_CELLS = 2000  # of a matrix, below which BLAS uses one thread

# What the steps cost, in the ticks of effort.py.
_TICKS_PER_PASS = 100
_TICKS_PER_OBJECT = 0.05
_TICKS_PER_QUERY = 15
_TICKS_PER_HIT = 0.06
_TICKS_PER_MEASURING = 8
_TICKS_PER_TERM = 0.0015
_TICKS_BETWEEN_REPORTS = 20_000  # of progress


def sphere_tree(points: Floats) -> KdTree:
    """A tree that is quick to build, since a pass may rebuild it several times."""
    return kd_tree(points, leaf_size=32, tight_boxes=False)


def _product(matrix: Floats, vector: Array) -> Floats:
    # BLAS is quickest, and its last bits do not vary where a product is too small for threads.
    product: Floats = (
        matrix.dot(vector) if matrix.size < _UNTHREADED_CELLS else np.einsum("ij,j", matrix, vector)
    )
    return product


class FreeObjects:
    """The objects that have no class yet, and the work that the pass has spent on them."""

    def __init__(self, space: Space, tree: KdTree, progress: Progress) -> None:
        self.mask: Bools = np.ones(len(space), dtype=bool)
        self.ticks = _TICKS_PER_PASS + _TICKS_PER_OBJECT * len(space)
        self.leeway = _LEEWAY if space.points.shape[1] <= 3 else _LEEWAY_IN_MANY_DIMENSIONS
        self._count = len(space)
        self._points = space.points
        self._points_and_weights = np.column_stack((space.points, space.weights))
        self._tree = tree
        self._in_tree: Ints | None = None  # the tree's objects, once it no longer has them all
        self._stale_hits = 0
        self._progress = progress
        self._next_report = 0.0  # in ticks

    def in_order(self, starts: Ints) -> Iterator[int]:
        """The first free object of `starts`, for as long as there is one."""
        for block in blocks(len(starts), _STARTS_AT_ONCE):
            candidates = starts[block]
            for start in candidates[self.mask[candidates]].tolist():
                while self.mask[start]:  # a sphere may roll away from its own start
                    yield start

    def near(self, centre: Floats, reach: float) -> tuple[Ints, Floats]:
        """At least those within reach, and a column for each: its coordinates, then its weight."""
        if self._count <= _FEW_FREE and len(self.mask) < _SMALL_LAYER:
            objects: Ints = self.mask.nonzero()[0]
        else:
            objects = self._query(centre, reach)
        return objects, np.ascontiguousarray(self._points_and_weights.take(objects, axis=0).T)

    def remove(self, objects: Ints) -> None:
        self.mask[objects] = False
        self._count -= len(objects)

    def spend(self, ticks: float) -> None:
        self.ticks += ticks
        if self.ticks > self._next_report:
            self._next_report = self.ticks + _TICKS_BETWEEN_REPORTS
            self._progress(1 - self._count / len(self.mask))

    def _query(self, centre: Floats, reach: float) -> Ints:
        if self._stale_hits > _STALE_HITS_PER_FREE_OBJECT * self._count + _STALE_HITS:
            self._in_tree = np.flatnonzero(self.mask)
            self._tree = sphere_tree(self._points.take(self._in_tree, axis=0))
            self._stale_hits = 0
        hits = self._tree.query_ball_point(centre, reach, return_sorted=False)
        objects: Ints = np.fromiter(hits, np.int64, len(hits))
        if self._in_tree is not None:
            objects = self._in_tree[objects]
        objects = objects[self.mask[objects]]
        self._stale_hits += len(hits) - len(objects)
        self.spend(_TICKS_PER_QUERY + _TICKS_PER_HIT * len(hits))
        return objects


class Sphere:
    """A sphere and the free objects inside it.

    An object is held as its offset x from where it was gathered, which keeps rounding small. With
    its weight w, it has a column in two tables, so that each step is two matrix products:

    - *terms*, (x, |x|²), which give its squared distance to any centre;
    - *moments*, (w x, w), whose sum over the members gives their mean.

    `_terms`, `_moments` and `_inside` cover the shell if there is one, or else all the gathered.
    """

    def __init__(self, free: FreeObjects, radius: float, centre: Floats) -> None:
        self.centre = centre
        self._free = free
        self._radius = radius
        # The leeway must also hold the shell, wherever the sphere has rolled.
        self._roll_before_gathering = radius * (free.leeway - _SHELL)
        self._gather()
        self._split()
        self._inside = self._within_radius()

    def mean(self) -> Floats:
        sums = _product(self._moments, self._inside)
        if self._shell is not None:
            sums += self._core_sums
        return np.asarray(sums[:-1] / sums[-1] + self._gathered_at)

    def members(self) -> Ints:
        if self._shell is None:
            return self._gathered[self._inside]
        return np.append(self._gathered[self._core], self._gathered[self._shell[self._inside]])

    def move_to(self, centre: Floats) -> bool:
        """Moves the sphere, and says whether its members have changed."""
        previous_centre = self.centre
        self.centre = centre
        place = centre.tolist()  # for one point, math is quicker than numpy
        if math.dist(place, self._split_at) <= self._roll_before_splitting:
            was_inside = self._inside
            self._inside = self._within_radius()
            return was_inside.tobytes() != self._inside.tobytes()  # the quickest comparison

        previous_members = np.sort(self.members())
        if math.dist(place, self._gathered_at.tolist()) > self._roll_before_gathering:
            self._gather()
        self._split()
        self._inside = self._within_radius()
        members = self.members()
        if len(members) == 0:  # a radius so small that the rounded mean misses them all
            self.move_to(previous_centre)
            return False
        return not np.array_equal(previous_members, np.sort(members))

    def _gather(self) -> None:
        reach = self._radius * (1 + self._free.leeway) * (1 + 1e-9)  # more, for rounding
        self._gathered, table = self._free.near(self.centre, reach)
        self._gathered_at = self.centre
        # To spare a copy, the table is changed in place: from (point, w) to (x, w) to (x, |x|²).
        offsets = table[:-1]
        weights = table[-1]
        offsets -= self.centre[:, None]
        self._gathered_moments = table * weights
        self._gathered_moments[-1] = weights
        table[-1] = np.einsum("ij,ij->j", offsets, offsets)
        self._gathered_terms = table

    def _split(self) -> None:
        """Chooses the objects to measure at each step: all the gathered, or of many the shell."""
        self._split_at = self.centre.tolist()
        self._terms = self._gathered_terms
        self._moments = self._gathered_moments
        self._shell: Ints | None = None
        if len(self._gathered) <= _SPLIT_ABOVE:
            self._roll_before_splitting = self._roll_before_gathering
            return
        self._roll_before_splitting = self._radius * _SHELL * (1 - 1e-6)  # less, for rounding
        own_parts, common_part = self._squared_distances()
        self._core = own_parts < (self._radius * (1 - _SHELL)) ** 2 - common_part
        core_or_shell = own_parts <= (self._radius * (1 + _SHELL)) ** 2 - common_part
        self._shell = np.flatnonzero(core_or_shell & ~self._core)
        self._core_sums = _product(self._moments, self._core)
        self._terms = self._terms.take(self._shell, axis=1)
        self._moments = self._moments.take(self._shell, axis=1)

    def _within_radius(self) -> Bools:
        own_parts, common_part = self._squared_distances()
        return own_parts <= self._radius * self._radius - common_part

    def _squared_distances(self) -> tuple[Floats, float]:
        """To the centre c, in two parts: each object's own |x|² - 2 x·c, and the common |c|²."""
        self._free.spend(_TICKS_PER_MEASURING + _TICKS_PER_TERM * self._terms.size)
        offset = (self.centre - self._gathered_at).tolist()
        factors = [-2 * part for part in offset] + [1.0]
        return _product(self._terms.T, np.array(factors)), math.hypot(*offset) ** 2
