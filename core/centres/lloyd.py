"""Lloyd's iteration: objects go to the nearest centre, and centres to their objects' mean."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..search.centres import Screen
from ..space.space import Space, class_sums, squared_lengths

# Stepping past the mean still lowers the error, and about halves the number of steps.
_OVERSHOOT = 1.8
_MOST_STEPS = 1000


@dataclass(frozen=True)
class Fit:
    """Each label is the nearest of the centres."""

    centres: Floats
    labels: Ints
    error: float


class Lloyd:
    def __init__(self, space: Space) -> None:
        self.space = space
        self._screen = Screen(space.points)

    def costs(self, centres: Floats, labels: Ints) -> Floats:
        """Each object's weighted squared distance to its centre."""
        offsets = centres.take(labels, axis=0)
        offsets -= self.space.points
        return squared_lengths(offsets) * self.space.weights

    def run(
        self, centres: Floats, tolerance: float, progress: Progress, spare_looks: float = 0
    ) -> Fit:
        """Runs until no object moves, or until a step gains under `tolerance` of the error.

        After that it may look at `spare_looks` more objects, to come to a complete rest.
        """
        space, count = self.space, len(centres)
        labels, leads = self._screen.nearest(centres)
        negligible = tolerance * float(self.costs(centres, labels).sum())
        sums, masses, sizes = self._totals(labels, count)
        # An object can change class only once the centres have drifted by its lead.
        drift, moving, fresh, settling = 0.0, False, True, False
        for step in range(_MOST_STEPS):
            progress(step / (step + 20))
            if sizes.all():
                target = space.settle(sums / masses[:, None])
                gain = float((squared_lengths(target - centres) * masses).sum())
                settling = settling or (step > 0 and gain <= negligible)
                if moving and not settling:
                    target = space.settle(centres + _OVERSHOOT * (target - centres))
            else:
                target, moving, fresh = self._refilled(centres, labels, sizes), True, False
            drift += 2 * math.sqrt(squared_lengths(target - centres).max())
            centres = target
            unsure = np.flatnonzero(leads <= drift)
            if 2 * len(unsure) > len(labels):
                unsure, (found, lead) = np.arange(len(labels)), self._screen.nearest(centres)
            else:
                found, lead = self._screen.nearest(centres, unsure)
            leads[unsure] = lead + drift
            changed = np.flatnonzero(found != labels[unsure])
            if len(changed) == 0 and fresh:
                break
            moving, fresh = len(changed) > 0, False
            objects, new = unsure[changed], found[changed]
            old, labels[objects] = labels[objects], new
            if not moving or len(labels) < 2000 or 8 * len(objects) > len(labels):
                # Sums made afresh shed the rounding of the updates.
                sums, masses, sizes = self._totals(labels, count)
                fresh = not moving or settling
            else:
                points, weights = space.points.take(objects, axis=0), space.weights[objects]
                for sign, classes in ((1, new), (-1, old)):
                    sums += sign * class_sums(points, weights, classes, count)
                    masses += sign * np.bincount(classes, weights, count)
                    sizes += sign * np.bincount(classes, minlength=count)
                if masses.min() < 1e-6 * masses.max():  # what is left may be mostly rounding
                    sums, masses, sizes = self._totals(labels, count)
            if settling and sizes.all():
                spare_looks -= len(objects) * 20 + len(labels) / 50
                if spare_looks < 0:
                    break
        return Fit(centres, labels, float(self.costs(centres, labels).sum()))

    def _totals(self, labels: Ints, count: int) -> tuple[Floats, Floats, Ints]:
        points, weights = self.space.points, self.space.weights
        masses = np.asarray(np.bincount(labels, weights, count), dtype=float)
        sizes = np.bincount(labels, minlength=count)
        return class_sums(points, weights, labels, count), masses, sizes

    def _refilled(self, centres: Floats, labels: Ints, sizes: Ints) -> Floats:
        """The centres of empty classes move onto the worst-served objects."""
        empty = np.flatnonzero(sizes == 0)
        worst = np.argsort(-self.costs(centres, labels), kind="stable")[: len(empty)]
        centres = centres.copy()
        centres[empty] = self.space.points[worst]
        return centres
