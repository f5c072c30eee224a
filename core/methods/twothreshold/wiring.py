"""Connects two-threshold clustering to the pipeline."""

from __future__ import annotations

from ...outputs.model.class_rules import NEAREST_CENTRE
from ...run.clusterer import Clusterer, Suggestion, Task
from ...space.partition import Partition
from .two_threshold import two_threshold


def _cluster(task: Task[None]) -> Partition:
    return two_threshold(
        task.space,
        starts=task.values["START_CLUSTERS"],
        join=task.values["JOIN_DISTANCE"],
        merge=task.values["MERGE_DISTANCE"],
        effort=task.effort,
        seed=task.values["SEED"],
        progress=task.progress,
    )


METHOD = Clusterer(
    _cluster,
    NEAREST_CENTRE,
    suggest=lambda task, found: Suggestion.of_radius(task, "JOIN_DISTANCE"),
)
