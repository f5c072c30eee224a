"""What DBSCAN and HDBSCAN take and give alike."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ...space.partition import Partition
from ...space.space import Space


@dataclass(frozen=True)
class Setting:
    """Both are weights."""

    min_size: float
    min_neighbours: float


@dataclass(frozen=True, kw_only=True)
class DenseGroups(Partition):
    follows_gaps = True

    setting: Setting
    radius: float | None = None  # DBSCAN's, in the space's own measure
    above_background: bool = False  # HDBSCAN found an even background, and left it out


def row_weight(space: Space) -> float:
    """The mean weight of a row, in which the defaults are counted."""
    return float(space.weights.sum() / space.counts.sum())


def objects_weighing(space: Space, weight: float) -> int:
    """About how many objects weigh so much."""
    return math.ceil(min(weight / float(space.weights.mean()), len(space)))
