"""The fuzzy c-means tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...spec.common import CLUSTERS, MAX_CLUSTERS, RESTARTS, SEED, clustering_tool
from ...spec.tool import Method, Parameter
from ...text import tr

if TYPE_CHECKING:
    from ...space.partition import Family, Task


def _cluster(task: Task) -> Family:
    from ...space.partition import Family
    from .fuzzy import fuzzy

    values = task.values
    return Family(
        lambda clusters, progress: fuzzy(
            task.space,
            clusters,
            values["FUZZINESS"],
            values["RESTARTS"],
            values["SEED"],
            progress,
            task.share,
            values["ALL_MEMBERSHIPS"],
        )
    )


TOOL = clustering_tool(
    id="fuzzy",
    name=tr("Fuzzy c-means"),
    help=tr(
        "Use it when classes shade into each other, like soils or neighbourhood types, and you "
        "want to see which features are typical and which lie between classes.\n\n"
        "Every feature belongs to every class to a degree, and its degrees add up to 1. It is put "
        "in the class that it belongs to most, and MEMBERSHIP says how much: near 1 in the heart "
        "of a class, and 0.5 or less on a border."
    ),
    tags=("fuzzy", "c-means", "fcm", "soft", "membership", "bezdek", "нечёткая"),
    method=Method(_cluster, rule="centre"),
    parameters=(
        CLUSTERS,
        Parameter(
            "FUZZINESS",
            "number",
            tr("Fuzziness (above 1)"),
            tr(
                "Near 1 the classes are as sharp as in k-means, and higher values blur them. With "
                "more than about five fields, 1.2 to 1.5 usually keeps the classes apart better."
            ),
            default=2.0,
            above=1,
            maximum=50,
        ),
        Parameter(
            "ALL_MEMBERSHIPS",
            "flag",
            tr("Write the membership of every class"),
            tr("Adds the fields U_1, U_2 and so on, numbered like the classes."),
            default=False,
        ),
        MAX_CLUSTERS,
        RESTARTS,
        SEED,
    ),
    criterion=tr("Sum of squared distances, weighted by membership"),
)
