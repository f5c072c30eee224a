"""Connects nearest-neighbour clustering to the pipeline."""

from __future__ import annotations

from ...outputs.model.class_rules import NEAREST_MEMBER
from ...run.clusterer import Clusterer, Suggestion, Task
from ...search.workload import refuse_hours_of_pairs
from ...space.partition import Partition
from .nearest_neighbour import nearest_neighbour


def _cluster(task: Task[None]) -> Partition:
    refuse_hours_of_pairs(task.space, task.progress)
    return nearest_neighbour(
        task.space,
        threshold=task.values["MAX_DISTANCE"],
        limit=task.values["CLUSTER_LIMIT"],
        seed=task.values["SEED"],
        progress=task.progress,
    )


METHOD = Clusterer(
    _cluster, NEAREST_MEMBER, suggest=lambda task, found: Suggestion.of_radius(task, "MAX_DISTANCE")
)
