"""The report of `evaluate`: the usual page, and the classes side by side with a reference."""

from __future__ import annotations

import numpy as np

from ...text import tr
from ..outcome import Outcome
from ..quality import Quality
from ..report.charts import ALERT
from ..report.classes import class_page
from ..report.key import ClassKey, length
from ..report.maps import class_map
from ..report.page import Html, bar, join, long_table, note, paragraph, section, swatch, table, tag
from ..report.sections import crosstab
from ..wording import NOTHING, number, percent, shorten
from .comparison import UNMATCHED, Comparison

_AGREEING_COLOUR = "#b9d3ea"
_MOST_LISTED = 200  # classes of either field


def evaluation_report(outcome: Outcome, quality: Quality, comparison: Comparison | None) -> str:
    if comparison is None:
        return class_page(outcome, quality)
    index = number(comparison.adjusted_rand)
    agreement = percent(comparison.agreement)
    text = tr(
        "The adjusted Rand index is {index}, over the {count} features that have both values. It "
        "is 1 for the same classes under any names, and about 0 for unrelated ones. With the "
        "classes matched one to one, {share} agree."
    ).format(index=index, count=number(len(comparison.own.rows)), share=agreement)
    if comparison.weights is not None:
        text += " " + tr("Shares and tables add up weights.")
    compared = section(
        tr("Agreement with “{field}”").format(field=shorten(comparison.reference.class_field)),
        paragraph(text),
        _scores(comparison),
        _matches(comparison),
        _disagreement_map(comparison),
        _cross_table(comparison),
    )
    more_tiles = [(index, tr("adjusted Rand index")), (agreement, tr("agree with the reference"))]
    return class_page(outcome, quality, more_tiles, [compared])


def _scores(comparison: Comparison) -> Html:
    if comparison.own_quality is None or comparison.reference_quality is None:
        return Html()
    names = [tr("Classes"), tr("Variance explained"), tr("Silhouette"), tr("Pseudo-F")]
    names += [tr("Wilks' lambda"), tr("Mean distance")]
    better = ["", tr("higher"), tr("higher"), tr("higher"), tr("lower"), tr("lower")]
    own = _score_column(comparison.own, comparison.own_quality)
    other = _score_column(comparison.reference, comparison.reference_quality)
    header = [tr("Criterion"), *_field_names(comparison), tr("Better is")]
    explanation = tr(
        "Both are judged on the same features and fields. More classes explain more by themselves, "
        "so where the counts differ, go by the silhouette and pseudo-F."
    )
    return join(
        tag("h3", tr("Scores side by side")),
        table(header, zip(names, own, other, better, strict=True), "lrrl"),
        note(explanation),
    )


def _score_column(outcome: Outcome, quality: Quality) -> list[str]:
    mean_distance = float(np.average(outcome.distances, weights=outcome.space.weights))
    return [
        number(outcome.count),
        percent(outcome.explained),
        number(None if quality.silhouette is None else quality.silhouette.mean),
        number(quality.pseudo_f),
        number(None if quality.wilks is None else quality.wilks.value),
        length(outcome, mean_distance),
    ]


def _matches(comparison: Comparison) -> Html:
    own = comparison.own
    other = comparison.reference
    key = ClassKey.of(own)
    rows: list[list[str]] = []
    for index in key.largest(_MOST_LISTED).tolist():
        match = int(comparison.matches[index])
        cells = [key.chip(index), own.descriptions[index]]
        if match == UNMATCHED:
            rows.append([*cells, tr("no match"), "", NOTHING, ""])
            continue
        shared = comparison.shared[index]
        overlap = shared / (own.weights[index] + other.weights[match] - shared or 1)
        cells += [shorten(other.class_names[match], 30), other.descriptions[match]]
        rows.append([*cells, number(shared), bar(overlap, percent(overlap, 0))])
    for match in np.setdiff1d(np.arange(other.count), comparison.matches)[:_MOST_LISTED].tolist():
        name = shorten(other.class_names[match], 30)
        rows.append([tr("no match"), "", name, other.descriptions[match], NOTHING, ""])
    own_name, other_name = _field_names(comparison)
    header = [own_name, tr("Label"), other_name, tr("Label"), tr("In both"), tr("Overlap")]
    return join(
        tag("h3", tr("Matched classes")),
        long_table(header, rows, "llllrl"),
        key.cut_note(min(own.count, _MOST_LISTED)),
        note(tr("The overlap is what is in both classes, as a share of what is in either.")),
    )


def _disagreement_map(comparison: Comparison) -> Html:
    own = comparison.own
    drawn = class_map(
        own.dataset,
        own.rows,
        np.where(comparison.agrees, 0, 1).astype(np.int64),
        [_AGREEING_COLOUR, ALERT],
        caption=tr("Features disagree if their two classes are not a matched pair."),
    )
    if not drawn:
        return Html()
    key = paragraph(swatch(_AGREEING_COLOUR, tr("agree")), " \u2003", swatch(ALERT, tr("disagree")))
    return join(tag("h3", tr("Where they disagree")), key, drawn)


def _cross_table(comparison: Comparison) -> Html:
    own = comparison.own
    key = ClassKey.of(own)
    cells = crosstab(
        own.labels,
        comparison.reference.labels,
        [key.chip(row) for row in range(own.count)],
        comparison.reference.class_names,
        tr("Class"),
        comparison.weights,
    )
    return join(tag("h3", tr("Cross table")), cells)


def _field_names(comparison: Comparison) -> list[str]:
    return [shorten(side.class_field, 30) for side in (comparison.own, comparison.reference)]
