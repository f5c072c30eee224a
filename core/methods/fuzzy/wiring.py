"""Connects fuzzy c-means to the pipeline."""

from __future__ import annotations

import numpy as np

from ...count.family import Cut, Family, restarted_family
from ...effort import Effort
from ...errors import TaxonomyError
from ...outputs.model.class_rules import NEAREST_CENTRE
from ...outputs.outcome import Outcome
from ...progress import Progress
from ...run.clusterer import Clusterer, Task
from ...space.partition import Partition
from ...space.space import Space
from ...table import Column
from ...text import tr
from .fuzzy import FuzzyPartition, fuzzy

MOST_MEMBERSHIPS = 100_000_000  # features times classes, when all are kept


def _cluster(task: Task[None]) -> Family:
    values = task.values
    keep_all = values["ALL_MEMBERSHIPS"]

    def cut_of(space: Space, effort: Effort) -> Cut:
        def cut(clusters: int, progress: Progress) -> Partition:
            if keep_all:
                _require_room(space.counts.sum() / task.share * clusters)
            return fuzzy(
                space,
                clusters,
                fuzziness=values["FUZZINESS"],
                effort=effort,
                seed=values["SEED"],
                progress=progress,
                keep_all=keep_all,
            )

        return cut

    return restarted_family(cut_of, task.space, task.effort)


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
