"""Connects the tool to the pipeline: reads the layers, has them tiled, and describes the zones."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...arraytypes import Floats, Ints
from ...errors import TaxonomyError
from ...geo.tiling.faces import Tiling
from ...geo.tiling.merging import Members
from ...names import free_names
from ...outputs.centroids import mean_column
from ...outputs.labels import describe_classes, label_column
from ...outputs.legend.earlier import label_field
from ...outputs.outcome import Outcome, summarise
from ...outputs.wording import number, percent
from ...progress import Progress
from ...reading.fields import read_keys
from ...run.dispatch import Run
from ...run.prepare import prepare
from ...space.dataset import Dataset, usable_rows
from ...space.scatter import sums_of_squares
from ...spec.tool import Tool, Values
from ...table import Column, Result, Table
from ...text import tr
from .area import Area
from .report import zone_report
from .zones import HECTARE, zones

# A feature with a missing value still has a class and a place, and so belongs in a zone.
_FIXED = {"LOCATION_SHARE": 0.0, "METRIC": "euclidean", "MISSING": "fill"}
_MANY_ZONES = 100  # beyond which the log points to the minimum area


def _run(tool: Tool, values: Values, wanted: Collection[str], progress: Progress) -> Result:
    values = {**values, **_FIXED}
    source = values["INPUT"]
    field = values["CLASS_FIELD"]
    if source.geometry is None:
        message = tr("“{layer}” has no geometry, so it has no zones. Use points or polygons.")
        raise TaxonomyError(message.format(layer=source.name))
    labelled_by = label_field(source.field_names, field)
    areas = []  # the boundary decides which rows are usable, so it is placed while they are chosen

    def rows_in_area(dataset: Dataset) -> Ints:
        faults = dataset.faults(location=True, fields=False)
        no_class = read_keys(dataset.table.columns[field]).codes < 0
        faults[tr("no value in “{field}”").format(field=field)] = no_class
        rows = usable_rows(dataset.table.size, faults, progress.muted())
        areas.append(Area.of(dataset, rows, values["BOUNDARY"], progress.part(0.15, 0.15)))
        return usable_rows(dataset.table.size, faults | areas[0].faults, progress)

    prepared = prepare(
        source,
        values,
        progress.part(0, 0.15),
        more_fields=[name for name in (field, labelled_by) if name],
        needs_location=True,
        choose_rows=rows_in_area,
    )
    keys = read_keys(prepared.dataset.table.columns[field].take(prepared.rows))
    classes = summarise(
        tool,
        values,
        prepared.dataset,
        prepared.rows,
        prepared.embedding,
        prepared.space,
        keys.codes,
        free_names([values["FIELD_NAME"]], source.field_names)[0],
        progress.part(0.15, 0.2),
        class_ids=keys.levels,
        describe=_usual_labels,
        label_field=labelled_by,
    )
    tiling = zones(
        areas[0],
        prepared.rows,
        _members(classes),
        hectares=values["MIN_AREA"],
        smooth=values["SMOOTH"],
        progress=progress.part(0.2, 0.95),
    )
    return _result(classes, tiling, wanted, progress)


def _members(classes: Outcome) -> Members:
    """The features' traits are their scaled fields, with a total variance of 1."""
    traits: Floats = np.empty((len(classes.rows), 0))
    if classes.readings.variables:
        traits = classes.space.points
        spread = np.sqrt(np.sort(traits, axis=0).var(axis=0).sum())  # sorted, for any row order
        traits = traits / (spread or 1.0)
    return Members(classes.labels.astype(np.int64), np.ones(len(traits)), traits)


