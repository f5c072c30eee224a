"""Picks HDBSCAN's classes from the hierarchy, by excess of mass.

As the density rises, a *branch* sheds objects until it splits into two that are both large enough,
or until too little is left. Its *stability* is the sum, over its objects, of weight times the range
of density through which they stay in it. The classes are the branches with the most stability in
all, of which none lies within another. The root is never one.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...count.small_classes import reaches
from ...pointers import chain_ends
from ...space.partition import NO_CLASS
from .hierarchy import DensityTree

_ROUNDING = 1e-9  # relative; stabilities that are closer are equal


@dataclass(frozen=True)
class Selection:
    labels: Ints
    strengths: Floats  # the density at which an object leaves, over that at which its class ends
    # From 0 to 1: the mean share of an object's density that lies above its class's surroundings.
    clarity: float


@dataclass(frozen=True)
class Branches:
    """The condensed tree. A branch comes after those that it splits into, and the root is last."""

    parents: Ints
    births: Floats  # the density at which each begins
    peaks: Floats  # and that at which it ends
    stabilities: Floats
    of_objects: Ints  # the last branch that holds each object
    departures: Floats  # the density at which each object leaves that

    @staticmethod
    def of(tree: DensityTree, min_size: float, floor: float = 0.0) -> Branches:
        """No branch begins below the density `floor`. Those that would, begin at it."""
        nodes = np.arange(len(tree.parents), dtype=np.int64)
        large = reaches(tree.masses, min_size) & (tree.levels > floor)
        begins = np.zeros(len(nodes), dtype=bool)
        begins[tree.children[large[tree.children].all(axis=1)]] = True
        begins |= large & ~large[tree.parents]
        begins[-1] = large[-1] = True
        heads = np.flatnonzero(begins)
        branch_of_head = np.cumsum(begins, dtype=np.int64) - 1
        branch = branch_of_head[chain_ends(np.where(begins, nodes, tree.parents))]
        last_large = chain_ends(np.where(large, nodes, tree.parents))[: tree.size]

        of_objects = branch[: tree.size]
        departures = tree.levels[last_large]
        parents = branch[tree.parents[heads]]
        births = np.maximum(tree.levels[tree.parents[heads]], floor)
        masses = tree.masses[heads]
        stays = tree.masses[: tree.size] * (departures - births[of_objects])
        stabilities = np.bincount(of_objects, stays, len(heads))
        stabilities += np.bincount(parents, masses * (births - births[parents]), len(heads))
        peaks = np.zeros(len(heads))
        np.maximum.at(peaks, of_objects, departures)
        np.maximum.at(peaks, parents, births)
        return Branches(parents, births, peaks, stabilities, of_objects, departures)

    def classes(self) -> Ints:
        """For each branch, the chosen one that it is or lies within; NO_CLASS if there is none."""
        worth_keeping = self._beat_their_parts()
        parents = self.parents.tolist()
        chosen = [NO_CLASS] * len(parents)
        for branch in reversed(range(len(parents) - 1)):
            chosen[branch] = chosen[parents[branch]]
            if chosen[branch] == NO_CLASS and worth_keeping[branch]:
                chosen[branch] = branch
        return np.array(chosen, dtype=np.int64)

    def _beat_their_parts(self) -> Bools:
        of_parts = [0.0] * len(self.parents)
        wins = np.zeros(len(self.parents), dtype=bool)
        pairs = zip(self.parents.tolist(), self.stabilities.tolist(), strict=True)
        for branch, (parent, stability) in enumerate(pairs):
            wins[branch] = stability >= of_parts[branch] * (1 - _ROUNDING)
            of_parts[parent] += max(stability, of_parts[branch])
        return wins

    def selection(self, weights: Floats) -> Selection:
        chosen = self.classes()[self.of_objects]
        classified = chosen != NO_CLASS
        labels = np.full(len(chosen), NO_CLASS, dtype=np.int64)
        labels[classified] = np.unique(chosen[classified], return_inverse=True)[1]
        strengths = np.minimum(self.departures / self.peaks[chosen], 1)
        above = np.where(classified, 1 - self.births[chosen] / self.departures, 0)
        clarity = float(np.average(above, weights=weights))
        return Selection(labels, np.where(classified, strengths, 0), clarity)
