"""MacQueen's clustering with two thresholds.

The first objects of a random order are the first centres. Each further object joins its nearest
centre if that is within the joining distance, and the centre moves to its class's new mean;
otherwise the object starts a class. Centres closer than the merging distance merge at once.
"""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...space.partition import Partition
from ...space.space import Space, squared_lengths
from ...text import tr
from .moving_centres import (
    Centre,
    Point,
    absorber_in,
    as_points,
    coordinates,
    distance_in,
    index_for,
)

_LEASH = 0.2  # of the joining distance: how far a centre may stray from where it was filed


def two_threshold(
    space: Space,
    starts: int,
    join: float | None,
    merge: float | None,
    restarts: int | None,
    seed: int,
    progress: Progress,
    share: float = 1.0,
) -> Partition:
    """The run with the least sum of squares. Distances that are None follow from the data."""
    if len(space) == 1:
        return Partition(np.zeros(1, dtype=np.int64), space.points, 0.0)
    if join is None:
        join = max(_spread(space), 2 * (merge or 0))
        message = tr("No joining distance was given, so the tool chose {distance:.10g}.")
        progress.info(message.format(distance=float(space.outward(join))))
    merge = join / 2 if merge is None else merge
    restarts = restarts or max(int(share * 30_000 / (space.points.size + 1500)), 1)
    rng, best = np.random.default_rng(seed), None
    for restart in range(restarts):
        order = rng.permutation(len(space))
        run = _Pass(space, join, merge).run(order, starts, progress.step(restart, restarts))
        if best is None or (run.criterion or 0) < (best.criterion or 0) * (1 - 1e-9):
            best = run
    return best or run


def _spread(space: Space) -> float:
    """The root mean square distance to the mean."""
    offsets = space.points - np.average(space.points, axis=0, weights=space.weights)
    return math.sqrt(np.average(squared_lengths(offsets), weights=space.weights))


class _Pass:
    """One pass over the objects.

    Each centre has room to move in which it can neither come too near another centre nor stray
    beyond the leash. Only when it leaves that room are its neighbours looked at.
    """

    def __init__(self, space: Space, join: float, merge: float) -> None:
        self.space, self.join, self.merge = space, join, merge
        self.leash = _LEASH * join
        rounding = 1e-12 * (join + float(np.abs(space.points).max()))
        reach = max(join, merge + self.leash) + self.leash + rounding
        self.index = index_for(space.points, reach)
        self.distance, self.absorb = distance_in(space), absorber_in(space)
        self.centres: list[Centre] = []
        self.heirs: list[int] = []  # the class that each has merged into, or itself

    def run(self, order: Ints, starts: int, progress: Progress) -> Partition:
        space, numbers = self.space, []
        block = 4096 if space.points.shape[1] <= 3 else 256
        edges = sorted({*range(0, len(order), block), min(starts, len(order))})
        for start, objects in zip(edges, np.split(order, edges[1:]), strict=True):
            progress(start / len(order))
            points, weights = space.points.take(objects, axis=0), space.weights[objects]
            numbers += self._take(points, weights, self.join if start >= starts else -1.0)
        heirs = np.array(self.heirs)
        while (heirs[heirs] != heirs).any():
            heirs = heirs[heirs]
        living, classes = np.unique(heirs, return_inverse=True)
        labels = np.empty(len(order), dtype=np.int64)
        labels[order] = classes[numbers]
        centres = np.array([coordinates(self.centres[number].at) for number in living.tolist()])
        error = (squared_lengths(space.points - centres.take(labels, axis=0)) * space.weights).sum()
        return Partition(labels, centres, float(error))

    def _take(self, points: Floats, weights: Floats, join: float) -> list[int]:
        """The class that each point joins or starts."""
        dist, absorb, flat, numbers = self.distance, self.absorb, points.shape[1] == 2, []
        for point, total, weight, near in zip(
            as_points(points),
            as_points(points * weights[:, None]),
            weights.tolist(),
            self.index.near_each(points),
            strict=True,
        ):
            nearest, least = None, join
            for centre in near:
                gap = abs(point - centre.at) if flat else dist(point, centre.at)  # spares a call
                if gap <= least and (gap < least or not nearest or centre.number < nearest.number):
                    nearest, least = centre, gap
            if nearest is None:
                nearest = self._start(point, total, weight)
            else:
                absorb(nearest, total, weight)
                if dist(nearest.at, nearest.anchor) >= nearest.room:
                    self._review(nearest)
            numbers.append(nearest.number)
        return numbers

    def _start(self, point: Point, total: Point, weight: float) -> Centre:
        centre = Centre(len(self.centres), point, total, weight)
        self.centres.append(centre)
        self.heirs.append(centre.number)
        self.index.file(centre)
        self._review(centre)
        return centre

    def _review(self, centre: Centre) -> None:
        """Merges the centre while another is too near, and gives it new room."""
        dist, merge, leash = self.distance, self.merge, self.leash
        while True:
            close = [
                (gap, other.number, other)
                for other in self.index.near(centre.at)
                if (gap := dist(centre.at, other.at)) < merge + 3 * leash and other is not centre
            ]
            if not close or (nearest := min(close))[0] >= merge:
                break
            centre, younger = sorted((centre, nearest[2]), key=lambda either: either.number)
            self.absorb(centre, younger.total, younger.weight)
            self.index.remove(younger)
            self.heirs[younger.number] = centre.number
        room = leash - dist(centre.at, centre.filed_at)
        if room < leash / 3:
            self.index.file(centre)
            room = leash
        for gap, _, other in close:
            half = (gap - merge) * 0.499  # a little less, for rounding
            room = min(room, half)
            other.room = min(other.room - dist(other.at, other.anchor), half)
            other.anchor = other.at
        centre.anchor, centre.room = centre.at, room
