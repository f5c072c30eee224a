"""The parameters of the tools that take ready-made distances."""

from __future__ import annotations

from ..text import tr
from .tool import Parameter


def _column(name: str, label: str, help: str) -> Parameter:
    return Parameter(name, "field", label, help, optional=True, parent="DISTANCES")


DISTANCE_TABLE = (
    Parameter(
        "DISTANCES",
        "layer",
        tr("Ready-made distances"),
        tr(
            "A table of distances, such as travel times, to use in place of locations and fields. "
            "It names features by the ID field, and has either one row for each pair or one row "
            "and one column for each feature. The output of QGIS's “Distance matrix” works as it "
            "is. A pair given both ways takes the mean. Distances that you give and get are then "
            "in the table's units."
        ),
        optional=True,
    ),
    _column(
        "FROM_FIELD",
        tr("Ready-made distances: from"),
        tr("In a table with one row for each pair: the field with the first feature's ID."),
    ),
    _column(
        "TO_FIELD",
        tr("Ready-made distances: to"),
        tr("In a table with one row for each pair: the field with the second feature's ID."),
    ),
    _column(
        "DISTANCE_FIELD",
        tr("Ready-made distances: distance"),
        tr("In a table with one row for each pair: the field with the distance, time or cost."),
    ),
)
