"""Runs a method on one group so that its classes keep the promises of order and count."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..arraytypes import Array, Ints
from ..count.choice import choose_count, log_choice
from ..count.criteria import stray_objects
from ..count.family import Family
from ..count.no_groups import warn_if_no_groups
from ..count.small_classes import counting_large, warn_if_missed, without_small
from ..progress import Progress
from ..space.distinct import Objects, distinct
from ..space.partition import NO_CLASS, Partition
from ..spec.common import NOISE_BELOW
from ..spec.tool import Tool
from ..text import tr
from .clusterer import Clusterer, Task
from .slips import warn_of_slip

_LEAST_CHECKED_SHARE = 0.05  # of the layer; so at most twenty groups get the no-groups check
_MOST_NAMED = 3  # outliers


def classify(tool: Tool, method: Clusterer[Any], task: Task[Any], keys: list[Array]) -> Partition:
    """The classes of a task's rows, numbered by falling size, whatever the rows' order.

    `keys` are arrays over the rows that put them in order, and are equal for identical rows.
    """
    if not method.merges_duplicates:
        keys = [*keys, task.space.weights]
    if method.extra_inputs is not None:
        keys = [*keys, *(key[task.rows] for key in method.extra_inputs.sort_keys(task.extra))]
    objects = distinct(keys, method.merges_duplicates)
    task.progress(0.02)
    least = task.values[NOISE_BELOW.name] if NOISE_BELOW in tool.parameters else None
    task = _task_of_objects(tool, task, objects)
    found = method.cluster(task)
    partition = _partition(found, task) if least is None else _large_classes(found, task, least)
    slipped = task.is_largest and warn_of_slip(tool, method, task, partition)
    if task.reported and not slipped and _owes_check_for_groups(method, task, partition):
        check_for_groups(task, task.progress.part(1, 1))
    return partition.renumbered(_by_falling_size(partition, objects)).over_rows(objects)


def _task_of_objects(tool: Tool, task: Task[Any], objects: Objects) -> Task[Any]:
    """The task with its rows sorted and merged, and its distances in the space's own measure."""
    space = task.space.take(objects.rows)
    if len(space) < len(task.space):
        # Added in rising order, so that the sums do not depend on the order of the rows.
        rising = np.argsort(task.space.weights, kind="stable")
        weights = np.bincount(objects.of_row[rising], task.space.weights[rising])
        space = replace(space, weights=weights, counts=np.bincount(objects.of_row))
    values = dict(task.values)
    for parameter in tool.parameters:
        if parameter.kind == "distance" and values[parameter.name] is not None:
            values[parameter.name] = space.inward(values[parameter.name])
    progress = task.progress.part(0.02, 0.98)
    return replace(
        task, space=space, values=values, progress=progress, rows=task.rows[objects.rows]
    )


def _large_classes(found: Partition | Family, task: Task[Any], least: float) -> Partition:
    """The partition in which classes that weigh less than `least` are noise, and do not count."""
    wanted = task.values["CLUSTERS"] if isinstance(found, Family) else 0
    # Without a tree, searching for every candidate count would take too long.
    if isinstance(found, Family) and (wanted or found.tree is not None):
        found = counting_large(found, task.space, least, task.progress.part(0, 0))
    partition = without_small(_partition(found, task), task.space, least)
    if 0 < wanted <= len(task.space):
        warn_if_missed(partition, wanted, least, task.progress)
    return partition


def _partition(found: Partition | Family, task: Task[Any]) -> Partition:
    if isinstance(found, Family) and task.values["CLUSTERS"] == 0:
        return _with_chosen_count(found, task)
    if not isinstance(found, Family):
        return found
    clusters = task.values["CLUSTERS"]
    if clusters > len(task.space):
        message = tr(
            "{wanted} classes were asked for, but there are only {count} distinct features, so "
            "each has a class of its own."
        )
        task.progress.warn(message.format(wanted=clusters, count=len(task.space)))
    return found.cut(min(clusters, len(task.space)), task.progress)


def _with_chosen_count(family: Family, task: Task[Any]) -> Partition:
    most = task.values["MAX_CLUSTERS"]
    seed = task.values.get("SEED", 0)
    partition = choose_count(family, task.space, most, seed, task.progress.part(0, 0.92))
    if partition.candidates is not None and task.group is None:
        log_choice(partition.candidates, task.progress)
    _warn_of_outliers(partition, task)
    check_for_groups(task, task.progress.part(0.92, 1))
    return partition


def _warn_of_outliers(partition: Partition, task: Task[Any]) -> None:
    """A chosen count passes for the number of real groups, so it must own up to the others."""
    strays = np.flatnonzero(stray_objects(task.space, partition))
    if len(strays) == 0:
        return
    remedy = tr("Check their values, and filter them out if they are mistakes.")
    if task.group is not None:
        message = tr("In some groups, the chosen number of classes includes classes of outliers.")
    else:
        message = tr(
            "Outliers take up {classes} of the {count} classes that were chosen: {features}."
        ).format(
            classes=len(np.unique(partition.labels[strays])),
            count=partition.count,
            features=", ".join(task.name(at) for at in strays[:_MOST_NAMED])
            + (", …" if len(strays) > _MOST_NAMED else ""),
        )
    task.progress.doubt(f"{message} {remedy}")


def _owes_check_for_groups(method: Clusterer[Any], task: Task[Any], partition: Partition) -> bool:
    """Choosing the count has made the check already. And to divide up a map needs no groups."""
    only_divides = method.divides_map or (task.by_location and not partition.follows_gaps)
    unchecked = partition.candidates is None and method.checks_for_groups
    return unchecked and partition.count > 1 and not only_divides


def check_for_groups(task: Task[Any], progress: Progress) -> None:
    if task.share >= _LEAST_CHECKED_SHARE:
        warn_if_no_groups(task.space, task.values.get("GROUP_FIELD"), progress)


def _by_falling_size(partition: Partition, objects: Objects) -> Ints:
    """The classes by their number of rows, and those of equal size by their first object."""
    labels = partition.labels
    sizes = partition.sizes(np.bincount(objects.of_row))
    classified = np.flatnonzero(labels != NO_CLASS)
    first = np.full(partition.count, len(labels), dtype=np.int64)
    np.minimum.at(first, labels[classified], classified)
    return np.lexsort((first, -sizes))
