"""The section for classes with size limits: each load against its limits, and compactness."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arraytypes import Array, Floats
from ...count.size_limits import LimitedPartition, Limits
from ...geo.compactness import polsby_popper
from ...text import tr
from ..outcome import Outcome, Part
from .charts import ALERT, SOFT, chart
from .key import ClassKey
from .page import NOTHING, Html, figure, join, long_table, note, number, shorten, tiles

_MOST_LISTED = 300  # classes in the chart and the table
_MOST_NAMED = 40  # classes that are named along the chart's axis
_HEADROOM = 1.25  # the chart's height, over that of its tallest bar or limit


@dataclass(frozen=True)
class _Load:
    name: str
    totals: Floats  # of the part's classes
    limits: Limits

    def percent_off(self, totals: Any) -> Any:
        """How far above the mean load."""
        return 100 * (totals / (self.totals.mean() or 1.0) - 1)

    @property
    def given_limits(self) -> list[float]:
        return [limit for limit in (self.limits.least, self.limits.most) if 0 < limit < math.inf]


def load_section(
    outcome: Outcome, key: ClassKey, part: Part, outlines: Array | None = None
) -> tuple[str, Html] | None:
    """The `outlines` of classes that are pieces of the map are scored too."""
    classes = np.sort(part.classes)
    loads = _loads(outcome, part)
    if outlines is None and not loads[0].given_limits:
        return None
    listed = classes[:_MOST_LISTED].tolist()
    headlines = []
    charts = []
    columns = {tr("Class"): [join(key.chip(index)) for index in listed]}
    for at, load in enumerate(loads):
        off = load.percent_off(load.totals)
        what = tr("{load} furthest from the mean").format(load=load.name)
        headlines.append((_signed(off[np.abs(off).argmax()]), what))
        charts.append(figure(_chart(load, key, listed), _caption(load)))
        columns[load.name] = [join(number(total)) for total in load.totals[: len(listed)]]
        heading = tr("From the mean") if at == 0 else tr("From its mean")
        columns[heading] = [join(_signed(share)) for share in off[: len(listed)]]
    explanation = None
    scores = np.empty(0) if outlines is None else _compactness(outcome, outlines)[classes]
    if np.isfinite(scores).any():
        headlines.append((f"{np.nanmean(scores):.2f}", tr("mean compactness")))
        columns[tr("Compactness")] = [
            join(f"{s:.2f}" if s > 0 else NOTHING) for s in scores[: len(listed)]
        ]
        explanation = tr(
            "Compactness is the Polsby-Popper score of the outline on the ground: 1 for a circle, "
            "0.79 for a square, and lower for a long shape or a winding border such as a coast."
        )
    rows = list(zip(*columns.values(), strict=True))
    cut = key.cut_note(len(listed)) if len(listed) < len(classes) else None
    listing = long_table(list(columns), rows)
    return tr("Loads and limits"), join(tiles(headlines), *charts, listing, cut, note(explanation))


def _loads(outcome: Outcome, part: Part) -> list[_Load]:
    classes = np.sort(part.classes)
    limits = part.found_as(LimitedPartition).limits
    name = shorten(outcome.values["SIZE_FIELD"] or tr("Features"), 40)
    totals = outcome.loads.get("LOAD", outcome.sizes.astype(float))
    loads = [_Load(name, totals[classes], limits[0])]
    if len(limits) > 1:
        name = shorten(outcome.values["SECOND_SIZE_FIELD"], 40)
        loads.append(_Load(name, outcome.loads["LOAD_2"][classes], limits[1]))
    return loads


def _compactness(outcome: Outcome, outlines: Array) -> Floats:
    dataset = outcome.dataset
    if dataset.ground is None:
        return np.full(outcome.count, np.nan)
    return polsby_popper(outlines, dataset.ground, dataset.source.crs)


def _chart(load: _Load, key: ClassKey, listed: list[int]) -> Html:
    off = load.percent_off(load.totals[: len(listed)])
    limits = [load.percent_off(limit) for limit in load.given_limits]

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        axes.bar(range(len(listed)), off, color=[key.colours[index] for index in listed])
        axes.axhline(0, color=SOFT, lw=0.8)
        for limit in limits:
            axes.axhline(limit, color=ALERT, lw=1.2, ls="--")
        reach = [0, *off, *limits]
        if min(reach) < max(reach):
            axes.set_ylim(_HEADROOM * min(reach), _HEADROOM * max(reach))
        named = listed if len(listed) <= _MOST_NAMED else []
        axes.set_xticks(range(len(named)), [key.names[index] for index in named])
        axes.set(xlabel=tr("Class"), ylabel=tr("% from the mean"))
        axes.grid(axis="y")

    return chart(draw, tr("Each class's load against the limits"), height=2.6)


def _caption(load: _Load) -> str:
    caption = tr("{load}: from {smallest} to {largest} a class, with a mean of {mean}.").format(
        load=load.name,
        smallest=number(float(load.totals.min())),
        largest=number(float(load.totals.max())),
        mean=number(float(load.totals.mean())),
    )
    if load.given_limits:
        limits = " – ".join(number(limit) for limit in load.given_limits)
        caption += " " + tr("Limits, dashed: {limits}.").format(limits=limits)
    return caption


def _signed(percent: float) -> str:
    return f"{round(percent, 1) + 0.0:+.1f}%".replace("-", "−")  # adding 0 turns -0.0 into 0.0
