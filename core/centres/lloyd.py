"""Lloyd's iteration: objects go to the nearest centre, and centres to their objects' mean.

Neither step can raise the error, the weighted sum of squared distances to the centres. Most of the
measuring is skipped: an object's *lead* is how much nearer its own centre is than the next, and it
cannot change class until the centres have drifted by that much.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..search.centres import Screen
from ..space.scatter import squared_errors
from ..space.space import Space, class_sums, squared_lengths

# Stepping past the mean still lowers the error, and about halves the number of steps.
_OVERSHOOT = 1.8
_MOST_STEPS = 1000

# These were set by trial, and `make bench` guards the speed that they give.
_FEWEST_FOR_UPDATES = 2000  # objects; with fewer, summing afresh is as quick as updating
_MOST_MOVED_FOR_UPDATES = 1 / 8  # of the objects, likewise
_LIGHTEST_CLASS = 1e-6  # of the heaviest: below it, an updated sum may be mostly rounding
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


class Lloyd:
    """Prepares the objects once, for any number of runs."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._screen = Screen(space.points)

    def run(
        self, centres: Floats, tolerance: float, progress: Progress, spare_work: float = 0
    ) -> LloydFit:
        """Runs until no object moves, or until a step gains under `tolerance` of the error.

        After that it may spend `spare_work`, counted in objects, to come to a complete rest.
        """
        space = self.space
        labels, leads = self._screen.nearest(centres)
        negligible_gain = tolerance * float(squared_errors(space, labels, centres).sum())
        totals = _ClassTotals(space, labels, len(centres))
        drift = 0.0  # the most that any lead can have shrunk since the start
        overshoot = False
        settling = False  # the gains have become negligible
        may_stop = True  # the next centres will be the plain means of totals made afresh
        for step in range(_MOST_STEPS):
            progress(step / (step + 20))  # the number of steps is not known

            # Move the centres.
            if totals.sizes.all():
                target = space.settle(totals.sums / totals.masses[:, None])
                gain = float((squared_lengths(target - centres) * totals.masses).sum())
                if step > 0 and gain <= negligible_gain:
                    settling = True
                if overshoot and not settling:
                    target = space.settle(centres + _OVERSHOOT * (target - centres))
            else:
                target = self._refilled(centres, labels, totals.sizes)
                may_stop = False
            # Twice, as an object's own centre may recede while another approaches.
            drift += 2 * math.sqrt(squared_lengths(target - centres).max())
            centres = target

            # Move the objects.
            moved, old_classes = self._reassign(centres, labels, leads, drift)
            at_rest = len(moved) == 0
            if at_rest and may_stop:
                break
            overshoot = not at_rest
            if at_rest or not _worth_updating(len(moved), len(labels)):
                totals.recount(labels)
                may_stop = at_rest or settling
            else:
                totals.update(labels, moved, old_classes)
                may_stop = False

            if settling and totals.sizes.all():
                spare_work -= len(moved) * _WORK_PER_MOVE + len(labels) / _OBJECTS_PER_WORK
                if spare_work < 0:
                    break
        return LloydFit(centres, labels, float(squared_errors(space, labels, centres).sum()))

    def _reassign(
        self, centres: Floats, labels: Ints, leads: Floats, drift: float
    ) -> tuple[Ints, Ints]:
        """Updates `labels` and `leads` in place. Gives the objects that moved, and from where."""
        unsure = np.flatnonzero(leads <= drift)
        if 2 * len(unsure) > len(labels):  # measuring all is then quicker than picking them out
            unsure = np.arange(len(labels))
            nearest, new_leads = self._screen.nearest(centres)
        else:
            nearest, new_leads = self._screen.nearest(centres, unsure)
        leads[unsure] = new_leads + drift  # the drift so far does not count against a new lead
        changed = np.flatnonzero(nearest != labels[unsure])
        moved = unsure[changed]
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


def _worth_updating(moved: int, objects: int) -> bool:
    return objects >= _FEWEST_FOR_UPDATES and moved <= _MOST_MOVED_FOR_UPDATES * objects
