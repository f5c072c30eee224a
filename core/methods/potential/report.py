"""The section of the report that shows what was learnt."""

from __future__ import annotations

from ...outputs.recognition.outcome import Recognition
from ...outputs.report.page import (
    Html,
    section,
    table,
)
from ...outputs.wording import number
from ...text import tr
from .potential import PotentialRule


def rule_section(run: Recognition) -> Html:
    return section(tr("The potential"), _potential(run, run.rule_as(PotentialRule)))


def _potential(run: Recognition, rule: PotentialRule) -> Html:
    options = {parameter.name: parameter.options for parameter in run.tool.parameters}
    chosen = tr("chosen by validation") if run.values["ALPHA"] is None else tr("as given")
    lines = [
        [tr("Shape"), options["KERNEL"][rule.kernel]],
        [tr("Steepness α"), f"{number(rule.alpha)} ({chosen})"],
        [tr("Reach, 1/√α"), f"{number(rule.alpha**-0.5)} {run.embedding.units}"],
        [tr("Learning rule"), options["LEARNING"][rule.learning]],
        [tr("Passes"), number(rule.passes)],
        [tr("Distinct sources"), number(len(rule.sources))],
    ]
    return table(["", ""], lines, "ll")
