"""Runs a method so that its classes keep the promises of order and count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..count.choice import choose_count
from ..count.no_groups import warn_if_no_groups
from ..space.distinct import Objects, distinct
from ..space.partition import Edges, Family, Partition, Task
from ..spec.tool import Method, Tool
from ..text import tr


def classify(tool: Tool, task: Task, keys: Sequence[Array] | None = None) -> Partition:
    """The classes of a task's rows, numbered by falling size, whatever the rows' order.

    `keys` orders the rows and tells identical ones; by default their coordinates do.
    """
    method = tool.method
    if method is None:
        raise TypeError(f"{tool.id} is not a clustering tool")
    keys = list(task.space.points.T if keys is None else keys)
    if not method.merges_duplicates:
        places = () if task.places is None else task.places.T
        keys += [*places, task.space.weights, *([] if task.sizes is None else [task.sizes])]
    objects = distinct(keys, method.merges_duplicates)
    task.progress(0.02)
    partition = _run(method, _task_of_objects(tool, task, objects))
    return _over_rows(_numbered(partition, objects), objects)


def _task_of_objects(tool: Tool, task: Task, objects: Objects) -> Task:
    rows, space = objects.rows, task.space.take(objects.rows)
    if len(rows) < len(task.space):
        # Added in rising order, so that the sums do not depend on the order of the rows.
        rising = np.argsort(task.space.weights, kind="stable")
        weights = np.bincount(objects.of_row[rising], task.space.weights[rising])
        space = replace(space, weights=weights, counts=np.bincount(objects.of_row))
    values = dict(task.values)
    for parameter in tool.parameters:
        if parameter.kind == "distance" and values[parameter.name] is not None:
            values[parameter.name] = space.inward(values[parameter.name])
    return replace(
        task,
        space=space,
        values=values,
        progress=task.progress.part(0.02, 0.98),
        sizes=None if task.sizes is None else task.sizes[rows],
        places=None if task.places is None else task.places[rows],
        shapes=None if task.shapes is None else task.shapes[rows],
        name=lambda position: task.name(int(rows[position])),
    )


def _run(method: Method, task: Task) -> Partition:
    found = method.cluster(task)
    clusters = task.values.get("CLUSTERS") or 0
    if isinstance(found, Family) and clusters == 0:
        return choose_count(method, found, task)
    if task.reported:
        warn_if_no_groups(task)
    if not isinstance(found, Family):
        return found
    if clusters > len(task.space):
        message = tr(
            "{wanted} classes were asked for, but there are only {count} distinct features, so "
            "each has a class of its own."
        )
        task.progress.warn(message.format(wanted=clusters, count=len(task.space)))
    return found.cut(min(clusters, len(task.space)), task.progress)


def _numbered(partition: Partition, objects: Objects) -> Partition:
    """Renumbers by falling size, and equal sizes by their first object."""
    labels, count = partition.labels, partition.count
    sizes = np.bincount(labels[objects.of_row], minlength=count)
    first = np.full(count, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    old = np.lexsort((first, -sizes))
    new = np.argsort(old, kind="stable")
    return replace(
        partition,
        labels=new[labels],
        centres=None if partition.centres is None else partition.centres[old],
        memberships=None if partition.memberships is None else partition.memberships[:, old],
        found=new,
    )


def _over_rows(partition: Partition, objects: Objects) -> Partition:
    of_row, memberships = objects.of_row, partition.memberships
    return replace(
        partition,
        labels=partition.labels[of_row],
        columns={name: column[of_row] for name, column in partition.columns.items()},
        memberships=None if memberships is None else memberships[of_row],
        edges=None if partition.edges is None else _edges_over_rows(partition.edges, objects),
        merges=None if partition.merges is None else _merges_over_rows(partition.merges, objects),
    )


def _edges_over_rows(edges: Edges, objects: Objects) -> Edges:
    """Identical rows hang on their object's row by edges of no length."""
    copies = objects.order[~objects.first]
    hung = np.column_stack((objects.rows[objects.of_row[copies]], copies))
    return Edges(
        np.vstack((objects.rows[edges.pairs], hung)),
        np.append(edges.lengths, np.zeros(len(copies))),
        np.append(edges.cut, np.zeros(len(copies), dtype=bool)),
    )


def _merges_over_rows(merges: Floats, objects: Objects) -> Floats:
    """Identical rows merge first, one after another, at height zero."""
    size, first = len(objects.order), objects.first
    copies, starts = np.flatnonzero(~first), np.flatnonzero(first)
    node: Ints = objects.order.copy()  # along the order: the node that has the row just added
    node[copies] = size + np.arange(len(copies))
    sizes = copies - starts[np.cumsum(first)[copies] - 1] + 1
    at_zero = np.column_stack((node[copies - 1], objects.order[copies], 0.0 * copies, sizes))
    of_objects = node[np.append(starts[1:], size) - 1]
    renamed = np.append(of_objects, size + len(copies) + np.arange(len(merges)))
    later = np.column_stack((renamed[merges[:, :2].astype(np.int64)], merges[:, 2:]))
    linkage = np.vstack((at_zero, later))
    linkage[:, :2].sort(axis=1)
    return linkage
