"""MacQueen's clustering with two thresholds.

The first objects of a random order are the first centres. Each further object joins its nearest
centre if that is within the joining distance, and the centre moves to its class's new mean;
otherwise the object starts a class. Centres closer than the merging distance merge at once.
"""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...effort import Budget, Effort
from ...pointers import chain_ends
from ...progress import Progress
from ...space.partition import Partition
from ...space.scatter import squared_errors
from ...space.space import Space, squared_lengths
from ...text import tr
from .centre_list import CentreList
from .moving_centres import (
    MOST_GRID_AXES,
    CentreGrid,
    MovingCentre,
    Point,
    absorber_in,
    as_points,
    coordinates,
    distance_in,
)

# These were set by trial, and `make bench` guards the speed that they give.
_BUDGET: Budget = {0: 15_000}  # the same for any layer, so that only small ones get restarts
_TICKS_PER_PASS = 750
_TICKS_PER_COORDINATE = 0.5
_LEASH = 0.2  # of the joining distance: how far a centre may stray from where it was filed
_LEASH_AXES = 4  # with more axes the leash is shorter
_BLOCK_FOR_GRID = 4096  # objects between two reports of progress
_BLOCK_FOR_LIST = 256  # the same with many axes, where each object takes longer

_SAME_ERROR = 1e-9  # a pass that gains a smaller share differs by rounding alone
_NEVER_JOIN = -1.0  # a joining distance that no centre is within


