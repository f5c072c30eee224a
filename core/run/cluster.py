"""The road of every clustering tool: columns, space, method, classes, summary, outputs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..errors import TaxonomyError
from ..methods.kmeans.starts import Starts
from ..names import free_names
from ..outputs.outcome import Outcome, Part, summarise
from ..progress import Progress
from ..space.dataset import Dataset, needs, read_dataset, require_geometry, usable_rows
from ..space.embedding import Embedding
from ..space.partition import Task
from ..space.space import Space, members
from ..spec.tool import Tool, Values
from ..table import Column, Result, Source, Table
from ..text import tr
from .classify import classify


@dataclass(frozen=True)
class Placed:
    """The usable rows of a dataset, as a space."""

    rows: Ints
    space: Space
    embedding: Embedding | None  # None with ready-made distances
    keys: list[Array]  # put the rows in an order of their own, and tell identical ones


def cluster_layer(
    tool: Tool, values: Values, wanted: Collection[str], progress: Progress
) -> Result:
    source: Source = values["INPUT"]
    located = tool.method is not None and tool.method.needs_location
    if located or (needs(values)[0] and values.get("DISTANCES") is None):
        require_geometry(source)
    if "OUTLINES" in wanted and source.geometry is None:
        raise TaxonomyError(tr("A table without geometry has no outlines. Skip that output."))
    if "MODEL" in wanted and values.get("DISTANCES") is not None:
        raise TaxonomyError(tr("Ready-made distances give no saved model. Skip that output."))
    dataset = read_dataset(source, values, progress.part(0, 0.25))
    placed = place_rows(dataset, values, progress.part(0.25, 0.3), located)
    parts, labels = _classify_groups(
        tool, values, dataset, placed, "REPORT" in wanted, progress.part(0.3, 0.85)
    )
    outcome = summarise(
        tool,
        values,
        dataset,
        placed.rows,
        placed.embedding,
        placed.space,
        labels,
        free_names([values["FIELD_NAME"]], source.field_names)[0],
        progress.part(0.85, 1),
        parts,
    )
    criteria = [part.partition.criterion for part in parts if part.partition.criterion is not None]
    figures = {
        "NUM_CLUSTERS": outcome.count,
        "UNCLASSIFIED": dataset.table.size - len(placed.rows),
        "EXPLAINED": outcome.explained,
        "CRITERION": float(sum(criteria)) if criteria else None,
    }
    progress.info(tr("{count} classes.").format(count=outcome.count))
    if not outcome.weights.all():
        message = tr("Some classes hold only features of weight 0. Filter those out to avoid that.")
        progress.warn(message)
    return Result(
        _added_columns(outcome),
        build_outputs(tool, wanted, outcome),
        {figure.name: figures.get(figure.name) for figure in tool.figures},
        outcome.legend,
        dataset.table.record,
    )


def build_outputs(tool: Tool, wanted: Collection[str], outcome: object) -> dict[str, Table | str]:
    return {o.name: o.build(outcome) for o in tool.outputs if o.name in wanted and o.build}


def place_rows(
    dataset: Dataset,
    values: Values,
    progress: Progress,
    located: bool = False,
    more_faults: Mapping[str, Bools] | None = None,
) -> Placed:
    """`located` makes rows need a location even when only fields are compared."""
    ready_made = values.get("DISTANCES") is not None
    location, fields = (False, False) if ready_made else needs(values)
    faults = {**dataset.faults(location or located, fields), **(more_faults or {})}
    rows = usable_rows(dataset.table.size, faults, progress)
    weights = None if dataset.weights is None else dataset.weights[rows]
    if ready_made:
        from ..space.ready_made import ready_made_space

        progress.info(tr("Distances are in the units of the distance table."))
        space, key = ready_made_space(dataset, rows, weights, values, progress)
        return Placed(rows, space, None, [key])
    readings = dataset.readings if len(rows) == dataset.table.size else dataset.readings.take(rows)
    embedding = Embedding.fit(readings, dataset.ground, values, progress)
    progress.info(tr("Distances are in {units}.").format(units=embedding.units))
    space = embedding.space(readings, weights)
    return Placed(rows, space, embedding, list(space.points.T))


def _classify_groups(
    tool: Tool, values: Values, dataset: Dataset, placed: Placed, reported: bool, progress: Progress
) -> tuple[list[Part], Ints]:
    """Each group's partition, and a class for each usable row, by falling size over all groups."""
    size = len(placed.rows)
    groups: dict[int, Ints] = {0: np.arange(size)}
    if dataset.groups is not None:
        in_groups = members(dataset.groups.codes[placed.rows], len(dataset.groups.texts))
        groups = {group: at for group, at in enumerate(in_groups) if len(at)}
    names = [""] if dataset.groups is None else dataset.groups.texts
    starts = None
    if values.get("START") is not None and placed.embedding is not None:
        starts = Starts(
            values["START"], placed.embedding, values["GROUP_FIELD"], progress.part(0, 0)
        )
    keys = placed.keys
    if tool.method is not None and not tool.method.merges_duplicates:
        keys = keys + dataset.tie_breakers(placed.rows)
    located = tool.method is not None and tool.method.needs_location
    places, shapes = dataset.readings.places, dataset.table.shapes
    found, done = {}, 0
    # The largest first, so that a group beyond a method's size limit is refused at once.
    for group, at in sorted(groups.items(), key=lambda item: -len(item[1])):
        rows, whole = placed.rows[at], len(at) == size
        task = Task(
            placed.space if whole else placed.space.take(at),
            values,
            progress.part(done / size, (done + len(at)) / size),
            share=len(at) / size,
            reported=reported,
            start=None if starts is None else starts.of_group(names[group]),
            sizes=None if dataset.sizes is None else dataset.sizes[rows],
            places=places[rows] if located and places is not None else None,
            shapes=shapes[rows]
            if located and shapes is not None and dataset.table.geometry == "polygon"
            else None,
            globe=dataset.source.crs if dataset.ground and dataset.ground.ellipsoid else None,
            name=lambda row, rows=rows: dataset.feature_names(int(rows[row])),  # type: ignore[misc]
        )
        try:
            found[group] = classify(tool, task, [k if whole else k[at] for k in keys])
        except TaxonomyError as error:
            if dataset.groups is None:
                raise
            where = tr("In group “{group}”:").format(group=names[group])
            raise TaxonomyError(f"{where} {error}") from None
        done += len(at)
    partitions = [found[group] for group in groups]
    sizes = [np.bincount(partition.labels) for partition in partitions]
    numbers = np.argsort(np.argsort(-np.concatenate(sizes), kind="stable"), kind="stable")
    by_group = np.split(numbers, np.cumsum([len(of_group) for of_group in sizes])[:-1])
    parts = list(map(Part, groups, groups.values(), partitions, by_group))
    labels = np.empty(size, dtype=np.int64)
    for part in parts:
        labels[part.positions] = part.classes[part.partition.labels]
    return parts, labels


def _added_columns(outcome: Outcome) -> dict[str, Column]:
    size = len(outcome.rows)
    reals: dict[str, Floats] = {"CLASS_DIST": outcome.distances}
    for part in outcome.parts:
        for name, column in part.partition.columns.items():
            reals.setdefault(name, np.zeros(size))[part.positions] = column
    if outcome.parts[0].partition.memberships is not None:
        memberships = np.zeros((size, outcome.count))  # none in another group's classes
        for part in outcome.parts:
            memberships[np.ix_(part.positions, part.classes)] = part.partition.memberships
        reals |= {f"U_{number}": column for number, column in enumerate(memberships.T, start=1)}
    names = [outcome.class_field, *free_names(reals, [outcome.class_field])]
    columns = [Column.of("integer", outcome.labels + 1)]
    columns += [Column.of("real", column) for column in reals.values()]
    return {
        name: column.spread(outcome.rows, outcome.dataset.table.size)
        for name, column in zip(names, columns, strict=True)
    }
