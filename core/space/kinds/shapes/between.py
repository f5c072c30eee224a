"""Settles what BETWEEN means for a run, and says so in the log."""

from __future__ import annotations

from ....errors import TaxonomyError
from ....progress import Progress
from ....spec.tool import Values
from ....text import tr
from ...embedding import location_share


def settled_between(values: Values, by_gap: bool, progress: Progress) -> str:
    """Centroids, edges or ends. With `by_gap`, the method links what is within a distance."""
    asked: str = values["BETWEEN"]
    geometry = values["INPUT"].geometry
    if asked == "ends" and geometry != "line":
        message = tr(
            "Only lines have two ends to compare, and “{layer}” has no lines. Set “Measure "
            "between” (BETWEEN) to automatic."
        )
        raise TaxonomyError(message.format(layer=values["INPUT"].name))
    if geometry not in ("line", "polygon"):
        if asked == "edges":
            progress.info(tr("The layer has no lines or polygons, so BETWEEN changes nothing."))
        return "centroids"

    obstacle = _obstacle(values)
    if asked in ("edges", "ends") and obstacle is not None:
        message = tr(
            "Edges and ends of shapes cannot be measured together with {obstacle}. Leave that "
            "out, or set “Measure between” (BETWEEN) to automatic."
        )
        raise TaxonomyError(message.format(obstacle=obstacle))
    if asked == "automatic":
        asked = "edges" if by_gap and obstacle is None else "centroids"
    if values.get("DISTANCES") is None and location_share(values) > 0:
        progress.info(_in_words(asked))
    return asked


def _obstacle(values: Values) -> str | None:
    """What else in the parameters says how far apart features are."""
    if values.get("DISTANCES") is not None:
        return tr("ready-made distances (DISTANCES)")
    if values.get("NETWORK") is not None:
        return tr("a road network (NETWORK)")
    if location_share(values) < 1:
        return tr("fields to compare (FIELDS, CATEGORY_FIELDS)")
    if values["METRIC"] != "euclidean":
        return tr("a distance measure other than the Euclidean (METRIC)")
    return None


def _in_words(between: str) -> str:
    return {
        "centroids": tr("Shapes are measured between their centroids (BETWEEN)."),
        "edges": tr("Shapes are measured between their nearest edges (BETWEEN)."),
        "ends": tr("Lines are compared by both ends, start with start and end with end (BETWEEN)."),
    }[between]
