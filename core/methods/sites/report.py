"""The report of a siting job: trips, loads, who is not served, and one site more or fewer."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...arraytypes import Floats
from ...outputs.outcome import Outcome
from ...outputs.report.charts import ACCENT, chart
from ...outputs.report.fields import field_sections
from ...outputs.report.key import ClassKey, axis_units, in_metres, length, units
from ...outputs.report.map_text import Mark
from ...outputs.report.maps import class_map
from ...outputs.report.page import (
    NOTHING,
    Html,
    bar,
    figure,
    long_table,
    note,
    number,
    page,
    paragraph,
    percent,
    section,
    shorten,
    table,
    tag,
    tiles,
    unbroken,
)
from ...outputs.report.sections import log_section, settings_section, warning_boxes
from ...space.distinct import sort_rows
from ...text import tr
from .layers.outputs import OpenSites, loads_of, row_names
from .proof import proof_details, proof_sentence
from .siting import UNSERVED, Service, Siting, service_of, totals

_MOST_LISTED = 200  # sites, or features that are not served
_CURVE_POINTS = 200
_QUOTED_SHARES = (0.5, 0.9)  # of the weight, whose trips the caption gives


def site_report(outcome: Outcome) -> str:
    progress = outcome.progress
    key = ClassKey.of(outcome)
    open_sites = OpenSites.of(outcome)
    criterion, bound, covered = totals([part.found_as(Siting) for part in outcome.parts])
    trips = service_of(len(open_sites.sites), outcome.distances, outcome.space.weights)
    service = Service(trips.count, covered, trips.mean_trip, trips.longest_trip)
    title = tr("{layer}: {count} sites") if service.count > 1 else tr("{layer}: one site")
    map_ = _map(outcome, key, open_sites)
    has_fields = bool(outcome.readings.variables)
    progress(0.6)
    return page(
        title.format(layer=shorten(outcome.dataset.source.name), count=number(service.count)),
        _aim(outcome),
        tiles(_headlines(outcome, service, open_sites)),
        warning_boxes(progress.notes),
        paragraph(tag("b", proof_sentence(criterion, bound)), " ", proof_details(outcome)),
        map_,
        _sites_section(outcome, key, open_sites),
        _trips_section(outcome),
        _unserved_section(outcome, covered),
        _alternatives_section(outcome, service),
        *(
            field_sections(outcome, key, progress.part(0.7, 1))
            if has_fields and outcome.count
            else ()
        ),
        settings_section(outcome.tool, outcome.values),
        log_section(progress.notes),
    )


def _aim(outcome: Outcome) -> str:
    demand = outcome.parts[0].found_as(Siting).demand
    if demand.radius is None:
        aim = tr("The least total distance")
    elif demand.count is None:
        aim = tr("The fewest sites that bring {share:g}% within {radius}")
    else:
        aim = tr("The most that these sites can bring within {radius}")
    radius = length(outcome, outcome.values["RADIUS"] or 0)
    aim = aim.format(share=100 * demand.coverage, radius=radius)
    if outcome.values["WEIGHT_FIELD"]:
        aim += tr(", by {field}").format(field=shorten(outcome.values["WEIGHT_FIELD"], 40))
    if in_metres(outcome):
        return aim + "."
    return tr("{aim}. Distances are in {units}.").format(aim=aim, units=units(outcome))


def _headlines(outcome: Outcome, service: Service, open_sites: OpenSites) -> list[tuple[str, str]]:
    pairs = [(number(service.count), tr("sites") if service.count > 1 else tr("site"))]
    new = int(np.count_nonzero(open_sites.sites.is_new))
    if 0 < new < service.count:
        pairs.append((number(new), tr("of them new")))
    pairs.append((number(len(outcome.rows)), tr("features served")))
    if len(outcome.classless_rows):
        pairs.append((percent(service.covered / 100), _of_weight(outcome, tr("of {what} served"))))
    if outcome.unusable:
        pairs.append((number(outcome.unusable), tr("left out")))
    if outcome.count:
        pairs.append((length(outcome, service.mean_trip), tr("mean trip")))
        pairs.append((length(outcome, service.longest_trip), tr("longest trip")))
    return pairs


def _of_weight(outcome: Outcome, text: str) -> str:
    return text.format(what=shorten(outcome.values["WEIGHT_FIELD"] or tr("features"), 40))


def _map(outcome: Outcome, key: ClassKey, open_sites: OpenSites) -> Html:
    xy = open_sites.xy(outcome)
    marks = []
    caption = None
    if xy is not None:
        names = open_sites.names()
        for site, is_new in enumerate(open_sites.sites.is_new.tolist()):
            serves = site < outcome.count
            name = names[site] or (key.names[site] if serves else "")
            colour = key.colours[site] if serves else "#ffffff"
            marks.append(Mark(xy[site], name, colour, "D" if is_new else "s"))
        caption = tr("Diamonds are the sites.")
        if not open_sites.sites.is_new.all():
            caption = tr("Squares are existing sites, and diamonds new ones.")
    unserved = UNSERVED.label if len(outcome.classless_rows) else None
    return class_map(
        outcome.dataset, outcome.rows, outcome.labels, key.colours, None, caption, unserved, marks
    )


def _sites_section(outcome: Outcome, key: ClassKey, open_sites: OpenSites) -> Html:
    sites = open_sites.sites
    shown = np.arange(min(len(sites), _MOST_LISTED))
    idle = [NOTHING] * (len(sites) - outcome.count)
    nothing = np.zeros(len(idle))
    names = outcome.descriptions + open_sites.names()[outcome.count :]
    columns: dict[str, list[str]] = {
        tr("Class"): [key.chip(index) for index in range(outcome.count)] + idle,
        tr("Site"): [unbroken(name) for name in names],
    }
    if not sites.is_new.all():
        columns[tr("Status")] = [tr("new") if new else tr("existing") for new in sites.is_new]
    align = "l" * len(columns)
    columns[tr("Features")] = _numbers(np.append(outcome.sizes, nothing))
    loads = np.append(loads_of(outcome), nothing)
    for role, sums in (
        ("WEIGHT_FIELD", np.append(outcome.weights, nothing)),
        ("SIZE_FIELD", loads),
    ):
        if outcome.values[role]:
            heading = tr("Total {field}").format(field=shorten(outcome.values[role], 40))
            columns[heading] = _numbers(sums)
    if np.isfinite(sites.capacities).any():
        columns[tr("Capacity")] = _numbers(sites.capacities)
        used = np.divide(loads, sites.capacities, out=np.zeros(len(loads)), where=loads > 0)
        columns[tr("Used")] = [bar(share, percent(share, 0)) for share in used.tolist()]
    columns[tr("Mean trip")] = [length(outcome, trip) for trip in outcome.mean_distances] + idle
    columns[tr("Longest trip")] = [length(outcome, trip) for trip in outcome.radii] + idle
    rows = [[cells[site] for cells in columns.values()] for site in shown]
    return section(
        tr("The sites"), long_table(list(columns), rows, align), key.cut_note(len(shown))
    )


def _numbers(values: Floats) -> list[str]:
    return [number(value) for value in values.tolist()]


def _trips_section(outcome: Outcome) -> Html:
    if outcome.count == 0 or not outcome.distances.any():
        return Html()
    order = np.argsort(outcome.distances, kind="stable")
    trips = outcome.distances[order]
    whole = sum(part.found_as(Siting).total_weight for part in outcome.parts)
    shares = np.append(0, np.cumsum(outcome.space.weights[order])) / whole
    marks = np.linspace(0, trips[-1], _CURVE_POINTS)
    scale, unit = axis_units(outcome, trips[-1])

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        within = 100 * shares[np.searchsorted(trips, marks, side="right")]
        axes.plot(marks / scale, within, color=ACCENT)
        axes.set(xlabel=tr("Trip, in {units}").format(units=unit), ylim=(0, 102), xmargin=0.005)
        axes.set(ylabel=_of_weight(outcome, tr("% of {what}")))
        axes.grid(axis="y")

    sentences = [_of_weight(outcome, tr("The share of {what} within each distance of their site."))]
    for share in _QUOTED_SHARES:
        if share <= shares[-1]:
            trip = length(outcome, trips[np.searchsorted(shares[1:], share)])
            sentences.append(
                tr("{share} are within {trip}.").format(share=percent(share, 0), trip=trip)
            )
    return section(tr("Trips"), figure(chart(draw, tr("Trips"), height=2.6), " ".join(sentences)))


def _unserved_section(outcome: Outcome, covered: float) -> Html:
    rows = outcome.classless_rows
    if len(rows) == 0:
        return Html()
    dataset = outcome.dataset
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    heaviest = sort_rows([-weights, *dataset.tie_breakers(rows)])[0][:_MOST_LISTED]
    columns = {tr("Feature"): row_names(dataset, rows[heaviest], tr("feature {id}"))}
    if dataset.weights is not None:
        columns[shorten(outcome.values["WEIGHT_FIELD"], 40)] = _numbers(weights[heaviest])
    text = tr("Not served: {count} features, or {share} {of_weight}. They have no class.")
    text = text.format(
        count=number(len(rows)),
        share=percent(1 - covered / 100),
        of_weight=_of_weight(outcome, tr("of the {what}")),
    )
    cut = tr("The list has {count} of them. The classified layer has all.")
    return section(
        tr("Who is not served"),
        paragraph(text),
        long_table(list(columns), list(zip(*columns.values(), strict=True))),
        note(cut.format(count=len(heaviest))) if len(heaviest) < len(rows) else None,
    )


def _alternatives_section(outcome: Outcome, service: Service) -> Html:
    others = outcome.parts[0].found_as(Siting).alternatives
    if not others:
        return Html()
    rows = []
    for other in sorted([service, *others], key=lambda other: other.count):
        cells = [number(other.count), tr("no solution found"), NOTHING, NOTHING, NOTHING]
        if not math.isnan(other.covered):
            cells[1:] = [
                percent(other.covered / 100),
                length(outcome, other.mean_trip),
                length(outcome, other.longest_trip),
                NOTHING if other is service else _change(service, other),
            ]
        rows.append([tag("b", cell) for cell in cells] if other is service else cells)
    header = [tr("Sites"), tr("Served"), tr("Mean trip"), tr("Longest trip"), tr("Change")]
    explanation = tr(
        "This run is in bold. For the others, a shorter search placed all the new sites afresh, "
        "or added one to this run's. Without new sites, it closed the one that is missed least."
    )
    return section(tr("One site more or fewer"), table(header, rows), note(explanation))


def _change(service: Service, other: Service) -> str:
    """Mean trips can be compared only if the same features are served."""
    if other.covered != service.covered:
        points = other.covered - service.covered
        sign = "+" if points > 0 else "-"
        text = tr("{points} points served").format(points=sign + number(abs(points), 2))
    elif service.mean_trip > 0:
        text = tr("{share:+.1%} mean trip").format(share=other.mean_trip / service.mean_trip - 1)
    else:
        text = NOTHING
    return text.replace("-", "−")
