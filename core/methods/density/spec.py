"""The hot-spot tool."""

from __future__ import annotations

from dataclasses import replace

from ...errors import TaxonomyError
from ...spec.between import BETWEEN
from ...spec.common import NOISE_BELOW, NUM_NOISE, OUTLINES, clustering_tool, distance
from ...spec.distance_table import DISTANCE_TABLE
from ...spec.roads import ROAD_NETWORK
from ...spec.times import TIME_FIELD
from ...spec.tool import Parameter, Values
from ...text import tr


def _method() -> object:
    from .wiring import METHOD

    return METHOD


def _check(values: Values) -> None:
    has_window = values["TIME_WINDOW"] is not None
    if values.get("TIME_FIELD") and not has_window:
        raise TaxonomyError(
            tr("A date field needs a time window. Give TIME_WINDOW in days, or clear TIME_FIELD.")
        )
    if has_window and "TIME_FIELD" in values and not values["TIME_FIELD"]:
        raise TaxonomyError(
            tr("A time window needs dates. Choose TIME_FIELD, or clear TIME_WINDOW.")
        )
    if has_window and values["MAX_DISTANCE"] is None:
        raise TaxonomyError(
            tr("A time window needs a distance too, as in 200 m and 14 days. Give MAX_DISTANCE.")
        )


_TOOL = clustering_tool(
    id="density",
    name=tr("Hot spots (DBSCAN and HDBSCAN)"),
    job="groups",
    page="methods/density.md",
    help=tr(
        "Use it to find where features crowd together, and to leave the scattered ones out as "
        "noise: hot spots of crime or accidents, outbreaks in space and time, or common types "
        "among odd cases. Classes may have any shape, and their number follows from the data.\n\n"
        "With nothing set, it finds groups that are denser than their own surroundings (HDBSCAN). "
        "With a distance, every class meets one standard, such as 10 features within 150 m "
        "(DBSCAN). Add a date field and a time window to find bursts, such as 5 within 200 m and "
        "14 days.\n\n"
        "Noise has no class, and NOISE is true. MEMBERSHIP is 1 in the heart of a class and lower "
        "at its edge. A saved model contains the features' values."
    ),
    tags=(
        *("hot spot", "density", "dbscan", "hdbscan", "st-dbscan", "noise", "crime", "outbreak"),
        *("space-time", "temporal", "concave hull", "плотность", "очаги", "hotspots", "outliers"),
        *("anomaly", "anomalies", "accidents", "incidents", "concentration"),
    ),
    method=_method,
    example="""
        >>> points = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [30, 0]]
        >>> core.density(points, max_distance=3, min_size=2).labels.tolist()
        [0, 0, 0, 1, 1, -1]
    """,
    basic=("WEIGHT_FIELD", "MIN_SIZE", "MAX_DISTANCE", "TIME_FIELD", "TIME_WINDOW"),
    parameters=(
        replace(
            NOISE_BELOW,
            label=tr("Smallest class (empty: choose for me)"),
            help=tr(
                "In features, or as a sum of the weight field. Left empty, it is chosen from the "
                "data, and the log gives it. Lower it for more and smaller hot spots. With a "
                "distance, a feature at the edge of two classes counts for both."
            ),
            minimum=None,
            above=0,
        ),
        distance(
            "MAX_DISTANCE",
            tr("Neighbours are within"),
            tr("Given, the method is DBSCAN. Left empty, it is HDBSCAN, which needs none."),
        ),
        TIME_FIELD,
        Parameter(
            "TIME_WINDOW",
            "number",
            tr("Time window (days)"),
            tr("Neighbours must also be within so many days of each other. 0.25 is six hours."),
            optional=True,
            minimum=0,
        ),
        Parameter(
            "MIN_NEIGHBOURS",
            "number",
            tr("Neighbours that make a feature dense"),
            tr(
                "The feature itself counts, and with a weight field it is a sum of weights. More "
                "gives tighter classes and more noise. Left empty, it is the smallest class; "
                "without a distance, at most 50 features."
            ),
            optional=True,
            above=0,
        ),
        *ROAD_NETWORK,
        BETWEEN,
        *DISTANCE_TABLE,
    ),
    any_metric=True,
    check=_check,
)
_OUTLINES = replace(
    OUTLINES, help=tr("One polygon a class that follows its members, with its area and density.")
)
TOOL = replace(
    _TOOL,
    outputs=tuple(_OUTLINES if output is OUTLINES else output for output in _TOOL.outputs),
    results=(*_TOOL.results, NUM_NOISE),
)
