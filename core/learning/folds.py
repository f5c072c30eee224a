"""Chooses the blocks of known rows that are held out together.

The user's blocks, copies and near-copies are never parted. These groups are then gathered into
ever larger clumps, on the map and in the fields, and the clumps whose folds are most like the task
of predicting are the blocks (`matching.py`). Scattered rows stay by themselves.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..errors import TaxonomyError
from ..progress import Progress
from ..space.distinct import distinct
from ..text import tr
from .clumps import ClumpTree, with_strays_returned
from .copies import exact_copies, joined, near_copies, without_whole_classes
from .examples import FOLDS, Examples, dealt
from .matching import Gaps, gaps_to_known, gaps_to_other_clumps, places_between
from .parcels import FewParcels, few_parcels, have_one_class_each

_MOST_NEW = 1000  # features to be predicted that stand for them all
_FEWEST_NEW = 10  # fewer say too little about where the rule will be used
_FEWEST_GROUPS = 2 * FOLDS  # fewer are not gathered further
_FARTHEST = 1e100  # a coordinate whose square does not overflow
# Blocks must cut the mismatch by this much, plus this much over the root of the rows compared.
_LEAST_GAIN = 0.05
_CHANCE_GAIN = 2.0
_NATURAL_LEAD = 0.1  # in mismatch; a finer cut can gain a little just by parting a few parcels
_OUTSIDE = 3  # times the known rows' spacing: a place so far from them is in none of their parcels
_LARGEST_FOLD = 0.5  # of the rows
_MOST_ORPHANS = 0.1  # of the rows: those that blocks may hold out with all the rest of their class

Basis = Literal["rows", "copies", "given", "map", "fields"]


@dataclass(frozen=True)
class Layout:
    """What is known of how the known rows were gathered, and of the features to be predicted."""

    matched: bool = True  # False for random folds
    blocks: Ints | None = None  # the user's, for each known row; -1 for none
    places: Floats | None = None  # of each known row
    on_globe: bool = False  # places are Earth-centred
    has_fields: bool = True  # False if the points are the places
    categorical: bool = False  # every field is a category
    new_points: Floats | None = None  # of a sample of the features to be predicted
    new_places: Floats | None = None

    @property
    def keys(self) -> list[Array]:
        """They order the known rows that are equal in all else."""
        keys: list[Array] = [] if self.places is None else list(self.places.T)
        return keys if self.blocks is None else [*keys, self.blocks]

    def take(self, rows: Ints) -> Layout:
        return replace(
            self,
            blocks=None if self.blocks is None else self.blocks[rows],
            places=None if self.places is None else self.places[rows],
        )


@dataclass(frozen=True)
class Blocking:
    """How the rows were held out, for the log and the report."""

    basis: Basis  # the last thing that put rows together
    count: int  # of blocks
    # Median distances on the map to the nearest row learnt from, where those were matched.
    held_out_gap: float | None = None
    new_gap: float | None = None
    area_assumed: bool = False  # no feature was left to predict, so any place of the area counted
    lone_classes: Sequence[int] = ()  # known from one parcel, and so checked only against itself


def sample_of_new(new: Sequence[Array], known: Sequence[Array] | None = None) -> Ints:
    """Rows that stand for the features to be predicted, in any row order. Both are lists of keys.

    Each `known` row cancels one equal row, since a layer often holds its own training features.
    """
    size = len(new[0])
    if known is None:
        rows = distinct(new, merge=False).order
    else:
        objects = distinct([np.concatenate(pair) for pair in zip(new, known, strict=True)])
        cancelled = np.bincount(objects.of_row[size:], minlength=len(objects.rows))
        rows = objects.order[objects.order < size]
        of_row = objects.of_row[rows]
        rank_among_equals = np.arange(size) - np.searchsorted(of_row, of_row)
        rows = rows[rank_among_equals >= cancelled[of_row]]
    if len(rows) < _FEWEST_NEW:
        return rows[:0]
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_NEW)).astype(np.int64)]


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
    search = _Search(examples, groups, seed, progress.part(0.4, 1))
    if layout.matched and groups.max() + 1 >= _FEWEST_GROUPS:
        if layout.places is not None:
            search.add_map(layout.places, layout)
        if layout.has_fields and new_gaps is not None:
            search.gaps["fields"] = Gaps(points, new_gaps)
        elif layout.has_fields and layout.blocks is None:
            search.add_natural_clumps()
    parcels = search.few_parcels(layout)
    fold_keys, gathered_by = search.best(layout.places, parcels)
    lone_classes = () if parcels is None else parcels.lone_classes
    blocking = Blocking(gathered_by or basis, int(fold_keys.max()) + 1, lone_classes=lone_classes)
    if "map" in search.gaps:
        on_map = search.gaps["map"]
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
    measured = _measured(examples.points)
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


def _measured(points: Floats) -> Floats:
    """The axes with over two values. Rows that share a category are no copies for that."""
    between_ends = (points != points.min(axis=0)) & (points != points.max(axis=0))
    return points[:, between_ends.any(axis=0)]


class _Search:
    """Tries clumps of the `groups` as blocks, against the distances in `gaps`."""

    def __init__(self, examples: Examples, groups: Ints, seed: int, progress: Progress) -> None:
        self._examples = examples
        self._groups = groups
        self._seed = seed
        self._progress = progress
        self._natural: Ints | None = None
        self.gaps: dict[Basis, Gaps] = {}

    def add_map(self, places: Floats, layout: Layout) -> None:
        new = layout.new_places
        if new is None:
            new = places_between(places, layout.on_globe, np.random.default_rng(self._seed))
        self.gaps["map"] = Gaps(places, gaps_to_known(new, places, self._progress.part(0, 0)))

    def add_natural_clumps(self) -> None:
        """With nothing to predict, rows that come in many clear clumps mean that new ones will."""
        points = self._examples.points
        measured = _measured(points)
        if measured.size == 0 or self._values_recur():
            return
        tree = ClumpTree(measured, self._groups, self._progress.part(0, 0))
        count = tree.natural_count()
        if count is not None:
            clumps = without_whole_classes(self._cut(tree, count, measured), self._examples)
            self._natural = joined(self._groups, clumps)
            self.gaps["fields"] = Gaps(points, gaps_to_other_clumps(points, self._natural))

    def few_parcels(self, layout: Layout) -> FewParcels | None:
        """None unless the rows come from a few parcels, and the rule is needed outside those."""
        if "map" not in self.gaps or layout.places is None or layout.blocks is not None:
            return None
        if self._examples.numeric or not layout.has_fields:
            return None
        on_map = self.gaps["map"]
        apart = _OUTSIDE * float(np.median(on_map.held_out(self._dealt(self._groups) % FOLDS)))
        # Of places drawn between the rows of a few parcels, up to half lie within one.
        share = 0.75 if layout.new_places is None else 0.5
        if np.quantile(on_map.wanted, share) <= apart:
            return None
        return few_parcels(layout.places, self._groups, self._examples.targets, apart)

    def best(self, places: Floats | None, parcels: FewParcels | None) -> tuple[Ints, Basis | None]:
        """The fold keys, and where their blocks were gathered if they were."""
        if parcels is not None and parcels.blocks.max() < self._groups.max():
            return self._dealt(parcels.blocks), "map"
        best: tuple[Ints, Basis | None] = (self._dealt(self._groups), None)
        if not self.gaps:
            return best
        compared = min(len(self._examples), *(len(gaps.wanted) for gaps in self.gaps.values()))
        margin = _LEAST_GAIN + _CHANCE_GAIN / math.sqrt(compared)
        mismatch, too_near = self._mismatch(best[0])
        if too_near <= margin:  # blocks can only take the held-out rows further away
            return best
        least = mismatch - margin
        most_orphans = self._orphans(best[0]) + _MOST_ORPHANS
        for basis, blocks, natural in self._candidates(places):
            fold_keys = self._dealt(blocks)
            largest = np.bincount(fold_keys % FOLDS).max() / len(fold_keys)
            if largest > _LARGEST_FOLD or self._orphans(fold_keys) > most_orphans:
                continue
            mismatch = self._mismatch(fold_keys)[0]
            if natural and self._are_parcels(blocks):
                mismatch -= _NATURAL_LEAD
            if mismatch < least:
                least = mismatch
                best = (fold_keys, basis)
        return best

    def _candidates(self, places: Floats | None) -> Iterator[tuple[Basis, Ints, bool]]:
        """Where each grouping was gathered, the grouping, and whether its clumps are natural."""
        for number, basis in enumerate(self.gaps):
            progress = self._progress.step(number, len(self.gaps))
            if basis == "fields" and self._natural is not None:
                yield basis, self._natural, True
                continue
            points = places if basis == "map" and places is not None else self._examples.points
            tree = ClumpTree(points, self._groups, progress.part(0, 0))
            counts = tree.counts()
            natural = tree.natural_count()
            if natural is not None:
                yield basis, self._cut(tree, natural, points), True
            for step, count in enumerate(counts):
                progress(step / len(counts))
                yield basis, tree.cut(count), False

    def _cut(self, tree: ClumpTree, count: int, points: Floats) -> Ints:
        clumps = tree.cut(count)
        if self._examples.numeric:
            return clumps
        return with_strays_returned(clumps, self._groups, points, self._examples.targets)

    def _are_parcels(self, clumps: Ints) -> bool:
        return self._examples.numeric or have_one_class_each(clumps, self._examples.targets)

    def _values_recur(self) -> bool:
        """Whether most rows equal one of another group, as they do where that is by chance."""
        return 2 * len(distinct(list(self._examples.points.T)).rows) < int(self._groups.max())

    def _dealt(self, blocks: Ints) -> Ints:
        if blocks.max() + 1 == len(blocks):
            return self._examples.fold_keys  # single rows are dealt already
        return dealt(blocks, self._examples, self._seed)

    def _mismatch(self, fold_keys: Ints) -> tuple[float, float]:
        folds = (fold_keys % FOLDS).astype(np.int8)
        total, too_near = np.sum([gaps.mismatch(folds) for gaps in self.gaps.values()], axis=0)
        return float(total), float(too_near)

    def _orphans(self, fold_keys: Ints) -> float:
        """The share of the rows whose whole class is in one fold, and so cannot be recognised."""
        if self._examples.numeric:
            return 0.0
        tallies = np.zeros((self._examples.count, FOLDS))
        np.add.at(tallies, (self._examples.targets, fold_keys % FOLDS), 1)
        return float(tallies[np.count_nonzero(tallies, axis=1) == 1].sum() / len(fold_keys))
