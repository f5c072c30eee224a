"""How the report names and colours the classes, and which of them it lists."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Ints
from ...text import tr
from ..outcome import Outcome
from .page import Html, note, number, shorten, swatch


@dataclass(frozen=True)
class ClassKey:
    names: list[str]
    colours: list[str]
    by_size: Ints  # the classes, largest first

    @staticmethod
    def of(outcome: Outcome) -> ClassKey:
        by_size = np.argsort(-outcome.sizes, kind="stable")
        return ClassKey(outcome.class_names, outcome.legend.colours, by_size)

    def largest(self, most: int) -> Ints:
        """All classes in their own order, or else the `most` largest by size."""
        return self.by_size[:most] if len(self.names) > most else np.arange(len(self.names))

    def chip(self, index: int) -> Html:
        return swatch(self.colours[index], shorten(self.names[index], 30))

    def cut_note(self, shown: int) -> Html:
        if shown >= len(self.names):
            return Html()
        text = tr("These are the {shown} largest of {count} classes. The centroids layer has all.")
        return note(text.format(shown=shown, count=number(len(self.names))))


def length(outcome: Outcome, value: float) -> str:
    """A distance, with its unit if it is on the ground or a time."""
    if outcome.units is not None and outcome.units.in_minutes:
        return tr("{time} min").format(time=number(value))
    if not in_metres(outcome):
        return number(value)
    if value >= 1000:
        return tr("{length} km").format(length=number(value / 1000))
    return tr("{length} m").format(length=number(value))


def axis_units(outcome: Outcome, longest: float) -> tuple[float, str]:
    """What to divide distances by for a chart's axis, and the unit that this gives."""
    if in_metres(outcome) and longest >= 5000:
        return 1000.0, tr("kilometres")
    return 1.0, units(outcome)


def in_metres(outcome: Outcome) -> bool:
    if outcome.units is not None:
        return outcome.units.in_metres
    return outcome.embedding is not None and outcome.embedding.on_the_ground


def units(outcome: Outcome) -> str:
    if outcome.units is not None:
        return outcome.units.text
    return "" if outcome.embedding is None else outcome.embedding.units
