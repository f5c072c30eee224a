"""The tool for classes with size limits."""

from __future__ import annotations

from dataclasses import replace

from ...errors import TaxonomyError
from ...spec.common import CLUSTERS, SEED, clustering_tool
from ...spec.sizes import MAX_SIZE, MIN_SIZE, SIZE_FIELD, check_size_order
from ...spec.tool import Parameter, Values
from ...text import tr


def _check(values: Values) -> None:
    check_size_order(values)
    if values["CLUSTERS"] == 0 and not values["MIN_SIZE"] and values["MAX_SIZE"] is None:
        raise TaxonomyError(
            tr(
                "With 0 classes the number follows from the size limits, but there are none. "
                "Set MIN_SIZE or MAX_SIZE, or set CLUSTERS to the number of equal classes you want."
            )
        )


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="balanced",
    name=tr("Classes with size limits (balanced k-means)"),
    job="divide",
    page="methods/balanced.md",
    help=tr(
        "Use it when the size of each class matters: groups of 500 to 1,000 buildings, or teams "
        "of equal workload.\n\n"
        "Give a smallest size, a largest size or both, and the number of classes follows. Or give "
        "only the number of classes, and they come out equal. Size is the number of features, or "
        "the sum of a field.\n\n"
        "The classes are as compact as the tool can make them. The limits always hold: if they "
        "cannot be met, the run stops and says what to change. A class need not be one connected "
        "piece; for that, use “Territories of equal workload”."
    ),
    tags=(
        *("balanced", "equal size", "capacity", "constrained", "workload", "batches", "teams"),
        *("equal groups", "same size", "split"),
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.balanced(points, max_size=3).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("CLUSTERS", "SIZE_FIELD", "MIN_SIZE", "MAX_SIZE", "FIELDS", "LOCATION_SHARE"),
    parameters=(
        replace(
            CLUSTERS,
            label=tr("Number of classes (empty or 0: follows from the limits)"),
            help=tr(
                "Left empty or 0, it follows from the limits: the number that puts the mean size "
                "midway between them, the fewest that a largest size allows, or the most that a "
                "smallest size allows. Left empty with no limits, it is 5."
            ),
            default=None,
            optional=True,
        ),
        MIN_SIZE,
        MAX_SIZE,
        SIZE_FIELD,
        Parameter(
            "TOLERANCE",
            "number",
            tr("Tolerance of equal sums (%)"),
            tr(
                "With a size field and no limits, each class's sum is within this many percent of "
                "the mean. Equal counts need no tolerance: they differ by one at most."
            ),
            default=5.0,
            minimum=0,
            maximum=100,
        ),
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
    check=_check,
)
