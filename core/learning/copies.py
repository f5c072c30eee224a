"""Finds rows that repeat one another, exactly or nearly, and so must be held out together.

A *grouping* gives each row the number of its group, from 0 and without gaps.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..progress import Progress
from ..search.point_index import PointIndex
from ..search.queries import query_blocks
from ..space.distinct import distinct
from ..trees.spanning_tree import components
from .examples import FOLDS, Examples, commonest_classes

_FEWEST_SITES = 8  # distinct rows; fewer are the values of a category, and too few to hold out
_FEW_VALUES = 30  # distinct rows that a few categories or small counts give
_FILLED = 0.25  # of all combinations of the fields' values; chance repeats fill at least so many
_MOST_DISPERSION = 1.5  # chi-square per cell: 1 for independent rows, k if each is there k times
_JUMP = 5  # a row's near-copies are this many times nearer than its next neighbour
_MOST_NEAR_COPIES = 32  # of one row; larger clumps are left to `clumps.py`
_PROBES = 300  # rows that show whether there are near-copies at all
_LEAST_SHARE = 0.05  # of the rows; fewer near-copies than this move no accuracy by much
_WHOLE_CLASS = 0.4  # a clump with more of a class than this is the class, not a sample of it


def exact_copies(keys: Sequence[Array], categorical: bool, recur: bool | None) -> Ints | None:
    """The grouping of equal rows, or None if they are equal by chance.

    `categorical` says that every key is a category, and `recur` whether most of the features to
    be predicted equal a known one, if that is known.
    """
    groups = distinct(keys).of_row
    sizes = np.bincount(groups)
    if _equal_by_chance(keys, groups, categorical, recur):
        return None
    # What a whole fold's worth of rows share, such as all zeros, is a common value and no site.
    return parted(groups, sizes[groups] > len(groups) / FOLDS)


def _equal_by_chance(
    keys: Sequence[Array], groups: Ints, categorical: bool, recur: bool | None
) -> bool:
    """Whether the fields have so few values that different features must often agree in all."""
    sizes = np.bincount(groups)
    if len(sizes) < _FEWEST_SITES:
        return True
    codes = [np.unique(key, return_inverse=True)[1] for key in keys]
    combinations = math.prod(int(code.max()) + 1 for code in codes)
    filled = combinations <= len(sizes) / _FILLED
    coarse = categorical or len(sizes) < _FEW_VALUES
    if recur is not None:
        return recur and (filled or coarse)
    if not filled or coarse:
        return filled
    if len(keys) == 1:
        return False
    # Pearson's test of the groups' sizes against those that independent fields would give.
    chances = np.prod([np.bincount(code)[code] / len(code) for code in codes], axis=0)
    chi_square = (sizes[groups] / (len(groups) * chances)).sum() - len(groups)
    return bool(chi_square < _MOST_DISPERSION * combinations)


def near_copies(points: Floats, copies: Ints, progress: Progress) -> Ints | None:
    """The grouping of rows that are far nearer to each other than to any other, if many are."""
    firsts = np.unique(copies, return_index=True)[1]
    points = points[firsts]
    if len(points) < 2 * _FEWEST_SITES:
        return None
    index = PointIndex(points)
    ranks = range(1, min(_MOST_NEAR_COPIES + 2, len(points) // FOLDS) + 1)

    def links(rows: Ints) -> Ints:
        """Pairs of one of these rows and a neighbour that comes before its last jump."""
        found, gaps = index.at_ranks(points[rows], ranks)
        jumps = (gaps[:, 2:] > _JUMP * gaps[:, 1:-1]) & (gaps[:, 1:-1] > 0)
        before_a_jump = np.logical_or.accumulate(jumps[:, ::-1], axis=1)[:, ::-1]
        at, rank = np.nonzero(before_a_jump)
        return np.column_stack((rows[at], found[at, rank + 1]))

    every_row = np.arange(len(points))
    probes = every_row[:: 1 + len(points) // _PROBES]
    # Scattered in d dimensions, this share of the rows have such a jump by chance.
    by_chance = 1 / (_JUMP ** min(points.shape[1], 10) - 1)
    if len(np.unique(links(probes)[:, 0])) < max(_LEAST_SHARE, 2 * by_chance) * len(probes):
        return None
    pairs = [links(every_row[block]) for block in query_blocks(points, len(points), progress)]
    return components(len(points), np.vstack(pairs))[copies]


def without_whole_classes(groups: Ints, examples: Examples) -> Ints:
    """The grouping less those groups that are a class, whose rows are rightly alike."""
    if examples.numeric:
        return groups
    classes = commonest_classes(groups, examples.targets)
    own = np.bincount(groups, examples.targets == classes[groups])
    whole = own > _WHOLE_CLASS * np.bincount(examples.targets)[classes]
    return parted(groups, whole[groups])


def joined(groups: Ints, more: Ints) -> Ints:
    """The grouping that parts the rows of neither; or `groups`, if that chains most rows up."""
    count = int(groups.max()) + 1
    labels = components(count + int(more.max()) + 1, np.column_stack((groups, count + more)))
    union = labels[groups]
    allowed = max(_largest(groups), _largest(more), len(groups) / FOLDS)
    return union if _largest(union) <= allowed else groups


def _largest(groups: Ints) -> int:
    return int(np.bincount(groups).max())


def parted(groups: Ints, chosen: Bools) -> Ints:
    """The grouping with each of the `chosen` rows by itself."""
    alone = len(chosen) + np.arange(len(groups))
    return np.unique(np.where(chosen, alone, groups), return_inverse=True)[1]
