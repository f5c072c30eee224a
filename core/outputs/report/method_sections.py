"""Each method's own picture, and the class counts that were weighed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...progress import Progress
from ...space.partition import Candidates
from ...text import tr
from ..outcome import Outcome, Part
from .charts import ACCENT, ALERT, chart
from .key import ClassKey
from .page import Html, figure, folded, join, note, number, section, shorten, table, tag

_MOST_CANDIDATES = 300  # in the table
_MOST_DRAWN = 2000  # candidates in the chart
_MOST_MARKED = 100  # with a dot each

# A method's own section, as its title and content; None where there is nothing to show.
MethodSection = Callable[[Outcome, ClassKey, Part], tuple[str, Html] | None]


def method_sections(
    outcome: Outcome, key: ClassKey, own: MethodSection | None, progress: Progress
) -> list[Html]:
    """With groups, the pictures are those of the largest."""
    if not outcome.parts:
        return []
    part = max(outcome.parts, key=lambda part: len(part.positions))
    partition = part.partition
    whose = Html()
    if len(outcome.parts) > 1 and outcome.dataset.groups is not None:
        group = shorten(outcome.dataset.groups.texts[part.group])
        whose = note(tr("This is for the largest group, “{group}”.").format(group=group))
    found = []
    if partition.candidates is not None:
        found.append((tr("How many classes"), _candidates(partition.candidates)))
    progress(0.3)
    shown = None if own is None else own(outcome, key, part)
    if shown is not None:
        found.append(shown)
    return [section(title, content, whose) for title, content in found]


def _candidates(candidates: Candidates) -> Html:
    finite = np.isfinite(candidates.scores)
    counts, scores = candidates.counts[finite], candidates.scores[finite]
    order = np.argsort(counts, kind="stable")
    order = order[:: len(order) // _MOST_DRAWN + 1]
    chosen = counts == candidates.chosen

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        marker = "o" if len(counts) <= _MOST_MARKED else ""
        axes.plot(counts[order], scores[order], color=ACCENT, marker=marker, ms=3.5)
        mark_choice(axes, counts[chosen], scores[chosen], tr("chosen"))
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


def mark_choice(axes: Any, x: Any, y: Any, text: str) -> None:
    axes.grid(axis="y")
    if len(x):
        axes.plot(x, y, "o", ms=10, mfc="none", mec=ALERT, mew=1.8, label=text)
        axes.legend()
