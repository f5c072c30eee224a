"""The tool for contiguous regions."""

from __future__ import annotations

from ...errors import TaxonomyError
from ...spec.common import CLUSTERS, MAX_CLUSTERS, SEED, clustering_tool
from ...spec.sizes import MAX_SIZE, MIN_SIZE, SIZE_FIELD, check_size_order
from ...spec.tool import Parameter, Values
from ...text import tr

CONTIGUITY = Parameter(
    "CONTIGUITY",
    "choice",
    tr("Polygons are neighbours when they share"),
    tr("Rook leaves out polygons that meet only at a corner. Points do not use this."),
    default="rook",
    options={"queen": tr("A border or a corner (queen)"), "rook": tr("A border (rook)")},
)
SNAP = Parameter(
    "SNAP",
    "number",
    tr("Snapping tolerance (% of a polygon's width)"),
    tr(
        "Polygons with a narrower gap between them are neighbours. The default closes "
        "20 cm between plots 100 m wide. Raise it to reach across streets or rivers; with "
        "0, polygons must touch."
    ),
    default=0.2,
    minimum=0,
    maximum=100,
)


def _check(values: Values) -> None:
    check_size_order(values)
    if values["MOST_REGIONS"] and not values["MIN_SIZE"]:
        message = tr("MOST_REGIONS needs a smallest class size. Set MIN_SIZE.")
        raise TaxonomyError(message)


def _method() -> object:
    from .wiring import METHOD

    return METHOD


TOOL = clustering_tool(
    id="regions",
    name=tr("Contiguous regions (regionalisation)"),
    job="divide",
    page="methods/regions.md",
    help=tr(
        "Use it when each class must be one connected piece of the map: five regions of similar "
        "counties, or zones of alike soil samples.\n\n"
        "Polygons are neighbours when they share a border, overlap or have only a hairline gap "
        "between them. Points, and lines by their centroids, are neighbours when their Voronoi "
        "cells share a border near them: not far outside the layer, nor across a hole in it.\n\n"
        "A separate piece, such as an island, is a region of its own, unless it is under the "
        "smallest size or there are more pieces than regions. Then it is linked to its nearest "
        "neighbour, and the log and the report list those links. For equal workloads, use "
        "“Territories of equal workload”."
    ),
    tags=(
        *("regions", "regionalisation", "contiguous", "zones", "skater", "redcap", "azp", "max-p"),
        *("regionalization", "spatially constrained", "aggregate", "merge polygons", "adjacent"),
        "districts",
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]
        >>> core.regions(points, clusters=2).labels.tolist()
        [0, 0, 0, 1, 1]
    """,
    basic=("FIELDS", "WEIGHT_FIELD", "CLUSTERS", "SIZE_FIELD", "MIN_SIZE"),
    parameters=(
        CLUSTERS,
        CONTIGUITY,
        MIN_SIZE,
        MAX_SIZE,
        SIZE_FIELD,
        Parameter(
            "MOST_REGIONS",
            "flag",
            tr("As many regions as the smallest size allows"),
            tr(
                "Such as areas with enough people to publish figures for (max-p). The number of "
                "classes is then not used."
            ),
            default=False,
        ),
        SNAP,
        MAX_CLUSTERS,
        SEED,
    ),
    criterion=tr("Sum of squared distances to the centres"),
    check=_check,
)
