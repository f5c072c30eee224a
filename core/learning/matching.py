"""Measures how well folds resemble the task of predicting.

This is k-fold nearest neighbour distance matching (kNNDM) of Linnenbrink and others: a held-out
row should be as far from the rows learnt from as a feature to be predicted is from the known ones.
"""

from __future__ import annotations

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..search.point_index import nearest_saved
from ..space.space import Space

_TABLE = 2**22  # distances from probes to known rows that are held at once
_MOST_PROBES = 600
_LEVELS = np.linspace(0.01, 0.99, 50)  # the quantiles at which two distributions are compared
_NEGLIGIBLE = 0.02  # of the usual distance; it is added to each, since 0 has no logarithm
_CAUTION = 2  # folds that are too near flatter the rule, and count this many times those too far
_DECIMALS = 6  # so that last bits choose no folds


class Gaps:
    """Distances to the nearest known row, on the map or in the fields. Rows are in random order."""

    def __init__(self, points: Floats, wanted: Floats) -> None:
        """`wanted` are the distances that the held-out rows should have."""
        self.wanted = wanted
        probes = points[: min(_MOST_PROBES, _TABLE // len(points))]
        self._table = scipy.spatial.distance.cdist(probes, points)
        self._floor = _NEGLIGIBLE * float(wanted.mean()) or 1.0
        self._wanted_logs = self._log_quantiles(wanted)

    def held_out(self, folds: Ints) -> Floats:
        """From some of the rows to the nearest row of another fold."""
        return gaps_between_groups(self._table, folds)

    def mismatch(self, folds: Ints) -> tuple[float, float]:
        """Wasserstein's distance between the logarithms, and its part from being too near."""
        excess = self._log_quantiles(self.held_out(folds)) - self._wanted_logs
        too_near = _CAUTION * float(np.maximum(-excess, 0).mean())
        too_far = float(np.maximum(excess, 0).mean())
        return round(too_near + too_far, _DECIMALS), round(too_near, _DECIMALS)

    def times_further(self, folds: Ints, level: float) -> float:
        """The wanted distance over the held-out rows', both at the quantile `level`."""
        held_out = np.quantile(self.held_out(folds), level)
        return float((np.quantile(self.wanted, level) + self._floor) / (held_out + self._floor))

    def _log_quantiles(self, gaps: Floats) -> Floats:
        return np.asarray(np.log(np.quantile(gaps, _LEVELS) + self._floor))


def gaps_between_groups(table: Floats, groups: Ints) -> Floats:
    """`table` has the distances from the first rows to all."""
    own = groups[: len(table), None] == groups
    return np.asarray(np.where(own, np.inf, table).min(axis=1))


def gaps_to_known(new: Floats, known: Floats, progress: Progress) -> Floats:
    return nearest_saved(Space.of(new), known, progress)[1]


def gaps_to_other_clumps(points: Floats, clumps: Ints) -> Floats:
    """How far a new clump would be from the known ones."""
    probes = points[: min(_MOST_PROBES, _TABLE // len(points))]
    return gaps_between_groups(scipy.spatial.distance.cdist(probes, points), clumps)
