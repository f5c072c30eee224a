"""Which objects lie within a distance of each object, and optionally within a time of it.

An object may have many thousands, so they are never all held. Each object gets a short list of its
nearest, and a longer one only while the question about it is still open.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..blocks import blocks
from ..kd_tree import KdTree, kd_tree
from ..progress import Progress
from ..space.measure import NOBODY
from ..space.space import Space
from .queries import MOST_DISTANCES, query_blocks, workers_for

_GROWTH = 4  # of a list that was too short
_ROUNDING = 1e-9  # relative; on a grid whose spacing is the radius, it must not decide
_LONGEST_COUNTED = 2**13  # objects between checks for a cancel


@dataclass(frozen=True)
class Vicinity:
    """Two objects are neighbours if they are within `radius`, and their `times` within 1."""

    space: Space
    radius: float = math.inf
    times: Floats | None = None  # in windows

    @property
    def limit(self) -> float:
        """Neighbours are nearer than this."""
        return self.radius * (1 + _ROUNDING)

    def take(self, objects: Ints) -> Vicinity:
        times = None if self.times is None else self.times[objects]
        return replace(self, space=self.space.take(objects), times=times)

    def points(self) -> Floats:
        """With time as a last axis, on which a window is as long as the radius."""
        if self.times is None:
            return self.space.points
        return np.column_stack((self.space.points, self.times * self.radius))

    def table(self, first: Ints, second: Ints) -> Floats:
        """From each of `first` to each of `second`; infinity where they are no neighbours."""
        gaps = self.space.between(first, second)
        near = gaps < self.limit
        if self.times is not None:
            near &= np.abs(self.times[first, None] - self.times[second]) <= 1
        return np.where(near, gaps, np.inf)


@dataclass(frozen=True)
class Lists:
    """Some neighbours of each of `objects`. Without times they are the nearest, in order."""

    objects: Ints
    found: Ints  # objects x width, with NOBODY in the empty places
    gaps: Floats  # their distances, or infinity
    whole: Bools  # whether the list has all the neighbours


class VicinitySearch:
    """Looks for neighbours among `targets`, or among all objects. An object is its own."""

    def __init__(self, vicinity: Vicinity, targets: Ints | None = None) -> None:
        self._vicinity = vicinity
        space = vicinity.space
        self._targets = np.arange(len(space), dtype=np.int64) if targets is None else targets
        self._target_or_nobody = np.append(self._targets, NOBODY)
        self._points = vicinity.points()
        self._tree: KdTree = None  # where the space has no means
        if space.has_means:
            self._tree = kd_tree(self._points.take(self._targets, axis=0), tight_boxes=False)

    @property
    def order(self) -> Ints:
        """The targets, with near ones together. They are looked up faster in this order."""
        return self._targets if self._tree is None else self._targets[self._tree.indices]

    def ask(
        self, objects: Ints, width: int, answer: Callable[[Lists], Bools], progress: Progress
    ) -> None:
        """Shows `answer` ever longer lists, until it says that one will do or a list is whole."""
        while len(objects):
            width = min(width, len(self._targets))
            still_open = []
            for block in self._blocks(objects, width):
                done = block.start / len(objects)
                progress(done)
                lists = self._lists(objects[block], width, progress.part(done, done))
                still_open.append(lists.objects[~(answer(lists) | lists.whole)])
            objects = np.concatenate(still_open)
            width *= _GROWTH
            progress = progress.part(1, 1)

    def _blocks(self, objects: Ints, width: int) -> list[slice]:
        if self._tree is None:
            return list(blocks(len(objects), MOST_DISTANCES // width))
        quick = next(query_blocks(self._points, len(self._targets), Progress())).stop
        return list(blocks(len(objects), min(quick, MOST_DISTANCES // width)))

    def _lists(self, objects: Ints, width: int, progress: Progress) -> Lists:
        space = self._vicinity.space
        times = self._vicinity.times
        limit = self._vicinity.limit
        if self._tree is None:
            found, gaps = space.pairwise.nearest(objects, self._targets, width, limit, progress)
        else:
            # With times, the neighbours fill a cylinder, and the tree searches the ball around it.
            bound = limit if times is None else limit * 2 ** (1 / space.power)
            queries = self._points.take(objects, axis=0)
            workers = workers_for(queries)
            gaps, found = self._tree.query(
                queries, width, p=space.power, distance_upper_bound=bound, workers=workers
            )
        gaps = gaps.reshape(len(objects), width)
        found = self._target_or_nobody[found.reshape(gaps.shape)]
        whole = (found[:, -1] == NOBODY) | (width == len(self._targets))
        if times is not None:
            rows, places = np.nonzero(found != NOBODY)
            own, others = objects[rows], found[rows, places]
            lengths = gaps[rows, places] if self._tree is None else space.paired(own, others)
            near = (lengths < limit) & (np.abs(times[own] - times[others]) <= 1)
            gaps[rows, places] = np.where(near, lengths, np.inf)
            found[np.isinf(gaps)] = NOBODY
        return Lists(objects, found, gaps, whole)


def can_count_rows(vicinity: Vicinity) -> bool:
    return vicinity.space.has_means and vicinity.times is None


def count_rows(vicinity: Vicinity, objects: Ints, progress: Progress) -> Ints:
    """How many rows the neighbours of each object stand for. Far quicker than listing them."""
    space = vicinity.space
    tree = kd_tree(space.points.repeat(space.counts, axis=0), leaf_size=64)
    counts = np.empty(len(objects), dtype=np.int64)
    for block in blocks(len(objects), _LONGEST_COUNTED, progress):
        queries = space.points[objects[block]]
        counts[block] = tree.query_ball_point(
            queries, vicinity.limit, p=space.power, workers=-1, return_length=True
        )
    return counts
