"""Patches that are too small join the neighbour that they are most like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Array, Floats, Ints
from ...progress import Progress
from ..pairs import pair_codes, pieces_of

_SIZE_STEPS = 2  # to a doubling of area; patches within one step take their turns in any order
_LIKENESS_DIGITS = 9  # beyond which two neighbours are equally alike, and the longer border wins
_SELF_LIKENESS = 1.5  # times its borders with all other classes; at 1, two classes would be alike
_MOST_PROFILED = 20  # classes whose likeness is read from the map


@dataclass(frozen=True)
class Members:
    """Features, or groups of them: the class of each, and what it is like."""

    labels: Ints
    counts: Floats  # of features
    sums: Floats  # over those features, of traits whose total variance is about 1

    @property
    def means(self) -> Floats:
        return np.asarray(self.sums / np.where(self.counts > 0, self.counts, 1)[:, None])

    def grouped(self, groups: Ints, labels: Ints) -> Members:
        """Groups, numbered from 0, which have these `labels`."""
        sums = np.zeros((len(labels), self.sums.shape[1]))
        for axis, values in enumerate(self.sums.T):
            sums[:, axis] = np.bincount(groups, values, len(labels))
        return Members(labels, np.bincount(groups, self.counts, len(labels)), sums)

    def by_majority(self, groups: Ints, size: int) -> Members:
        """Groups with the class of most of their features; -1 for a group that has none."""
        width = int(self.labels.max(initial=0)) + 1
        cells, cell_of = np.unique(
            groups.astype(np.int64) * width + self.labels, return_inverse=True
        )
        owners, classes = np.divmod(cells, width)
        best = first_of_each(owners, -np.bincount(cell_of, self.counts))
        labels = np.full(size, -1, dtype=np.int64)
        labels[owners[best]] = classes[best]
        return self.grouped(groups, labels)

    def take(self, rows: Ints) -> Members:
        return Members(self.labels[rows], self.counts[rows], self.sums[rows])

    def class_means(self) -> Floats:
        return self.grouped(self.labels, np.arange(self.labels.max() + 1, dtype=np.int64)).means


@dataclass(frozen=True)
class Mosaic:
    """Pieces of ground, and the borders between them."""

    members: Members
    areas: Floats
    pairs: Ints
    lengths: Floats

    def joined(self, links: Ints, labels: Ints) -> tuple[Mosaic, Ints]:
        """Linked pieces, whose `labels` must agree, as one; and what each has become part of."""
        groups = pieces_of(links, len(labels))
        count = int(groups.max()) + 1
        group_labels = np.empty(count, dtype=np.int64)
        group_labels[groups] = labels
        pairs = groups[self.pairs]
        apart = pairs[:, 0] != pairs[:, 1]
        codes, border_of = np.unique(pair_codes(pairs[apart], count), return_inverse=True)
        mosaic = Mosaic(
            self.members.grouped(groups, group_labels),
            np.bincount(groups, self.areas),
            np.column_stack(np.divmod(codes, count)),
            np.bincount(border_of, self.lengths[apart], len(codes)),
        )
        return mosaic, groups

    def patches(self, labels: Ints) -> tuple[Mosaic, Ints]:
        """Neighbours of one class as one."""
        alike = labels[self.pairs[:, 0]] == labels[self.pairs[:, 1]]
        return self.joined(self.pairs[alike], labels)


def merged(
    mosaic: Mosaic, least_area: float, class_means: Floats, progress: Progress
) -> tuple[Mosaic, Ints]:
    """Patches, and the patch of each piece. Only one without a neighbour stays small or empty.

    The smallest go first. All that are smaller than their small neighbours move in one round, as
    none of them is then another's target.
    """
    mosaic, patch_of = mosaic.patches(mosaic.members.labels)
    latest: Ints = np.arange(len(mosaic.areas), dtype=np.int64)
    generator = np.random.default_rng(0)
    while True:
        progress(1 - len(mosaic.areas) / len(latest))
        empty = mosaic.members.counts == 0
        small = (mosaic.areas < least_area) | empty
        turns = np.floor(_SIZE_STEPS * np.log2(np.maximum(mosaic.areas, np.finfo(float).tiny)))
        turns[empty] = turns.min() - 1
        turns = np.where(small, turns + generator.uniform(size=len(turns)), np.inf)
        both_ways = np.vstack((mosaic.pairs, mosaic.pairs[:, ::-1]))
        small[both_ways[turns[both_ways[:, 0]] > turns[both_ways[:, 1]], 0]] = False
        offered = small[both_ways[:, 0]]
        if not offered.any():
            return mosaic, latest[patch_of]
        moves = _best_moves(mosaic.members, both_ways[offered], np.tile(mosaic.lengths, 2)[offered])
        mosaic, groups = mosaic.patches(_labels_after(mosaic, moves, least_area, class_means))
        latest = groups[latest]


def _best_moves(members: Members, offers: Ints, lengths: Floats) -> Ints:
    """Of the pairs of a mover and a neighbour, the best for each mover."""
    means = members.means
    unlike = ((means[offers[:, 0]] - means[offers[:, 1]]) ** 2).sum(axis=1)
    unlike[members.counts[offers[:, 0]] == 0] = 0
    return offers[first_of_each(offers[:, 0], unlike.round(_LIKENESS_DIGITS), -lengths)]


def _labels_after(mosaic: Mosaic, moves: Ints, least_area: float, class_means: Floats) -> Ints:
    """A mover takes its target's class, unless both are small and the mover's suits them better."""
    members = mosaic.members
    labels = members.labels.copy()
    movers, targets = moves.T
    counts = members.counts[moves].sum(axis=1)
    means = members.sums[moves].sum(axis=1) / np.maximum(counts, 1)[:, None]
    misfits = ((means[:, None] - class_means[labels[moves]]) ** 2).sum(axis=2)
    better = (misfits[:, 0] < misfits[:, 1]) & (members.counts[movers] > 0)
    alone = np.bincount(targets)[targets] == 1
    turned = better & alone & (mosaic.areas[targets] < least_area)
    labels[targets[turned]] = labels[movers[turned]]
    labels[movers] = labels[targets]
    return labels


def with_traits_of_neighbours(members: Members, mosaic: Mosaic) -> Members:
    """Traits for features that have only a class: the classes that it borders on in `mosaic`.

    Where classes are steps of some quantity, each borders mostly on the next, so this finds
    their order. With very many classes it would say little, and the longest border decides.
    """
    count = int(members.labels.max()) + 1
    if count > _MOST_PROFILED:
        return members
    borders = np.zeros((count, count))
    np.add.at(borders, tuple(mosaic.members.labels[mosaic.pairs].T), mosaic.lengths)
    borders = borders + borders.T
    # A class is most like itself, by the same margin however the pieces were cut.
    np.fill_diagonal(borders, 0)
    np.fill_diagonal(borders, _SELF_LIKENESS * borders.sum(axis=1))
    profiles = borders / np.maximum(borders.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    shares = np.bincount(members.labels, members.counts)[:, None] / members.counts.sum()
    profiles -= (shares * profiles).sum(axis=0)
    profiles /= np.sqrt((shares * profiles**2).sum()) or 1.0
    sums = profiles[members.labels] * members.counts[:, None]
    return Members(members.labels, members.counts, sums)


def first_of_each(groups: Ints, *keys: Array) -> Ints:
    """For each group that occurs, the position of its lowest item by these keys."""
    order = np.lexsort((*keys[::-1], groups))
    return np.asarray(order[np.diff(groups[order], prepend=-1) > 0])
