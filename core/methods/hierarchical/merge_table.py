"""The MERGES output: one row for each step of a hierarchical clustering."""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...names import free_names
from ...outputs.outcome import Outcome, Part
from ...pointers import chain_ends
from ...space.partition import NO_CLASS
from ...table import Column, Table
from .hierarchical import Hierarchy


def merge_table(outcome: Outcome) -> Table:
    """Each side of a merge is a feature, named by its id, or the union of an earlier step."""
    trees = []
    size = 0
    for part in outcome.parts:
        hierarchy = part.found_as(Hierarchy)
        merges = hierarchy.merges
        members, steps = _sides(part, merges, size)
        classes_left = np.arange(len(merges), 0, -1)
        cut = np.arange(len(merges)) >= hierarchy.made
        labels = part.row_classes[members[:, 0]]
        trees.append((merges, part.rows[members], steps, classes_left, cut, labels))
        size += len(merges)
    merges, rows, steps, classes_left, cut, labels = map(np.concatenate, zip(*trees, strict=True))
    dataset = outcome.dataset
    own = {"STEP": Column.of("integer", np.arange(1, size + 1))}
    for side, name in enumerate(("LEFT", "RIGHT")):
        ids = dataset.ids.take(rows[:, side])
        is_union = steps[:, side] > 0
        own[f"{name}_ID"] = Column(ids.kind, ids.values, ids.null | is_union)
        own[f"{name}_STEP"] = Column.of("integer", steps[:, side], ~is_union)
    own["HEIGHT"] = Column.of("real", merges[:, 2])
    own["SIZE"] = Column.of("integer", merges[:, 3])
    own["CLASSES"] = Column.of("integer", classes_left)
    own["CUT"] = Column.of("boolean", cut)
    columns = dict(zip(free_names(own, [outcome.class_field]), own.values(), strict=True))
    columns[outcome.class_field] = Column.of("integer", labels + 1, cut | (labels == NO_CLASS))
    if group := outcome.values["GROUP_FIELD"]:
        columns[free_names([group], columns)[0]] = dataset.table.columns[group].take(rows[:, 0])
    return Table(size, columns)


def _sides(part: Part, merges: Floats, earlier: int) -> tuple[Ints, Ints]:
    """For both sides of each merge: a member, and the step that made the side (0 for a feature)."""
    size = len(part.rows)
    nodes = merges[:, :2].astype(np.int64)
    member = chain_ends(np.append(np.arange(size), nodes[:, 0]))
    return member[nodes], np.where(nodes < size, 0, earlier + nodes - size + 1)
