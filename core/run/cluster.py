"""A run of a clustering tool: prepare the layer, classify each group, and build the outputs."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from ..arraytypes import Floats, Ints
from ..errors import TaxonomyError
from ..names import free_names
from ..outputs.centroids import centroid_table, mean_column
from ..outputs.labels import label_column
from ..outputs.model.class_rules import class_model
from ..outputs.outcome import EVENT_TIME, Outcome, Part, summarise
from ..outputs.outlines import outline_table
from ..outputs.quality import assess
from ..outputs.report.classes import class_page, classless_page
from ..outputs.report.method_sections import MethodSection
from ..outputs.typology.remarks import remark_on_fields
from ..progress import Progress
from ..space.kinds.choice import kind_of
from ..space.kinds.shapes.between import settled_between
from ..space.partition import NO_CLASS, Partition, relabelled
from ..space.space import Space, members
from ..spec.tool import Tool, Values
from ..table import Column, Result, Table
from ..text import tr
from .classify import classify
from .clusterer import Clusterer, Task
from .prepare import Prepared, prepare


def cluster_layer(
    tool: Tool, method: Clusterer[Any], values: Values, wanted: Collection[str], progress: Progress
) -> Result:
    source = values["INPUT"]
    if "BETWEEN" in values:
        between = settled_between(values, method.links_by_gap(values), progress)
        values = {**values, "BETWEEN": between}
    _refuse_impossible_outputs(values, wanted)
    method.check_outputs(values, wanted)
    prepared = prepare(
        source,
        values,
        progress.part(0, 0.3),
        more_fields=method.more_fields(values),
        needs_location=method.needs_location,
        leaves_distances=method.reads_distances(values),
    )
    partitions = _classify_groups(
        tool, method, values, prepared, "REPORT" in wanted, progress.part(0.3, 0.85)
    )
    parts, labels = _numbered_across_groups(partitions, prepared)
    outcome = summarise(
        tool,
        values,
        prepared.dataset,
        prepared.rows,
        prepared.embedding,
        prepared.described_space,
        labels,
        free_names([values["FIELD_NAME"]], source.field_names)[0],
        progress.part(0.85, 1),
        parts,
        classless=next(filter(None, (part.partition.classless for part in parts)), None),
        describe=method.describe,
        units=None if prepared.measured is None else prepared.measured.units,
    )
    counted = tr("One class.") if outcome.count == 1 else tr("{count} classes.")
    progress.info(counted.format(count=outcome.count))
    if not outcome.weights.all():
        message = tr("Some classes hold only features of weight 0. Filter those out to avoid that.")
        progress.warn(message)
    remark_on_fields(outcome)
    outcome.log_names()
    criteria = [part.partition.criterion for part in parts if part.partition.criterion is not None]
    results: dict[str, Any] = {
        "NUM_CLUSTERS": outcome.count,
        "UNCLASSIFIED": prepared.unclassified,
        "NUM_NOISE": 0,
        "EXPLAINED": outcome.explained,
        "CRITERION": float(sum(criteria)) if criteria else None,
        **method.more_results(outcome),
    }
    if outcome.classless is not None:
        left_out = len(outcome.classless_rows)
        if left_out:
            message = (
                tr("{label}: {count} features.") if left_out > 1 else tr("{label}: 1 feature.")
            )
            progress.info(message.format(label=outcome.classless.label, count=left_out))
        counted_by = outcome.classless.result
        results[counted_by] = (results.get(counted_by) or 0) + left_out
    return Result(
        _added_columns(method, outcome),
        _outputs(tool, method, wanted, outcome),
        {result.name: results.get(result.name) for result in tool.results},
        outcome.legend,
        prepared.dataset.table.record,
    )


def _refuse_impossible_outputs(values: Values, wanted: Collection[str]) -> None:
    if "OUTLINES" in wanted and values["INPUT"].geometry is None:
        raise TaxonomyError(tr("A table without geometry has no outlines. Skip that output."))
    kind = kind_of(values)
    if "MODEL" in wanted and kind is not None:
        raise TaxonomyError(kind.why_no_model)


def _classify_groups(
    tool: Tool,
    method: Clusterer[Any],
    values: Values,
    prepared: Prepared,
    reported: bool,
    progress: Progress,
) -> dict[int, tuple[Ints, Space, Partition]]:
    """By group: the positions of its rows among the usable ones, their space and partition."""
    dataset = prepared.dataset
    size = len(prepared.rows)
    extra = None
    if method.extra_inputs is not None:
        extra = method.extra_inputs.from_layer(prepared, values, progress.part(0, 0))
    keys = prepared.keys
    if not method.merges_duplicates:
        keys += dataset.tie_breakers(prepared.rows)

    def name_of_row(position: int) -> str:
        return dataset.feature_names(int(prepared.rows[position]))

    found = {}
    done = 0
    # The largest first, so that a group beyond a method's size limit is refused at once.
    for group, rows in sorted(_groups(prepared).items(), key=lambda item: -len(item[1])):
        whole = len(rows) == size  # then nothing needs to be copied
        task = Task(
            prepared.space if whole else prepared.space.take(rows),
            values,
            progress.part(done / size, (done + len(rows)) / size),
            extra,
            rows,
            name_of_row,
            group=None if dataset.groups is None else dataset.groups.texts[group],
            share=len(rows) / size,
            reported=reported,
            by_location=prepared.embedding is not None and not prepared.embedding.codings,
            is_largest=done == 0,
            units=prepared.units,
        )
        try:
            partition = classify(tool, method, task, keys if whole else [key[rows] for key in keys])
        except TaxonomyError as error:
            if task.group is None:
                raise
            where = tr("In group “{group}”:").format(group=task.group)
            raise TaxonomyError(f"{where} {error}") from None
        found[group] = (rows, task.space, partition)
        done += len(rows)
    return dict(sorted(found.items()))


def _groups(prepared: Prepared) -> dict[int, Ints]:
    """The positions of each group's rows. Without a group field, all are in one."""
    groups = prepared.dataset.groups
    if groups is None:
        return {0: np.arange(len(prepared.rows), dtype=np.int64)}
    in_groups = members(groups.codes[prepared.rows], len(groups.texts))
    return {group: rows for group, rows in enumerate(in_groups) if len(rows)}


