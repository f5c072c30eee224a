"""Reads the rule back from a saved model."""

from __future__ import annotations

from ...outputs.model.sections import Section
from .clauses import Clause
from .properties import Property
from .simplification import SimplificationRule


def read_simplification(section: Section, axes: int, count: int) -> SimplificationRule:
    def test(saved: Section) -> Property:
        used = saved.integers("axes", (None,), below=axes)
        centre = None if saved.is_null("centre") else saved.floats("centre", used.shape)
        weights = saved.floats("weights", used.shape)
        return Property(used, weights, centre, saved.number("bound"), saved.flag("above"))

    clauses = [
        Clause(saved.integer("label", below=count), list(map(test, saved.sections("properties"))))
        for saved in section.sections("clauses")
    ]
    section.require("clauses", clauses and not clauses[-1].properties)
    return SimplificationRule(clauses, section.integers("tallies", (len(clauses), count)))
