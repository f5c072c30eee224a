"""The section of the report that shows what was learnt."""

from __future__ import annotations

from ...outputs.recognition.formulas import Wording, fields_needed
from ...outputs.recognition.outcome import Recognition
from ...outputs.report.page import (
    Html,
    join,
    note,
    section,
    swatch,
    table,
    tag,
)
from ...outputs.wording import number, shorten
from ...text import tr
from .formulas import property_text
from .simplification import SimplificationRule


def rule_section(run: Recognition) -> Html:
    wording = Wording(run.embedding, run.recogniser.lows, run.recogniser.highs)
    return section(tr("The rule"), _simplification(run, run.rule_as(SimplificationRule), wording))


def _simplification(run: Recognition, rule: SimplificationRule, wording: Wording) -> Html:
    lines: list[list[str]] = []
    legend = run.legend
    errors = 0
    for clause, tally in zip(rule.clauses, rule.tallies.tolist(), strict=True):
        tests = [
            tag(
                "div",
                tag("b", tr("if") if at == 0 else tr("and")),
                " ",
                property_text(wording, test),
            )
            for at, test in enumerate(clause.properties)
        ]
        wrong = sum(tally) - tally[clause.label]
        errors += wrong
        label = swatch(legend.colours[clause.label], shorten(legend.labels[clause.label], 40))
        condition = join(*tests) or tag("b", tr("otherwise"))
        lines.append([str(len(lines) + 1), condition, label, number(sum(tally)), number(wrong)])
    used = {int(a) for clause in rule.clauses for test in clause.properties for a in test.axes}
    remaining = tr(
        "The first line that holds decides. The rule leaves {errors} errors among the {count} "
        "features that it learnt from."
    )
    return join(
        fields_needed(wording, used),
        table(["", tr("Test"), tr("Class"), tr("Known features"), tr("Errors")], lines, "lll"),
        note(remaining.format(errors=number(errors), count=number(int(rule.tallies.sum())))),
    )
