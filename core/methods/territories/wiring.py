"""Connects territories to the pipeline."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arraytypes import Array, Floats, Ints
from ...count.size_limits import LimitedPartition, Sizes, log_sizes
from ...errors import TaxonomyError
from ...names import free_names
from ...outputs.centroids import centroid_table
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...outputs.outcome import Outcome
from ...outputs.outlines import outline_table
from ...progress import Progress
from ...reading.feature_names import FeatureNames
from ...run.array_inputs import ArrayInputs, checked_array
from ...run.clusterer import Clusterer, ExtraInputs, Suggestion, Task
from ...run.prepare import Prepared
from ...space.partition import Partition
from ...spec.tool import Values
from ...table import Column, Table
from ...text import tr
from ..balanced.limits import Demand
from ..regions.wiring import GEOGRAPHY, Geography, regions_of
from .bases import NO_BASE, Bases, bases_at, read_bases
from .report import territory_report
from .territories import territories


@dataclass(frozen=True)
class Workloads:
    geography: Geography
    second_sizes: Floats | None
    bases: Bases | None = None


@dataclass(frozen=True)
class Territories(LimitedPartition):
    seeks_groups = False

    base_ids: Column | None = None  # of all the layer's bases
    base_of_class: Ints | None = None  # a row of those, in the order that the classes were found


def _cluster(task: Task[Workloads]) -> Territories:
    values = task.values
    extra = task.extra
    demand = Demand(values["CLUSTERS"], values["MIN_SIZE"], values["MAX_SIZE"], values["TOLERANCE"])
    sizes = Sizes.of(extra.geography.sizes, task.rows)
    is_base = None
    if extra.bases is not None:
        is_base = extra.bases.at_row[task.rows] != NO_BASE
        demand = _one_for_each_base(demand, int(np.count_nonzero(is_base)), task.progress)
    layer = replace(regions_of(task, extra.geography, sizes), bases=is_base)
    second_sizes = None if extra.second_sizes is None else extra.second_sizes[task.rows]
    try:
        found = territories(
            layer, sizes, second_sizes, demand, effort=task.effort, progress=task.progress
        )
    except TaxonomyError as error:
        if extra.bases is None:
            raise
        hint = tr("Here the bases set the number of territories, so add, remove or move bases.")
        raise TaxonomyError(f"{error} {hint}") from None
    if task.group is None:
        log_sizes(found.sizes(sizes.values), task.progress)
    if extra.bases is None:
        return Territories(**vars(found))
    base_of_class = np.empty(found.count, dtype=np.int64)
    base_of_class[found.labels[is_base]] = extra.bases.at_row[task.rows][is_base]
    return Territories(**vars(found), base_ids=extra.bases.ids, base_of_class=base_of_class)


def _one_for_each_base(demand: Demand, bases: int, progress: Progress) -> Demand:
    if bases == 0:
        raise TaxonomyError(tr("There is no base here. Add one, or leave these features out."))
    if demand.clusters and demand.clusters != bases:
        message = tr("There is a territory for each base, so CLUSTERS ({count}) is not used.")
        progress.warn(message.format(count=demand.clusters))
    return replace(demand, clusters=bases)


def _from_layer(prepared: Prepared, values: Values, progress: Progress) -> Workloads:
    dataset = prepared.dataset
    second_sizes = None if dataset.second_sizes is None else dataset.second_sizes[prepared.rows]
    workloads = Workloads(GEOGRAPHY.from_layer(prepared, values, progress), second_sizes)
    if values["EXISTING"] is None:
        return workloads
    keys = [*prepared.keys, *dataset.tie_breakers(prepared.rows), *_sort_keys(workloads)]
    footprints = workloads.geography.footprints
    bases = read_bases(values["EXISTING"], prepared, footprints, np.lexsort(keys), progress)
    return replace(workloads, bases=bases)


def _from_arrays(inputs: ArrayInputs) -> Workloads:
    workloads = Workloads(GEOGRAPHY.from_arrays(inputs), inputs.amounts("second_sizes"))
    if inputs.given["existing"] is None:
        return workloads
    footprints = workloads.geography.footprints
    xy = checked_array("existing", inputs.given["existing"], 2)
    if xy.shape[1] != (footprints.places.shape[1] if footprints.polygons is None else 2):
        raise TaxonomyError("existing must have the x and y of each base.")
    order = np.lexsort([*inputs.points.T, *_sort_keys(workloads)])
    names = FeatureNames.of(Table(len(xy), {}), None)
    bases = bases_at(xy, xy, names, footprints, order, "row {}".format, Progress())
    return replace(workloads, bases=bases)


def _sort_keys(workloads: Workloads) -> list[Array]:
    keys = GEOGRAPHY.sort_keys(workloads.geography)
    if workloads.second_sizes is not None:
        keys.append(workloads.second_sizes)
    if workloads.bases is not None:
        keys.append(np.minimum(workloads.bases.at_row, 0))  # not the bases' own order
    return keys


def _with_bases(build: Callable[[Outcome], Table], outcome: Outcome) -> Table:
    """A table of the classes, with the id of each one's base."""
    table = build(outcome)
    base_of_class = np.zeros(outcome.count, dtype=np.int64)
    ids = None
    for part in outcome.parts:
        found = part.found_as(Territories)
        if found.base_of_class is not None:
            base_of_class[part.classes[found.found_order]] = found.base_of_class
            ids = found.base_ids
    if ids is None:
        return table
    (name,) = free_names(["BASE_ID"], list(table.columns))
    return replace(table, columns={**table.columns, name: ids.take(base_of_class)})


_KEYWORDS = {
    **GEOGRAPHY.keywords,
    "second_sizes": "A second size of each point, whose sums are made equal too.",
    "existing": "The x and y of bases, of which each territory holds one.",
}


def _suggest(task: Task[Workloads], found: Partition) -> Suggestion | None:
    if task.extra.bases is not None:
        return None
    return Suggestion.of_limits(task, Sizes.of(task.extra.geography.sizes, task.rows))


METHOD = Clusterer(
    _cluster,
    NEAREST_MEMBER,
    ExtraInputs(_from_layer, _from_arrays, _KEYWORDS, _sort_keys),
    merges_duplicates=False,
    needs_location=True,
    divides_map=True,
    outputs={
        "CENTROIDS": partial(_with_bases, centroid_table),
        "OUTLINES": partial(_with_bases, partial(outline_table, tiled=True)),
        "REPORT": territory_report,
    },
    suggest=_suggest,
)
