"""The page that explains a set of classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arraytypes import Array, Ints
from ...text import tr
from ..contrasts import compared_variables
from ..outcome import Outcome
from ..quality import Quality
from .charts import ACCENT, chart, plain_log_axis
from .fields import field_sections
from .key import ClassKey, in_metres, length, units
from .maps import class_map
from .method_sections import MethodSection, method_sections
from .page import (
    NOTHING,
    Html,
    figure,
    long_table,
    note,
    number,
    page,
    paragraph,
    percent,
    section,
    shorten,
    tag,
    tiles,
    unbroken,
)
from .scores import quality_section, separation_section, verdict
from .sections import log_section, settings_section, warning_boxes

_MOST_LISTED = 200  # classes in the table
_MOST_IN_LEGEND = 12  # classes beside the map
_MOST_WITHOUT_CHART = 20  # classes whose sizes are taken in from the table alone
_MOST_NAMED_FIELDS = 8  # in the subtitle
_MOST_STEPS = 400  # in the chart of sizes; more would be under a pixel wide
_LOG_AXIS_RATIO = 30  # of the largest class to the median one, above which small ones would vanish
_FEWEST_SCORED_PER_CLASS = 30  # a handful of sampled features says nothing about their class
_SQUARE_KILOMETRE = 1e6  # square metres

_TableColumn = tuple[str, Sequence[str]]  # a heading and its cells


def class_page(
    outcome: Outcome,
    quality: Quality,
    more_tiles: Sequence[tuple[str, str]] = (),
    more_sections: Sequence[Html] = (),
    method_section: MethodSection | None = None,
) -> str:
    key = ClassKey.of(outcome)
    dataset = outcome.dataset
    progress = outcome.progress
    title = tr("{layer}: {count} classes") if outcome.count > 1 else tr("{layer}: one class")
    map_ = _map(outcome, key)
    progress(0.6)
    of_fields = field_sections(outcome, key, progress.part(0.6, 0.75))
    of_method = method_sections(outcome, key, method_section, progress.part(0.75, 0.85))
    # By location alone, the first are only tables of coordinates.
    details = of_fields + of_method if compared_variables(outcome) else of_method + of_fields
    return page(
        title.format(layer=shorten(dataset.source.name), count=number(outcome.count)),
        _subtitle(outcome),
        tiles([*_headlines(outcome, quality), *more_tiles]),
        warning_boxes(progress.notes),
        paragraph(verdict(outcome, quality)),
        map_ and _with_legend(map_, outcome, key),
        _classes_section(outcome, key, quality),
        *more_sections,
        *details,
        quality_section(outcome, quality),
        separation_section(outcome, key, progress.part(0.85, 1)),
        settings_section(outcome.tool, outcome.values),
        log_section(progress.notes),
    )


def division_page(
    outcome: Outcome, title: str, areas: Array | None, method_section: MethodSection
) -> str:
    """For classes that share out a map. Nobody asks of those whether they are real groups."""
    key = ClassKey.of(outcome)
    progress = outcome.progress
    map_ = _map(outcome, key, areas)
    progress(0.6)
    return page(
        title.format(layer=shorten(outcome.dataset.source.name), count=number(outcome.count)),
        _subtitle(outcome),
        tiles(_feature_counts(outcome)) if outcome.unusable else None,
        warning_boxes(progress.notes),
        map_ and _with_legend(map_, outcome, key),
        *method_sections(outcome, key, method_section, progress.part(0.6, 0.8)),
        _classes_section(outcome, key, None),
        *field_sections(outcome, key, progress.part(0.8, 1)),
        settings_section(outcome.tool, outcome.values),
        log_section(progress.notes),
    )


def classless_page(outcome: Outcome) -> str:
    """The page of a run that left every feature without a class."""
    notes = outcome.progress.notes
    return page(
        tr("{layer}: no classes").format(layer=shorten(outcome.dataset.source.name)),
        _subtitle(outcome),
        tiles(_feature_counts(outcome)),
        warning_boxes(notes),
        _map(outcome, ClassKey.of(outcome)),
        settings_section(outcome.tool, outcome.values),
        log_section(notes),
    )


def _map(outcome: Outcome, key: ClassKey, areas: Array | None = None) -> Html:
    return class_map(
        outcome.dataset,
        outcome.rows,
        outcome.labels,
        key.colours,
        key.names,
        classless=outcome.legend.classless,
        areas=areas,
    )


def _with_legend(map_: Html, outcome: Outcome, key: ClassKey) -> Html:
    if outcome.count > _MOST_IN_LEGEND:
        return map_
    entries = (tag("li", key.chip(index), text) for index, text in enumerate(outcome.descriptions))
    return tag("div", map_, tag("ul", *entries), class_="keyed")


def _subtitle(outcome: Outcome) -> str:
    names = [shorten(outcome.dataset.title(v.name), 40) for v in compared_variables(outcome)]
    if len(names) > _MOST_NAMED_FIELDS:
        names = [tr("{count} fields").format(count=len(names))]
    if outcome.units is not None:
        names = [outcome.units.basis]
    elif outcome.located:
        names.append(tr("location"))
    text = (
        tr("{tool} on {fields}.") if outcome.parts else tr("Field “{field}”, judged on {fields}.")
    )
    fields = ", ".join(names) or tr("constant fields")
    return text.format(tool=outcome.tool.name, field=outcome.class_field, fields=fields)


def _feature_counts(outcome: Outcome) -> list[tuple[str, str]]:
    pairs = [(number(len(outcome.rows)), tr("features classified"))]
    if outcome.classless is not None:
        pairs.append((number(len(outcome.classless_rows)), outcome.classless.label.lower()))
    if outcome.unusable:
        pairs.append((number(outcome.unusable), tr("left out")))
    return pairs


def _headlines(outcome: Outcome, quality: Quality) -> list[tuple[str, str]]:
    pairs = _feature_counts(outcome)
    pairs.append((number(outcome.count), tr("classes") if outcome.count > 1 else tr("class")))
    if len(outcome.parts) > 1:
        pairs.append((number(len(outcome.parts)), tr("groups")))
    if outcome.explained is not None:
        pairs.append((percent(outcome.explained), tr("of the variance explained")))
    if quality.silhouette is not None:
        what = tr("silhouette, sampled") if quality.silhouette.sampled else tr("silhouette")
        pairs.append((_two_decimals(quality.silhouette.mean), what))
    return pairs


def _label(outcome: Outcome, index: int) -> Html:
    """A name that the user gave is followed by what the class is like."""
    label = unbroken(outcome.descriptions[index])
    if index not in outcome.naming.names:
        return label
    return tag("span", tag("b", label), " (", unbroken(outcome.traits[index]), ")")


def _classes_section(outcome: Outcome, key: ClassKey, quality: Quality | None) -> Html:
    shown = key.largest(_MOST_LISTED)
    columns: list[_TableColumn] = [
        (tr("Class"), [key.chip(index) for index in shown]),
        (tr("Label"), [_label(outcome, index) for index in shown]),
        _typical_column(outcome, shown),
        *_size_columns(outcome, shown),
        *_spread_columns(outcome, shown),
        *(_silhouette_columns(quality, shown) if quality else ()),
    ]
    header, cells = zip(*columns, strict=True)
    explanation = tr(
        "The typical feature is the one nearest the class centre, and the radius reaches from the "
        "centre to the farthest."
    )
    if not in_metres(outcome):
        explanation += " " + tr("Distances are in {units}.").format(units=units(outcome))
    return section(
        tr("The classes"),
        long_table(header, list(zip(*cells, strict=True)), "lll"),
        key.cut_note(len(shown)),
        note(explanation),
        _size_chart(outcome) if outcome.count > _MOST_WITHOUT_CHART else None,
    )


def _typical_column(outcome: Outcome, shown: Ints) -> _TableColumn:
    form = "{id}" if outcome.values.get("ID_FIELD") else tr("row {id}")
    ids = outcome.dataset.ids.take(outcome.typical_rows[shown]).tolist()
    texts = [NOTHING if id is None else form.format(id=shorten(str(id), 32)) for id in ids]
    return tr("Typical feature"), [unbroken(text) for text in texts]


def _size_columns(outcome: Outcome, shown: Ints) -> list[_TableColumn]:
    counts = outcome.sizes[shown].tolist()
    usable = len(outcome.rows) + len(outcome.classless_rows)
    columns: list[_TableColumn] = [
        (tr("Size"), [number(count) for count in counts]),
        (tr("Share"), [percent(count / usable) for count in counts]),
    ]
    # By field, so that one that is both the weight and the size gets one column.
    sums: dict[str, Array] = {}
    if outcome.values.get("WEIGHT_FIELD"):
        sums[outcome.values["WEIGHT_FIELD"]] = outcome.weights
    for load, parameter in (("LOAD", "SIZE_FIELD"), ("LOAD_2", "SECOND_SIZE_FIELD")):
        if load in outcome.loads:
            sums[outcome.values[parameter]] = outcome.loads[load]
    for name, totals in sums.items():
        heading = tr("Total {field}").format(field=shorten(name, 40))
        columns.append((heading, [number(total) for total in totals[shown].tolist()]))
    return columns


def _spread_columns(outcome: Outcome, shown: Ints) -> list[_TableColumn]:
    variances = outcome.variances[shown]
    if not in_metres(outcome):
        heading = tr("Variance")
    elif outcome.variances.max() < _SQUARE_KILOMETRE:
        heading = tr("Variance, m²")
    else:
        heading = tr("Variance, km²")
        variances = variances / _SQUARE_KILOMETRE
    return [
        (tr("Mean distance"), [length(outcome, mean) for mean in outcome.mean_distances[shown]]),
        (tr("Radius"), [length(outcome, radius) for radius in outcome.radii[shown]]),
        (heading, [number(variance) for variance in variances]),
    ]


def _silhouette_columns(quality: Quality, shown: Ints) -> list[_TableColumn]:
    """One column, or none if there is nothing to trust."""
    silhouette = quality.silhouette
    if silhouette is None:
        return []
    heading = tr("Silhouette")
    if silhouette.sampled:
        if silhouette.sampled <= _FEWEST_SCORED_PER_CLASS * len(silhouette.by_class):
            return []
        heading = tr("Silhouette, sampled")
    return [(heading, [_two_decimals(width) for width in silhouette.by_class[shown]])]


def _size_chart(outcome: Outcome) -> Html:
    sizes = np.sort(outcome.sizes)[::-1]
    ranks = np.unique(np.linspace(0, outcome.count, _MOST_STEPS).astype(int))

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        axes.stairs(sizes[ranks[:-1]], ranks + 0.5, fill=True, color=ACCENT)
        axes.set(xlabel=tr("Classes, largest first"), ylabel=tr("Features"), xmargin=0.005)
        if sizes[0] > _LOG_AXIS_RATIO * np.median(sizes):
            plain_log_axis(axes, "y")
            axes.set_ylim(bottom=0.7)

    caption = tr("The sizes of all classes: from {least} to {most}, with a median of {median}.")
    caption = caption.format(
        least=number(sizes[-1]), most=number(sizes[0]), median=number(np.median(sizes))
    )
    return figure(chart(draw, caption, height=2.2), caption)


def _two_decimals(value: float) -> str:
    if np.isnan(value):
        return NOTHING
    rounded = round(value, 2) + 0  # -0 becomes 0
    return f"{rounded:.2f}".replace("-", "−")
