"""Lloyd's iteration: objects go to the nearest centre, and centres to their objects' mean.

Neither step can raise the error, the weighted sum of squared distances to the centres. Most of the
measuring is skipped: an object's *lead* is how much nearer its own centre is than the next, and it
cannot change class until the centres have drifted by that much.

Where classes touch, the plain iteration creeps along for hundreds of steps. So until the gains
become negligible, the centres overshoot their means and keep part of their last move (Polyak's
heavy ball, with O'Donoghue and Candès's restart).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..search.centres import Screen
from ..space.scatter import squared_errors
from ..space.space import Space, class_sums, squared_lengths

_OVERSHOOT = 1.6  # times the way to the mean; anything under 2 still lowers the error
_STEPS_TO_HALF_MOMENTUM = 3
_MOST_MOMENTUM = 0.9  # the share of its last move that a centre keeps
_MOST_STEPS = 1000

# These were set by trial, and `make bench` guards the speed that they give.
_FEWEST_FOR_LEADS = 60_000  # objects x classes x axes; with fewer, measuring all is quicker
_FEWEST_FOR_UPDATES = 5000  # objects; with fewer, summing afresh is as quick as updating
_MOST_MOVED_FOR_UPDATES = 1 / 8  # of the objects, likewise
_LIGHTEST_CLASS = 1e-6  # of the heaviest: below it, an updated sum may be mostly rounding
_BLOCK = 2**16  # coordinates; they should stay in the processor's cache
_WORK_PER_MOVE = 20  # what a step costs of `spare_work`, for each object that changes class
_OBJECTS_PER_WORK = 50  # and for checking the leads of all


@dataclass(frozen=True)
class LloydFit:
    """Each label is the nearest of the centres."""

    centres: Floats
    labels: Ints
    error: float


class _ClassTotals:
    """Each class's weighted sum of points, its mass (sum of weights) and its number of objects."""

    def __init__(self, space: Space, labels: Ints, count: int) -> None:
        self._space = space
        self._count = count
        self.recount(labels)

    def recount(self, labels: Ints) -> None:
        """Sums made afresh shed the rounding of the updates."""
        weights = self._space.weights
        self.sums = class_sums(self._space.points, weights, labels, self._count)
        self.masses = np.asarray(np.bincount(labels, weights, self._count), dtype=float)
        self.sizes = np.bincount(labels, minlength=self._count)

    def update(self, labels: Ints, moved: Ints, old_classes: Ints) -> None:
        """Follows the objects that have moved from `old_classes` to those in `labels`."""
        points = self._space.points.take(moved, axis=0)
        weights = self._space.weights[moved]
        for direction, classes in ((1, labels[moved]), (-1, old_classes)):
            self.sums += direction * class_sums(points, weights, classes, self._count)
            self.masses += direction * np.bincount(classes, weights, self._count)
            self.sizes += direction * np.bincount(classes, minlength=self._count)
        if self.masses.min() < _LIGHTEST_CLASS * self.masses.max():
            self.recount(labels)


class _Momentum:
    """Lengthens the moves of the centres for as long as they keep their direction."""

    def __init__(self) -> None:
        self._last_move: Floats | None = None
        self._steps = 0

    def stop(self) -> None:
        self._last_move = None

    def longer_move(self, to_means: Floats, masses: Floats) -> Floats | None:
        """None at first, and after a move that went too far: the means are then the best guess."""
        last = self._last_move
        if last is None or np.einsum("ij,ij,i->", last, to_means, masses) <= 0:
            self._last_move = to_means
            self._steps = 0
            return None
        kept = min(self._steps / (self._steps + _STEPS_TO_HALF_MOMENTUM), _MOST_MOMENTUM)
        self._last_move = _OVERSHOOT * to_means + kept * last
        self._steps += 1
        return self._last_move


