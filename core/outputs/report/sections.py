"""The sections that every kind of report has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Note
from ...spec.common import LOCATION_SHARE
from ...spec.tool import Parameter, Tool, Values
from ...spec.units import METRES, share_applies, unit_of
from ...text import tr
from ..criteria import cross_table
from .page import Html, folded, join, note, number, section, shaded, shorten, table, tag

_MOST_WARNINGS = 6  # at the top of the page
_MOST_NOTES = 60  # in the log
_MOST_ROWS = 40  # of a cross table
_MOST_COLUMNS = 20
_KILOMETRE = 1000  # metres


def warning_boxes(notes: Sequence[Note]) -> Html:
    """The run's warnings, for the top of the page."""
    texts = _first([n.text for n in notes if n.warning], _MOST_WARNINGS)
    return join(*(tag("p", text, class_="warning") for text in texts))


def log_section(notes: Sequence[Note]) -> Html:
    items = [tag("li", text) for text in _first([n.text for n in notes], _MOST_NOTES)]
    return section(tr("Log"), tag("ul", *items) if items else None)


def settings_section(tool: Tool, values: Values) -> Html:
    """What was chosen; advanced parameters at their defaults are folded away."""
    chosen: list[list[str]] = [[tr("Tool"), f"{tool.name} (taxonomy:{tool.id})"]]
    defaults: list[list[str]] = []
    for parameter in tool.in_dialog_order():
        value = values.get(parameter.name)
        if value is None or value == [] or value == {}:
            continue
        if parameter is LOCATION_SHARE and not share_applies(values):
            continue  # its 0 would read as if location were ignored
        text = shorten(_setting(parameter, value), 2000)
        if parameter.length:
            unit = unit_of(parameter.length, values, has_crs=values["INPUT"].crs is not None)
            text = _length(value, unit)
        is_idle = parameter.name not in tool.basic and value == parameter.default
        (defaults if is_idle else chosen).append([parameter.label, text])
    rest = folded(tr("Left at their defaults"), table(["", ""], defaults, "ll"))
    return section(tr("Settings"), table(["", ""], chosen, "ll"), rest if defaults else None)


def crosstab(
    first: Ints,
    second: Ints,
    row_names: Sequence[str],
    column_names: Sequence[str],
    corner: str,
    weights: Floats | None = None,
) -> Html:
    """`first` down and `second` across, both from 0. A large table keeps its largest classes."""
    rows, row_names = _largest(first, row_names, _MOST_ROWS)
    columns, column_names = _largest(second, column_names, _MOST_COLUMNS)
    counts = np.zeros((len(row_names), len(column_names)))
    down, across, amounts = cross_table(rows, columns, weights)
    counts[down, across] = amounts
    lines = []
    for name, line in zip(row_names, counts, strict=True):
        cells = [shaded(n / line.sum(), number(n)) if n else "·" for n in line.tolist()]
        lines.append([name, *cells, number(line.sum())])
    lines.append([tr("Total"), *map(number, counts.sum(axis=0).tolist()), number(counts.sum())])
    shading = note(tr("Darker cells hold more of their row."))
    return join(table([corner, *column_names, tr("Total")], lines), shading)


def _largest(labels: Ints, names: Sequence[str], most: int) -> tuple[Ints, list[str]]:
    """The labels and names of the `most` largest classes, with the rest as one more."""
    sizes = np.bincount(labels, minlength=len(names))
    kept = np.sort(np.argsort(-sizes, kind="stable")[:most])
    short = [names[k] if isinstance(names[k], Html) else shorten(names[k], 40) for k in kept]
    if len(names) <= most:
        return labels, short
    places = np.full(len(names), most)
    places[kept] = np.arange(most)
    return places[labels], [*short, tr("{count} others").format(count=len(names) - most)]


def _first(texts: list[str], most: int) -> list[str]:
    more = [tr("… and {count} more.").format(count=len(texts) - most)] if len(texts) > most else []
    return [shorten(text, 1500) for text in texts[:most]] + more


def _length(value: float, unit: str) -> str:
    if unit == METRES and value >= _KILOMETRE:
        return tr("{length} km").format(length=f"{value / _KILOMETRE:.15g}")
    return f"{value:.15g} {unit}"


def _setting(parameter: Parameter, value: Any) -> str:
    if parameter.kind == "layer":
        return str(value.name)
    if parameter.kind == "file":
        return PurePath(value).name  # the report is for sending, and folders are private
    if parameter.kind == "flag":
        return tr("yes") if value else tr("no")
    if isinstance(value, Mapping):
        return ", ".join(f"{name} × {weight:g}" for name, weight in value.items())
    if isinstance(value, int | float):
        return f"{value:.15g}"
    items = value if isinstance(value, list) else [value]
    return ", ".join(str(parameter.options.get(item, item)) for item in items)
