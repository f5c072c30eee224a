"""Turns classes below a least size into noise, for any method.

Such classes do not count towards the number that was asked for, so the method is asked for more,
until enough of them are large.
"""

from __future__ import annotations

import numpy as np

from ..arraytypes import Bools, Floats, Ints
from ..progress import Progress
from ..space.partition import Partition
from ..space.space import Space
from ..text import tr
from ..trees.dendrogram import Dendrogram
from .criteria import Criterion
from .family import Family

_ROUNDING = 1e-9  # relative; ten weights of 0.1 must reach 1

# Without a tree, each count costs a search of its own. These bound the work.
_MOST_TRIALS = 20
_MOST_SMALL_PER_CLASS = 10  # small classes for each that is wanted,
_MORE_SMALL = 50  # and so many besides
_GROWTH = 0.25  # of the count, at the least, while too few classes are large


def reaches(weights: Floats, least: float) -> Bools:
    return weights >= least * (1 - _ROUNDING)


def without_small(partition: Partition, space: Space, least: float) -> Partition:
    """`least` is a sum of weights."""
    return partition.with_noise(reaches(partition.sizes(space.weights), least))


def counting_large(family: Family, space: Space, least: float, progress: Progress) -> Family:
    """The family whose count is that of the classes that weigh `least`. The others are still in."""
    if family.tree is None:
        return Family(lambda count, progress: _search(family, space, least, count, progress))
    large = _large_by_count(family.tree(progress), space.weights, least)
    # Cutting one more branch adds one large class at the most, so every number is reached.
    most_so_far = np.maximum.accumulate(large)

    def cut(count: int, progress: Progress) -> Partition:
        first = int(np.searchsorted(most_so_far, min(count, most_so_far[-1])))
        return family.cut(first + 1, progress)

    return Family(cut, lambda space: _ByLargeClasses(family.criterion(space), large))


def warn_if_missed(partition: Partition, wanted: int, least: float, progress: Progress) -> None:
    if partition.count != wanted:
        message = tr(
            "{wanted} classes of size {least:.15g} or more were asked for, but the nearest that "
            "the method found was {count}. Lower MIN_SIZE, or ask for fewer classes."
        )
        progress.warn(message.format(wanted=wanted, least=least, count=partition.count))


def _large_by_count(tree: Dendrogram, weights: Floats, least: float) -> Ints:
    """How many classes are large when the tree is cut into 1, 2, 3... classes."""
    merges = tree.linkage_matrix(weights)
    large = reaches(np.append(weights, merges[:, 3]), least).astype(np.int64)
    gains = large[merges[:, :2].astype(np.int64)].sum(axis=1) - large[len(weights) :]
    return np.cumsum(np.append(large[-1], gains[::-1]), dtype=np.int64)


class _ByLargeClasses:
    """A family's own criterion, with each count named by how many of its classes are large."""

    def __init__(self, criterion: Criterion, large: Ints) -> None:
        self.name = criterion.name
        self._criterion = criterion
        self._large = large

    def add(self, partition: Partition) -> None:
        self._criterion.add(partition)

    def scores(self) -> tuple[Ints, Floats]:
        counts, scores = self._criterion.scores()
        return self._large[counts - 1], scores


def _search(
    family: Family, space: Space, least: float, wanted: int, progress: Progress
) -> Partition:
    """Raises the count until enough classes are large, and bisects if that gives too many."""
    total = float(space.weights.sum()) * (1 + _ROUNDING)
    if wanted * least > total:
        wanted = max(int(total / least), 1)
    too_few = wanted - 1
    too_many = min(wanted * (1 + _MOST_SMALL_PER_CLASS) + _MORE_SMALL, len(space)) + 1
    count = wanted
    trials = []
    for trial in range(_MOST_TRIALS):
        # The number of trials is not known, so each takes half of the bar that is left.
        quiet = progress.muted().part(1 - 0.5**trial, 1 - 0.5 ** (trial + 1))
        partition = family.cut(count, quiet)
        large = without_small(partition, space, least).count
        trials.append((abs(large - wanted), partition, quiet.notes))
        if large < wanted:
            too_few = count
        else:
            too_many = count
        if large == wanted or too_many - too_few <= 1:
            break
        step = max(wanted - large, int(_GROWTH * count), 1)
        count = min(too_few + step, (too_few + too_many) // 2)
    _, best, notes = min(trials, key=lambda trial: trial[0])
    for note in notes:
        if not note.warning:  # a warning would be about a count that the user did not ask for
            progress.info(note.text)
    return best
