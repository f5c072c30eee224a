"""How well a recogniser did on held-out rows, and how sure that figure is."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from ..arraytypes import Array, Floats, Ints
from .examples import DecisionRule

_UPPER_LEVEL = 0.975  # the quantile at which a 95% interval ends


@dataclass(frozen=True)
class Fold:
    """A rule that was fitted without some of the known rows."""

    rule: DecisionRule
    learnt: Ints
    held: Ints


@dataclass(frozen=True)
class Scoring:
    """The known and the predicted targets of held-out rows, fold after fold."""

    known: Array
    predicted: Array
    blocks: Ints  # of those rows, from 0
    folds: list[Fold]

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.known == self.predicted))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, on the effective number of rows.

        Rows of one block tend to be right or wrong together, so they count for fewer.
        """
        accuracy = self.accuracy
        variance = self._variance_of_mean((self.known == self.predicted).astype(float))
        effective = self._even_blocks
        if variance > 0:
            effective = min(accuracy * (1 - accuracy) / variance, len(self.known))
        spread = self._deviations**2 / effective
        middle = accuracy + spread / 2
        half = math.sqrt(spread * (accuracy * (1 - accuracy) + spread / 4))
        return max((middle - half) / (1 + spread), 0), min((middle + half) / (1 + spread), 1)

    @property
    def commonest(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(np.bincount(self.known).max() / len(self.known))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.known - self.predicted) ** 2)))

    @property
    def rmse_interval(self) -> tuple[float, float]:
        """A 95% interval, made on the logarithm of the mean square, which is skewed."""
        rmse = self.rmse
        if rmse == 0:
            return 0.0, 0.0
        relative_squares = ((self.known - self.predicted) / rmse) ** 2
        half = self._deviations * math.sqrt(self._variance_of_mean(relative_squares)) / 2
        return rmse * math.exp(-half), rmse * math.exp(half)

    @property
    def _even_blocks(self) -> float:
        """The number of equal blocks that these are worth (Kish's effective size)."""
        return float(1 / ((np.bincount(self.blocks) / len(self.blocks)) ** 2).sum())

    @property
    def _deviations(self) -> float:
        """The standard errors on either side, by Student's t, since the blocks may be few."""
        return float(scipy.special.stdtrit(max(self._even_blocks - 1, 1), _UPPER_LEVEL))

    def _variance_of_mean(self, values: Floats) -> float:
        """With blocks, not rows, as the independent draws."""
        totals = np.bincount(self.blocks, values - values.mean())
        count = len(totals)
        return float((totals**2).sum() / len(values) ** 2 * count / max(count - 1, 1))
