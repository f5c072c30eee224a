"""The k-means tool."""

from __future__ import annotations

from ...spec.common import CLUSTERS, MAX_CLUSTERS, RESTARTS, SEED, clustering_tool
from ...spec.tool import Parameter
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="kmeans",
    name=tr("Typology (k-means)"),
    job="types",
    page="methods/kmeans.md",
    help=tr(
        "Use it when you know roughly how many classes you want and expect them to be compact: "
        "a typology of districts, or segments of customers.\n\n"
        "Each feature joins the nearest class centre, and the centres are placed so that the sum "
        "of squared distances is as small as the tool can find. To place depots, use “Best sites”."
    ),
    tags=(
        *("k-means", "kmeans", "lloyd", "typology", "k-средних", "typologies", "segments"),
        *("segmentation", "geodemographics", "profiles", "similar", "multivariate"),
        "management zones",
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.kmeans(points, clusters=2).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("FIELDS", "LOCATION_SHARE", "WEIGHT_FIELD", "CLUSTERS"),
    parameters=(
        CLUSTERS,
        Parameter(
            "START",
            "layer",
            tr("Starting centres"),
            tr(
                "A layer with one feature for each class to start from, such as earlier "
                "centroids. These centres move; to keep depots where they are, use “Best sites”. "
                "It needs the same fields, or locations, as the input, and takes the place of the "
                "number of classes."
            ),
            optional=True,
        ),
        MAX_CLUSTERS,
        RESTARTS,
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
)
