"""The report of `apply`: the classes now beside the model's, and what has moved."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Array, Bools, Ints
from ...progress import Progress
from ...space.dataset import Dataset
from ...spec.tool import Tool, Values
from ...table import Legend
from ...text import tr
from ..model.envelope import Model, SavedClasses
from ..report.maps import class_map
from ..report.page import (
    Html,
    join,
    long_table,
    note,
    page,
    paragraph,
    section,
    swatch,
    tag,
    tiles,
)
from ..report.sections import crosstab, log_section, settings_section, warning_boxes
from ..wording import number, percent, shorten
from .changes import Changes
from .drift import Drift

_MOST_IN_LEGEND = 12  # classes beside the map
_MOST_LISTED = 200  # classes, or fields, in a table


@dataclass(frozen=True)
class Applied:
    """A run of a saved model. Arrays cover the classified `rows`."""

    tool: Tool
    values: Values
    progress: Progress
    model: Model
    dataset: Dataset
    rows: Ints
    predicted: Array  # positions in the model's classes, or numbers if it has none
    unusual: Bools
    noise: int  # how many other rows the model left out on purpose
    legend: Legend | None
    drifts: list[Drift]
    changes: Changes | None

    @property
    def unclassified(self) -> int:
        return self.dataset.table.size - len(self.rows) - self.noise

    @property
    def moved(self) -> int:
        return sum(1 for drift in self.drifts if drift.moved)


def applied_report(run: Applied) -> str:
    classes = run.model.classes
    subtitle = tr("Fields are scaled as they were for the model.")
    if run.values["RESCALE"]:
        subtitle = tr("Fields are scaled by this layer's own means and spreads.")
    return page(
        tr("{layer}, classified by a saved model").format(layer=shorten(run.dataset.source.name)),
        subtitle if run.model.embedding.codings else tr("The model compares locations."),
        tiles(_headlines(run)),
        warning_boxes(run.progress.notes),
        _map(run),
        None if classes is None else _classes_section(run, classes),
        _changes_section(run),
        _drift_section(run),
        settings_section(run.tool, run.values),
        log_section(run.progress.notes),
    )


def _headlines(run: Applied) -> list[tuple[str, str]]:
    pairs = [(number(len(run.rows)), tr("features classified"))]
    if run.noise:
        pairs.append((number(run.noise), tr("noise")))
    if run.unclassified:
        pairs.append((number(run.unclassified), tr("left out")))
    pairs.append((number(int(run.unusual.sum())), tr("unusual")))
    if run.drifts:
        of_all = tr("{count} of {total}").format(count=run.moved, total=len(run.drifts))
        pairs.append((of_all, tr("fields have moved")))
    if run.changes is not None:
        pairs.append((percent(run.changes.changed / len(run.changes.later)), tr("changed class")))
    return pairs


def _map(run: Applied) -> Html:
    legend = run.legend
    if legend is None:
        return Html()
    labels = run.predicted
    if legend.breaks is not None:
        labels = np.searchsorted(legend.breaks[1:-1], labels)
    drawn = class_map(run.dataset, run.rows, labels, legend.colours, classless=legend.classless)
    if not drawn or len(legend.labels) > _MOST_IN_LEGEND:
        return drawn
    pairs = zip(legend.colours, legend.labels, strict=True)
    entries = (tag("li", swatch(colour, ""), shorten(label, 160)) for colour, label in pairs)
    return tag("div", drawn, tag("ul", *entries), class_="keyed")


def _chips(classes: SavedClasses) -> list[Html]:
    pairs = zip(classes.colours, classes.names, strict=True)
    return [swatch(colour, shorten(name, 30)) for colour, name in pairs]


def _classes_section(run: Applied, classes: SavedClasses) -> Html:
    sizes = np.bincount(run.predicted, minlength=len(classes)).tolist()
    unusual = np.bincount(run.predicted[run.unusual], minlength=len(classes)).tolist()
    columns: list[tuple[str, list[str]]] = [
        (tr("Class"), list(_chips(classes))),
        (tr("Label"), [shorten(text, 160) for text in classes.descriptions]),
    ]
    if classes.sizes is not None:
        columns += _size_columns(classes.sizes, tr("Size in the model"))
    columns += _size_columns(sizes, tr("Size now"))
    columns.append((tr("Unusual"), [number(count) for count in unusual]))
    header, cells = zip(*columns, strict=True)
    rows = list(zip(*cells, strict=True))[:_MOST_LISTED]
    cut = tr("These are the first {shown} of {count} classes.")
    return section(
        tr("The classes"),
        long_table(header, rows, "ll"),
        note(cut.format(shown=len(rows), count=len(classes))) if len(rows) < len(classes) else None,
    )


def _size_columns(sizes: list[int], heading: str) -> list[tuple[str, list[str]]]:
    total = sum(sizes) or 1
    return [
        (heading, [number(size) for size in sizes]),
        (tr("Share"), [percent(size / total) for size in sizes]),
    ]


def _changes_section(run: Applied) -> Html:
    changes = run.changes
    if changes is None or run.model.classes is None:
        return Html()
    chips = _chips(run.model.classes)
    text = tr(
        "{count} of the {total} features that have both classes have changed. Each row is an "
        "earlier class, and shows where its features are now."
    ).format(count=number(changes.changed), total=number(len(changes.later)))
    earlier = [*chips, *changes.names[len(chips) :]]
    return section(
        tr("Changes since “{field}”").format(field=shorten(run.values["EARLIER_FIELD"])),
        paragraph(text),
        crosstab(changes.earlier, changes.later, earlier, chips, tr("Earlier ↓  now →")),
    )


def _drift_section(run: Applied) -> Html:
    if not run.drifts:
        return Html()
    rows = []
    for drift in run.drifts[:_MOST_LISTED]:
        verdict = tag("b", tr("moved")) if drift.moved else join(tr("alike"))
        name = shorten(run.dataset.title(drift.field))
        rows.append([name, verdict, drift.before, drift.now, drift.change])
    header = [tr("Field"), "", tr("In the model"), tr("Now"), tr("Change")]
    explanation = tr(
        "A number is shown by its mean, and a category by the value whose share has changed most. "
        "A field has moved if the change is sizeable and more than sampling would explain."
    )
    return section(
        tr("The fields, then and now"), long_table(header, rows, "llrrl"), note(explanation)
    )
