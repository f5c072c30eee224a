"""The part of a report that shows what each kind of recogniser learnt."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...methods.collective.collective import CollectiveRule
from ...methods.collective.spec import MEMBERS
from ...methods.gmdh.gmdh import GmdhRule, Network
from ...methods.potential.potential import PotentialRule
from ...methods.simplification.simplification import SimplificationRule
from ...spec.recognition import target_field
from ...text import tr
from ..colours import class_colours
from ..report.charts import ACCENT, chart
from ..report.maps import class_map
from ..report.page import (
    Html,
    bar,
    figure,
    folded,
    join,
    note,
    paragraph,
    section,
    swatch,
    table,
    tag,
)
from ..wording import number, percent, shorten
from .formulas import Wording
from .outcome import Recognition

_MOST_NETWORKS = 30


def rule_section(run: Recognition) -> Html:
    rule = run.recogniser.rule
    if isinstance(rule, PotentialRule):
        return section(tr("The potential"), _potential(run, rule))
    if isinstance(rule, CollectiveRule):
        return section(tr("The members"), _collective(run, rule))
    wording = Wording(run.embedding, run.recogniser.lows, run.recogniser.highs)
    if isinstance(rule, SimplificationRule):
        return section(tr("The rule"), _simplification(run, rule, wording))
    if isinstance(rule, GmdhRule):
        return section(tr("The polynomials"), _gmdh(run, rule, wording))
    raise TypeError(type(rule).__name__)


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


def _collective(run: Recognition, rule: CollectiveRule) -> Html:
    deciders = run.answers.deciders
    if deciders is None:
        return Html()
    shares = np.bincount(deciders, minlength=len(rule.names)) / len(deciders)
    colours = class_colours(12)[::-1][: len(rule.names)]  # not those of the first classes
    lines = [
        [swatch(colour, MEMBERS[name]), name, bar(share, percent(share)), percent(accuracy)]
        for colour, name, share, accuracy in zip(
            colours, rule.names, shares.tolist(), rule.accuracies.tolist(), strict=True
        )
    ]
    how = tr("No member is clearly better in one region than in another, so there are no regions.")
    if rule.neighbourhood:
        how = tr("A member's competence is its accuracy on the {count} nearest known features.")
    header = [tr("Member"), "DECIDED_BY", tr("Share of the input decided"), tr("Accuracy alone")]
    caption = tr("The member that decided each feature.")
    return join(
        paragraph(how.format(count=rule.neighbourhood)),
        table(header, lines, "lll"),
        note(
            tr(
                "A member's accuracy alone comes from fits on two thirds of the known features, "
                "and was used to choose among the members. It is a guide, not a test."
            )
        ),
        class_map(run.dataset, run.rows, deciders, colours, caption=caption)
        if shares.max() < 1
        else None,
    )


def _simplification(run: Recognition, rule: SimplificationRule, wording: Wording) -> Html:
    lines: list[list[str]] = []
    legend, errors = run.legend, 0
    for clause, tally in zip(rule.clauses, rule.tallies.tolist(), strict=True):
        tests = [
            tag("div", tag("b", tr("and") if at else tr("if")), " ", wording.test(test))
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
        _fields(wording, used),
        table(["", tr("Test"), tr("Class"), tr("Known features"), tr("Errors")], lines, "lll"),
        note(remaining.format(errors=number(errors), count=number(int(rule.tallies.sum())))),
    )


def _fields(wording: Wording, used: set[int]) -> Html:
    needed = wording.fields(used)
    rest = [name for name in wording.fields(range(len(wording.axes))) if name not in needed]
    names = [wording.axes[axis].name for axis in used]
    hints = []
    if any(wording.axes[axis].states for axis in used):
        hints.append(tr("In a formula, a statement in square brackets is 1 if true and 0 if not."))
    if "$x" in names or "$y" in names:
        hints.append(tr("$x and $y are coordinates in the CRS of the known features."))
    elif tr("location") in needed and "$x" not in [axis.name for axis in wording.axes]:
        hints.append(tr("Earth-centred axes are in metres. A local CRS would give plain x and y."))
    return join(
        paragraph(tag("b", tr("Fields needed:")), " ", ", ".join(needed) or tr("none")),
        paragraph(tr("Not needed:"), " ", ", ".join(rest)) if rest else None,
        note(" ".join(hints)),
    )


def _gmdh(run: Recognition, rule: GmdhRule, wording: Wording) -> Html:
    def axes_of(network: Network) -> set[int]:
        return {axis for axis in network.pairs.ravel().tolist() if axis < len(wording.axes)}

    names = run.legend.labels if rule.count else [target_field(run.values)]
    shown = list(zip(names, rule.networks, strict=False))[:_MOST_NETWORKS]
    parts = []
    for name, network in shown:
        outputs = [wording.polynomial_name(output) for output in network.outputs.tolist()]
        answer = (
            outputs[0] if len(set(outputs)) == 1 else f"({' + '.join(outputs)}) / {len(outputs)}"
        )
        subject = tr("Score of “{name}”").format(name=name) if rule.count else name
        lines = [*wording.polynomials(rule, network), f"{subject} = {answer}"]
        formulas = table([""], ([line] for line in lines))
        fields = ", ".join(wording.fields(axes_of(network)))
        parts.append(folded(f"{subject}: {fields}", formulas) if len(shown) > 1 else formulas)
    low, high = (number(rule.shift + rule.scale * bound, 6) for bound in (rule.low, rule.high))
    hints = [
        tr(
            "Each polynomial's value is held between {low} and {high}, and each field within half "
            "its known range beyond either end of that range."
        ).format(low=low, high=high)
    ]
    if rule.count == 2:
        hints.append(tr("A score below 0.5 means “{name}”.").format(name=names[1]))
    elif rule.count:
        hints.append(tr("The class with the highest score wins."))
    if len(shown) < len(rule.networks):
        hints.append(tr("The saved model has the polynomials of the other classes."))
    colours = run.legend.colours if rule.count else [ACCENT]
    return join(
        _fields(wording, set().union(*map(axes_of, rule.networks))),
        _errors_by_layer(shown, colours),
        *parts,
        note(" ".join(hints)),
    )


def _errors_by_layer(networks: list[tuple[str, Network]], colours: list[str]) -> Html:
    searches = [
        (swatch(colour, shorten(name, 40)), colour, errors.tolist())
        for (name, network), colour in zip(networks, colours, strict=False)
        for errors in network.errors
    ]
    layers = range(1, max(len(errors) for _, _, errors in searches) + 1)

    def draw(sheet: Any) -> None:
        axes = sheet.add_subplot()
        for _, colour, errors in searches:
            axes.plot(layers[: len(errors)], errors, "o-", color=colour, ms=3.5, lw=1.2)
        axes.set(xlabel=tr("Layer"), ylabel=tr("RMSE on the checking rows"), xticks=layers)
        axes.set_ylim(bottom=0)

    caption = tr(
        "Error by layer: one line for each split of the known features into fitting and checking "
        "rows. The search stops when the error no longer falls."
    )
    lines = [[name, *map(number, errors)] for name, _, errors in searches]
    return join(
        figure(chart(draw, tr("Error by layer"), height=2.8), caption),
        folded(tr("Error by layer, in figures"), table([tr("Layer"), *map(str, layers)], lines)),
    )
