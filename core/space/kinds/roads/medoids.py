"""The medoids of many classes at once, within a budget of pairs.

Every member is measured against a *panel* that is spread evenly over its class. In a small class
that is everybody. In a large one, those who do best are then measured against everybody.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....arraytypes import Floats, Ints
from ....kd_tree import kd_tree
from ....progress import Progress
from ...distinct import distinct
from .ragged import runs
from .searches import paired_costs
from .stops import Stops

_PAIRS = 4_000_000  # for the panels of all classes: a second or two
_VISITS = 8_000_000  # of junctions, by the searches from a panel that covers the network
_LARGEST_PANEL = 256
_SMALLEST_PANEL = 20
_FINALISTS_SHARE = 0.25  # of the panel's size
_BLOCK = 2**20  # pairs at a time


def remoteness(stops: Stops, classes: list[Ints], weights: Floats, progress: Progress) -> Floats:
    """Each feature's weighted sum of costs to its class, or infinity if it is no finalist."""
    labels = np.empty(len(stops), dtype=np.int64)
    labels[np.concatenate(classes)] = runs(np.array([len(rows) for rows in classes]))[0]
    # One member for each spot of a class, whatever the rows' order, and near ones together.
    spots = distinct([labels, stops.spots.real, stops.spots.imag])
    rising = np.argsort(weights, kind="stable")
    masses = np.bincount(spots.of_row[rising], weights[rising])
    order = kd_tree(stops.places[spots.rows], leaf_size=1).indices
    order = order[np.argsort(labels[spots.rows][order], kind="stable")]
    members = _Members(stops.take(spots.rows[order]), labels[spots.rows[order]], masses[order])

    affordable = min(_PAIRS // len(order), _VISITS // stops.network.junctions)
    size = int(np.clip(affordable, _SMALLEST_PANEL, _LARGEST_PANEL))
    is_small = (members.sizes <= size)[members.labels]
    totals = members.totals_to(*members.panels(size), progress)
    by_total = np.lexsort((totals, members.labels))
    finalists = by_total[(runs(members.sizes)[1] < _FINALISTS_SHARE * size) & ~is_small]
    totals[~is_small] = np.inf
    totals[finalists] = members.totals_from(finalists, progress)
    return np.asarray(totals[np.argsort(order, kind="stable")][spots.of_row])


class _Members:
    """Sorted by class."""

    def __init__(self, stops: Stops, labels: Ints, masses: Floats) -> None:
        self._stops = stops
        self._masses = masses
        self.labels = labels
        self.sizes = np.bincount(labels)
        self._starts = np.cumsum(self.sizes, dtype=np.int64) - self.sizes

    def panels(self, size: int) -> tuple[Ints, Floats]:
        """The panels' members, and the weight for which each stands."""
        small = np.flatnonzero((self.sizes <= size)[self.labels])
        chosen = [small]
        masses = [self._masses[small]]
        for label in np.flatnonzero(self.sizes > size).tolist():
            start = self._starts[label]
            running = np.cumsum(self._masses[start : start + self.sizes[label]])
            share = running[-1] / size
            chosen.append(start + np.searchsorted(running, (np.arange(size) + 0.5) * share))
            masses.append(np.full(size, share))
        return np.concatenate(chosen), np.concatenate(masses)

    def totals_to(self, panel: Ints, masses: Floats, progress: Progress) -> Floats:
        """For every member, its weighted costs to the panel of its class."""
        totals = np.zeros(len(self.labels))
        for at, others, costs in self._costs(panel, progress):
            totals += np.bincount(others, costs * masses[at], len(totals))
        return totals

    def totals_from(self, chosen: Ints, progress: Progress) -> Floats:
        """For each of `chosen`, its weighted costs to its whole class."""
        totals = np.zeros(len(chosen))
        for at, others, costs in self._costs(chosen, progress):
            totals += np.bincount(at, costs * self._masses[others], len(totals))
        return totals

    def _costs(self, chosen: Ints, progress: Progress) -> Iterator[tuple[Ints, Ints, Floats]]:
        """From each of `chosen`, by its position there, to each member of its class."""
        sizes = self.sizes[self.labels[chosen]]
        batch_of = np.cumsum(sizes, dtype=np.int64) // _BLOCK
        for batch in np.unique(batch_of).tolist():
            positions = np.flatnonzero(batch_of == batch)
            run, place = runs(sizes[positions])
            at = positions[run]
            others = self._starts[self.labels[chosen[at]]] + place
            yield at, others, paired_costs(self._stops, chosen[at], self._stops, others, progress)
