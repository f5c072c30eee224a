"""Pictures of trees: the top of a dendrogram, and a spanning tree with its cuts."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arraytypes import Floats, Ints
from ...space.partition import Edges
from ...text import tr
from ..outcome import Outcome, Part
from .charts import ALERT, SOFT, chart, picture
from .key import ClassKey, axis_units
from .maps import draw_points, map_axes, map_size, projection, sample_rows, unchanged
from .page import NOTHING, Html, figure, join, number, shorten

_ALL_LEAVES, _TOP_LEAVES = 90, 60
_MOST_EDGES, _LONGEST = 30_000, 60
_GREY = "#9aa4b1"


def dendrogram(outcome: Outcome, key: ClassKey, part: Part, merges: Floats) -> Html:
    size, count = len(part.positions), len(part.classes)
    first = 0 if size <= _ALL_LEAVES else len(merges) - _TOP_LEAVES + 1  # the first merge drawn
    cut = size - count  # the first merge that joins two classes
    leaves: list[int] = []
    links: list[tuple[list[float], list[float], str]] = []

    def colour(node: int) -> str:
        if node - size >= cut:
            return _GREY
        while node >= size:
            node = int(merges[node - size, 0])
        return key.colours[int(part.classes[part.partition.labels[node]])]

    def place(node: int) -> tuple[float, float]:
        if node - size < first:
            leaves.append(node)
            return len(leaves) - 1, 0.0
        left, right, height, _ = merges[node - size]
        (x, y), (other_x, other_y) = place(int(left)), place(int(right))
        links.append(([x, x, other_x, other_x], [y, height, height, other_y], colour(node)))
        return (x + other_x) / 2, height

    def name(node: int) -> str:
        if node >= size:
            return f"({number(merges[node - size, 3])})"
        row = outcome.rows[part.positions[[node]]]
        id = outcome.dataset.ids.take(row).tolist()[0]
        return NOTHING if id is None else shorten(str(id), 18)

    place(size + len(merges) - 1)
    scale, unit = axis_units(outcome, float(merges[:, 2].max()))
    # With inversions, no one height parts the merges that were made from the others.
    below, above = merges[:cut, 2].max(initial=0), merges[cut:, 2].min(initial=np.inf)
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


def spanning_tree(outcome: Outcome, key: ClassKey, part: Part, edges: Edges) -> Html:
    # Cut edges first, then by falling length, and equal ones in the order that the method gave.
    order = np.lexsort((-edges.lengths, ~edges.cut))
    return join(_tree_picture(outcome, key, part, edges, order), _edge_lengths(outcome, edges))


def _tree_picture(outcome: Outcome, key: ClassKey, part: Part, edges: Edges, order: Ints) -> Html:
    xy, caption, whole_world = _flat_view(outcome, part)
    if xy is None:
        return Html()
    classes, drawn = part.classes[part.partition.labels], order[:_MOST_EDGES]
    points = sample_rows(xy, np.arange(len(xy)), classes)
    if len(drawn) < len(order):
        text = tr("A sample of the features is drawn, with the cut and longest {count} edges.")
        caption += " " + text.format(count=number(len(drawn)))

    if whole_world:
        around = np.ptp(xy[edges.pairs[drawn], 0], axis=1) > 0.7 * np.ptp(xy[:, 0])
        drawn = drawn[~around]
        if around.any():
            caption += " " + tr("Edges that cross the edge of the map are not drawn.")

    def draw(sheet: Any) -> None:
        axes = map_axes(sheet, xy[points])
        draw_points(axes, xy[points], classes[points], key.colours)
        heavy = 2.2 if edges.cut.sum() <= 100 else 0.7
        for cut, colour, width in ((False, SOFT, 0.7), (True, "black", heavy)):
            ends = xy[edges.pairs[drawn[edges.cut[drawn] == cut]]]
            broken = np.concatenate((ends, np.full((len(ends), 1, 2), np.nan)), axis=1)
            axes.plot(*broken.reshape(-1, 2).T, color=colour, lw=width, zorder=3 if cut else 1)
            if cut and len(ends) <= 100:  # a cut edge may be too short to see
                axes.plot(*ends.mean(axis=1).T, "o", ms=10, mfc="none", mec=ALERT, mew=1.3)

    caption = f"{tr('The black edges were cut.')} {caption}"
    size = map_size(xy[points])
    return figure(picture(draw, tr("The tree and its cuts"), *size, key.colours), caption)


def _flat_view(outcome: Outcome, part: Part) -> tuple[Floats | None, str, bool]:
    """The part's rows in a plane, words on that view, and whether it is a map of the world."""
    dataset, rows = outcome.dataset, outcome.rows[part.positions]
    if outcome.euclidean_points is None or (outcome.embedding and not outcome.embedding.codings):
        places = dataset.readings.places
        if dataset.xy is None or places is None or np.isnan(places[rows]).any():
            return None, "", False
        project = projection(dataset, rows)
        whole_world = project is unchanged and places.shape[1] == 3
        return project(dataset.xy[rows]), "", whole_world
    points = outcome.euclidean_points[part.positions]
    points = points - points.mean(axis=0)
    if points.shape[1] == 1:
        points = np.column_stack((points, np.zeros(len(points))))
    directions = np.linalg.eigh(points.T @ points)[1][:, :-3:-1]
    directions *= np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
    caption = tr("This is not a map: the view is that of the first two principal components.")
    return points @ directions, caption, False


def _edge_lengths(outcome: Outcome, edges: Edges) -> Html:
    longest = np.lexsort((~edges.cut, -edges.lengths))[:_LONGEST]
    scale, unit = axis_units(outcome, edges.lengths[longest[0]])
    cut, lengths = edges.cut[longest], edges.lengths[longest] / scale

    def draw(sheet: Any) -> None:
        axes, ranks = sheet.subplots(), np.arange(1, len(longest) + 1)
        for chosen, colour, text in ((cut, ALERT, tr("cut")), (~cut, _GREY, tr("kept"))):
            if chosen.any():
                axes.bar(ranks[chosen], lengths[chosen], color=colour, label=text)
        axes.set(xlabel=tr("Edges, longest first"), ylabel=tr("Length"), xmargin=0.01)
        axes.locator_params(axis="x", integer=True)
        axes.legend()

    caption = tr("The longest edges, in {units}.").format(units=unit)
    if cut.sum() < edges.cut.sum():
        shorter = number(int(edges.cut.sum() - cut.sum()))
        caption += " " + tr("Shorter edges that were also cut: {count}.").format(count=shorter)
    return figure(chart(draw, tr("The longest edges"), height=2.3), caption)
