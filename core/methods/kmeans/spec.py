"""The k-means tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...spec.common import CLUSTERS, MAX_CLUSTERS, RESTARTS, SEED, clustering_tool
from ...spec.tool import Method, Parameter
from ...text import tr

if TYPE_CHECKING:
    from ...space.partition import Family, Partition, Task


def _cluster(task: Task) -> Partition | Family:
    from ...space.partition import Family
    from .kmeans import kmeans, kmeans_from

    if task.start is not None:
        return kmeans_from(task.space, task.start, task.progress)
    restarts, seed = task.values["RESTARTS"], task.values["SEED"]
    return Family(
        lambda clusters, progress: kmeans(
            task.space, clusters, restarts, seed, progress, task.share
        )
    )


TOOL = clustering_tool(
    id="kmeans",
    name=tr("K-means"),
    help=tr(
        "Use it when you know roughly how many classes you want and expect them to be compact: "
        "a typology of districts, or sites for a given number of depots.\n\n"
        "Each feature joins the nearest class centre, and the centres are placed so that the sum "
        "of squared distances is as small as the tool can find."
    ),
    tags=("k-means", "kmeans", "lloyd", "typology", "k-средних"),
    method=Method(_cluster, rule="centre"),
    parameters=(
        CLUSTERS,
        Parameter(
            "START",
            "layer",
            tr("Starting centres"),
            tr(
                "A layer with one feature for each class to start from, such as existing depots "
                "or earlier centroids. It needs the same fields, or locations, as the input, and "
                "takes the place of the number of classes."
            ),
            optional=True,
            advanced=True,
        ),
        MAX_CLUSTERS,
        RESTARTS,
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
)
