"""Recognisers in saved models. A rule's keys are the names of its fields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from ...arraytypes import Floats
from ...learning.examples import DecisionRule
from ...learning.recogniser import Recogniser
from ...progress import Progress
from ...space.space import Space
from ..model.envelope import Assignment, Model, Rule, SavedClasses, model_text
from ..model.sections import Section
from .outcome import Recognition, answer_columns

# Reads a method's rule from its section, given the numbers of axes and of classes.
RuleReader = Callable[[Section, int, int], DecisionRule]


def recognition_model(run: Recognition) -> str:
    legend = run.legend
    classes = None
    if run.classes is not None:
        classes = SavedClasses(
            run.classes.levels, legend.labels, legend.colours, named=frozenset(run.naming.names)
        )
    section = {"kind": "recogniser", "method": run.tool.id, **asdict(run.recogniser)}
    return model_text(run.tool, run.values, run.embedding, classes, [section])


def load_recogniser(section: Section, model: Model, read_rule: RuleReader) -> Rule:
    axes = model.axes
    count = 0 if model.classes is None else len(model.classes)
    section.text("kind", ["recogniser"])
    section.text("method", [model.tool])
    recogniser = Recogniser(
        read_rule(section.section("rule"), axes, count),
        section.integer("count", count, count + 1),
        section.flag("whole"),
        section.floats("lows", (axes,)),
        section.floats("highs", (axes,)),
        section.number("sharpness", minimum=0),
    )

    def assign(space: Space, progress: Progress) -> Assignment:
        answers = recogniser.answer(len(space), space.points.__getitem__, progress)
        return Assignment(answers.predicted, answers.unusual, answer_columns(answers))

    return assign


def read_points(section: Section, key: str, axes: int) -> Floats:
    """One or more points, whose squared distances do not overflow."""
    points = section.floats(key, (None, axes))
    section.require(key, len(points) > 0 and np.abs(points).max() < 1e150)
    return points
