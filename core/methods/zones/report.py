"""The report of zones: their map, and each one's class, area and means."""

from __future__ import annotations

import numpy as np

from ...geo.tiling.faces import Tiling
from ...outputs.outcome import Outcome
from ...outputs.report.maps import class_map
from ...outputs.report.page import Html, long_table, note, page, section, swatch, tiles
from ...outputs.report.sections import log_section, settings_section, warning_boxes
from ...outputs.wording import field_value, number, percent, shorten
from ...table import Legend
from ...text import tr
from .zones import HECTARE

_MOST_LISTED = 200  # zones
_MOST_DRAWN = 3000  # zones with their borders, which would drown more
_MOST_FIELDS = 8  # whose means fit across the page


def zone_report(by_zone: Outcome, tiling: Tiling, legend: Legend, explained: float) -> str:
    """`by_zone` has a class for each zone, and `legend` is that of the input's classes."""
    title = tr("{layer}: {count} zones") if by_zone.count > 1 else tr("{layer}: one zone")
    subtitle = tr("Made from the classes in “{field}”.")
    hectares = tiling.areas / HECTARE
    headlines = [
        (number(by_zone.count), tr("zones") if by_zone.count > 1 else tr("zone")),
        (tr("{area} ha").format(area=number(float(hectares.sum()))), tr("in all")),
        (tr("{area} ha").format(area=number(float(hectares.min()))), tr("the smallest")),
    ]
    if by_zone.readings.variables:
        headlines.append((percent(explained), tr("of the variance explained")))
    notes = by_zone.progress.notes
    return page(
        title.format(layer=shorten(by_zone.dataset.source.name), count=number(by_zone.count)),
        subtitle.format(field=shorten(by_zone.values["CLASS_FIELD"])),
        tiles(headlines),
        warning_boxes(notes),
        _map(by_zone, tiling, legend),
        _zones_section(by_zone, tiling, legend),
        settings_section(by_zone.tool, by_zone.values),
        log_section(notes),
    )


def _map(by_zone: Outcome, tiling: Tiling, legend: Legend) -> Html:
    dataset = by_zone.dataset
    if by_zone.count > _MOST_DRAWN:
        return class_map(dataset, by_zone.rows, tiling.labels[by_zone.labels], legend.colours)
    return class_map(
        dataset,
        by_zone.rows,
        by_zone.labels,
        colours=[legend.colours[label] for label in tiling.labels.tolist()],
        names=[str(zone + 1) for zone in range(by_zone.count)],
        caption=tr("The numbers are those of the zones, and the colours those of their classes."),
        areas=tiling.shapes,
    )


def _zones_section(by_zone: Outcome, tiling: Tiling, legend: Legend) -> Html:
    variables = list(by_zone.readings.variables.values())[:_MOST_FIELDS]
    header = [tr("Zone"), tr("Class"), tr("Area, ha"), tr("Share"), tr("Features")]
    header += [shorten(by_zone.dataset.title(variable.name), 40) for variable in variables]
    largest = np.argsort(-tiling.areas, kind="stable")[:_MOST_LISTED]
    total = tiling.areas.sum()
    rows = []
    for zone in np.sort(largest).tolist():
        label = tiling.labels[zone]
        area = tiling.areas[zone]
        chip = swatch(legend.colours[label], shorten(legend.labels[label], 60))
        sizes = [number(area / HECTARE), percent(area / total), number(int(by_zone.sizes[zone]))]
        means = [field_value(v, by_zone.field_means[v.name][zone]) for v in variables]
        rows.append([str(zone + 1), chip, *sizes, *means])
    remarks = [tr("Under each field is its mean in the zone.")] if variables else []
    if len(rows) < by_zone.count:
        cut = tr("These are the {count} largest. The layer of zones has all.")
        remarks.append(cut.format(count=len(rows)))
    return section(tr("The zones"), long_table(header, rows, "ll"), note(" ".join(remarks)))
