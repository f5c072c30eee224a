"""The report of a recognition run: how well it does, and what it learnt."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arraytypes import Ints
from ...learning.scoring import Scoring
from ...spec.recognition import target_field
from ...text import tr
from ..report.charts import ACCENT, SOFT, chart
from ..report.maps import class_map
from ..report.page import (
    Html,
    bar,
    figure,
    join,
    long_table,
    note,
    page,
    paragraph,
    section,
    swatch,
    table,
    tag,
    tiles,
)
from ..report.sections import crosstab, log_section, settings_section, warning_boxes
from ..wording import NOTHING, number, percent, shorten
from .importance import field_importances
from .outcome import Recognition
from .validation import how_measured

_MOST_DOTS = 1000  # in the chart of known against predicted numbers
_MOST_IN_KEY = 40  # classes listed under the map


RuleSection = Callable[[Recognition], Html]  # shows what a method has learnt


def recognition_report(run: Recognition, rule_section: RuleSection | None) -> str:
    subtitle = tr("“{field}” learnt from {count} known features of “{layer}”.").format(
        field=target_field(run.values),
        count=number(run.learnt_from),
        layer=run.training.source.name,
    )
    return page(
        f"{run.tool.name}: {run.dataset.source.name}",
        subtitle,
        _headline(run),
        warning_boxes(run.progress.notes),
        section(tr("Predictions"), _map(run)),
        section(tr("Accuracy"), _accuracy(run, run.scoring) if run.scoring else None),
        section(tr("Which fields matter"), _fields(run, run.scoring) if run.scoring else None),
        None if rule_section is None else rule_section(run),
        settings_section(run.tool, run.values),
        log_section(run.progress.notes),
    )


def _headline(run: Recognition) -> Html:
    scoring = run.scoring
    pairs = []
    if scoring is not None and run.classes is not None:
        pairs.append((percent(scoring.accuracy), tr("accuracy on held-out features")))
        low, high = (percent(end, 0) for end in scoring.interval)
        pairs.append((f"{low} – {high}", tr("its 95% interval")))
        pairs.append((percent(scoring.commonest), tr("by always naming the commonest class")))
    elif scoring is not None:
        pairs.append((number(scoring.rmse), tr("RMSE on held-out features")))
        pairs.append((number(float(scoring.known.std())), tr("by always naming the mean")))
    else:
        pairs.append((NOTHING, tr("accuracy could not be measured")))
    pairs.append((number(len(run.rows)), tr("features predicted")))
    pairs.append((number(run.dataset.table.size - len(run.rows)), tr("left unclassified")))
    return tiles(pairs)


def _map(run: Recognition) -> Html:
    legend = run.legend
    labels = run.answers.predicted
    if legend.breaks is not None:
        labels = np.searchsorted(legend.breaks[1:-1], labels)
    entries = list(zip(legend.colours, legend.labels, strict=True))[:_MOST_IN_KEY]
    key = [join(swatch(colour, shorten(label, 40)), " \u2003") for colour, label in entries]
    drawn = class_map(run.dataset, run.rows, labels, legend.colours)
    return join(drawn, paragraph(*key)) if drawn else drawn


def _accuracy(run: Recognition, scoring: Scoring) -> Html:
    how = tr(
        "{how} Each of the {count} held-out features was predicted by a rule that was scaled, "
        "tuned and fitted without its fold. The interval allows for neighbours in a block being "
        "right or wrong together."
    ).format(how=how_measured(run), count=number(len(scoring.known)))
    if run.classes is None:
        low, high = map(number, scoring.rmse_interval)
        verdict = tr("The RMSE on the held-out features is {rmse} (95% interval: {low} to {high}).")
        verdict = verdict.format(rmse=number(scoring.rmse), low=low, high=high)
        return join(paragraph(verdict), note(how), _scatter(scoring))
    low, high = map(percent, scoring.interval)
    verdict = tr("{accuracy} of the held-out features were right (95% interval: {low} to {high}).")
    names = run.legend.labels
    return join(
        paragraph(verdict.format(accuracy=percent(scoring.accuracy), low=low, high=high)),
        note(how),
        _class_table(run, scoring, names),
        note(
            tr(
                "Recall is the share of a class's held-out features that were recognised. "
                "Precision is the share of the predictions of that class that were right."
            )
        ),
        tag("h3", tr("Confusion matrix")),
        crosstab(scoring.known, scoring.predicted, names, names, tr("Known ↓  Predicted →")),
    )


def _class_table(run: Recognition, scoring: Scoring, names: list[str]) -> Html:
    def by_class(labels: Ints) -> list[int]:
        return [int(size) for size in np.bincount(labels, minlength=len(names))]

    known = by_class(run.targets)
    predicted = by_class(run.answers.predicted)
    held_out = by_class(scoring.known)
    named = by_class(scoring.predicted)  # among the held-out features
    right = by_class(scoring.known[scoring.known == scoring.predicted])
    lines = []
    for label, name in enumerate(names):
        recall = precision = NOTHING
        if held_out[label] > 0:
            share = right[label] / held_out[label]
            recall = bar(share, percent(share))
        if named[label] > 0:
            precision = percent(right[label] / named[label])
        counts = map(number, (known[label], held_out[label], predicted[label]))
        key = swatch(run.legend.colours[label], shorten(name, 40))
        lines.append([key, recall, precision, *counts])
    header = [tr("Class"), tr("Recall"), tr("Precision"), tr("Known"), tr("Held out")]
    return table([*header, tr("Predicted in the input")], lines, "ll")


def _fields(run: Recognition, scoring: Scoring) -> Html | None:
    losses = field_importances(run, scoring)
    if len(losses) < 2:
        return None
    largest = max(loss for _, loss in losses)
    lines = []
    for name, loss in losses:
        loss = max(loss, 0)  # a gain is luck
        text = number(loss) if run.classes is None else f"{100 * loss:.1f}"
        lines.append([shorten(name, 60), bar(loss / largest if largest > 0 else 0, text)])
    measure = tr("Rise in RMSE") if run.classes is None else tr("Points of accuracy lost")
    how = tr(
        "Each field in turn was shuffled among the features, and the held-out ones were predicted "
        "again. Fields that repeat each other share their worth, so each may seem to matter little."
    )
    return join(long_table([tr("Field"), measure], lines, "ll"), note(how))


def _scatter(scoring: Scoring) -> Html:
    step = 1 + (len(scoring.known) - 1) // _MOST_DOTS

    def draw(sheet: Any) -> None:
        axes = sheet.add_subplot()
        ends = (scoring.known.min(), scoring.known.max())
        axes.plot(ends, ends, color=SOFT, lw=0.8)
        axes.plot(scoring.known[::step], scoring.predicted[::step], ".", color=ACCENT, alpha=0.5)
        axes.set(xlabel=tr("Known"), ylabel=tr("Predicted"))

    caption = tr("Held-out features. Perfect predictions would lie on the line.")
    return figure(chart(draw, caption, 5.2, 4.2), caption)
