"""The report of territories: their map and their loads."""

from __future__ import annotations

from functools import partial

from ...outputs.outcome import Outcome
from ...outputs.outlines import outline_table
from ...outputs.report.classes import division_page
from ...outputs.report.loads import load_section
from ...text import tr


def territory_report(outcome: Outcome) -> str:
    outlines = outline_table(outcome, tiled=True).shapes
    title = tr("{layer}: {count} territories")
    if outcome.count == 1:
        title = tr("{layer}: one territory")
    # Polygons show their territories by themselves.
    areas = outlines if outcome.dataset.table.geometry == "point" else None
    return division_page(outcome, title, areas, partial(load_section, outlines=outlines))
