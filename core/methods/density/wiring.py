"""Connects DBSCAN and HDBSCAN to the pipeline."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from ...arraytypes import Floats
from ...count.suggestions import usual_reach
from ...errors import TaxonomyError
from ...progress import Progress
from ...reading.dates import DAY
from ...run.array_inputs import ArrayInputs, checked_array
from ...run.classify import check_for_groups
from ...run.clusterer import Clusterer, ExtraInputs, Suggestion, Task
from ...run.prepare import Prepared
from ...search.vicinity import Vicinity
from ...search.workload import refuse_hours_of_pairs
from ...space.partition import Partition
from ...spec.tool import Values
from ...text import tr
from ...trees.spanning_tree import warn_if_slow
from .dbscan import dbscan
from .groups import DenseGroups, Setting, row_weight
from .hdbscan import hdbscan
from .outlines import dense_outlines
from .report import density_section, rule_in_words
from .saved import NEAREST_DENSE

_LEAST_NEIGHBOURS = 2  # rows; with one, nothing would be noise
_SLACK = 0.5  # milliseconds. Times are whole ones, so rounding decides nothing at the window's end


def _cluster(task: Task[Floats | None]) -> Partition:
    values = task.values
    if values["MAX_DISTANCE"] is None:
        refuse_hours_of_pairs(task.space, task.progress)
        found = hdbscan(
            task.space,
            task.progress,
            min_size=values["MIN_SIZE"],
            min_neighbours=values["MIN_NEIGHBOURS"],
        )
        # HDBSCAN divides even random points. The check is brief, but not once for each group.
        may_be_chance = found.count > 0 and not found.above_background
        if may_be_chance and (task.reported or task.group is None):
            check_for_groups(task, task.progress.part(1, 1))
        if found.count == 0 and found.above_background and task.is_largest:
            task.progress.doubt(_no_hot_spots(task))
    else:
        found = _within_distance(task)
    if task.group is None:
        task.progress.info(rule_in_words(found))
    elif values["MIN_SIZE"] is None:
        task.progress.info(tr("MIN_SIZE was chosen for each group from its own features."))
    return found


def _no_hot_spots(task: Task[Floats | None]) -> str:
    where = tr("There are no hot spots:")
    if task.group is not None:
        where = tr("There are no hot spots in “{group}”:").format(group=task.group)
    advice = tr(
        "the features crowd nowhere more than random ones would. To divide them all the same, give "
        "a smallest class (MIN_SIZE)."
    )
    return f"{where} {advice}"


def _within_distance(task: Task[Floats | None]) -> DenseGroups:
    values = task.values
    space = task.space
    warn_if_slow(space, task.progress)
    # ln(rows) is the rule of thumb of Birant and Kut's ST-DBSCAN.
    usual = max(round(math.log(space.counts.sum())), _LEAST_NEIGHBOURS) * row_weight(space)
    neighbours = values["MIN_NEIGHBOURS"] or values["MIN_SIZE"] or usual
    times = None
    if task.extra is not None:
        moments = task.extra[task.rows]
        times = (moments - moments.min()) / (np.round(values["TIME_WINDOW"] * DAY) + _SLACK)
    vicinity = Vicinity(space, values["MAX_DISTANCE"], times)
    return dbscan(vicinity, Setting(values["MIN_SIZE"] or neighbours, neighbours), task.progress)


def _times_of_layer(prepared: Prepared, values: Values, progress: Progress) -> Floats | None:
    times = prepared.dataset.times
    return None if times is None else times.values[prepared.rows]


def _times_of_arrays(inputs: ArrayInputs) -> Floats | None:
    given = inputs.given["times"]
    if (given is None) != (inputs.given["time_window"] is None):
        raise TaxonomyError("times and time_window must be given together.")
    if given is None:
        return None
    if np.asarray(given).dtype.kind == "M":
        given = (np.asarray(given) - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
    days = checked_array("times", given, 1)
    if len(days) != len(inputs.points):
        raise TaxonomyError("times must have one value for each point.")
    return np.round(days * DAY)


def _refuse_model_in_time(values: Values, wanted: Collection[str]) -> None:
    if "MODEL" in wanted and values["TIME_FIELD"]:
        raise TaxonomyError(
            tr(
                "Classes in a time window give no saved model, as later features belong to bursts "
                "of their own. Skip that output, and run the tool again when there are new ones."
            )
        )


_TIMES: ExtraInputs[Floats | None] = ExtraInputs(
    from_layer=_times_of_layer,
    from_arrays=_times_of_arrays,
    keywords={"times": "For time_window: each point's time, in days or as numpy's datetime64."},
    sort_keys=lambda times: [] if times is None else [times],
)


def _suggest(task: Task[Floats | None], found: Partition) -> Suggestion | None:
    if task.values["MAX_DISTANCE"] is None or not isinstance(found, DenseGroups):
        return None
    if task.extra is not None:
        return Suggestion("MAX_DISTANCE", None, tr("The time window has the same effect."))
    weight = max(found.setting.min_neighbours, found.setting.min_size)
    return Suggestion("MAX_DISTANCE", usual_reach(task.space, weight, task.progress.part(1, 1)))


METHOD = Clusterer(
    _cluster,
    NEAREST_DENSE,
    _TIMES,
    report=density_section,
    outputs={"OUTLINES": dense_outlines},
    checks_for_groups=False,  # a distance says what a group is; without one, see `_cluster`
    links_by_gap=lambda values: values["MAX_DISTANCE"] is not None,
    check_outputs=_refuse_model_in_time,
    suggest=_suggest,
    least_sizes=("MIN_SIZE", "MIN_NEIGHBOURS"),
)