def two_threshold(
    space: Space,
    *,
    starts: int,
    join: float | None,
    merge: float | None,
    effort: Effort,
    seed: int,
    progress: Progress,
) -> Partition:
    """The pass with the least sum of squares. Distances that are None follow from the data.

    The first `starts` objects each start a class, however near they are to a centre.
    """
    if len(space) == 1:
        return Partition(np.zeros(1, dtype=np.int64), space.points, 0.0)
    if join is None:
        join = max(_spread(space), 2 * (merge or 0))
        message = tr("No joining distance was given, so the tool chose {distance:.10g}.")
        progress.info(message.format(distance=float(space.outward(join))))
    if merge is None:
        merge = join / 2
    pass_ticks = _TICKS_PER_PASS + _TICKS_PER_COORDINATE * space.points.size
    passes = effort.runs(_BUDGET, len(space), pass_ticks)
    rng = np.random.default_rng(seed)
    least_error = math.inf
    for number in range(passes):
        order = rng.permutation(len(space))
        labels, centres = _Pass(space, join, merge).run(
            order, starts, progress.step(number, passes)
        )
        error = float(squared_errors(space, labels, centres).sum())
        if number == 0 or error < least_error * (1 - _SAME_ERROR):
            best = Partition(labels, centres, error)
            least_error = error
    return best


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
        self.space = space
        self.join = join
        self.merge = merge
        axes = space.points.shape[1]
        # With more axes, more centres are nearly as near as the nearest, and a leash blurs them.
        self.leash = _LEASH * join * math.sqrt(min(_LEASH_AXES / axes, 1))
        rounding = 1e-12 * (join + float(np.abs(space.points).max()))
        # The index must show the centres that a point could join, and those that a centre could
        # soon merge with, even if they have strayed from where they were filed.
        self.index: CentreGrid | CentreList
        if axes <= MOST_GRID_AXES:
            reach = max(join, merge + self.leash) + self.leash + rounding
            self.index = CentreGrid(space.points, reach)
        else:
            self.index = CentreList(space.points, join, merge, self.leash + rounding)
        self.distance = distance_in(space)
        self.absorb = absorber_in(space)
        self.centres: list[MovingCentre] = []
        self.merged_into: list[int] = []  # for each class, another's number or its own

    def run(self, order: Ints, starts: int, progress: Progress) -> tuple[Ints, Floats]:
        """The labels and the centres."""
        space = self.space
        length = _BLOCK_FOR_GRID if space.points.shape[1] <= MOST_GRID_AXES else _BLOCK_FOR_LIST
        numbers = self._classify(order[:starts], _NEVER_JOIN, length, progress.part(0, 0))
        numbers += self._classify(order[starts:], self.join, length, progress)
        survivors, classes = np.unique(chain_ends(np.array(self.merged_into)), return_inverse=True)
        labels = np.empty(len(order), dtype=np.int64)
        labels[order] = classes[numbers]
        centres = [coordinates(self.centres[number].at) for number in survivors.tolist()]
        return labels, np.array(centres)

    def _classify(self, objects: Ints, join: float, length: int, progress: Progress) -> list[int]:
        numbers = []
        for block in blocks(len(objects), length, progress):
            points = self.space.points.take(objects[block], axis=0)
            numbers += self._take(points, self.space.weights[objects[block]], join)
        return numbers

    def _take(self, points: Floats, weights: Floats, join: float) -> list[int]:
        """The class that each point joins or starts."""
        # This loop is most of the time, and local names are quicker than attributes.
        distance = self.distance
        absorb = self.absorb
        in_plane = points.shape[1] == 2
        numbers = []
        for point, total, weight, near in zip(
            as_points(points),
            as_points(points * weights[:, None]),
            weights.tolist(),
            self.index.near_each(points),
            strict=True,
        ):
            nearest = None
            least_gap = join
            for centre in near:
                # In the plane, abs spares a call.
                gap = abs(point - centre.at) if in_plane else distance(point, centre.at)
                if gap > least_gap:
                    continue
                # Of centres that are equally near, the oldest wins.
                if nearest is None or gap < least_gap or centre.number < nearest.number:
                    nearest = centre
                    least_gap = gap
            if nearest is None:
                nearest = self._start(point, total, weight)
            else:
                absorb(nearest, total, weight)
                if distance(nearest.at, nearest.anchor) >= nearest.room:
                    self._review(nearest)
            numbers.append(nearest.number)
        return numbers

    def _start(self, point: Point, total: Point, weight: float) -> MovingCentre:
        centre = MovingCentre(len(self.centres), point, total, weight)
        self.centres.append(centre)
        self.merged_into.append(centre.number)
        self.index.file(centre)
        self._review(centre)
        return centre

    def _review(self, centre: MovingCentre) -> None:
        """Merges the centre while another is too near, and gives it new room."""
        neighbours = self._neighbours(centre)
        while neighbours:
            gap, _, nearest = min(neighbours)
            if gap >= self.merge:
                break
            centre = self._merged(centre, nearest)
            neighbours = self._neighbours(centre)

        room = self.leash - self.distance(centre.at, centre.filed_at)
        if room < self.leash / 3:  # with so little, it would soon be reviewed again
            self.index.file(centre)
            room = self.leash
        # Two neighbours each get half of the way that is left until they would merge.
        for gap, _, other in neighbours:
            half = (gap - self.merge) * 0.499  # a little less, for rounding
            room = min(room, half)
            other.room = min(other.room - self.distance(other.at, other.anchor), half)
            other.anchor = other.at
        centre.anchor = centre.at
        centre.room = room

    def _neighbours(self, centre: MovingCentre) -> list[tuple[float, int, MovingCentre]]:
        """The centres that could come too near it, each after its gap and number, to sort by."""
        distance = self.distance
        # This centre may move by one leash, and another from one end of its own to the other.
        limit = self.merge + 3 * self.leash
        neighbours = []
        for other in self.index.near(centre.at):
            gap = distance(centre.at, other.at)
            if gap < limit and other is not centre:
                neighbours.append((gap, other.number, other))
        return neighbours

    def _merged(self, one: MovingCentre, other: MovingCentre) -> MovingCentre:
        """The older of the two, which absorbs the younger."""
        older, younger = sorted((one, other), key=lambda centre: centre.number)
        self.absorb(older, younger.total, younger.weight)
        self.index.remove(younger)
        self.merged_into[younger.number] = older.number
        return older
