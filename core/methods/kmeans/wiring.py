"""Connects k-means to the pipeline."""

from __future__ import annotations

from ...count.family import Cut, Family
from ...outputs.model.class_rules import NEAREST_CENTRE
from ...progress import Progress
from ...run.array_inputs import ArrayInputs
from ...run.clusterer import Clusterer, ExtraInputs, Task
from ...run.prepare import Prepared
from ...space.partition import Partition
from ...space.space import Space
from ...spec.tool import Values
from ...text import tr
from .kmeans import kmeans, kmeans_from
from .starts import Starts, read_starts
from .trials import CountTrials


def _cluster(task: Task[Starts | None]) -> Partition | Family:
    if task.extra is not None:
        return kmeans_from(task.space, task.extra.of_group(task.group), task.progress)
    seed = task.values["SEED"]

    def cut(clusters: int, progress: Progress) -> Partition:
        return kmeans(task.space, clusters, effort=task.effort, seed=seed, progress=progress)

    def trial_cut_of(sample: Space) -> Cut:
        return CountTrials(sample, task.effort.for_trials(), seed).partition

    return Family(cut, trial_cut_of=trial_cut_of)


def _starts_of_layer(prepared: Prepared, values: Values, progress: Progress) -> Starts | None:
    if values["START"] is None or prepared.embedding is None:
        return None
    message = tr(
        "The starting centres move to the means of their classes. To keep sites where they are, "
        "use “Best sites”."
    )
    progress.info(message)
    return read_starts(values["START"], prepared.embedding, values["GROUP_FIELD"], progress)


def _starts_of_arrays(inputs: ArrayInputs) -> Starts | None:
    points = inputs.more_points("start")
    return None if points is None else Starts(points)


METHOD = Clusterer(
    _cluster,
    NEAREST_CENTRE,
    ExtraInputs(
        _starts_of_layer,
        _starts_of_arrays,
        keywords={
            "start": "A k x d array of centres to start from. It takes the place of clusters."
        },
    ),
)
