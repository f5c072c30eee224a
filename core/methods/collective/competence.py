"""How accurate each member of a collective is around each known row.

`right` is rows x members: whether the member, fitted without the row, gave its class.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...learning.examples import winners
from ...learning.recogniser import row_blocks
from ...progress import Progress
from ...search.ordered_index import OrderedIndex

# These were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
_NEIGHBOURHOODS = (12, 30, 75, 180)  # the sizes that are tried, in rows
_FEWEST_REGIONS = 3  # a neighbourhood is at most a third of the rows
_PRIOR = 3  # rows' worth of a member's overall accuracy in its local accuracy
_CHANCE = 1.5  # standard deviations by which one choice may beat another through luck
_CHANCE_OF_REGIONS = 2.1  # the same odds for the best of the four sizes
_TIE_BREAK = 1e-6  # of accuracy: less than one row is worth, and more than rounding


def local_competence(
    points: Floats, fold_keys: Ints, right: Bools, progress: Progress
) -> tuple[int, Floats]:
    """The size of neighbourhood that serves best, and each member's accuracy around each row.

    A size is judged by letting each row's neighbours choose its member. Unless one clearly beats
    the best single member, the differences between places are chance: the size is then 0, and
    there is one row of overall accuracies.
    """
    overall = right.mean(axis=0)
    champion = _champion(right, fold_keys)
    overall[champion] = overall.max() + _TIE_BREAK
    best: tuple[int, Floats] = (0, overall[None])
    sizes = [size for size in _NEIGHBOURHOODS if _FEWEST_REGIONS * size <= len(points)]
    if not sizes or right.shape[1] == 1:
        return best
    tallies, counts = _neighbour_tallies(points, fold_keys, right, sizes, progress)
    best_lead = 0.0
    for size, right_around, neighbours in zip(sizes, tallies, counts, strict=True):
        chosen = winners(right_around + _PRIOR * overall)
        by_region = right[np.arange(len(points)), chosen]
        lead = _clear_lead(by_region, right[:, champion], fold_keys, _CHANCE_OF_REGIONS)
        if lead > best_lead:
            best_lead = lead
            # The size was judged without the row itself, which may now count too.
            accuracies = (right_around + right + _PRIOR * overall) / (neighbours + 1 + _PRIOR)
            best = (size, accuracies)
    return best


def _champion(right: Bools, fold_keys: Ints) -> int:
    """The first member, unless the most accurate one clearly beats it.

    The first usually does best, which a lead by luck must not upset. The others have no such
    claim: an erratic one would be chosen just because no lead over it is ever clear.
    """
    top = int(right.mean(axis=0).argmax())
    return top if _clear_lead(right[:, top], right[:, 0], fold_keys, _CHANCE) > 0 else 0


def _neighbour_tallies(
    points: Floats, fold_keys: Ints, right: Bools, sizes: list[int], progress: Progress
) -> tuple[Floats, Floats]:
    """For each size and row: how many neighbours each member has right, and how many there are."""
    index = OrderedIndex(points)
    tallies = np.zeros((len(sizes), *right.shape))
    counts = np.zeros((len(sizes), len(points), 1))
    votes_a_row = sizes[-1] * right.shape[1]
    for block in row_blocks(len(points), points.shape[1], votes_a_row, progress):
        around = index.nearest(points[block], sizes[-1] + 1)
        others = fold_keys[around] != fold_keys[block, None]  # not the row itself, nor its block
        votes = right[around] & others[..., None]
        for number, size in enumerate(sizes):
            tallies[number, block] = votes[:, : size + 1].sum(axis=1)
            counts[number, block, 0] = others[:, : size + 1].sum(axis=1)
    return tallies, counts


def _clear_lead(first: Bools, second: Bools, fold_keys: Ints, deviations: float) -> float:
    """How many more rows `first` has right, less what chance could give.

    This is McNemar's test with blocks for rows, since a lucky parcel is one piece of luck.
    """
    leads = np.bincount(fold_keys, first.astype(float) - second)
    return float(leads.sum() - deviations * np.sqrt((leads**2).sum()))
