"""The distances between classes as they merge, by the Lance-Williams formula or from centres.

When i and j merge, the distance to a third class k is a_i·d(i,k) + a_j·d(j,k) + β·d(i,j), with
coefficients that depend on the linkage. Complete linkage simply takes the larger of the two.

No n x n matrix is made. An object's distances are computed when they are asked for, and only
merged classes, whose distances follow from earlier ones, have theirs stored.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...space.space import Space

ON_SQUARES = ("ward", "centroid", "median")  # their formula holds for squared distances

# Empty slots are dropped when fewer than this share, less so many, are in use. Set by trial.
_FULL_ENOUGH = 0.8
_SPARE_SLOTS = 50
_FIRST_LINES = 16  # of stored distances; the store doubles when it is full


class OpenClasses(ABC):
    """The classes that are left, each in a slot. A merge empties one slot."""

    def __init__(self, space: Space) -> None:
        self.heads: Ints = np.arange(len(space))  # the object that names each slot's class
        self.weights = space.weights.copy()
        self.vacancy = np.zeros(len(space))  # infinite in an empty slot
        self.count = len(space)

    @abstractmethod
    def row(self, slot: int) -> Floats:
        """The distance to every slot, infinite to itself and to empty ones. Do not change it."""

    @abstractmethod
    def heights(self, distances: Floats) -> Floats:
        """Values of `row` as users read them."""

    @abstractmethod
    def _unite(self, kept: int, absorbed: int) -> None: ...

    @abstractmethod
    def _keep(self, slots: Ints) -> None: ...

    def merge(self, kept: int, absorbed: int) -> None:
        self._unite(kept, absorbed)
        self.weights[kept] += self.weights[absorbed]
        self.vacancy[absorbed] = np.inf
        self.count -= 1

    def close_up(self) -> Ints | None:
        """Drops the empty slots once they are many, and then gives the old slots that stay."""
        if self.count > _FULL_ENOUGH * len(self.heads) - _SPARE_SLOTS:
            return None
        slots = np.flatnonzero(self.vacancy == 0)
        self._keep(slots)
        self.heads = self.heads[slots]
        self.weights = self.weights[slots]
        self.vacancy = self.vacancy[slots]
        return slots


class ClassCentres(OpenClasses):
    """Centroid and median linkage of points: the distance between the classes' centres."""

    def __init__(self, space: Space, linkage: str) -> None:
        super().__init__(space)
        self._space = space
        self._by_weight = linkage == "centroid"
        self._means = space.points.copy()
        self._centres = space.points.copy()

    def row(self, slot: int) -> Floats:
        centre = self._centres[slot : slot + 1]
        row: Floats = scipy.spatial.distance.cdist(centre, self._centres, "sqeuclidean")[0]
        row += self.vacancy
        row[slot] = np.inf
        return row

    def heights(self, distances: Floats) -> Floats:
        return self._space.outward(np.sqrt(distances))

    def _unite(self, kept: int, absorbed: int) -> None:
        weight = self.weights[kept]
        other = self.weights[absorbed]
        share = other / (weight + other) if self._by_weight else 0.5
        # A median is midway between two centres; a centroid is the mean of all the members.
        source = self._means if self._by_weight else self._centres
        self._means[kept] = source[kept] + share * (source[absorbed] - source[kept])
        self._centres[kept] = self._space.settle(self._means[kept : kept + 1])[0]

    def _keep(self, slots: Ints) -> None:
        self._means = self._means[slots]
        self._centres = self._centres[slots]


