"""Distances between classes: nearest members, centre to centre, and farthest members."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..space.space import Space, members
from .outcome import Outcome

_EXACT_DISTANCES = 50_000_000  # for all pairs of classes together
_BLOCK_DISTANCES = 2**21  # held at a time: 16 MB
# Beyond the exact distances, so many members are compared from each end of a class's order by...
_BY_OTHER_CENTRE = 300  # ...distance from the other class's centre,
_BY_OWN_CENTRE = 100  # ...and from its own.
_FEWER_WITH_MEASURE = 10  # times, since each member then takes a search of its own


@dataclass(frozen=True)
class Separation:
    """Distances are as users read them. Unless `exact`, the true extremes may lie further out."""

    first: int
    second: int
    nearest: float
    centres: float
    farthest: float
    exact: bool


def separations(outcome: Outcome, classes: Ints, most: int, progress: Progress) -> list[Separation]:
    """The `most` pairs of `classes` whose centres are closest. Pairs stay within a group."""
    space = outcome.space
    classes = np.sort(classes)
    if space.measure is None:
        apart = space.cross(outcome.centres[classes], outcome.centres[classes])
    else:
        medoids = np.searchsorted(outcome.rows, outcome.typical_rows[classes])
        apart = space.between(medoids, medoids)
    first, second = np.triu_indices(len(classes), 1)
    if outcome.dataset.groups is not None:
        groups = outcome.dataset.groups.codes[outcome.typical_rows[classes]]
        together = groups[first] == groups[second]
        first, second = first[together], second[together]
    lengths = apart[first, second]
    closest = np.argsort((lengths / (apart.max() or 1)).round(10), kind="stable")[:most]
    in_class = members(outcome.labels, outcome.count)
    found = []
    for index, pair in enumerate(closest):
        progress(index / len(closest))
        one, other = int(classes[first[pair]]), int(classes[second[pair]])
        work = len(in_class[one]) * len(in_class[other]) * len(closest)
        rows = min(len(in_class[one]), len(in_class[other])) * len(closest)
        if space.measure is None:
            exact = work <= _EXACT_DISTANCES
        else:
            exact = rows <= space.measure.quick_rows
        if exact:
            nearest, farthest = _extremes(space, in_class[one], in_class[other])
        else:
            nearest, farthest = _searched_extremes(outcome, in_class[one], in_class[other])
        nearest, centres, farthest = space.outward([nearest, lengths[pair], farthest]).tolist()
        found.append(Separation(one, other, nearest, centres, farthest, exact))
    return found


def _extremes(space: Space, first: Ints, second: Ints) -> tuple[float, float]:
    nearest = np.inf
    farthest = 0.0
    for block in blocks(len(first), _BLOCK_DISTANCES // len(second)):
        distances = space.between(first[block], second)
        nearest = min(nearest, float(distances.min()))
        farthest = max(farthest, float(distances.max()))
    return nearest, farthest


def _searched_extremes(outcome: Outcome, first: Ints, second: Ints) -> tuple[float, float]:
    """Compares only the members nearest to and farthest from the other class's centre, and those
    nearest to and farthest from their own, which matter where one class surrounds the other."""
    space = outcome.space
    fewer = 1 if space.measure is None else _FEWER_WITH_MEASURE
    likely = []
    for own, other in ((first, second), (second, first)):
        label = outcome.labels[other[:1]]
        if space.measure is None:
            towards = space.cross(outcome.centres[label], space.points.take(own, axis=0))[0]
        else:
            medoid = np.searchsorted(outcome.rows, outcome.typical_rows[label])
            towards = space.between(medoid, own)[0]
        by_other = own[_ends(towards, _BY_OTHER_CENTRE // fewer)]
        by_own = own[_ends(outcome.gaps[own], _BY_OWN_CENTRE // fewer)]
        likely.append(np.union1d(by_other, by_own))
    return _extremes(outcome.space, *likely)


def _ends(values: Floats, count: int) -> Ints:
    """The positions of the `count` lowest and the `count` highest values."""
    if len(values) <= 2 * count:
        return np.arange(len(values))
    order = np.argsort(values, kind="stable")
    return np.append(order[:count], order[-count:])
