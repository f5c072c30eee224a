"""The report's picture of the top of the dendrogram."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arraytypes import Floats
from ...outputs.outcome import Outcome, Part
from ...outputs.report.charts import ALERT, GREY, chart
from ...outputs.report.key import ClassKey, axis_units
from ...outputs.report.page import NOTHING, Html, figure, number, shorten
from ...space.partition import NO_CLASS
from ...text import tr
from .hierarchical import Hierarchy

_ALL_LEAVES = 90  # up to so many features, the whole tree is drawn
_TOP_LEAVES = 60  # branches that are drawn of a larger one


def dendrogram_section(outcome: Outcome, key: ClassKey, part: Part) -> tuple[str, Html] | None:
    merges = part.found_as(Hierarchy).merges
    if len(merges) == 0:
        return None
    return tr("Dendrogram"), _dendrogram(outcome, key, part, merges)


def _dendrogram(outcome: Outcome, key: ClassKey, part: Part, merges: Floats) -> Html:
    size = len(part.rows)
    classes = part.row_classes
    first = 0 if size <= _ALL_LEAVES else len(merges) - _TOP_LEAVES + 1  # the first merge drawn
    cut = part.found_as(Hierarchy).made  # the first merge that joins two classes
    leaves: list[int] = []
    links: list[tuple[list[float], list[float], str]] = []

    def colour(node: int) -> str:
        if node - size >= cut:
            return GREY
        while node >= size:
            node = int(merges[node - size, 0])
        return GREY if classes[node] == NO_CLASS else key.colours[int(classes[node])]

    def place(node: int) -> tuple[float, float]:
        if node - size < first:
            leaves.append(node)
            return len(leaves) - 1, 0.0
        left, right, height, _ = merges[node - size]
        x, y = place(int(left))
        other_x, other_y = place(int(right))
        links.append(([x, x, other_x, other_x], [y, height, height, other_y], colour(node)))
        return (x + other_x) / 2, height

    def name(node: int) -> str:
        if node >= size:
            return f"({number(merges[node - size, 3])})"
        row = part.rows[[node]]
        id = outcome.dataset.ids.take(row).tolist()[0]
        return NOTHING if id is None else shorten(str(id), 18)

    place(size + len(merges) - 1)
    scale, unit = axis_units(outcome, float(merges[:, 2].max()))
    # With inversions, no one height parts the merges that were made from the others.
    below = merges[:cut, 2].max(initial=0)
    above = merges[cut:, 2].min(initial=np.inf)
    level = (below + above) / 2 if cut >= first and below <= above < np.inf else None

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        for x, y, shade in links:
            axes.plot(x, np.divide(y, scale), color=shade, lw=1.3)
        feet = range(len(leaves))
        axes.scatter(feet, [0] * len(feet), 14, list(map(colour, leaves)), zorder=3, clip_on=False)
        if level is not None:
            axes.axhline(level / scale, color=ALERT, lw=1, ls="--")
        axes.set_xticks(feet, list(map(name, leaves)), rotation=90, fontsize=6.5)
        axes.set(xlim=(-1, len(leaves)), ylim=(0, None))
        axes.set_ylabel(tr("Height, in {units}").format(units=unit))
        axes.tick_params(axis="x", length=0, pad=5)
        axes.spines["bottom"].set_visible(False)

    caption = [tr("Branches join at the height where the method merged them.")]
    if level is not None:
        caption.append(tr("The dashed line is the cut that gives the classes."))
    if first:
        text = tr("Only the last {count} merges are drawn; brackets give a branch's features.")
        caption.append(text.format(count=len(links)))
    if cut < first:
        caption.append(tr("The cut lies below them."))
    return figure(chart(draw, tr("Dendrogram"), height=4), " ".join(caption))
