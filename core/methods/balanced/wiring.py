"""Connects k-means within size limits to the pipeline."""

from __future__ import annotations

from ...arraytypes import Floats
from ...count.size_limits import Sizes, log_sizes
from ...outputs.model.class_rules import NEAREST_CENTRE
from ...outputs.report.loads import load_section
from ...run.clusterer import Clusterer, ExtraInputs, Suggestion, Task
from ...space.partition import Partition
from .balanced import balanced
from .limits import Demand


def _cluster(task: Task[Floats | None]) -> Partition:
    values = task.values
    sizes = Sizes.of(task.extra, task.rows)
    found = balanced(
        task.space,
        sizes,
        Demand(values["CLUSTERS"], values["MIN_SIZE"], values["MAX_SIZE"], values["TOLERANCE"]),
        effort=task.effort,
        seed=values["SEED"],
        name=task.name,
        progress=task.progress,
    )
    if task.group is None:
        log_sizes(found.sizes(sizes.values), task.progress)
    return found


_SIZES: ExtraInputs[Floats | None] = ExtraInputs(
    from_layer=lambda prepared, values, progress: prepared.sizes,
    from_arrays=lambda inputs: inputs.amounts("sizes"),
    keywords={"sizes": "What each point adds to the size of its class. Without it, each counts 1."},
    sort_keys=lambda sizes: [] if sizes is None else [sizes],
)


def _suggest(task: Task[Floats | None], found: Partition) -> Suggestion | None:
    return Suggestion.of_limits(task, Sizes.of(task.extra, task.rows))


METHOD = Clusterer(
    _cluster,
    NEAREST_CENTRE,
    _SIZES,
    merges_duplicates=False,
    divides_map=True,
    report=load_section,
    suggest=_suggest,
)
