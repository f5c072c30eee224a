"""The parameters of the tools that can measure along roads."""

from __future__ import annotations

from ..text import tr
from .tool import Parameter

ROAD_NETWORK = (
    Parameter(
        "NETWORK",
        "layer",
        tr("Road network (none: straight lines)"),
        tr(
            "A layer of lines. Distances are then metres along it, plus the straight hop from each "
            "feature to the nearest line. Lines join where they share a vertex or one ends on "
            "another, and not where they only cross."
        ),
        optional=True,
        of_lines=True,
    ),
    Parameter(
        "SPEED_FIELD",
        "field",
        tr("Road network: speed (km/h)"),
        tr(
            "Distances that you give and get are then minutes. A road without a speed takes the "
            "median of the others."
        ),
        holds="amounts",
        optional=True,
        parent="NETWORK",
    ),
    Parameter(
        "MAX_HOP",
        "number",
        tr("Road network: farthest from a road"),
        tr(
            "A feature that is farther from every road gets no class, and the log names it. "
            "Scripts and models give it in metres."
        ),
        length="ground",
        default=2000.0,
        above=0,
        parent="NETWORK",
    ),
)

ONEWAY_FIELD = Parameter(
    "ONEWAY_FIELD",
    "field",
    tr("Road network: one-way streets"),
    tr(
        "“yes” or 1 is one way as the line is drawn, “-1” is against it, and “no” or nothing is "
        "both ways. Trips are measured from the site."
    ),
    optional=True,
    parent="NETWORK",
)
