"""Connects FOREL to the pipeline."""

from __future__ import annotations

from ...count.family import Cut, Family, restarted_family
from ...effort import Effort
from ...run.clusterer import Clusterer, Suggestion, Task
from ...space.partition import Partition
from ...space.space import Space
from .forel import forel
from .radius_search import RadiusSearch, with_trials
from .report import radius_section
from .saved import FIRST_SPHERE


def _cluster(task: Task[None]) -> Partition | Family:
    radius = task.values["RADIUS"]
    seed = task.values["SEED"]
    if radius is None:

        def cut_of(space: Space, effort: Effort) -> Cut:
            return RadiusSearch(space, effort=effort, seed=seed).partition

        return restarted_family(cut_of, task.space, task.effort)
    # The report's curve costs several more passes, too many to make for each of many groups.
    with_curve = task.reported and task.group is None
    found = forel(
        task.space,
        radius=radius,
        prefer_fewest=task.values["PREFER"] == "fewest",
        effort=task.effort,
        seed=seed,
        progress=task.progress.part(0, 0.5 if with_curve else 1),
    )
    if with_curve:
        return with_trials(task.space, found, seed, task.progress.part(0.5, 1))
    return found


METHOD = Clusterer(
    _cluster,
    FIRST_SPHERE,
    report=radius_section,
    suggest=lambda task, found: Suggestion.of_radius(task, "RADIUS"),
)
