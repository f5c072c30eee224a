"""The fuzzy c-means tool."""

from __future__ import annotations

from ...spec.common import CLUSTERS, MAX_CLUSTERS, RESTARTS, SEED, clustering_tool
from ...spec.tool import Parameter
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="fuzzy",
    name=tr("Typology with soft borders (fuzzy c-means)"),
    job="types",
    page="methods/fuzzy.md",
    help=tr(
        "Use it when classes shade into each other, like soils or neighbourhood types, and you "
        "want to see which features are typical and which lie between classes.\n\n"
        "Every feature belongs to every class to a degree, and its degrees add up to 1. It is put "
        "in the class that it belongs to most, and MEMBERSHIP says how much: near 1 in the heart "
        "of a class, and 0.5 or less on a border."
    ),
    tags=(
        *("fuzzy", "c-means", "fcm", "soft", "membership", "bezdek", "нечёткая", "typologies"),
        *("segments", "segmentation", "soils", "transition", "multivariate"),
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.fuzzy(points, clusters=2).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("FIELDS", "LOCATION_SHARE", "WEIGHT_FIELD", "CLUSTERS", "FUZZINESS"),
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
