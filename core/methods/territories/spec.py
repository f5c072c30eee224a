"""The tool for territories."""

from __future__ import annotations

from dataclasses import replace

from ...errors import TaxonomyError
from ...spec.common import CLUSTERS, ID_FIELD, OUTLINES, SEED, clustering_tool
from ...spec.sizes import MAX_SIZE, MIN_SIZE, SECOND_SIZE_FIELD, SIZE_FIELD, check_size_order
from ...spec.tool import Parameter, Values
from ...text import tr
from ..regions.spec import CONTIGUITY, SNAP


def _check(values: Values) -> None:
    check_size_order(values)
    has_limits = values["MIN_SIZE"] or values["MAX_SIZE"] is not None
    if values["CLUSTERS"] == 0 and not has_limits and values.get("EXISTING") is None:
        raise TaxonomyError(
            tr(
                "With 0 territories the number follows from the size limits or the bases, but "
                "there are none. Set CLUSTERS, or else MIN_SIZE, MAX_SIZE or EXISTING."
            )
        )


def _method() -> object:
    from .wiring import METHOD

    return METHOD


_TOOL = clustering_tool(
    id="territories",
    name=tr("Territories of equal workload (districting)"),
    job="divide",
    page="methods/territories.md",
    help=tr(
        "Use it to share out a map: sales territories, service areas or districts that are each "
        "one compact piece, and have the same workload.\n\n"
        "Give the number of territories, and a field that holds the workload. Or give a smallest "
        "or largest workload, and the number follows. A second field can be balanced as well, "
        "and with a layer of bases each territory holds one of them.\n\n"
        "The limits always hold: if they cannot be met, the run stops and says how near it came "
        "and which feature is in the way. Neighbours and islands are as in “Contiguous regions”."
    ),
    tags=(
        *("territories", "sales territory", "districts", "redistricting", "service areas"),
        *("workload", "balanced", "equal population", "contiguous", "compact", "beats", "rounds"),
        *("sales territories", "electoral", "wards", "precincts", "delivery zones", "partition"),
        "split",
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [1, 0], [2, 0], [3, 0], [9, 0]]
        >>> core.territories(points, clusters=2, sizes=[1, 1, 2, 2, 2]).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("CLUSTERS", "SIZE_FIELD", "TOLERANCE", "EXISTING", "ID_FIELD"),
    parameters=(
        replace(
            CLUSTERS,
            label=tr("Number of territories (empty: one for each base)"),
            help=tr(
                "With bases there is a territory for each. Otherwise, left empty or 0, it follows "
                "from the limits as in “Classes with size limits”. Left empty with no limits, it "
                "is 5."
            ),
            default=None,
            optional=True,
        ),
        replace(SIZE_FIELD, label=tr("Workload field (none: count features)")),
        Parameter(
            "TOLERANCE",
            "number",
            tr("Tolerance of equal workloads (%)"),
            tr(
                "Each territory's workload is within this many percent of the mean, unless a "
                "smallest or largest size is given. Counts of features may always differ by one."
            ),
            default=5.0,
            minimum=0,
            maximum=100,
        ),
        MIN_SIZE,
        MAX_SIZE,
        SECOND_SIZE_FIELD,
        Parameter(
            "EXISTING",
            "layer",
            tr("Bases, one in each territory"),
            tr(
                "Such as offices or the homes of staff. A base belongs to the polygon that it is "
                "in, or else to the nearest feature."
            ),
            optional=True,
        ),
        CONTIGUITY,
        SNAP,
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
    check=_check,
)
_OUTLINES = replace(OUTLINES, label=tr("Territories"), in_dialog=True)
_ID_FIELD = replace(ID_FIELD, suggested="name")  # so that a territory goes by its main place
TOOL = replace(
    _TOOL,
    parameters=tuple(_ID_FIELD if p is ID_FIELD else p for p in _TOOL.parameters),
    outputs=tuple(_OUTLINES if output is OUTLINES else output for output in _TOOL.outputs),
)
