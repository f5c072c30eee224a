"""The entries of a layer's legend."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from qgis.PyQt.QtCore import QDate, QDateTime

from ....core.outputs.colours import MOST_OWN_COLOURS
from ....core.table import Legend
from ....core.text import tr

_CONTROLS_AS_SPACES = dict.fromkeys(range(32), " ")  # XML cannot hold most of them
_WORD_JOINER = "\u2060"  # which is not drawn
_LEVEL = 51  # six levels of red, green and blue are this far apart


@dataclass(frozen=True)
class Entry:
    value: Any  # of the class field, or a list of them
    colour: str
    label: str
    existing: bool = False  # its site is there already


def legend_entries(legend: Legend, existing: Collection[Any] = ()) -> list[Entry]:
    """One a class. Beyond what anyone reads, one a colour: QGIS needs a kilobyte for each."""
    if len(legend.values) <= MOST_OWN_COLOURS:
        return [_entry(legend, [at], existing) for at in range(len(legend.values))]
    colours = legend.colours
    if len(set(colours)) > MOST_OWN_COLOURS:  # as a version 1 model has them
        colours = list(map(_coarse, colours))
    alone = legend.named if len(legend.named) <= MOST_OWN_COLOURS else frozenset()
    sharing: dict[object, list[int]] = {}
    for at, (value, colour) in enumerate(zip(legend.values, colours, strict=True)):
        sharing.setdefault(at if at in alone else (colour, value in existing), []).append(at)
    return [_entry(legend, classes, existing) for classes in sharing.values()]


def _entry(legend: Legend, classes: list[int], existing: Collection[Any]) -> Entry:
    first = classes[0]
    values = [_for_qt(legend.values[at]) for at in classes]
    label = legend.labels[first]
    if len(classes) > 1:
        form = tr("{first} and {count} more classes")
        label = form.format(first=legend.values[first], count=len(classes) - 1)
    is_existing = legend.values[first] in existing
    value = values if len(values) > 1 else values[0]
    return Entry(value, legend.colours[first], _as_text(label), is_existing)


def _as_text(label: str) -> str:
    """QGIS would run whatever stands between [% and %] in a legend."""
    return label.translate(_CONTROLS_AS_SPACES).replace("[%", f"[{_WORD_JOINER}%")


def _coarse(colour: str) -> str:
    return bytes(round(channel / _LEVEL) for channel in bytes.fromhex(colour[1:])).hex()


def _for_qt(value: Any) -> Any:
    if isinstance(value, datetime):
        return QDateTime(value)
    return QDate(value) if isinstance(value, date) else value
