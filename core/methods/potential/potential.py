"""Potential functions: each example is a charge, and a point takes the class that pulls most.

This is the method of Aizerman, Braverman and Rozonoer. A class's score at x is Σ q U(x, y) over
the examples y, with U = exp(-α r²) or 1 / (1 + α r²). The charges q are 1 in an example's own
class, or are trained as in `charges.py`. `tuning.py` chooses α and the number of passes.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from ...search.point_index import PointIndex
from ...space.distinct import distinct
from ...space.space import class_sums
from .charges import Potentials
from .fewer_sources import fewer_sources
from .training import FAINT_PLAIN, FAINT_TRAINED, PotentialSettings, charges_by_pass, class_scores
from .tuning import tune

MOST_ROWS = 12_000  # training visits every pair of them
_BARE_WIN = 1e-3  # a score that wins against zeros, with next to no confidence


@dataclass(frozen=True)
class PotentialRule:
    kernel: str
    learning: str
    alpha: float
    passes: int
    sources: Floats
    classes: Ints  # of the sources
    charges: Floats  # sources x classes

    @cached_property
    def _potentials(self) -> Potentials:
        return Potentials(self.sources, self.kernel, self.alpha)

    @cached_property
    def _index(self) -> PointIndex:
        return PointIndex(self.sources)

    def predict(self, points: Floats) -> Floats:
        faint = FAINT_PLAIN if self.learning == "sum" else FAINT_TRAINED
        sums = self._potentials.sums(points, self.charges, faint)
        scores = class_scores(sums, self.learning)
        # Where every potential has died away, the nearest example decides, by a hair.
        faded = np.flatnonzero(np.abs(sums).max(axis=1) < faint)
        if len(faded):
            scores[faded] = 0
            nearest = self._index.nearest(points[faded], 1)[:, 0]
            scores[faded, self.classes[nearest]] = _BARE_WIN
        return scores

    def compacted(self, progress: Progress) -> PotentialRule:
        if self.learning == "sum":  # its scores are ratios, in which the faintest sums matter
            return self
        fewer = fewer_sources(self.sources, self.charges, self.kernel, self.alpha, progress)
        if fewer is None:
            return self
        kept, charges = fewer
        return replace(
            self, sources=self.sources[kept], classes=self.classes[kept], charges=charges
        )


def fit(examples: Examples, progress: Progress, *, settings: PotentialSettings) -> PotentialRule:
    examples = examples.sample(MOST_ROWS)
    alpha, passes = tune(examples, settings, progress.part(0, 0.7))
    return fit_with(examples, settings, alpha, passes, progress.part(0.7, 1))


def fit_with(
    examples: Examples, settings: PotentialSettings, alpha: float, passes: int, progress: Progress
) -> PotentialRule:
    """The rule for an alpha and a most number of passes that are already chosen."""
    examples = examples.sample(MOST_ROWS)
    potentials = Potentials(examples.points, settings.kernel, alpha)
    passes_made = 0
    for latest in charges_by_pass(potentials, examples, settings, passes, progress):
        charges = latest
        passes_made += 1
    # Identical examples become one source, with their commonest class.
    objects = distinct(list(examples.points.T))
    ones = np.ones(len(examples))
    votes = class_sums(examples.perfect_scores, ones, objects.of_row, len(objects.rows))
    return PotentialRule(
        settings.kernel,
        settings.learning,
        alpha,
        passes_made,
        sources=examples.points[objects.rows],
        classes=votes.argmax(axis=1),
        charges=class_sums(charges, ones, objects.of_row, len(objects.rows)),
    )
