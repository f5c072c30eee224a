"""The nearest-neighbour tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...spec.common import LARGEST_INTEGER, SEED, clustering_tool, distance
from ...spec.distance_table import DISTANCE_TABLE
from ...spec.tool import Method, Parameter
from ...text import tr

if TYPE_CHECKING:
    from ...space.partition import Partition, Task


def _cluster(task: Task) -> Partition:
    from .nearest_neighbour import nearest_neighbour

    threshold, limit = task.values["MAX_DISTANCE"], task.values["CLUSTER_LIMIT"]
    return nearest_neighbour(task.space, threshold, limit, task.values["SEED"], task.progress)


TOOL = clustering_tool(
    id="nearest",
    name=tr("Nearest neighbour"),
    help=tr(
        "Use it for a quick first grouping when you know how near two features must be to belong "
        "together, but not how many classes there are.\n\n"
        "Features are taken in a random order. Each joins the class of the nearest feature taken "
        "before it, if that is closer than the distance, and otherwise starts a class. A group "
        "that is wider than the distance may be split, and differently for another seed: to keep "
        "every chain of near features whole, use the spanning tree.\n\n"
        "A saved model contains the features' values."
    ),
    tags=("nearest", "neighbour", "neighbor", "threshold", "travel time", "ближайший сосед"),
    method=Method(_cluster, rule="member"),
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
        SEED,
        *DISTANCE_TABLE,
    ),
    any_metric=True,
)
