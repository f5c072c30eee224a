"""Reads the rule back from a saved model."""

from __future__ import annotations

from ...outputs.model.sections import Section
from ...outputs.recognition.saved import read_points
from .potential import PotentialRule


def read_potential(section: Section, axes: int, count: int) -> PotentialRule:
    sources = read_points(section, "sources", axes)
    return PotentialRule(
        section.text("kernel", ("gaussian", "cauchy")),
        section.text("learning", ("sum", "errors", "residuals")),
        section.number("alpha", above=0),
        section.integer("passes"),
        sources,
        section.integers("classes", (len(sources),), below=count),
        section.floats("charges", (len(sources), count)),
    )
