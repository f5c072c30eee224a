"""Connects the spanning tree's cuts to the pipeline."""

from __future__ import annotations

from ...count.family import Family
from ...count.suggestions import usual_height
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...run.clusterer import Clusterer, Suggestion, Task
from ...search.workload import refuse_hours_of_pairs
from ...space.partition import Partition
from ...trees.dendrogram import Dendrogram
from .mst import TreePartition, mst
from .report import tree_section
from .tree_table import tree_table


def _cluster(task: Task[None]) -> Partition | Family:
    refuse_hours_of_pairs(task.space, task.progress)
    return mst(task.space, task.progress, max_distance=task.values["MAX_DISTANCE"])


def _suggest(task: Task[None], found: Partition) -> Suggestion | None:
    if task.values["MAX_DISTANCE"] is None or not isinstance(found, TreePartition):
        return None
    tree = Dendrogram.of_edges(found.edges.pairs, found.edges.lengths, task.progress.part(1, 1))
    return Suggestion("MAX_DISTANCE", usual_height(tree.linkage_matrix(task.space.counts)))


METHOD = Clusterer(
    _cluster,
    NEAREST_MEMBER,
    report=tree_section,
    outputs={"TREE": tree_table},
    links_by_gap=lambda values: values["MAX_DISTANCE"] is not None,
    suggest=_suggest,
)