def _numbered_across_groups(
    partitions: dict[int, tuple[Ints, Space, Partition]], prepared: Prepared
) -> tuple[list[Part], Ints]:
    """The groups' parts, and a class for each usable row, by falling size over all groups."""
    sizes = np.concatenate([found.sizes() for _, _, found in partitions.values()])
    numbers = np.argsort(np.argsort(-sizes, kind="stable"), kind="stable")
    labels = np.empty(len(prepared.rows), dtype=np.int64)
    classes = {}
    for group, (rows, _, partition) in partitions.items():
        classes[group], numbers = np.split(numbers, [partition.count])
        labels[rows] = relabelled(partition.labels, classes[group])
    among_classified = np.cumsum(labels != NO_CLASS, dtype=np.int64) - 1
    parts = []
    for group, (rows, space, partition) in partitions.items():
        positions = among_classified[rows[partition.labels != NO_CLASS]]
        parts.append(Part(group, positions, partition, classes[group], prepared.rows[rows], space))
    return parts, labels


def _added_columns(method: Clusterer[Any], outcome: Outcome) -> dict[str, Column]:
    reals: dict[str, Floats] = {"CLASS_DIST": outcome.distances}
    for part in outcome.parts:
        for name, values in part.partition.columns.items():
            if name not in reals:
                reals[name] = np.zeros(len(outcome.rows))
            reals[name][part.positions] = values[part.partition.labels != NO_CLASS]
    beside = {name: Column.of("real", values) for name, values in reals.items()}
    beside |= method.more_columns(outcome)
    if outcome.naming.names or (outcome.embedding is not None and outcome.embedding.codings):
        beside["CLASS_LABEL"] = label_column(outcome.descriptions).take(outcome.labels)
    size = outcome.dataset.table.size
    beside = {name: column.spread(outcome.rows, size) for name, column in beside.items()}
    times = outcome.dataset.times
    if times is not None and outcome.time_field == EVENT_TIME:
        beside[EVENT_TIME] = mean_column(times, times.values)
    if outcome.classless is not None and outcome.classless.field is not None:
        usable = np.append(outcome.rows, outcome.classless_rows)
        left_out = np.arange(len(usable)) >= len(outcome.rows)
        beside[outcome.classless.field] = Column.of("boolean", left_out).spread(usable, size)
    names = [outcome.class_field, *free_names(beside, [outcome.class_field])]
    classes = Column.of("integer", outcome.labels + 1).spread(outcome.rows, size)
    return dict(zip(names, [classes, *beside.values()], strict=True))


def _outputs(
    tool: Tool, method: Clusterer[Any], wanted: Collection[str], outcome: Outcome
) -> dict[str, Table | str]:
    builders: dict[str, Callable[[Outcome], Table | str]] = {
        "CENTROIDS": centroid_table,
        "OUTLINES": partial(outline_table, tiled=method.divides_map),
        "REPORT": partial(class_report, method_section=method.report),
        "MODEL": partial(class_model, rule=method.rule),
        **method.outputs,
    }
    return {name: builders[name](outcome) for name in tool.built_outputs(wanted)}


def class_report(outcome: Outcome, method_section: MethodSection | None = None) -> str:
    if outcome.count == 0:
        return classless_page(outcome)
    quality = assess(outcome, outcome.progress.part(0.3, 0.5))
    return class_page(outcome, quality, method_section=method_section)
