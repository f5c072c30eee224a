"""The section of the report that shows what was learnt."""

from __future__ import annotations

from typing import Any

from ...outputs.recognition.formulas import Wording, fields_needed
from ...outputs.recognition.outcome import Recognition
from ...outputs.report.charts import ACCENT, chart
from ...outputs.report.page import (
    Html,
    figure,
    folded,
    join,
    note,
    section,
    swatch,
    table,
)
from ...outputs.wording import number, shorten
from ...spec.recognition import target_field
from ...text import tr
from .formulas import polynomial_name, polynomials
from .gmdh import GmdhRule, Network

_MOST_NETWORKS = 30  # that are shown, to keep the page readable


def rule_section(run: Recognition) -> Html:
    wording = Wording(run.embedding, run.recogniser.lows, run.recogniser.highs)
    return section(tr("The polynomials"), _gmdh(run, run.rule_as(GmdhRule), wording))


def _gmdh(run: Recognition, rule: GmdhRule, wording: Wording) -> Html:
    numeric = run.classes is None
    names = [target_field(run.values)] if numeric else run.legend.labels
    colours = [ACCENT] if numeric else run.legend.colours
    shown = list(zip(names, rule.networks, strict=False))[:_MOST_NETWORKS]
    parts = []
    for name, network in shown:
        subject = name if numeric else tr("Score of “{name}”").format(name=name)
        lines = [*polynomials(wording, rule, network), f"{subject} = {_answer(wording, network)}"]
        formulas = table([""], ([line] for line in lines))
        fields = ", ".join(wording.fields(_axes_of(wording, network)))
        parts.append(folded(f"{subject}: {fields}", formulas) if len(shown) > 1 else formulas)
    used = {axis for network in rule.networks for axis in _axes_of(wording, network)}
    return join(
        fields_needed(wording, used), _errors_by_layer(shown, colours), *parts, _hints(rule, names)
    )


def _axes_of(wording: Wording, network: Network) -> set[int]:
    """The network's inputs that are axes, rather than its own polynomials."""
    return {axis for axis in network.pairs.ravel().tolist() if axis < len(wording.axes)}


def _answer(wording: Wording, network: Network) -> str:
    outputs = [polynomial_name(wording, output) for output in network.outputs.tolist()]
    if len(set(outputs)) == 1:
        return outputs[0]
    return f"({' + '.join(outputs)}) / {len(outputs)}"


def _hints(rule: GmdhRule, names: list[str]) -> Html:
    low, high = (number(rule.shift + rule.scale * bound, 6) for bound in (rule.low, rule.high))
    hints = [
        tr(
            "Each polynomial's value is held between {low} and {high}, and each field within half "
            "its known range beyond either end of that range."
        ).format(low=low, high=high)
    ]
    if rule.count == 2:
        hints.append(tr("A score below 0.5 means “{name}”.").format(name=names[1]))
    elif rule.count > 2:
        hints.append(tr("The class with the highest score wins."))
    if len(rule.networks) > _MOST_NETWORKS:
        hints.append(tr("The saved model has the polynomials of the other classes."))
    return note(" ".join(hints))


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
