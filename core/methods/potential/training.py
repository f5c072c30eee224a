"""The three learning rules: the charges that each gives, and how their sums become scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats
from ...learning.examples import Examples
from ...progress import Progress
from .charges import Potentials, train

# Sums below these have died away. Trained charges have both signs, so their far field says
# nothing about the classes; a plain sum is good until it nears the floor of single precision.
FAINT_TRAINED = 1e-3
FAINT_PLAIN = 1e-25
_HALF_SATURATION = 0.25  # the sum of signed charges that scores halfway from undecided to sure


@dataclass(frozen=True)
class PotentialSettings:
    kernel: str
    learning: str
    alpha: float | None  # None to choose it by validation
    damping: float
    passes: int  # at most


def charges_by_pass(
    potentials: Potentials,
    examples: Examples,
    settings: PotentialSettings,
    passes: int,
    progress: Progress,
) -> Iterator[Floats]:
    if settings.learning == "sum":
        return iter([examples.perfect_scores])
    damping = settings.damping if settings.learning == "residuals" else None
    return train(potentials, examples.points, examples.perfect_scores, damping, passes, progress)


def class_scores(sums: Floats, learning: str) -> Floats:
    if learning == "sum":
        totals = sums.sum(axis=1, keepdims=True)
        return np.asarray(sums / np.where(totals > 0, totals, 1))
    if learning == "errors":
        return np.asarray(0.5 + 0.5 * sums / (_HALF_SATURATION + np.abs(sums)))
    return sums
