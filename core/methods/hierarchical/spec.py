"""The hierarchical clustering tool."""

from __future__ import annotations

from dataclasses import replace

from ...errors import TaxonomyError
from ...spec.between import BETWEEN
from ...spec.common import CLUSTERS, MAX_CLUSTERS, NOISE_BELOW, clustering_tool, distance
from ...spec.distance_table import DISTANCE_TABLE
from ...spec.roads import ROAD_NETWORK
from ...spec.tool import Output, Parameter, Values
from ...text import tr

PAIRWISE_LIMIT = 30_000  # distinct features, for the linkages that compare every pair


def _check(values: Values) -> None:
    on_means = values["LINKAGE"] in ("ward", "centroid", "median")
    straight = values["METRIC"] in ("euclidean", "mahalanobis")
    has_points = values.get("DISTANCES") is None and values.get("NETWORK") is None
    if on_means and not straight and has_points:
        raise TaxonomyError(
            tr(
                "Ward, centroid and median linkage are built on means, and need the Euclidean or "
                "Mahalanobis distance. Choose one of those, or another linkage such as average."
            )
        )


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="hierarchical",
    name=tr("Typology with subtypes (hierarchical clustering)"),
    job="types",
    page="methods/hierarchical.md",
    help=tr(
        "Use it when you want classes that nest, such as types and their subtypes, or want to see "
        "in what order features come together before you settle on a number of classes.\n\n"
        "Every feature starts as a class, and the closest two classes merge until the number of "
        "classes or the distance that you give is reached. The linkage says what “closest” "
        "means. Ward gives compact classes and suits most typologies. Complete keeps every two "
        "members within the distance. Single follows chains and odd shapes.\n\n"
        "Ward and single linkage take layers of any size. The others take up to {limit:,} distinct "
        "features. A saved model contains the compared values of every distinct feature."
    ).format(limit=PAIRWISE_LIMIT),
    tags=(
        *("hierarchical", "agglomerative", "ward", "linkage", "dendrogram", "upgma", "иерархия"),
        *("typologies", "segments", "segmentation", "nested", "multivariate"),
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.hierarchical(points, clusters=2, linkage="average").labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("FIELDS", "LOCATION_SHARE", "WEIGHT_FIELD", "CLUSTERS", "LINKAGE"),
    parameters=(
        CLUSTERS,
        # A plain number, since it is compared with heights as users read them. Ward's can exceed
        # any distance on the globe, and would not survive being turned into a chord.
        replace(
            distance(
                "MAX_DISTANCE",
                tr("Stop merging above"),
                tr(
                    "Merging stops when the closest two classes are further apart than this, as "
                    "the linkage measures it: see HEIGHT in the table of merges. Ward's heights "
                    "grow with the classes' sizes. It takes the place of the class count."
                ),
            ),
            kind="number",
        ),
        Parameter(
            "LINKAGE",
            "choice",
            tr("Linkage"),
            tr(
                "How the distance between two classes is measured. Ward, centroid and median "
                "need the Euclidean or Mahalanobis distance, and treat ready-made distances as "
                "straight lines."
            ),
            default="ward",
            options={
                "ward": tr("Ward (least added variance)"),
                "single": tr("Single (nearest members)"),
                "complete": tr("Complete (farthest members)"),
                "average": tr("Average (mean over all pairs)"),
                "weighted": tr("Weighted (both halves count alike)"),
                "centroid": tr("Centroid (between means)"),
                "median": tr("Median (between midpoints)"),
                "flexible": tr("Flexible (set by beta)"),
            },
        ),
        Parameter(
            "BETA",
            "number",
            tr("Beta of flexible linkage"),
            tr("From -1, which gives tight classes of like size, to just under 1, which chains."),
            default=-0.25,
            minimum=-1,
            below=1,
        ),
        NOISE_BELOW,
        MAX_CLUSTERS,
        *ROAD_NETWORK,
        BETWEEN,
        *DISTANCE_TABLE,
    ),
    outputs=(
        Output(
            "MERGES",
            "table",
            tr("Merges"),
            tr("The whole tree, one merge a row: what was joined, at what height, and its size."),
        ),
    ),
    any_metric=True,
    check=_check,
)
