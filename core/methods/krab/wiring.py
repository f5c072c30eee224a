"""Connects KRAB to the pipeline."""

from __future__ import annotations

from functools import partial

from ...count.family import Family
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...run.clusterer import Clusterer, Task
from ...space.partition import Partition
from ..mst.report import tree_section
from ..mst.tree_table import tree_table
from .count import CriterionFall
from .krab import Krab


def _cluster(task: Task[None]) -> Partition | Family:
    robust = task.values["FUNCTIONAL"] == "robust"
    krab = Krab(task.space, robust, task.values["BALANCE"], task.progress.part(0, 0.8))
    if task.values["JUMP"] is None:
        return Family(krab.cut, partial(CriterionFall, mean_of_cuts=robust))
    return krab.cut_at_jumps(task.values["JUMP"], task.progress)


METHOD = Clusterer(_cluster, NEAREST_MEMBER, report=tree_section, outputs={"TREE": tree_table})