class LanceWilliams(OpenClasses):
    """Any linkage, from the distances between objects alone."""

    _REMEMBERED = 6  # rows of single objects, which are mostly asked for again soon

    def __init__(self, space: Space, linkage: str, beta: float) -> None:
        super().__init__(space)
        self._space = space
        self._linkage = linkage
        self._beta = beta
        self._points = space.points
        self._stretch = _copies_stretch(space.weights, beta) if linkage == "flexible" else None
        self._stored = np.empty((_FIRST_LINES, len(space)))  # a line for each merged class
        self._slot_of_line = np.empty(len(space), dtype=np.int64)
        self._line_of_slot: dict[int, int] = {}
        self._recent: dict[int, Floats] = {}

    def row(self, slot: int) -> Floats:
        if slot in self._line_of_slot:
            return np.asarray(self._stored[self._line_of_slot[slot]] + self.vacancy)
        if slot not in self._recent:
            if len(self._recent) == self._REMEMBERED:
                del self._recent[next(iter(self._recent))]
            row = self._from_object(slot)
            lines = len(self._line_of_slot)
            row += self.vacancy
            row[self._slot_of_line[:lines]] = self._stored[:lines, slot]
            row[slot] = np.inf
            self._recent[slot] = row
        return self._recent[slot]

    def heights(self, distances: Floats) -> Floats:
        if self._linkage in ON_SQUARES:
            return np.sqrt(distances)
        return self._space.outward(distances) if self._linkage == "complete" else distances

    def _from_object(self, slot: int) -> Floats:
        space = self._space
        if space.measure is None:
            row: Floats = space.cross(self._points[slot : slot + 1], self._points)[0]
        else:
            row = space.between(self.heads[slot : slot + 1], self.heads)[0]
        if self._linkage in ON_SQUARES:
            row *= row
        elif self._linkage != "complete":  # a mean of chords is not the chord of the mean arc
            row = space.outward(row)
        if self._linkage == "ward":
            row *= 2 / (1 / self.weights + 1 / self.weights[slot])
        if self._stretch is not None:
            row *= self._stretch * self._stretch[slot]
        return row

    def _formula(self, kept: int, absorbed: int) -> Floats:
        """The distances from the union. They are infinite wherever either part's are."""
        first = self.row(kept)
        second = self.row(absorbed)
        if self._linkage == "complete":
            return np.maximum(first, second)
        between = first[absorbed]
        weight = self.weights[kept]
        other = self.weights[absorbed]
        if self._linkage == "ward":
            third = self.weights
            total = weight + other + third
            row = (weight + third) / total * first + (other + third) / total * second
            return np.asarray(row - third / total * between)
        alphas = (0.5, 0.5)
        beta = 0.0
        if self._linkage in ("average", "centroid"):
            alphas = weight / (weight + other), other / (weight + other)
        if self._linkage in ("centroid", "median"):
            beta = -alphas[0] * alphas[1]
        if self._linkage == "flexible":
            beta = self._beta
            alphas = ((1 - beta) / 2, (1 - beta) / 2)
        row = alphas[0] * first
        row += alphas[1] * second
        if beta:
            row += beta * between
        return np.asarray(row)

    def _unite(self, kept: int, absorbed: int) -> None:
        row = self._formula(kept, absorbed)
        self._recent.pop(kept, None)
        self._recent.pop(absorbed, None)
        self._release(absorbed)
        line = self._line_of_slot.setdefault(kept, len(self._line_of_slot))
        if line == len(self._stored):
            full = self._stored
            self._stored = np.empty((2 * line, len(row)))
            self._stored[:line] = full
        self._stored[line] = row
        self._slot_of_line[line] = kept
        lines = len(self._line_of_slot)
        self._stored[:lines, kept] = row[self._slot_of_line[:lines]]
        for slot, recent in self._recent.items():
            recent[kept] = row[slot]
            recent[absorbed] = np.inf

    def _release(self, slot: int) -> None:
        """Frees the slot's line, if it has one, by moving the last line there."""
        line = self._line_of_slot.pop(slot, None)
        last = len(self._line_of_slot)
        if line is not None and line != last:
            moved = int(self._slot_of_line[last])
            self._stored[line] = self._stored[last]
            self._slot_of_line[line] = moved
            self._line_of_slot[moved] = line

    def _keep(self, slots: Ints) -> None:
        lines = len(self._line_of_slot)
        # In place: the same memory holds more lines as they get shorter.
        wide = self._stored
        room = self._stored.size // len(slots)
        self._stored = wide.ravel()[: room * len(slots)].reshape(room, -1)
        for line in range(lines):
            self._stored[line] = wide[line].take(slots)
        self._slot_of_line[:lines] = np.searchsorted(slots, self._slot_of_line[:lines])
        self._line_of_slot = {
            slot: line for line, slot in enumerate(self._slot_of_line[:lines].tolist())
        }
        self._points = self._points[slots]
        self._recent = {}
        if self._stretch is not None:
            self._stretch = self._stretch[slots]


def _copies_stretch(weights: Floats, beta: float) -> Floats:
    """The factor on an object's flexible distances after its copies have merged one by one.

    Each copy, joining at height zero, turns the factor f into alpha (f + 1).
    """
    alpha = (1 - beta) / 2
    if alpha == 1:
        return weights.copy()
    exponent = (weights - 1) * np.log(alpha)
    return np.asarray(np.exp(exponent) - alpha * np.expm1(exponent) / (1 - alpha))
