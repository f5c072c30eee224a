"""The minimum spanning tree tool."""

from __future__ import annotations

from ...spec.between import BETWEEN
from ...spec.common import CLUSTERS, MAX_CLUSTERS, NOISE_BELOW, clustering_tool, distance
from ...spec.distance_table import DISTANCE_TABLE
from ...spec.roads import ROAD_NETWORK
from ...spec.tool import Output
from ...text import tr

TREE = Output(
    "TREE",
    "table",
    tr("Spanning tree"),
    tr("One line an edge, with its two features, its length, its class and whether it was cut."),
)


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="mst",
    name=tr("Groups split by gaps (minimum spanning tree)"),
    job="groups",
    page="methods/spanning-tree.md",
    help=tr(
        "Use it to find groups of any shape that gaps keep apart, such as settlements whose "
        "buildings are within 200 m of one another, or to draw the shortest network that links "
        "all features.\n\n"
        "The features are linked by the shortest possible tree, and its longest edges are cut. "
        "Remote features become classes of their own; “Groups of any shape” cuts the same tree "
        "into classes of more even size."
    ),
    tags=(
        *("mst", "spanning", "tree", "network", "gap", "single linkage", "КНП", "остовное дерево"),
        *("settlements", "buildings", "proximity", "connected"),
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.mst(points, max_distance=3).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("WEIGHT_FIELD", "MAX_DISTANCE", "CLUSTERS", "MIN_SIZE", "FIELDS", "LOCATION_SHARE"),
    parameters=(
        CLUSTERS,
        distance(
            "MAX_DISTANCE",
            tr("Longest edge to keep"),
            tr("Every longer edge is cut. It takes the place of the class count."),
        ),
        NOISE_BELOW,
        MAX_CLUSTERS,
        *ROAD_NETWORK,
        BETWEEN,
        *DISTANCE_TABLE,
    ),
    outputs=(TREE,),
    any_metric=True,
)
