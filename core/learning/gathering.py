"""Gathers groups of known rows into the blocks whose folds are most like the task of predicting.

Clumps of every size are tried, on the map and in the fields, and judged by their distances
(`matching.py`). So are *islands*: parcels, tracks or sites, whose rows are joined by steps shorter
than the way to a feature to be predicted. Scattered rows stay by themselves.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from .clumps import NEARLY_ALL, ClumpTree, are_parcels, lone_classes
from .examples import FOLDS, Examples, dealt
from .layout import Layout
from .matching import Gaps, gaps_to_known, gaps_to_other_clumps
from .stand_ins import gaps_off_tracks, parcels_in_fields, places_between

MOST_UNCHECKED = 0.1  # of the rows: those that may be held out with all the rest of their class
_FEWEST_GROUPS = 2 * FOLDS  # fewer are not gathered further
# These were set by trial; `benchmarks/bench_validation.py` shows what a change does.
# Blocks must cut the mismatch by this much, plus this much over the root of the rows compared.
_LEAST_GAIN = 0.05
_CHANCE_GAIN = 2.0
_NATURAL_LEAD = 0.1  # in mismatch; a finer cut can gain a little just by parting a few parcels
_OUTSIDE = 0.75  # a quantile of gaps; of points between a few parcels, up to half lie within one
_LEAST_REACH = 3  # times the usual step on the map; less breaks up a parcel of random points
_FAR = 3  # times the held-out rows' gap; at that distance they say nothing of a new feature

Basis = Literal["rows", "copies", "given", "map", "fields"]


@dataclass(frozen=True)
class Gathered:
    blocks: Ints
    basis: Basis | None = None  # where they were gathered, if they were
    natural: bool = False  # clear gaps part them
    out_of_reach: bool = False  # the features to be predicted are far beyond any held-out row


class Gathering:
    """`new_gaps` are from the features to be predicted to the known rows, in the fields."""

    def __init__(
        self,
        examples: Examples,
        groups: Ints,
        layout: Layout,
        new_gaps: Floats | None,
        seed: int,
        progress: Progress,
    ) -> None:
        self._examples = examples
        self._groups = groups
        self._layout = layout
        self._seed = seed
        self._progress = progress
        self._has_new = new_gaps is not None
        self._trees: dict[Basis, ClumpTree] = {}
        self._islands: list[Gathered] = []
        self.gaps: dict[Basis, Gaps] = {}
        if not layout.matched or groups.max() + 1 < _FEWEST_GROUPS:
            return
        if layout.places is not None:
            self._add_map(layout.places)
        if new_gaps is None and layout.has_fields and layout.blocks is None:
            new_gaps = self._assumed_gaps()
        if new_gaps is not None:
            self.gaps["fields"] = Gaps(examples.points, new_gaps)
            if self._too_near(groups, "fields"):
                self._add_islands("fields", float(np.median(new_gaps)) / 2)

    def best(self) -> Gathered:
        """The best blocks that leave every class something to learn from, if they are good enough.

        Otherwise the islands, where one of them is a whole class.
        """
        # The rule sees the fields alone, so only there can a row vouch for its own parcel.
        if "fields" not in self.gaps or not self._too_near(self._groups, "fields"):
            return self._best_with_every_class()[0]
        if self._new_lie_by_their_classes():
            return self._best_with_every_class()[0]
        if not self._has_new and self._layout.new_places is None:
            for islands in self._islands:
                if are_parcels(islands.blocks, self._examples):
                    return islands  # the next feature is taken to be of a new parcel
        best, least = self._best_with_every_class()
        still_too_near = self._too_near(best.blocks, "fields")
        for islands in self._islands:
            better = still_too_near or self._mismatch(islands.blocks, *self.gaps)[0] < least
            if better and lone_classes(islands.blocks, self._examples):
                return islands
        times_further = self.gaps["fields"].times_further(self._folds(best.blocks), 0.5)
        return replace(best, out_of_reach=self._has_new and times_further > _FAR)

    def _new_lie_by_their_classes(self) -> bool:
        """Whether the features to be predicted are far nearer a class than the classes are apart.

        They then stray from the known rows only as real features do from well chosen examples.
        """
        if not self._has_new or self._examples.numeric:
            return False
        return self.gaps["fields"].times_further(self._examples.targets, _OUTSIDE) < 1 / _FAR

    def _best_with_every_class(self) -> tuple[Gathered, float]:
        """The blocks, and the mismatch that others must beat."""
        best = Gathered(self._groups)
        if not self._too_near(self._groups, *self.gaps):
            return best, 0.0  # blocks can only take the held-out rows further away
        least = self._mismatch(self._groups, *self.gaps)[0] - self._margin
        most_orphans = self._orphans(self._groups) + MOST_UNCHECKED
        for number, basis in enumerate(self.gaps):
            # Clumps in the fields take away whole ranges of values, which is harsher than any
            # new place. So they come second, and only if the map's leave the rows too near.
            if number > 0 and not self._too_near(best.blocks, basis):
                break
            for gathered in self._candidates(basis, self._progress.step(number, len(self.gaps))):
                if self._orphans(gathered.blocks) > most_orphans:
                    continue
                mismatch = self._mismatch(gathered.blocks, *self.gaps)[0]
                if gathered.natural and are_parcels(gathered.blocks, self._examples):
                    mismatch -= _NATURAL_LEAD
                if mismatch < least:
                    least = mismatch
                    best = gathered
        return best, least

    def _add_map(self, places: Floats) -> None:
        between = places_between(places, self._layout.on_globe, np.random.default_rng(self._seed))
        within_area = gaps_to_known(between, places, self._progress.part(0, 0))
        wanted = within_area
        if self._layout.new_places is not None:
            wanted = gaps_to_known(self._layout.new_places, places, self._progress.part(0, 0))
        self.gaps["map"] = Gaps(places, wanted)
        if self._too_near(self._groups, "map"):
            # However far off the new features are, only gaps within the area can part islands.
            reach = min(np.quantile(gaps, _OUTSIDE) for gaps in (wanted, within_area))
            self._add_islands("map", max(float(reach), _LEAST_REACH * self._tree("map").usual_step))

    def _add_islands(self, basis: Basis, reach: float) -> None:
        islands = self._tree(basis).islands(reach)
        if islands is not None:
            self._islands.append(Gathered(islands, basis, natural=True))

    def _assumed_gaps(self) -> Floats | None:
        """With nothing to predict, rows that come in parcels mean that new parcels will come."""
        examples = self._examples
        if self._islands:
            return gaps_to_other_clumps(examples.points, self._islands[0].blocks)
        places = self._layout.places
        progress = self._progress.part(0, 0)
        parcels = parcels_in_fields(examples, self._groups, places, progress)
        if parcels is not None:
            self._islands.append(Gathered(parcels, "fields", natural=True))
            return gaps_to_other_clumps(examples.points, parcels)
        if places is not None:  # tracks show on the map
            return None
        return gaps_off_tracks(examples, self._groups, self._seed, progress)

    def _candidates(self, basis: Basis, progress: Progress) -> Iterator[Gathered]:
        yield from (islands for islands in self._islands if islands.basis == basis)
        tree = self._tree(basis)
        natural = tree.natural(self._examples)
        if natural is not None:
            yield Gathered(natural, basis, natural=True)
        counts = tree.counts()
        for step, count in enumerate(counts):
            progress(step / len(counts))
            blocks = tree.cut(count)
            if np.bincount(self._folds(blocks)).max() <= len(blocks) / 2:
                yield Gathered(blocks, basis)

    def _tree(self, basis: Basis) -> ClumpTree:
        if basis not in self._trees:
            places = self._layout.places
            points = places if basis == "map" and places is not None else self._examples.points
            self._trees[basis] = ClumpTree(points, self._groups, self._progress.part(0, 0))
        return self._trees[basis]

    def _folds(self, blocks: Ints) -> Ints:
        return (dealt(blocks, self._examples, self._seed) % FOLDS).astype(np.int8)

    @property
    def _margin(self) -> float:
        compared = min(len(self._examples), *(len(gaps.wanted) for gaps in self.gaps.values()))
        return _LEAST_GAIN + _CHANCE_GAIN / math.sqrt(compared)

    def _mismatch(self, blocks: Ints, *bases: Basis) -> tuple[float, float]:
        folds = self._folds(blocks)
        total, too_near = np.sum([self.gaps[basis].mismatch(folds) for basis in bases], axis=0)
        return float(total), float(too_near)

    def _too_near(self, blocks: Ints, *bases: Basis) -> bool:
        return len(bases) > 0 and self._mismatch(blocks, *bases)[1] > self._margin

    def _orphans(self, blocks: Ints) -> float:
        """The share of the rows whose class is all but gone when their fold is held out."""
        if self._examples.numeric:
            return 0.0
        tallies = np.zeros((self._examples.count, FOLDS))
        np.add.at(tallies, (self._examples.targets, self._folds(blocks)), 1)
        sizes = tallies.sum(axis=1)
        return float(sizes[tallies.max(axis=1) > NEARLY_ALL * sizes].sum() / len(blocks))
