"""Recognisers in saved models. A rule's keys are the names of its fields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from ...learning.recogniser import Recogniser
from ...methods.collective.centre import CentreRule
from ...methods.collective.collective import CollectiveRule
from ...methods.collective.neighbours import NeighbourRule
from ...methods.gmdh.gmdh import GmdhRule, Network
from ...methods.potential.potential import PotentialRule
from ...methods.simplification.properties import Property
from ...methods.simplification.simplification import Clause, SimplificationRule
from ...progress import Progress
from ...space.space import Space
from ..model import Assignment, Classes, Model, Rule, Section, model_text
from .outcome import Recognition, answer_columns


def recognition_model(run: Recognition) -> str:
    classes, legend = None, run.legend
    if run.classes is not None:
        classes = Classes(run.classes.levels, legend.labels, legend.colours)
    section = {"kind": "recogniser", "method": run.tool.id, **asdict(run.recogniser)}
    return model_text(run.tool, run.values, run.embedding, classes, [section])


def load_rule(section: Section, model: Model) -> Rule:
    axes, count = model.axes, 0 if model.classes is None else len(model.classes)
    method = section.text("method", _READERS if count else ["gmdh"])
    recogniser = Recogniser(
        _READERS[method](section.section("rule"), axes, count),
        section.integer("count", count, count + 1),
        section.flag("whole"),
        section.floats("lows", (axes,)),
        section.floats("highs", (axes,)),
        section.number("sharpness", minimum=0),
    )

    def assign(space: Space, progress: Progress) -> Assignment:
        answers = recogniser.answer(len(space), space.points.__getitem__, progress)
        return Assignment(answers.predicted, answers.unusual, answer_columns(recogniser, answers))

    return assign


def _potential(section: Section, axes: int, count: int) -> PotentialRule:
    sources = _points(section, "sources", axes)
    return PotentialRule(
        section.text("kernel", ("gaussian", "cauchy")),
        section.text("learning", ("sum", "errors", "residuals")),
        section.number("alpha", above=0),
        section.integer("passes"),
        sources,
        section.integers("classes", (len(sources),), below=count),
        section.floats("charges", (len(sources), count)),
    )


def _simplification(section: Section, axes: int, count: int) -> SimplificationRule:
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


def _gmdh(section: Section, axes: int, count: int) -> GmdhRule:
    def network(saved: Section) -> Network:
        pairs = saved.integers("pairs", (None, 2))
        saved.require("pairs", (pairs < axes + np.arange(len(pairs))[:, None]).all())
        outputs = saved.integers("outputs", (None,), below=len(pairs))
        saved.require("outputs", len(outputs))
        return Network(pairs, saved.floats("coefficients", (len(pairs), 6)), outputs, [])

    return GmdhRule(
        count,
        section.floats("means", (axes,)),
        section.floats("spreads", (axes,), minimum=1e-300),
        section.floats("lows", (axes,)),
        section.floats("highs", (axes,)),
        section.number("shift"),
        section.number("scale", above=0),
        section.number("low"),
        section.number("high"),
        list(map(network, section.sections("networks", count if count > 2 else 1))),
    )


def _centre(section: Section, axes: int, count: int) -> CentreRule:
    centres = _points(section, "centres", axes)
    classes = section.integers("classes", (len(centres),), below=count)
    return CentreRule(centres, classes, count, section.number("variance", above=0))


def _neighbours(section: Section, axes: int, count: int) -> NeighbourRule:
    points = _points(section, "points", axes)
    classes = section.integers("classes", (len(points),), below=count)
    return NeighbourRule(points, classes, count, section.integer("neighbours", 1, len(points) + 1))


def _collective(section: Section, axes: int, count: int) -> CollectiveRule:
    names, anchors = section.texts("names"), _points(section, "anchors", axes)
    section.require("names", names and set(names) <= _READERS.keys() - {"collective"})
    saved = zip(names, section.sections("members", len(names)), strict=True)
    return CollectiveRule(
        names,
        [_READERS[name](member, axes, count) for name, member in saved],
        count,
        section.floats("accuracies", (len(names),)),
        section.integer("neighbourhood"),
        anchors,
        section.floats("weights", (len(anchors), len(names)), minimum=0),
    )


def _points(section: Section, key: str, axes: int) -> Any:
    points = section.floats(key, (None, axes))
    section.require(key, len(points) and np.abs(points).max() < 1e150)
    return points


_READERS: dict[str, Callable[[Section, int, int], Any]] = {
    "potential": _potential,
    "simplification": _simplification,
    "gmdh": _gmdh,
    "centre": _centre,
    "neighbours": _neighbours,
    "collective": _collective,
}
