"""The MERGES output: one row for each step of a hierarchical clustering."""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...names import free_names
from ...outputs.outcome import Outcome, Part
from ...pointers import chain_ends
from ...table import Column, Table
from .hierarchical import Hierarchy


def merge_table(outcome: Outcome) -> Table:
    """Each side of a merge is a feature, named by its id, or the union of an earlier step."""
    trees = []
    size = 0
    for part in outcome.parts:
        merges = part.found_as(Hierarchy).merges
        members, steps = _sides(part, merges, size)
        classes_left = np.arange(len(merges), 0, -1)
        trees.append((merges, members, steps, classes_left))
        size += len(merges)
    merges, members, steps, classes_left = map(np.concatenate, zip(*trees, strict=True))
    dataset = outcome.dataset
    rows = outcome.rows[members]
    labels = outcome.labels[members]
    cut = labels[:, 0] != labels[:, 1]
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
    classes = outcome.class_ids.take(labels[:, 0])
    columns[outcome.class_field] = Column.of(classes.kind, classes.values, cut)
    if group := outcome.values["GROUP_FIELD"]:
        columns[free_names([group], columns)[0]] = dataset.table.columns[group].take(rows[:, 0])
    return Table(size, columns)


def _sides(part: Part, merges: Floats, earlier: int) -> tuple[Ints, Ints]:
    """For both sides of each merge: a member, and the step that made the side (0 for a feature)."""
    size = len(part.positions)
    nodes = merges[:, :2].astype(np.int64)
    member = chain_ends(np.append(np.arange(size), nodes[:, 0]))
    return part.positions[member[nodes]], np.where(nodes < size, 0, earlier + nodes - size + 1)
