"""Connects the spanning tree's cuts to the pipeline."""

from __future__ import annotations

from ...count.family import Family
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...run.clusterer import Clusterer, Task
from ...space.partition import Partition
from .mst import mst
from .report import tree_section
from .tree_table import tree_table


def _cluster(task: Task[None]) -> Partition | Family:
    return mst(task.space, task.progress, max_distance=task.values["MAX_DISTANCE"])


METHOD = Clusterer(
    _cluster,
    NEAREST_MEMBER,
    report=tree_section,
    outputs={"TREE": tree_table},
    links_by_gap=lambda values: values["MAX_DISTANCE"] is not None,
)
