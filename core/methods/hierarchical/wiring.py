"""Connects hierarchical clustering to the pipeline."""

from __future__ import annotations

from ...count.family import Family
from ...count.suggestions import usual_height
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...run.clusterer import Clusterer, Suggestion, Task
from ...search.workload import refuse_hours_of_pairs
from ...space.partition import Partition
from ...spec.tool import Values
from .hierarchical import Hierarchy, hierarchical
from .merge_table import merge_table
from .report import dendrogram_section


def _cluster(task: Task[None]) -> Partition | Family:
    refuse_hours_of_pairs(task.space, task.progress)
    return hierarchical(
        task.space,
        task.progress,
        linkage=task.values["LINKAGE"],
        beta=task.values["BETA"],
        max_distance=task.values["MAX_DISTANCE"],
    )


def _links_by_gap(values: Values) -> bool:
    return values["LINKAGE"] == "single" and values["MAX_DISTANCE"] is not None


def _suggest(task: Task[None], found: Partition) -> Suggestion | None:
    if task.values["MAX_DISTANCE"] is None or not isinstance(found, Hierarchy):
        return None
    return Suggestion("MAX_DISTANCE", usual_height(found.merges))


METHOD = Clusterer(
    _cluster,
    NEAREST_MEMBER,
    report=dendrogram_section,
    outputs={"MERGES": merge_table},
    links_by_gap=_links_by_gap,
    suggest=_suggest,
)
