"""The nearest-neighbour tool."""

from __future__ import annotations

from ...spec.between import BETWEEN
from ...spec.common import LARGEST_INTEGER, NOISE_BELOW, SEED, clustering_tool, distance
from ...spec.distance_table import DISTANCE_TABLE
from ...spec.roads import ROAD_NETWORK
from ...spec.tool import Parameter
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="nearest",
    name=tr("Quick groups by distance (nearest neighbour)"),
    job="groups",
    page="methods/thresholds.md",
    help=tr(
        "Use it for a quick first grouping when you know how near two features must be to belong "
        "together, but not how many classes there are.\n\n"
        "Features are taken in a random order. Each joins the class of the nearest feature taken "
        "before it, if that is closer than the distance, and otherwise starts a class. A group "
        "that is wider than the distance may be split, and differently for another seed: to keep "
        "every chain of near features whole, use “Groups split by gaps”.\n\n"
        "A saved model contains the features' values."
    ),
    tags=(
        *("nearest", "neighbour", "neighbor", "threshold", "travel time", "ближайший сосед"),
        "proximity",
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.nearest(points, max_distance=3).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("WEIGHT_FIELD", "MAX_DISTANCE", "MIN_SIZE", "FIELDS", "LOCATION_SHARE"),
    parameters=(
        distance(
            "MAX_DISTANCE",
            tr("Join when closer than"),
            tr(
                "A feature at this distance or more from all earlier ones starts a class. Left "
                "empty, it follows from the most classes allowed, or else from the clearest gap "
                "in the data; the log gives it."
            ),
        ),
        Parameter(
            "CLUSTER_LIMIT",
            "integer",
            tr("Most classes allowed"),
            tr("The distance is raised until there are no more classes than this."),
            optional=True,
            minimum=1,
            maximum=LARGEST_INTEGER,
        ),
        NOISE_BELOW,
        SEED,
        *ROAD_NETWORK,
        BETWEEN,
        *DISTANCE_TABLE,
    ),
    any_metric=True,
)
