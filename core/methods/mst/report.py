"""The report's pictures of a spanning tree with its cuts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...arraytypes import Floats, Ints
from ...outputs.colours import UNCLASSIFIED_COLOUR
from ...outputs.outcome import Outcome, Part
from ...outputs.report.charts import ALERT, GREY, SOFT, chart, picture
from ...outputs.report.key import ClassKey, axis_units
from ...outputs.report.maps import (
    draw_points,
    map_axes,
    map_size,
    projection,
    sample_rows,
    unchanged,
)
from ...outputs.report.page import Html, figure, join, number
from ...space.principal_axes import principal_plane
from ...text import tr
from .mst import Edges, TreePartition

_MOST_EDGES = 30_000  # in the picture of the tree; more would only blacken it
_LONGEST = 60  # edges in the bar chart
_FEW_CUTS = 100  # up to so many are drawn heavy, and ringed
_AROUND_THE_WORLD = 0.7  # of the map's width: a wider edge really goes round the back


def tree_section(outcome: Outcome, key: ClassKey, part: Part) -> tuple[str, Html] | None:
    edges = part.found_as(TreePartition).edges
    if len(edges.cut) == 0:
        return None
    # Cut edges first, then by falling length, and equal ones in the order that the method gave.
    order = np.lexsort((-edges.lengths, ~edges.cut))
    drawn = _tree_picture(outcome, key, part, edges, order)
    return tr("The tree and its cuts"), join(drawn, _edge_lengths(outcome, edges))


def _tree_picture(outcome: Outcome, key: ClassKey, part: Part, edges: Edges, order: Ints) -> Html:
    xy, caption, whole_world = _flat_view(outcome, part)
    if xy is None:
        return Html()
    classes = part.row_classes + 1  # 0 is noise
    palette = [UNCLASSIFIED_COLOUR, *key.colours]
    drawn = order[:_MOST_EDGES]
    points = sample_rows(xy, np.arange(len(xy)), classes)
    if len(drawn) < len(order):
        text = tr("A sample of the features is drawn, with the cut and longest {count} edges.")
        caption += " " + text.format(count=number(len(drawn)))

    if whole_world:
        around = np.ptp(xy[edges.pairs[drawn], 0], axis=1) > _AROUND_THE_WORLD * np.ptp(xy[:, 0])
        drawn = drawn[~around]
        if around.any():
            caption += " " + tr("Edges that cross the edge of the map are not drawn.")

    def draw(sheet: Any) -> None:
        axes = map_axes(sheet, xy[points])
        draw_points(axes, xy[points], classes[points], palette, classes[points] == 0)
        heavy = 2.2 if edges.cut.sum() <= _FEW_CUTS else 0.7
        for cut, colour, width in ((False, SOFT, 0.7), (True, "black", heavy)):
            ends = xy[edges.pairs[drawn[edges.cut[drawn] == cut]]]
            broken = np.concatenate((ends, np.full((len(ends), 1, 2), np.nan)), axis=1)
            axes.plot(*broken.reshape(-1, 2).T, color=colour, lw=width, zorder=3 if cut else 1)
            if cut and len(ends) <= _FEW_CUTS:  # a cut edge may be too short to see
                axes.plot(*ends.mean(axis=1).T, "o", ms=10, mfc="none", mec=ALERT, mew=1.3)

    caption = f"{tr('The black edges were cut.')} {caption}"
    size = map_size(xy[points])
    return figure(picture(draw, tr("The tree and its cuts"), *size, palette), caption)


def _flat_view(outcome: Outcome, part: Part) -> tuple[Floats | None, str, bool]:
    """The part's rows in a plane, words on that view, and whether it is a map of the world."""
    dataset = outcome.dataset
    rows = part.rows
    if outcome.embedding is None or not outcome.embedding.codings:
        places = dataset.readings.places
        if dataset.xy is None or places is None or np.isnan(places[rows]).any():
            return None, "", False
        project = projection(dataset, rows)
        whole_world = project is unchanged and places.shape[1] == 3
        return project(dataset.xy[rows]), "", whole_world
    caption = tr("This is not a map: the view is that of the first two principal components.")
    points = replace(outcome.embedding, power=2.0).points(dataset.readings.take(rows))
    return principal_plane(points), caption, False


def _edge_lengths(outcome: Outcome, edges: Edges) -> Html:
    longest = np.lexsort((~edges.cut, -edges.lengths))[:_LONGEST]
    scale, unit = axis_units(outcome, edges.lengths[longest[0]])
    cut = edges.cut[longest]
    lengths = edges.lengths[longest] / scale

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        ranks = np.arange(1, len(longest) + 1)
        for chosen, colour, text in ((cut, ALERT, tr("cut")), (~cut, GREY, tr("kept"))):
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
