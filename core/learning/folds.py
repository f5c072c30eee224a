"""Chooses the blocks of known rows that are held out together.

The user's blocks, copies and near-copies are never parted. These groups are then gathered into
larger blocks, until the folds are like the task of predicting (`gathering.py`). Where no folds can
be like it, the accuracy cannot be measured.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..errors import TaxonomyError
from ..progress import Progress
from ..text import tr
from .clumps import lone_classes
from .copies import exact_copies, joined, near_copies, parted, without_whole_classes
from .examples import FOLDS, Examples, dealt
from .gathering import MOST_UNCHECKED, Basis, Gathering
from .layout import Layout
from .matching import gaps_to_known
from .stand_ins import measured_axes

_FARTHEST = 1e100  # a coordinate whose square does not overflow


@dataclass(frozen=True)
class Blocking:
    """How the rows were held out, for the log and the report."""

    basis: Basis  # the last thing that put rows together
    count: int  # of blocks
    # Median distances on the map to the nearest row learnt from, where those were matched.
    held_out_gap: float | None = None
    new_gap: float | None = None
    area_assumed: bool = False  # no feature was left to predict, so any place of the area counted
    lone_classes: Sequence[int] = ()  # known from one place, and so not to be checked on another
    measurable: bool = True  # False if the folds would only flatter the rule


def choose_blocks(
    examples: Examples, keys: list[Array], layout: Layout, seed: int, progress: Progress
) -> tuple[Ints, Blocking]:
    """The fold key of each row. `keys` are the rows' values as they were read."""
    points = np.clip(examples.points, -_FARTHEST, _FARTHEST)
    examples = replace(examples, points=points)
    new_gaps = None
    if layout.new_points is not None:
        new_points = np.clip(layout.new_points, -_FARTHEST, _FARTHEST)
        new_gaps = gaps_to_known(new_points, points, progress.part(0, 0.1))
    groups, basis = _inseparable(examples, keys, layout, new_gaps, progress.part(0.1, 0.4))
    progress(0.4)
    gathering = Gathering(examples, groups, layout, new_gaps, seed, progress.part(0.4, 1))
    gathered = gathering.best()

    lone = lone_classes(gathered.blocks, examples)
    unchecked = np.isin(examples.targets, lone)
    checkable = bool(unchecked.mean() <= MOST_UNCHECKED)
    # Without a figure to give, the folds only tune the rule, and each needs every class for that.
    blocks = gathered.blocks if checkable else parted(gathered.blocks, unchecked)
    fold_keys = dealt(blocks, examples, seed)
    blocking = Blocking(
        gathered.basis or basis,
        int(fold_keys.max()) + 1,
        lone_classes=lone,
        measurable=checkable and not gathered.out_of_reach,
    )
    if "map" in gathering.gaps:
        on_map = gathering.gaps["map"]
        blocking = replace(
            blocking,
            held_out_gap=float(np.median(on_map.held_out(fold_keys % FOLDS))),
            new_gap=float(np.median(on_map.wanted)),
            area_assumed=layout.new_places is None,
        )
    return fold_keys, blocking


def _inseparable(
    examples: Examples,
    keys: list[Array],
    layout: Layout,
    new_gaps: Floats | None,
    progress: Progress,
) -> tuple[Ints, Basis]:
    """The groups of rows that no fold may part."""
    alone = np.arange(len(examples))
    recur = None if new_gaps is None else bool(np.median(new_gaps) == 0)
    groups = exact_copies(keys, layout.categorical, recur)
    progress(0)
    measured = measured_axes(examples.points)
    if groups is None:
        groups = alone
    elif layout.matched and measured.size:
        near = near_copies(measured, groups, progress)
        if near is not None:
            groups = joined(groups, without_whole_classes(near, examples))
    if layout.blocks is None:
        return groups, "copies" if groups.max() < alone.max() else "rows"
    given = np.where(layout.blocks < 0, layout.blocks.max() + 1 + alone, layout.blocks)
    given = np.unique(given, return_inverse=True)[1]
    if given.max() == 0:
        raise TaxonomyError(
            tr(
                "All the known features are in one block, so none can be held out. Choose a "
                "block field that tells parcels or sites apart, or none."
            )
        )
    return joined(given, groups), "given"
