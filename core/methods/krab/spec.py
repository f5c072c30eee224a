"""The KRAB tool."""

from __future__ import annotations

from ...spec.between import BETWEEN
from ...spec.common import CLUSTERS, MAX_CLUSTERS, NOISE_BELOW, clustering_tool
from ...spec.distance_table import DISTANCE_TABLE
from ...spec.roads import ROAD_NETWORK
from ...spec.tool import Parameter
from ...text import tr
from ..mst.spec import TREE


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="krab",
    name=tr("Groups of any shape (KRAB)"),
    job="groups",
    page="methods/krab.md",
    help=tr(
        "Use it when groups have irregular shapes and you want the borders that you would draw "
        "by eye: villages along a valley, a town and its ring of suburbs, dense beside sparse.\n\n"
        "The features are linked by the shortest possible tree, which is cut where gaps are wide "
        "and the density jumps, so that classes are tight and of similar size. It needs no radius "
        "and draws nothing at random."
    ),
    tags=(
        *("krab", "КРАБ", "spanning", "tree", "shape", "density", "lambda", "zagoruiko"),
        *("settlements", "natural groups"),
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.krab(points, clusters=2).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("WEIGHT_FIELD", "CLUSTERS", "MIN_SIZE", "FIELDS", "LOCATION_SHARE"),
    parameters=(
        CLUSTERS,
        Parameter(
            "JUMP",
            "number",
            tr("Or cut at density jumps below (0 to 1)"),
            tr(
                "Cuts every edge beside which the spacing is less than this share of the edge's "
                "own length. 0.1 cuts only at sharp jumps, and larger values give more classes. "
                "It takes the place of the class count."
            ),
            optional=True,
            above=0,
            maximum=1,
        ),
        Parameter(
            "BALANCE",
            "flag",
            tr("Prefer classes of similar size"),
            tr("Turn it off to let small groups and single remote features be classes."),
            default=True,
        ),
        Parameter(
            "FUNCTIONAL",
            "choice",
            tr("Quality functional"),
            tr(
                "Robust judges a border by the features around it, and copes with noise. Classic "
                "is the textbook formula, which one very short edge can mislead."
            ),
            default="robust",
            options={"robust": tr("Robust"), "classic": tr("Classic")},
        ),
        NOISE_BELOW,
        MAX_CLUSTERS,
        *ROAD_NETWORK,
        BETWEEN,
        *DISTANCE_TABLE,
    ),
    outputs=(TREE,),
    criterion=tr("KRAB's functional F (higher is better)"),
    any_metric=True,
)
