"""MERGES: the steps of a hierarchical clustering, one a row."""

from __future__ import annotations

import numpy as np

from ..arraytypes import Floats, Ints
from ..names import free_names
from ..table import Column, Table
from .outcome import Outcome, Part


def merge_table(outcome: Outcome) -> Table:
    """Each side of a merge is a feature, named by its id, or the union of an earlier step."""
    pieces, done = [], 0
    for part in outcome.parts:
        if part.partition.merges is not None:
            pieces.append(_steps(part, part.partition.merges, done))
            done += len(part.partition.merges)
    merges, positions, steps, classes = map(np.concatenate, zip(*pieces, strict=True))
    dataset = outcome.dataset
    columns = {"STEP": Column.of("integer", np.arange(1, done + 1))}
    for side, name in enumerate(("LEFT", "RIGHT")):
        ids, is_union = dataset.ids.take(outcome.rows[positions[:, side]]), steps[:, side] > 0
        columns[f"{name}_ID"] = Column(ids.kind, ids.values, ids.null | is_union)
        columns[f"{name}_STEP"] = Column.of("integer", steps[:, side], ~is_union)
    columns["HEIGHT"] = Column.of("real", merges[:, 2])
    columns["SIZE"] = Column.of("integer", merges[:, 3])
    columns["CLASSES"] = Column.of("integer", classes[:, 0])
    columns["CUT"] = Column.of("boolean", classes[:, 0] < classes[:, 1])
    if group_field := outcome.values["GROUP_FIELD"]:
        firsts = [part.positions[0] for part in outcome.parts]
        rows = np.repeat(outcome.rows[firsts], [len(part.positions) - 1 for part in outcome.parts])
        columns[free_names([group_field], columns)[0]] = dataset.table.columns[group_field].take(
            rows
        )
    return Table(done, columns)


def _steps(part: Part, merges: Floats, done: int) -> tuple[Floats, Ints, Ints, Ints]:
    size = len(part.positions)
    nodes = merges[:, :2].astype(np.int64)
    is_union = nodes >= size
    positions = part.positions[np.where(is_union, 0, nodes)]
    steps = np.where(is_union, done + nodes - size + 1, 0)
    classes = np.column_stack((np.arange(size - 1, 0, -1), np.full(size - 1, len(part.classes))))
    return merges, positions, steps, classes
