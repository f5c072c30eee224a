"""Connects contiguous regions to the pipeline."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...arraytypes import Array, Floats
from ...count.family import Family
from ...count.size_limits import ROUNDING, Limits, Sizes, amount, require_total
from ...effort import Effort
from ...errors import TaxonomyError
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...outputs.report.loads import load_section
from ...progress import Progress
from ...run.array_inputs import ArrayInputs, checked_array
from ...run.clusterer import Clusterer, ExtraInputs, Suggestion, Task
from ...run.prepare import Prepared
from ...space.embedding import location_share
from ...space.partition import Partition
from ...spec.tool import Values
from ...text import tr
from ..balanced.limits import Demand, limits_and_counts
from .adjacency import Adjacency, Footprints
from .regions import Regions


@dataclass(frozen=True)
class Geography:
    footprints: Footprints
    sizes: Floats | None
    by_location: bool  # no fields are compared


def regions_of(task: Task[Any], geography: Geography, sizes: Sizes) -> Regions:
    """The task's objects with their neighbours, and as yet no limits."""
    values = task.values
    adjacency = Adjacency(
        geography.footprints.take(task.rows),
        rook=values["CONTIGUITY"] == "rook",
        snap=values["SNAP"] / 100,
        progress=task.progress.part(0, 0.2),
    )
    if adjacency.snapped and task.group is None:
        message = tr("Pairs of neighbours that have a hairline gap between them: {count}.")
        task.progress.info(message.format(count=adjacency.snapped))
    return Regions(
        task.space,
        adjacency,
        sizes.values[:, None],
        limits=(Limits(0, math.inf, sizes.counted),),
        seed=values["SEED"],
        name=task.name,
        by_location=geography.by_location,
    )


def _cluster(task: Task[Geography]) -> Family | Partition:
    sizes = Sizes.of(task.extra.sizes, task.rows)
    limits = _limits(task, sizes)
    regions = replace(regions_of(task, task.extra, sizes), limits=(limits,))
    if task.values["MOST_REGIONS"]:
        if limits.least == 0:  # each feature is large enough
            return regions.cut(len(task.space), task.progress, effort=task.effort)
        return regions.most(task.progress, effort=task.effort)

    def cut(count: int, progress: Progress, effort: Effort) -> Partition:
        if limits.most < math.inf:  # refuses the counts that arithmetic rules out
            limits_and_counts(Demand(count, limits.least, limits.most, 0), sizes, task.name)
        return regions.cut(count, progress, effort=effort)

    trial_cut = None
    if task.values["CLUSTERS"] == 0:
        trial_cut = regions.trial_cuts(task.values["MAX_CLUSTERS"], task.progress.part(0, 0))
    return Family(
        partial(cut, effort=task.effort),
        trial_cut=trial_cut or partial(cut, effort=Effort(restarts=1)),
    )


def _limits(task: Task[Geography], sizes: Sizes) -> Limits:
    values = task.values
    total = math.fsum(sizes.values)
    least = sizes.least(values["MIN_SIZE"]) if values["MIN_SIZE"] else 0
    require_total(total, least)
    if values["MAX_SIZE"] is None or values["MAX_SIZE"] >= total:
        return Limits(least, math.inf, sizes.counted)
    demand = Demand(None, values["MIN_SIZE"], values["MAX_SIZE"], tolerance=0)
    limits = limits_and_counts(demand, sizes, task.name)[0].binding(total)
    fewest = math.ceil(total / limits.most * (1 - ROUNDING))
    if values["CLUSTERS"] == 0 and not values["MOST_REGIONS"] and fewest > values["MAX_CLUSTERS"]:
        message = tr(
            "Regions of at most {most} must be {count} or more, but only up to {tried} are tried. "
            "Raise MAX_CLUSTERS, or set CLUSTERS."
        )
        raise TaxonomyError(
            message.format(most=amount(limits.most), count=fewest, tried=values["MAX_CLUSTERS"])
        )
    return limits


def _from_layer(prepared: Prepared, values: Values, progress: Progress) -> Geography:
    return Geography(Footprints.of_layer(prepared), prepared.sizes, location_share(values) == 1)


def _from_arrays(inputs: ArrayInputs) -> Geography:
    places = inputs.given["places"]
    shapes = inputs.given["shapes"]
    for keyword in ("places", "shapes"):
        if inputs.given[keyword] is not None and len(inputs.given[keyword]) != len(inputs.points):
            raise TaxonomyError(f"{keyword} must have one entry for each point.")
    footprints = Footprints(
        inputs.points if places is None else checked_array("places", places, 2),
        None if shapes is None else np.asarray(shapes, dtype=object),
        globe=None,
    )
    by_location = np.array_equal(footprints.places, inputs.points)
    return Geography(footprints, inputs.amounts("sizes"), by_location)


def _sort_keys(geography: Geography) -> list[Array]:
    keys = list(geography.footprints.places.T)
    return keys if geography.sizes is None else [*keys, geography.sizes]


_KEYWORDS = {
    "places": "Each point's x and y, from which its neighbours follow. Without it, the points.",
    "shapes": "Each point's shapely polygon, from which its neighbours follow.",
    "sizes": "What each point adds to the size of its region. Without it, each counts 1.",
}

GEOGRAPHY = ExtraInputs(_from_layer, _from_arrays, _KEYWORDS, _sort_keys)


def _suggest(task: Task[Geography], found: Partition) -> Suggestion | None:
    if not task.values["MOST_REGIONS"]:
        return None
    return Suggestion.of_size("MIN_SIZE", Sizes.of(task.extra.sizes, task.rows))


METHOD = Clusterer(
    _cluster,
    NEAREST_MEMBER,
    GEOGRAPHY,
    merges_duplicates=False,
    needs_location=True,
    divides_map=True,
    report=load_section,
    suggest=_suggest,
)
