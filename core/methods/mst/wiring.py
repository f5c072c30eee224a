"""Connects the spanning tree's cuts to the pipeline."""

from __future__ import annotations

from ...count.family import Family
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...run.clusterer import Clusterer, Task
from ...space.partition import Partition
from .mst import cut_longer_than, cut_longest
from .report import tree_section
from .tree_table import tree_table


def _cluster(task: Task[None]) -> Partition | Family:
    if task.values["MAX_DISTANCE"] is None:
        return cut_longest(task.space, task.progress)
    return cut_longer_than(task.space, task.values["MAX_DISTANCE"], task.progress)


METHOD = Clusterer(_cluster, NEAREST_MEMBER, report=tree_section, outputs={"TREE": tree_table})
