"""Reads the rule back from a saved model."""

from __future__ import annotations

from collections.abc import Callable

from ...outputs.model.sections import Section
from ...outputs.recognition.saved import read_points
from ..gmdh.saved import read_gmdh
from ..potential.saved import read_potential
from ..simplification.saved import read_simplification
from .centre import CentreRule
from .collective import CollectiveRule
from .members import Member
from .neighbours import NeighbourRule


def read_centre(section: Section, axes: int, count: int) -> CentreRule:
    centres = read_points(section, "centres", axes)
    classes = section.integers("classes", (len(centres),), below=count)
    return CentreRule(centres, classes, count, section.number("variance", above=0))


def read_neighbours(section: Section, axes: int, count: int) -> NeighbourRule:
    points = read_points(section, "points", axes)
    classes = section.integers("classes", (len(points),), below=count)
    neighbours = section.integer("neighbours", 1, len(points) + 1)
    return NeighbourRule(points, classes, count, neighbours, _ties_in_order(section))


def read_collective(section: Section, axes: int, count: int) -> CollectiveRule:
    names, anchors = section.texts("names"), read_points(section, "anchors", axes)
    section.require("names", names and set(names) <= _READERS.keys())
    saved = zip(names, section.sections("members", len(names)), strict=True)
    return CollectiveRule(
        names,
        [_READERS[name](member, axes, count) for name, member in saved],
        count,
        section.floats("accuracies", (len(names),)),
        section.integer("neighbourhood"),
        anchors,
        section.floats("weights", (len(anchors), len(names)), minimum=0),
        _ties_in_order(section),
    )


def _ties_in_order(section: Section) -> bool:
    return "ties_in_order" in section.content and section.flag("ties_in_order")


_READERS: dict[str, Callable[[Section, int, int], Member]] = {
    "potential": read_potential,
    "simplification": read_simplification,
    "gmdh": read_gmdh,
    "centre": read_centre,
    "neighbours": read_neighbours,
}
