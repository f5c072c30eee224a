"""Finds the parcels where the known rows come from only a few, each with one class.

They are too few for distances to find them: a cut through a large parcel matches about as well,
and leaves each half to vouch for the other.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from .clumps import FEWEST_CLUMPS, ClumpTree, with_strays_returned
from .examples import commonest_classes
from .matching import gaps_to_known

_PURE = 0.92  # the share of the rows that have their clump's class, where clumps are parcels
_FEWEST_IN_A_PARCEL = 5  # groups of rows, on average; fewer may share a class by chance


@dataclass(frozen=True)
class FewParcels:
    blocks: Ints  # a class's only parcel is not one, as nothing would be left to learn it from
    lone_classes: list[int]  # those that have only one parcel


def few_parcels(places: Floats, groups: Ints, targets: Ints, apart: float) -> FewParcels | None:
    """The `groups` in a few clumps on the map that each have one class, if there are such.

    A gap of over `apart` is wider than any within a parcel.
    """
    parcels = _fewest_of_one_class(places, groups, targets)
    if parcels is None:
        return None
    classes = commonest_classes(parcels, targets)
    lone_classes = []
    blocks = parcels.copy()
    for label in np.flatnonzero(np.bincount(classes) == 1).tolist():
        rows = np.flatnonzero(classes[parcels] == label)
        pieces = np.unique(groups[rows], return_inverse=True)[1]
        halves = _halves(places[rows], pieces, apart)
        if halves is None:
            lone_classes.append(label)
        blocks[rows] = blocks.max() + 1 + (pieces if halves is None else halves)
    return FewParcels(np.unique(blocks, return_inverse=True)[1], lone_classes)


def have_one_class_each(clumps: Ints, targets: Ints) -> bool:
    """True of parcels, and not of clumps of samples from a changing landscape."""
    return bool(np.mean(commonest_classes(clumps, targets)[clumps] == targets) >= _PURE)


def _fewest_of_one_class(places: Floats, groups: Ints, targets: Ints) -> Ints | None:
    tree = ClumpTree(places, groups, Progress())
    most = min(FEWEST_CLUMPS, (int(groups.max()) + 1) // _FEWEST_IN_A_PARCEL)
    for count in range(2, most + 1):
        clumps = with_strays_returned(tree.cut(count), groups, places, targets)
        at_home = commonest_classes(clumps, targets)[clumps] == targets
        # Class by class, since any clumps look pure where one class has nearly all the rows.
        if (np.bincount(targets, at_home) >= _PURE * np.bincount(targets)).all():
            return clumps
    return None


def _halves(places: Floats, groups: Ints, apart: float) -> Ints | None:
    """Neighbouring parcels of one class come as one clump. This parts it, if it has a gap."""
    if groups.max() + 1 < 2 * _FEWEST_IN_A_PARCEL:
        return None
    halves = ClumpTree(places, groups, Progress()).cut(2)
    if halves.max() == 0:
        return None
    gaps = gaps_to_known(places[halves == 0], places[halves == 1], Progress())
    return halves if gaps.min() > apart else None
