"""The FOREL tool."""

from __future__ import annotations

from ...spec.common import (
    CLUSTERS,
    MAX_CLUSTERS,
    NOISE_BELOW,
    RESTARTS,
    SEED,
    clustering_tool,
    distance,
)
from ...spec.tool import Parameter
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="forel",
    name=tr("Typology within a radius (FOREL)"),
    job="types",
    page="methods/forel.md",
    help=tr(
        "Use it when no member may be further than a given distance from its class centre: "
        "types whose members differ by no more than so much.\n\n"
        "A sphere rolls to the centre of the features inside it until it comes to rest. Those "
        "features become a class, and the next sphere starts among the rest. Give a radius, or "
        "leave it empty and give a number of classes, for which the tool finds the radius. To "
        "place depots, use “Best sites”."
    ),
    tags=("forel", "ФОРЕЛЬ", "форэл", "radius", "sphere", "zagoruiko", "typologies"),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.forel(points, radius=2).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("FIELDS", "LOCATION_SHARE", "WEIGHT_FIELD", "RADIUS", "CLUSTERS"),
    parameters=(
        distance(
            "RADIUS",
            tr("Radius"),
            tr("No member ends further from its centre. It takes the place of the class count."),
        ),
        CLUSTERS,
        Parameter(
            "PREFER",
            "choice",
            tr("With a radius, prefer"),
            tr("Which of the restarts to keep: the least spread, or the fewest classes."),
            default="tightest",
            options={"tightest": tr("Tightest classes"), "fewest": tr("Fewest classes")},
        ),
        NOISE_BELOW,
        MAX_CLUSTERS,
        RESTARTS,
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
)
