"""The two-threshold tool."""

from __future__ import annotations

from dataclasses import replace

from ...errors import TaxonomyError
from ...spec.common import LARGEST_INTEGER, RESTARTS, SEED, clustering_tool, distance
from ...spec.tool import Parameter, Values
from ...text import tr


def _check(values: Values) -> None:
    join, merge = values["JOIN_DISTANCE"], values["MERGE_DISTANCE"]
    if join is not None and merge is not None and merge >= join:
        message = tr(
            "The merging distance (MERGE_DISTANCE, {merge:.15g}) must be below the joining "
            "distance (JOIN_DISTANCE, {join:.15g}). Lower it, or leave it empty for half."
        )
        raise TaxonomyError(message.format(merge=merge, join=join))


_MERGE_DISTANCE = distance(
    "MERGE_DISTANCE",
    tr("Merge centres closer than"),
    tr("It must be below the joining distance. Left empty, it is half of that; 0 never merges."),
)


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="twothreshold",
    name=tr("Groups of a given width (two thresholds)"),
    job="groups",
    page="methods/thresholds.md",
    help=tr(
        "Use it when you know roughly how wide a class should be and how far apart two class "
        "centres must stay, and want the number of classes to follow from that.\n\n"
        "Features are taken in a random order. Each joins the nearest centre within the joining "
        "distance, which then moves to its class's new mean, or else starts a class. Centres that "
        "come closer than the merging distance merge. As centres move on, a member may end beyond "
        "the joining distance: where that must never happen, use “Typology within a radius”."
    ),
    tags=("two-threshold", "macqueen", "threshold", "leader", "два порога", "маккуин"),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.twothreshold(points, join_distance=4).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("WEIGHT_FIELD", "JOIN_DISTANCE", "MERGE_DISTANCE", "FIELDS", "LOCATION_SHARE"),
    parameters=(
        distance(
            "JOIN_DISTANCE",
            tr("Join a centre within"),
            tr(
                "A feature further than this from every centre starts a class. Left empty, it is "
                "the features' standard distance from their mean; the log gives it."
            ),
        ),
        replace(_MERGE_DISTANCE, above=None, minimum=0),
        Parameter(
            "START_CLUSTERS",
            "integer",
            tr("Classes to start with"),
            tr("This many random features are the first centres. The count then rises and falls."),
            default=2,
            minimum=1,
            maximum=LARGEST_INTEGER,
        ),
        RESTARTS,
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
    check=_check,
)
