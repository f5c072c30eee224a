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
from ..progress import Progress
from ..space.measure import NOBODY
from ..space.space import Space
from .indexes import index_of
from .queries import MOST_DISTANCES

_GROWTH = 4  # of a list that was too short
_ROUNDING = 1e-9  # relative; on a grid whose spacing is the radius, it must not decide
_LONGEST_BLOCK = 2**17  # objects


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

    def __init__(self, vicinity: Vicinity, progress: Progress, targets: Ints | None = None) -> None:
        self._vicinity = vicinity
        space = vicinity.space
        self._targets = np.arange(len(space), dtype=np.int64) if targets is None else targets
        self._target_or_nobody = np.append(self._targets, NOBODY)
        self._points = vicinity.points()
        self._index = None  # where the space has no means
        if space.has_means:
            points = self._points.take(self._targets, axis=0)
            self._index = index_of(points, space.power, progress.part(0, 0), tight_boxes=False)

    @property
    def order(self) -> Ints:
        """The targets, with near ones together. They are looked up faster in this order."""
        return self._targets if self._index is None else self._targets[self._index.order]

    def ask(
        self, objects: Ints, width: int, answer: Callable[[Lists], Bools], progress: Progress
    ) -> None:
        """Shows `answer` ever longer lists, until it says that one will do or a list is whole."""
        while len(objects):
            width = min(width, len(self._targets))
            still_open = []
            for block in blocks(len(objects), min(MOST_DISTANCES // width, _LONGEST_BLOCK)):
                part = progress.part(block.start / len(objects), block.stop / len(objects))
                part(0)
                lists = self._lists(objects[block], width, part)
                still_open.append(lists.objects[~(answer(lists) | lists.whole)])
            objects = np.concatenate(still_open)
            width *= _GROWTH
            progress = progress.part(1, 1)

    def _lists(self, objects: Ints, width: int, progress: Progress) -> Lists:
        space = self._vicinity.space
        times = self._vicinity.times
        limit = self._vicinity.limit
        if self._index is None:
            found, gaps = space.pairwise.nearest(objects, self._targets, width, limit, progress)
        else:
            # With times, the neighbours fill a cylinder, and the index searches the ball around it.
            bound = limit if times is None else limit * 2 ** (1 / space.power)
            queries = self._points.take(objects, axis=0)
            found, gaps = self._index.nearest(queries, width, bound, progress)
        found = self._target_or_nobody[found]
        whole = (found[:, -1] == NOBODY) | (width == len(self._targets))
        if times is not None:
            rows, places = np.nonzero(found != NOBODY)
            own, others = objects[rows], found[rows, places]
            lengths = gaps[rows, places] if self._index is None else space.paired(own, others)
            near = (lengths < limit) & (np.abs(times[own] - times[others]) <= 1)
            gaps[rows, places] = np.where(near, lengths, np.inf)
            found[np.isinf(gaps)] = NOBODY
        return Lists(objects, found, gaps, whole)


def can_count_rows(vicinity: Vicinity) -> bool:
    return vicinity.space.has_means and vicinity.times is None


def count_rows(vicinity: Vicinity, objects: Ints, enough: float, progress: Progress) -> Ints:
    """How many rows the neighbours of each object stand for. Far quicker than listing them.

    A count may stop once it is `enough`.
    """
    space = vicinity.space
    rows = space.points.repeat(space.counts, axis=0)
    index = index_of(rows, space.power, progress.part(0, 0), leaf_size=64)
    return index.count_within(space.points[objects], vicinity.limit, enough, progress)