class Lloyd:
    """Prepares the objects once, for any number of runs."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._screen = Screen(space.points)

    def run(
        self,
        centres: Floats,
        tolerance: float,
        progress: Progress,
        spare_work: float = 0,
        guess: tuple[Ints, Floats] | None = None,
    ) -> LloydFit:
        """Runs until no object moves, or until a step gains under `tolerance` of the error.

        After that it may spend `spare_work`, counted in objects, to come to a complete rest.
        A `guess` saves measuring all objects at first. It is a label for each, and a lower bound on
        its lead, which is negative if the label may be wrong. Both arrays are overwritten.
        """
        space = self.space
        labels, leads = self._first_labels(centres, guess)
        negligible_gain = tolerance * total_error(space, labels, centres)
        totals = _ClassTotals(space, labels, len(centres))
        momentum = _Momentum()
        drift = 0.0  # the most that any lead can have shrunk since the start
        settling = False  # the gains have become negligible
        may_stop = True  # the next centres will be the plain means of totals made afresh
        for step in range(_MOST_STEPS):
            progress(step / (step + 20))  # the number of steps is not known

            # Move the centres.
            none_empty = totals.sizes.all()
            if none_empty:
                target = space.settle(totals.sums / totals.masses[:, None])
                to_means = target - centres
                gain = np.einsum("ij,ij,i->", to_means, to_means, totals.masses)
                if step > 0 and gain <= negligible_gain:
                    settling = True
                move = None if settling else momentum.longer_move(to_means, totals.masses)
                if move is not None:
                    target = space.settle(centres + move)
                    may_stop = False
            else:
                target = self._refilled(centres, labels, totals.sizes)
                momentum.stop()
                may_stop = False
            if leads is not None:
                # Twice, as an object's own centre may recede while another approaches.
                drift += 2 * math.sqrt(squared_lengths(target - centres).max())
            centres = target

            # Move the objects.
            moved, old_classes = self._reassign(centres, labels, leads, drift)
            at_rest = len(moved) == 0
            if at_rest and may_stop:
                break
            if settling and none_empty:
                spare_work -= len(moved) * _WORK_PER_MOVE + len(labels) / _OBJECTS_PER_WORK
            if at_rest:
                momentum.stop()
            may_stop = at_rest or not _worth_updating(len(moved), len(labels))
            if may_stop:
                totals.recount(labels)
            else:
                totals.update(labels, moved, old_classes)
            if spare_work < 0 and totals.sizes.all():
                break
        return LloydFit(centres, labels, total_error(space, labels, centres))

    def _first_labels(
        self, centres: Floats, guess: tuple[Ints, Floats] | None
    ) -> tuple[Ints, Floats | None]:
        """Each object's nearest centre, and its lead unless the problem is too small for leads."""
        if len(self.space) * centres.size < _FEWEST_FOR_LEADS:
            return self._by_table(centres), None
        if guess is None:
            return self._screen.nearest(centres)
        self._reassign(centres, *guess, drift=0)
        return guess

    def _by_table(self, centres: Floats) -> Ints:
        table = scipy.spatial.distance.cdist(self.space.points, centres, "sqeuclidean")
        return np.asarray(table.argmin(axis=1))

    def _reassign(
        self, centres: Floats, labels: Ints, leads: Floats | None, drift: float
    ) -> tuple[Ints, Ints]:
        """Updates `labels` and `leads` in place. Gives the objects that moved, and from where."""
        unsure = None  # all
        if leads is None:
            nearest = self._by_table(centres)
        else:
            in_doubt = leads <= drift
            # For more than half, measuring all is quicker than picking them out.
            if 2 * np.count_nonzero(in_doubt) <= len(labels):
                unsure = in_doubt.nonzero()[0]
            nearest, new_leads = self._screen.nearest(centres, unsure)
            # The drift so far does not count against a new lead.
            leads[slice(None) if unsure is None else unsure] = new_leads + drift
        changed = (nearest != (labels if unsure is None else labels[unsure])).nonzero()[0]
        moved = changed if unsure is None else unsure[changed]
        old_classes = labels[moved]
        labels[moved] = nearest[changed]
        return moved, old_classes

    def _refilled(self, centres: Floats, labels: Ints, sizes: Ints) -> Floats:
        """The centres of empty classes move onto the worst-served objects."""
        empty = np.flatnonzero(sizes == 0)
        errors = squared_errors(self.space, labels, centres)
        worst = np.argsort(-errors, kind="stable")[: len(empty)]
        centres = centres.copy()
        centres[empty] = self.space.points[worst]
        return centres


def total_error(space: Space, labels: Ints, centres: Floats) -> float:
    """The sum of `squared_errors`, without an array as long as the objects."""
    axes = centres.shape[1]
    error = 0.0
    for block in blocks(len(space), _BLOCK // axes):
        squares = centres.take(labels[block], axis=0)
        squares -= space.points[block]
        squares *= squares
        # Repeated weights make one flat sum, which is many times quicker than one for each row.
        error += float(np.einsum("i,i->", space.weights[block].repeat(axes), squares.ravel()))
    return error


def _worth_updating(moved: int, objects: int) -> bool:
    return objects >= _FEWEST_FOR_UPDATES and moved <= _MOST_MOVED_FOR_UPDATES * objects
