"""The CENTROIDS output: one row a class."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..names import free_names
from ..reading.dates import DAY
from ..reading.fields import Variable
from ..table import PERIOD_FIELDS, Column, Table
from .outcome import Outcome

SUMMARY_FIELDS = ("LABEL", "SIZE", "WEIGHT", "RADIUS", "MEAN_DIST", "VARIANCE", "TYPICAL_ID")


def centroid_table(outcome: Outcome) -> Table:
    dataset = outcome.dataset
    columns = class_columns(outcome)
    if dataset.ground is None or outcome.mean_places is None:
        return Table(outcome.count, columns)
    xy = dataset.ground.layer_xy(outcome.mean_places, dataset.source.crs)
    if not outcome.space.has_means:
        medoids = _points_on(dataset.table.shapes, dataset.xy, outcome.typical_rows)
        xy = np.where(np.isnan(medoids), xy, medoids)  # a distance table needs no geometry
    return Table(outcome.count, columns, xy, "point")


def _points_on(shapes: Array | None, xy: Floats | None, rows: Ints) -> Floats:
    """Each feature's location or, where a bent shape misses that, the shape's nearest point."""
    if shapes is None or xy is None:
        return np.full((len(rows), 2), np.nan)
    points = xy[rows]
    if shapes.ndim == 1:
        known = np.flatnonzero(~np.isnan(points[:, 0]))
        ways = shapely.shortest_line(shapes[rows[known]], shapely.points(points[known]))
        points[known] = shapely.get_coordinates(ways)[::2]
    return points


def class_columns(outcome: Outcome) -> dict[str, Column]:
    """The class field, the summary fields, the loads, and the means of the layer's own fields."""
    dataset = outcome.dataset
    spreads = (outcome.weights, outcome.radii, outcome.mean_distances, outcome.variances)
    summary = [
        Column.of("text", outcome.descriptions),
        Column.of("integer", outcome.sizes),
        *(Column.of("real", values) for values in spreads),
        dataset.ids.take(outcome.typical_rows),
        *(Column.of("real", load) for load in outcome.loads.values()),
    ]
    period = _period_columns(outcome)
    summary += period.values()
    own_fields = {
        name: mean_column(outcome.readings.variables[name], means)
        for name, means in outcome.field_means.items()
    }
    if dataset.groups is not None:
        groups = dataset.groups.levels.take(dataset.groups.codes[outcome.typical_rows])
        name = outcome.values["GROUP_FIELD"]
        own_fields.pop(name, None)  # the group comes first, and as itself rather than as a mean
        own_fields = {name: groups, **own_fields}
    names = free_names([outcome.class_field, *SUMMARY_FIELDS, *outcome.loads, *period, *own_fields])
    return dict(zip(names, [outcome.class_ids, *summary, *own_fields.values()], strict=True))


def _period_columns(outcome: Outcome) -> dict[str, Column]:
    times = outcome.dataset.times
    if times is None:
        return {}
    first, last = outcome.periods.T
    ends = (mean_column(times, first), mean_column(times, last))
    duration = Column.of("real", (last - first) / DAY)
    return dict(zip(PERIOD_FIELDS, ends, strict=True)) | {"DURATION": duration}


def mean_column(variable: Variable, means: Floats) -> Column:
    """Class means of a field as that field would hold them: a level, a time or a number."""
    null = np.isnan(means)
    if variable.levels is None and variable.kind not in ("date", "datetime", "time"):
        return Column.of("real", means)
    whole = np.where(null, 0, means).round().astype(np.int64)
    if variable.levels is not None:
        return Column.of("text", np.array([*variable.levels, ""], dtype=object)[whole], null)
    if variable.kind == "time":
        return Column.of("time", whole, null)
    return Column.of(variable.kind, whole.astype("datetime64[ms]"), null)
