"""The FOREL tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...spec.common import CLUSTERS, MAX_CLUSTERS, RESTARTS, SEED, clustering_tool, distance
from ...spec.tool import Method, Parameter
from ...text import tr

if TYPE_CHECKING:
    from ...space.partition import Family, Partition, Task


def _cluster(task: Task) -> Partition | Family:
    from ...space.partition import Family
    from .forel import forel
    from .radius_search import RadiusSearch, with_trials

    radius, restarts, seed = task.values["RADIUS"], task.values["RESTARTS"], task.values["SEED"]
    if radius is None:
        return Family(RadiusSearch(task.space, restarts, seed, task.share).partition)
    fewest = task.values["PREFER"] == "fewest"
    progress = task.progress.part(0, 0.5 if task.reported else 1)
    found = forel(task.space, radius, fewest, restarts, seed, progress, task.share)
    if task.reported and task.share == 1:
        return with_trials(task.space, found, seed, task.progress.part(0.5, 1))
    return found


TOOL = clustering_tool(
    id="forel",
    name=tr("FOREL (classes within a radius)"),
    help=tr(
        "Use it when no member may be further than a given distance from its class centre: "
        "depots that each serve 50 km, or types whose members differ by no more than so much.\n\n"
        "A sphere rolls to the centre of the features inside it until it comes to rest. Those "
        "features become a class, and the next sphere starts among the rest. Give a radius, or "
        "leave it empty and give a number of classes, for which the tool finds the radius."
    ),
    tags=("forel", "ФОРЕЛЬ", "форэл", "radius", "sphere", "depot", "coverage", "zagoruiko"),
    method=Method(_cluster, rule="sphere"),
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
        MAX_CLUSTERS,
        RESTARTS,
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
)
