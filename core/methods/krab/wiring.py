"""Connects KRAB to the pipeline."""

from __future__ import annotations

from ...count.family import Family
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...run.clusterer import Clusterer, Task
from ...search.workload import refuse_hours_of_pairs
from ...space.partition import Partition
from ..mst.report import tree_section
from ..mst.tree_table import tree_table
from .krab import krab


def _cluster(task: Task[None]) -> Partition | Family:
    refuse_hours_of_pairs(task.space, task.progress)
    return krab(
        task.space,
        task.progress.part(0, 0.8),
        robust=task.values["FUNCTIONAL"] == "robust",
        balance=task.values["BALANCE"],
        jump=task.values["JUMP"],
    )


METHOD = Clusterer(_cluster, NEAREST_MEMBER, report=tree_section, outputs={"TREE": tree_table})
