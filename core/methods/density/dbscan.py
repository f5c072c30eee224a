"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996), with weights and an optional window in time.

1. An object is *dense* if its neighbours, itself included, weigh enough.
2. Dense objects that a chain of dense neighbours connects are one class.
3. Any other object joins its nearest dense neighbour, which keeps the order of the rows out of it.
   With none, it is noise.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Bools, Ints
from ...count.small_classes import reaches
from ...progress import Progress
from ...search.vicinity import Lists, Vicinity, VicinitySearch, can_count_rows, count_rows
from ...space.measure import NOBODY
from ...space.partition import NO_CLASS, NOISE, Partition, relabelled
from ...trees.chains import chained
from ...trees.dendrogram import AT_THE_LIMIT
from .groups import DenseGroups, Setting, objects_weighing
from .workload import refuse_long_lists

# These change only the speed.
_LINKS = 8  # neighbours kept for each object, which connect nearly all of a class
_LONGEST_FIRST_LIST = 64  # neighbours
_FIRST_BORDER_LIST = 4


def dbscan(vicinity: Vicinity, setting: Setting, progress: Progress) -> DenseGroups:
    """MEMBERSHIP is 1 if an object is dense, and otherwise its share of the neighbours needed.

    The dense objects of a class that is too small get 0, as a saved model keeps those with 1.
    """
    min_neighbours = setting.min_neighbours
    min_size = setting.min_size
    weights = vicinity.space.weights
    around = _Surroundings(vicinity, min_neighbours, progress.part(0, 0.55))
    dense = reaches(around.masses, min_neighbours)
    unlisted = np.flatnonzero(dense & ~around.all_linked)
    pieces = chained(vicinity, around.links_among(dense), unlisted, progress.part(0.55, 0.85))
    labels = _with_borders(vicinity, pieces, dense, progress.part(0.85, 0.95))
    strengths = np.where(dense, 1.0, around.masses / min_neighbours)
    # Otherwise each class reaches enough, even if it loses some of its border to a nearer class.
    if min_size > min_neighbours:
        large = reaches(Partition(labels).sizes(weights), min_size)
        dropped = dense & ~np.append(large, False)[labels]
        strengths[dropped] = 0
        dense &= ~dropped
        labels = _with_borders(vicinity, pieces, dense, progress.part(0.95, 1))
    return DenseGroups(
        labels,
        columns={"MEMBERSHIP": strengths},
        classless=NOISE,
        setting=setting,
        radius=vicinity.radius,
    )


class _Surroundings:
    """Each object's first few neighbours, and the weight of all, counted up to what is `needed`."""

    def __init__(self, vicinity: Vicinity, needed: float, progress: Progress) -> None:
        space = vicinity.space
        self._needed = needed
        self._weights = np.append(space.weights, 0)  # the last is NOBODY's
        self.masses = np.zeros(len(space))
        self.all_linked = np.zeros(len(space), dtype=bool)  # `_links` has all the neighbours
        self._links = np.full((len(space), _LINKS), NOBODY, dtype=np.int32)
        self._open = np.zeros(len(space), dtype=bool)

        search = VicinitySearch(vicinity, progress)
        usual = objects_weighing(space, needed)
        width = usual if _LINKS < usual <= _LONGEST_FIRST_LIST else _LINKS
        order = search.order
        first_share = 0.9 if usual <= width else 0.1
        search.ask(order, width, self._note_first, progress.part(0, first_share))
        rest = order[self._open[order]]
        progress = progress.part(first_share, 1)
        if usual > width and can_count_rows(vicinity) and (space.weights == space.counts).all():
            self.masses[rest] = count_rows(vicinity, rest, needed, progress)
        else:
            refuse_long_lists(vicinity, rest, usual)
            search.ask(rest, 2 * width, self._weigh, progress)

    def _weigh(self, lists: Lists) -> Bools:
        masses = self._weights[lists.found].sum(axis=1)
        self.masses[lists.objects] = masses
        return reaches(masses, self._needed)

    def _note_first(self, lists: Lists) -> Bools:
        self._open[lists.objects] = ~(self._weigh(lists) | lists.whole)
        links = lists.found[:, :_LINKS]
        self._links[lists.objects, : links.shape[1]] = links
        no_more = (lists.found[:, _LINKS:] == NOBODY).all(axis=1)
        self.all_linked[lists.objects] = lists.whole & no_more
        return np.ones(len(links), dtype=bool)

    def links_among(self, chosen: Bools) -> Ints:
        """The known pairs of neighbours of which both are `chosen`."""
        both = np.append(chosen, False)[self._links] & chosen[:, None]
        own = np.arange(len(chosen), dtype=np.int32).repeat(np.count_nonzero(both, axis=1))
        return np.column_stack((own, self._links[both]))


def _with_borders(vicinity: Vicinity, pieces: Ints, dense: Bools, progress: Progress) -> Ints:
    """Classes from the pieces of the `dense` objects, which their other neighbours join."""
    labels = np.full(len(dense), NO_CLASS, dtype=np.int64)
    if not dense.any():
        return labels
    labels[dense] = np.unique(pieces[dense], return_inverse=True)[1]
    nearest = nearest_within(vicinity, np.flatnonzero(~dense), np.flatnonzero(dense), progress)
    labels[~dense] = relabelled(nearest, labels)
    return labels


def nearest_within(vicinity: Vicinity, objects: Ints, targets: Ints, progress: Progress) -> Ints:
    """Each object's nearest neighbour among `targets`, or NOBODY. Of equally near, the first."""
    size = len(vicinity.space)
    nearest = np.full(size, NOBODY, dtype=np.int64)

    def choose(lists: Lists) -> Bools:
        tied = lists.gaps <= lists.gaps.min(axis=1, keepdims=True) * (1 + AT_THE_LIMIT)
        nearest[lists.objects] = np.where(tied, lists.found, size).min(axis=1)
        # With times, a list is not in the order of distance, and only a whole one will do.
        return np.asarray(~tied[:, -1] & (vicinity.times is None))

    search = VicinitySearch(vicinity, progress, targets)
    search.ask(objects, _FIRST_BORDER_LIST, choose, progress)
    return nearest[objects]
