"""FOREL's section of the report: the class count against the radius."""

from __future__ import annotations

from typing import Any

from ...outputs.outcome import Outcome, Part
from ...outputs.report.charts import ACCENT, chart, plain_log_axis
from ...outputs.report.key import ClassKey, axis_units, length
from ...outputs.report.method_sections import mark_choice
from ...outputs.report.page import Html, figure
from ...text import tr
from .forel import Spheres

_LOG_AXIS_RATIO = 12  # of the largest value to the smallest, above which an axis is logarithmic


def radius_section(outcome: Outcome, key: ClassKey, part: Part) -> tuple[str, Html] | None:
    spheres = part.found_as(Spheres)
    trials = spheres.radius_trials
    if trials is None or len(trials) == 0:
        return None
    radii, counts = trials.T
    used = float(outcome.space.outward(spheres.radius))
    count = len(part.classes if spheres.kept is None else spheres.kept)  # small ones too
    scale, unit = axis_units(outcome, radii.max())

    def draw(sheet: Any) -> None:
        axes = sheet.subplots()
        axes.plot(radii / scale, counts, color=ACCENT, marker="o", ms=3.5)
        mark_choice(axes, [used / scale], [count], tr("this run"))
        axes.set(xlabel=tr("Radius, in {units}").format(units=unit), ylabel=tr("Classes"))
        for name, values in (("x", radii), ("y", counts)):
            if values.min() > 0 and values.max() > _LOG_AXIS_RATIO * values.min():
                plain_log_axis(axes, name)
        if axes.get_yscale() == "linear":
            axes.locator_params(axis="y", integer=True)

    caption = tr(
        "How many classes other radii give. A level stretch marks a number of classes that does "
        "not depend on the exact radius."
    )
    caption += " " + tr("This run used {radius}.").format(radius=length(outcome, used))
    title = tr("Classes against radius")
    return title, figure(chart(draw, title, height=3), caption)
