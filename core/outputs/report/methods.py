"""Each method's own picture, and the class counts that were weighed."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arraytypes import Floats
from ...progress import Progress
from ...space.partition import Candidates
from ...text import tr
from ..outcome import Outcome, Part
from .charts import ACCENT, ALERT, chart, plain_log_axis
from .key import ClassKey, axis_units, length
from .page import Html, figure, folded, join, note, number, section, shorten, table, tag
from .trees import dendrogram, spanning_tree

_MOST_CANDIDATES = 300


def method_sections(outcome: Outcome, key: ClassKey, progress: Progress) -> list[Html]:
    """With groups, the pictures are those of the largest."""
    if not outcome.parts:
        return []
    part = max(outcome.parts, key=lambda part: len(part.positions))
    partition, whose = part.partition, Html()
    if len(outcome.parts) > 1 and outcome.dataset.groups is not None:
        group = shorten(outcome.dataset.groups.texts[part.group])
        whose = note(tr("This is for the largest group, “{group}”.").format(group=group))
    found = []
    if partition.candidates is not None:
        found.append((tr("How many classes"), _candidates(partition.candidates)))
    if partition.merges is not None and len(partition.merges):
        found.append((tr("Dendrogram"), dendrogram(outcome, key, part, partition.merges)))
    progress(0.3)
    if partition.edges is not None and len(partition.edges.cut):
        found.append(
            (tr("The tree and its cuts"), spanning_tree(outcome, key, part, partition.edges))
        )
    if partition.radius_trials is not None and len(partition.radius_trials):
        found.append((tr("Classes against radius"), _radii(outcome, part, partition.radius_trials)))
    return [section(title, content, whose) for title, content in found]


def _candidates(candidates: Candidates) -> Html:
    finite = np.isfinite(candidates.scores)
    counts, scores = candidates.counts[finite], candidates.scores[finite]
    order = np.argsort(counts, kind="stable")
    order = order[:: len(order) // 2000 + 1]
    chosen = counts == candidates.chosen

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        marker = "o" if len(counts) <= 100 else ""
        axes.plot(counts[order], scores[order], color=ACCENT, marker=marker, ms=3.5)
        _mark_choice(axes, counts[chosen], scores[chosen], tr("chosen"))
        axes.set(xlabel=tr("Number of classes"), ylabel=tr("Score"))
        axes.locator_params(axis="x", integer=True, nbins=16)

    others = [str(n) for n in counts[np.argsort(-scores, kind="stable")] if n != candidates.chosen]
    caption = tr("{count} classes were chosen. The score, for which higher is better: {criterion}.")
    caption = caption.format(count=candidates.chosen, criterion=candidates.criterion.rstrip("."))
    if others:
        advice = tr("The best of the others are {counts}. To overrule it, set the number yourself.")
        caption += " " + advice.format(counts=", ".join(others[:3]))
    rows = [
        [tag("b", str(count)) if count == candidates.chosen else str(count), number(score)]
        for count, score in sorted(zip(candidates.counts.tolist(), candidates.scores, strict=True))
    ]
    listed = table([tr("Number of classes"), tr("Score")], rows[:_MOST_CANDIDATES], "ll")
    drawn = chart(draw, tr("Score of each number of classes"), height=2.8)
    return join(figure(drawn, caption), folded(tr("The candidates"), listed))


def _radii(outcome: Outcome, part: Part, trials: Floats) -> Html:
    radii, counts = trials[np.lexsort(trials.T[::-1])].T
    used = outcome.space.outward([] if part.partition.radius is None else [part.partition.radius])
    scale, unit = axis_units(outcome, radii.max())

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        axes.plot(radii / scale, counts, color=ACCENT, marker="o", ms=3.5)
        _mark_choice(axes, np.divide(used, scale), [len(part.classes)] * len(used), tr("this run"))
        axes.set(xlabel=tr("Radius, in {units}").format(units=unit), ylabel=tr("Classes"))
        for name, values in (("x", radii), ("y", counts)):
            if values.max() > 12 * values.min() > 0:
                plain_log_axis(axes, name)
        if axes.get_yscale() == "linear":
            axes.locator_params(axis="y", integer=True)

    caption = tr(
        "How many classes other radii give. A level stretch marks a number of classes that does "
        "not depend on the exact radius."
    )
    if len(used):
        caption += " " + tr("This run used {radius}.").format(radius=length(outcome, used[0]))
    return figure(chart(draw, tr("Classes against radius"), height=3), caption)


def _mark_choice(axes: Any, x: Any, y: Any, text: str) -> None:
    axes.grid(axis="y")
    if len(x):
        axes.plot(x, y, "o", ms=10, mfc="none", mec=ALERT, mew=1.8, label=text)
        axes.legend()
