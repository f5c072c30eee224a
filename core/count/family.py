"""A method's partitions for any class count."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..effort import Effort
from ..progress import Progress
from ..space.partition import Partition
from ..space.space import Space
from ..trees.dendrogram import Dendrogram
from .criteria import Compactness, Criterion

Cut = Callable[[int, Progress], Partition]  # gives the partition with that many classes


@dataclass(frozen=True)
class Family:
    """The pipeline takes the partition that CLUSTERS asks for, or tries many and chooses.

    Trials use `cut` itself, which suits a method that builds a tree once and then only cuts it.
    A method for which that would be slow gives one of the two quicker ways.
    """

    cut: Cut
    criterion: Callable[[Space], Criterion] = Compactness  # how counts are compared
    trial_cut: Cut | None = None  # a rougher cut of the same objects
    trial_cut_of: Callable[[Space], Cut] | None = None  # a rougher cut of a sample of them
    tree: Callable[[Progress], Dendrogram] | None = None  # where the cuts are those of one tree


def restarted_family(
    cut_of: Callable[[Space, Effort], Cut], space: Space, effort: Effort
) -> Family:
    """The family of a method that starts afresh for each count, and so is tried on a sample."""
    return Family(
        cut_of(space, effort), trial_cut_of=lambda sample: cut_of(sample, effort.for_trials())
    )
