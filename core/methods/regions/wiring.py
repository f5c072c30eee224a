"""Connects contiguous regions to the pipeline."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arraytypes import Array, Floats
from ...count.family import Family
from ...count.size_limits import Sizes, require_total
from ...effort import Effort
from ...errors import TaxonomyError
from ...outputs.model.class_rules import NEAREST_MEMBER
from ...progress import Progress
from ...run.array_inputs import ArrayInputs, checked_array
from ...run.clusterer import Clusterer, ExtraInputs, Task
from ...run.prepare import Prepared
from ...spec.tool import Values
from ...text import tr
from .adjacency import Adjacency, Footprints
from .regions import Regions


@dataclass(frozen=True)
class Geography:
    footprints: Footprints
    sizes: Floats | None


def _cluster(task: Task[Geography]) -> Family:
    values = task.values
    sizes = Sizes.of(task.extra.sizes, task.rows)
    least = sizes.least(values["MIN_SIZE"]) if values["MIN_SIZE"] else 0
    require_total(math.fsum(sizes.values), least)
    adjacency = Adjacency(
        task.extra.footprints.take(task.rows),
        rook=values["CONTIGUITY"] == "rook",
        snap=values["SNAP"] / 100,
        progress=task.progress.part(0, 0.2),
    )
    if adjacency.snapped and task.group is None:
        message = tr("Pairs of neighbours that have a hairline gap between them: {count}.")
        task.progress.info(message.format(count=adjacency.snapped))
    regions = Regions(
        task.space, adjacency, sizes.values, least=least, seed=values["SEED"], name=task.name
    )
    return Family(
        partial(regions.cut, effort=task.effort),
        trial_cut=partial(regions.cut, effort=Effort(restarts=1)),
    )


def _from_layer(prepared: Prepared, values: Values, progress: Progress) -> Geography:
    return Geography(Footprints.of_layer(prepared), prepared.sizes)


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
    return Geography(footprints, inputs.amounts("sizes"))


def _sort_keys(geography: Geography) -> list[Array]:
    keys = list(geography.footprints.places.T)
    return keys if geography.sizes is None else [*keys, geography.sizes]


_KEYWORDS = {
    "places": "Each point's x and y, from which its neighbours follow. Without it, the points.",
    "shapes": "Each point's shapely polygon, from which its neighbours follow.",
    "sizes": "What each point adds to the size of its region. Without it, each counts 1.",
}

METHOD = Clusterer(
    _cluster,
    NEAREST_MEMBER,
    ExtraInputs(_from_layer, _from_arrays, _KEYWORDS, _sort_keys),
    merges_duplicates=False,
    needs_location=True,
    divides_map=True,
)
