"""The report's section: what made a class, how dense it is, and when each class was active."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...outputs.colours import UNCLASSIFIED_COLOUR
from ...outputs.outcome import Outcome, Part
from ...outputs.report.charts import ACCENT, chart
from ...outputs.report.key import ClassKey, in_metres
from ...outputs.report.page import Html, figure, join, long_table, note, number, paragraph
from ...outputs.wording import NOTHING, field_value, shorten
from ...reading.dates import DAY
from ...reading.fields import Variable
from ...text import tr
from .groups import DenseGroups
from .outlines import dense_outlines

_MOST_DRAWN = 40  # classes in the timeline
_MOST_LISTED = 200
_ONE_PLACE = 0.01  # metres from the centre, which rounding alone can give
_MOST_TICKS = 100  # for the members of one class
_BINS = 60  # at most, of the features over time
_ROW_HEIGHT = 0.17  # inches
_COUNTS_HEIGHT = 1.3  # inches


def rule_in_words(found: DenseGroups) -> str:
    text = tr("{method} ran with MIN_SIZE {size:.10g} and MIN_NEIGHBOURS {neighbours:.10g}.")
    if found.above_background:
        text += " " + tr(
            "The features have an even background, and only what is denser than it could be by "
            "chance is in a class."
        )
    return text.format(
        method="HDBSCAN" if found.radius is None else "DBSCAN",
        size=found.setting.min_size,
        neighbours=found.setting.min_neighbours,
    )


def density_section(outcome: Outcome, key: ClassKey, part: Part) -> tuple[str, Html] | None:
    found = part.found_as(DenseGroups)
    if found.above_background:
        meaning = tr("To divide the background too, give MIN_SIZE.")
    elif found.radius is None:
        meaning = tr(
            "Each class is denser than its own surroundings, so one on the outskirts may be "
            "sparser than the noise in the centre. For one standard everywhere, give a distance."
        )
    else:
        meaning = tr(
            "A feature with that many neighbours is dense. A class is a chain of dense features, "
            "with the other features that they reach."
        )
    rule = paragraph(f"{rule_in_words(found)} {meaning}")
    times = outcome.dataset.times
    if times is None or len(part.classes) == 0:
        return tr("What makes a class"), join(rule, _densities(outcome, key, part))
    return tr("Timeline"), join(
        _timeline(outcome, key, part, times), _periods(outcome, key, part, times), rule
    )


def _densities(outcome: Outcome, key: ClassKey, part: Part) -> Html:
    """How hot each spot is, as its outline has it. Nothing unless the classes are places."""
    are_places = in_metres(outcome) and outcome.dataset.table.geometry == "point"
    if not are_places or not 0 < outcome.count <= _MOST_LISTED:
        return Html()
    *_, areas, densities = dense_outlines(outcome).columns.values()
    rows = []
    remark = None
    for label in np.sort(part.classes).tolist():
        cells = [number(areas.values[label]), number(densities.values[label])]
        if outcome.radii[label] < _ONE_PLACE:
            cells = [tr("one place"), NOTHING]
            remark = tr(
                "A class at one place may be an address that is given when the true one is not "
                "known, such as that of a police station."
            )
        rows.append([key.chip(label), *cells])
    what = shorten(outcome.values["WEIGHT_FIELD"] or tr("Features"), 40)
    header = [tr("Class"), tr("Area, ha"), tr("{what} per ha").format(what=what)]
    return join(long_table(header, rows), note(remark))


def _largest_by_start(outcome: Outcome, part: Part, most: int) -> list[int]:
    largest = np.sort(part.classes)[:most]  # classes are numbered by falling size
    return list(largest[np.argsort(outcome.periods[largest, 0], kind="stable")].tolist())


def _timeline(outcome: Outcome, key: ClassKey, part: Part, times: Variable) -> Html:
    shown = _largest_by_start(outcome, part, _MOST_DRAWN)
    days = times.values[part.rows] / DAY  # since 1970, as matplotlib counts them
    classes = part.row_classes
    span = np.ptp(days) or 1.0
    width = span / _BINS
    if times.kind == "date" or width > 1:
        width = np.ceil(width)  # whole days, or some bars would hold a day more than others
    edges = days.min() + width * np.arange(span // width + 2, dtype=float)
    heights = (_ROW_HEIGHT * (len(shown) + 2), _COUNTS_HEIGHT)

    def draw(sheet: Any) -> None:
        import matplotlib.dates

        dates: Any = matplotlib.dates  # which has no types
        above, below = sheet.subplots(2, sharex=True, gridspec_kw={"height_ratios": heights})
        for row, label in enumerate(shown):
            own = np.unique(days[classes == label])
            colour = key.colours[label]
            above.plot(own[[0, -1]], [row, row], color=colour, lw=6, alpha=0.35)
            own = own[:: len(own) // _MOST_TICKS + 1]
            above.plot(own, np.full(len(own), row), "|", color=colour, ms=6, mew=1.2)
        above.set_yticks(range(len(shown)), [key.names[label] for label in shown], fontsize=7)
        above.set(ylim=(len(shown), -1), ylabel=tr("Class"))
        above.grid(axis="x")
        for chosen, colour, text in (
            (days, UNCLASSIFIED_COLOUR, tr("noise")),
            (days[classes >= 0], ACCENT, tr("in a class")),
        ):
            below.stairs(np.histogram(chosen, edges)[0], edges, fill=True, color=colour, label=text)
        below.set(ylabel=tr("Features"), xmargin=0.01)
        below.legend(ncol=2, loc="lower right", bbox_to_anchor=(1, 0.95), borderpad=0)
        ticks = dates.AutoDateLocator()
        below.xaxis.set(major_locator=ticks, major_formatter=dates.ConciseDateFormatter(ticks))

    caption = tr("Each bar runs from a class's first feature to its last; the marks are features.")
    if len(shown) < len(part.classes):
        caption += " " + tr("The {count} largest classes are drawn.").format(count=len(shown))
    return figure(chart(draw, tr("Timeline"), height=sum(heights) + 0.6), caption)


def _periods(outcome: Outcome, key: ClassKey, part: Part, times: Variable) -> Html:
    rows = []
    for label in _largest_by_start(outcome, part, _MOST_LISTED):
        first, last = outcome.periods[label].tolist()
        dates = field_value(times, first), field_value(times, last)
        size = number(int(outcome.sizes[label]))
        rows.append([key.chip(label), *dates, number((last - first) / DAY), size])
    header = [tr("Class"), tr("First"), tr("Last"), tr("Duration, days"), tr("Size")]
    return join(long_table(header, rows, "lll"), key.cut_note(len(rows)))