def _result(
    classes: Outcome, tiling: Tiling, wanted: Collection[str], progress: Progress
) -> Result:
    table = classes.dataset.table
    placed = np.flatnonzero(tiling.tile_of >= 0)
    zone_of = tiling.tile_of[placed]
    rows = classes.rows[placed]
    labels = tiling.labels[zone_of]
    columns = (classes.class_ids.take(labels), Column.of("integer", zone_of + 1))
    names = free_names([classes.class_field, "ZONE_ID"])
    added = {name: c.spread(rows, table.size) for name, c in zip(names, columns, strict=True)}
    between, within = sums_of_squares(classes.space.points[placed], labels)
    explained = between / (between + within) if between > 0 else 0.0
    _log(classes, tiling, int(np.count_nonzero(labels != classes.labels[placed])), progress)
    if classes.readings.variables:
        message = tr(
            "The zones' classes explain {after} of the variance, and the input's {before}."
        )
        progress.info(message.format(after=percent(explained), before=percent(classes.explained)))
    results = {
        "NUM_ZONES": len(tiling.labels),
        "NUM_CLUSTERS": len(np.unique(tiling.labels)),
        "CLASS_FIELD": None,  # the adapter knows the name that it was written under
        "UNCLASSIFIED": table.size - len(rows),
        "EXPLAINED": explained,
    }
    classes.log_names()
    by_zone = replace(
        classes,
        rows=rows,
        space=classes.space.take(placed),
        labels=zone_of,
        count=len(tiling.labels),
    )
    outputs: dict[str, Table | str] = {}
    if "ZONES" in wanted:
        outputs["ZONES"] = _zone_table(classes, by_zone, tiling)
    if "REPORT" in wanted:
        outputs["REPORT"] = zone_report(by_zone, tiling, classes.legend, explained)
    return Result(added, outputs, results, classes.legend, table.record)


def _usual_labels(classes: Outcome) -> list[str]:
    """Without fields a class has only its name: where it lies on average is not where a zone is."""
    return describe_classes(classes) if classes.readings.variables else classes.class_names


def _zone_table(classes: Outcome, by_zone: Outcome, tiling: Tiling) -> Table:
    """The class stands under the input's name too, so that its styles and joins fit."""
    zone_classes = classes.class_ids.take(tiling.labels)
    variables = by_zone.readings.variables
    own = {name: mean_column(variables[name], m) for name, m in by_zone.field_means.items()}
    own[classes.values["CLASS_FIELD"]] = zone_classes
    ours = {
        "ZONE_ID": Column.of("integer", np.arange(1, by_zone.count + 1)),
        "LABEL": label_column(classes.descriptions).take(tiling.labels),
        "AREA_HA": Column.of("real", tiling.areas / HECTARE),
        "SIZE": Column.of("integer", by_zone.sizes),
    }
    names = free_names([classes.class_field, *ours, *own])
    columns = dict(zip(names, [zone_classes, *ours.values(), *own.values()], strict=True))
    return Table(by_zone.count, columns, tiling.shapes, "polygon")


def _log(classes: Outcome, tiling: Tiling, moved: int, progress: Progress) -> None:
    hectares = tiling.areas / HECTARE
    message = tr(
        "Zones: {count}. They cover {total} ha, and the smallest has {least} ha. Features in a "
        "zone of another class than their own: {moved}."
    )
    progress.info(
        message.format(
            count=len(hectares),
            total=number(float(hectares.sum())),
            least=number(float(hectares.min())),
            moved=moved,
        )
    )
    if len(hectares) > _MANY_ZONES and not classes.values["MIN_AREA"]:
        progress.info(tr("For fewer and larger zones, set the smallest zone's area."))
    if tiling.islands:
        message = tr(
            "Pieces that are under the minimum area and touch no other: {count}. Each is a "
            "detached part of the nearest zone."
        )
        progress.warn(message.format(count=tiling.islands))
    lost = classes.count - len(np.unique(tiling.labels))
    if lost:
        message = tr("{lost} of the {count} classes have no patch large enough to be a zone.")
        if not classes.values["MIN_AREA"]:
            message = tr("{lost} of the {count} classes lie under others, and so have no zone.")
        progress.warn(message.format(lost=lost, count=classes.count))


METHOD: Run = _run
