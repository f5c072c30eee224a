"""What makes FOREL fast: a rolling sphere looks only at the objects that could enter or leave."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from ...arraytypes import Array, Bools, Floats, Ints
from ...progress import Progress
from ...space.space import Space

Tree = Any  # scipy's cKDTree

_CROWD = 1500  # with more objects nearby than this, keeping a thin shell of them pays
_SHELL = 0.08  # its half-thickness, in radii


def tree_of(points: Floats) -> Tree:
    return scipy.spatial.cKDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)


def _product(matrix: Floats, vector: Array) -> Floats:
    # BLAS is quickest, and its last bits do not vary where a product is too small for threads.
    product: Floats = (
        matrix.dot(vector) if matrix.size < 2000 else np.einsum("ij,j", matrix, vector)
    )
    return product


class Pool:
    """The objects that have no class yet."""

    def __init__(self, space: Space, tree: Tree, progress: Progress) -> None:
        self.free: Bools = np.ones(len(space), dtype=bool)
        self.work = 100 + 0.05 * len(space)
        self._points, self._progress = space.points, progress
        self._rows = np.column_stack((space.points, space.weights))
        self._tree, self._left, self._wasted, self._due = tree, len(space), 0, 0.0
        self._indexed: Ints | None = None  # the tree's objects, once it no longer has them all
        # How far a sphere may roll, in radii, before the tree is asked again. The volume to be
        # fetched grows steeply with it in many dimensions.
        self.leeway = 0.6 if space.points.shape[1] <= 3 else 0.25

    def free_among(self, starts: Ints) -> Iterator[int]:
        """The first free object of `starts`, for as long as there is one."""
        for at in range(0, len(starts), 1024):
            block = starts[at : at + 1024]
            for start in block[self.free[block]].tolist():
                while self.free[start]:  # a sphere may roll away from its own start
                    yield start

    def near(self, centre: Floats, reach: float) -> tuple[Ints, Floats]:
        """The free objects within reach: their coordinates, and under those their weights."""
        if self._left <= _CROWD // 2 and len(self.free) < 20 * _CROWD:
            objects: Ints = self.free.nonzero()[0]
        else:
            if self._wasted > 6 * self._left + 20_000:  # the tree mostly finds taken objects
                self._indexed, self._wasted = np.flatnonzero(self.free), 0
                self._tree = tree_of(self._points.take(self._indexed, axis=0))
            found = self._tree.query_ball_point(centre, reach, return_sorted=False)
            objects = np.fromiter(found, np.int64, len(found))
            if self._indexed is not None:
                objects = self._indexed[objects]
            objects = objects[self.free[objects]]
            self._wasted += len(found) - len(objects)
            self.spend(15 + 0.06 * len(found))
        return objects, np.ascontiguousarray(self._rows.take(objects, axis=0).T)

    def remove(self, objects: Ints) -> None:
        self.free[objects] = False
        self._left -= len(objects)

    def spend(self, work: float) -> None:
        self.work += work
        if self.work > self._due:
            self._due = self.work + 20_000
            self._progress(1 - self._left / len(self.free))


class Sphere:
    """A sphere and the free objects inside it.

    It keeps the objects near it, and of many only the shell around its surface, with the sums
    of the core inside that. They are held as offsets from an anchor, which keeps rounding small.
    """

    def __init__(self, pool: Pool, radius: float, centre: Floats) -> None:
        self._pool, self._radius, self.centre = pool, radius, centre
        self._gather()
        self._inside = self._test()

    def mean(self) -> Floats:
        sums = _product(self._moments, self._inside)
        if self._shell is not None:
            sums += self._core_sums
        return np.asarray(sums[:-1] / sums[-1] + self._anchor)

    def members(self) -> Ints:
        if self._shell is None:
            return self._near[self._inside]
        return np.append(self._near[self._core], self._near[self._shell[self._inside]])

    def move_to(self, centre: Floats) -> bool:
        """Whether the set inside has changed."""
        earlier, self.centre, place = self.centre, centre, centre.tolist()
        if math.dist(place, self._focus) <= self._freedom:
            before, self._inside = self._inside, self._test()
            return before.tobytes() != self._inside.tobytes()
        held = np.sort(self.members())
        if math.dist(place, self._anchor.tolist()) > self._radius * (self._pool.leeway - _SHELL):
            self._gather()
        else:
            self._split()
        self._inside = self._test()
        if len(self.members()) == 0:  # a radius so small that the rounded mean misses them all
            self.move_to(earlier)
            return False
        return not np.array_equal(held, np.sort(self.members()))

    def _gather(self) -> None:
        reach = self._radius * (1 + self._pool.leeway) * (1 + 1e-9)
        self._near, rows = self._pool.near(self.centre, reach)
        self._anchor, offsets = self.centre, rows[:-1]
        offsets -= self.centre[:, None]
        # The last rows are the weights, and the squared lengths of the offsets.
        self._near_moments = rows * rows[-1]
        self._near_moments[-1] = rows[-1]
        rows[-1] = np.einsum("ij,ij->j", offsets, offsets)
        self._near_terms = rows
        self._split()

    def _split(self) -> None:
        self._terms, self._moments = self._near_terms, self._near_moments
        self._shell: Ints | None = None
        self._focus = self.centre.tolist()
        self._freedom = self._radius * (self._pool.leeway - _SHELL)
        if len(self._near) > _CROWD:
            self._freedom = self._radius * _SHELL * (1 - 1e-6)
            squares, shift = self._measure()
            self._core = squares < (self._radius * (1 - _SHELL)) ** 2 - shift
            within = squares <= (self._radius * (1 + _SHELL)) ** 2 - shift
            self._shell = np.flatnonzero(within ^ self._core)
            self._core_sums = _product(self._moments, self._core)
            self._terms = self._terms.take(self._shell, axis=1)
            self._moments = self._moments.take(self._shell, axis=1)

    def _test(self) -> Bools:
        squares, shift = self._measure()
        return squares <= self._radius * self._radius - shift

    def _measure(self) -> tuple[Floats, float]:
        """Squared distances to the centre c, in two parts: |x|² - 2 x·c, and |c|²."""
        self._pool.spend(8 + 0.0015 * self._terms.size)
        offset = (self.centre - self._anchor).tolist()
        factors = [-2 * part for part in offset] + [1.0]
        return _product(self._terms.T, np.array(factors)), math.hypot(*offset) ** 2
