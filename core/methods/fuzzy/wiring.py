"""Connects fuzzy c-means to the pipeline."""

from __future__ import annotations

import numpy as np

from ...count.family import Cut, Family
from ...errors import TaxonomyError
from ...outputs.model.class_rules import NEAREST_CENTRE
from ...outputs.outcome import Outcome
from ...progress import Progress
from ...run.clusterer import Clusterer, Task
from ...space.partition import Partition
from ...space.space import Space
from ...table import Column
from ...text import tr
from .fuzzy import FuzzyPartition, count_trials, fuzzy

MOST_MEMBERSHIPS = 100_000_000  # features times classes, when all are kept
MOST_DISTANCES = 5_000_000_000  # distinct features times classes: every step measures them all


def _cluster(task: Task[None]) -> Family:
    values = task.values
    keep_all = values["ALL_MEMBERSHIPS"]

    def cut(clusters: int, progress: Progress) -> Partition:
        if clusters < len(task.space):
            _require_time(len(task.space) * clusters)
        if keep_all:
            _require_room(task.space.counts.sum() / task.share * clusters)
        return fuzzy(
            task.space,
            clusters,
            fuzziness=values["FUZZINESS"],
            effort=task.effort,
            seed=values["SEED"],
            progress=progress,
            keep_all=keep_all,
        )

    def trial_cut_of(sample: Space) -> Cut:
        return count_trials(sample, values["FUZZINESS"], task.effort.for_trials(), values["SEED"])

    return Family(cut, trial_cut_of=trial_cut_of)


def _require_time(distances: int) -> None:
    if distances > MOST_DISTANCES:
        message = tr(
            "Fuzzy c-means measures every feature against every class at each step, which would "
            "take too long with more than {most:,} such pairs. Ask for fewer classes, or use "
            "“Typology (k-means)”."
        )
        raise TaxonomyError(message.format(most=MOST_DISTANCES))


def _require_room(memberships: float) -> None:
    if memberships > MOST_MEMBERSHIPS:
        message = tr(
            "All memberships would be more than {most:,} values. Ask for fewer classes, or turn "
            "ALL_MEMBERSHIPS off: each feature's membership of its own class is always written."
        )
        raise TaxonomyError(message.format(most=MOST_MEMBERSHIPS))


def _membership_columns(outcome: Outcome) -> dict[str, Column]:
    """U_1, U_2 and so on. A feature has no membership of another group's classes."""
    if not outcome.values["ALL_MEMBERSHIPS"]:
        return {}
    table = np.zeros((len(outcome.rows), outcome.count))
    for part in outcome.parts:
        table[np.ix_(part.positions, part.classes)] = part.found_as(FuzzyPartition).memberships
    return {f"U_{number}": Column.of("real", u) for number, u in enumerate(table.T, start=1)}


METHOD = Clusterer(_cluster, NEAREST_CENTRE, more_columns=_membership_columns)
