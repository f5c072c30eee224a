"""The TREE output: one row for each edge of the spanning tree."""

from __future__ import annotations

import numpy as np

from ...names import free_names
from ...outputs.edge_lines import link_lines
from ...outputs.outcome import Outcome
from ...space.partition import NO_CLASS
from ...table import Column, Table
from .mst import TreePartition


def tree_table(outcome: Outcome) -> Table:
    trees = [(part, part.found_as(TreePartition).edges) for part in outcome.parts]
    pairs = np.vstack([part.rows[edges.pairs] for part, edges in trees])
    labels = np.concatenate([part.row_classes[edges.pairs[:, 0]] for part, edges in trees])
    cut = np.concatenate([edges.cut for _, edges in trees])
    dataset = outcome.dataset
    start, end = pairs.T
    own = {
        "FROM_ID": dataset.ids.take(start),
        "TO_ID": dataset.ids.take(end),
        "LENGTH": Column.of("real", np.concatenate([edges.lengths for _, edges in trees])),
        "CUT": Column.of("boolean", cut),
    }
    columns = dict(zip(free_names(own, [outcome.class_field]), own.values(), strict=True))
    columns[outcome.class_field] = Column.of("integer", labels + 1, cut | (labels == NO_CLASS))
    if dataset.xy is None or dataset.ground is None:
        return Table(len(cut), columns)
    crs = dataset.source.crs if dataset.ground.in_metres else None
    lines = [
        link_lines(part.space, edges.pairs, dataset.xy[part.rows], crs, outcome.progress.part(0, 0))
        for part, edges in trees
    ]
    return Table(len(cut), columns, np.concatenate(lines), "line")
