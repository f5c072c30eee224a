"""The parameter of the tools that can measure between lines or polygons."""

from __future__ import annotations

from ..text import tr
from .tool import Parameter

BETWEEN = Parameter(
    "BETWEEN",
    "choice",
    tr("Measure between"),
    tr(
        "For lines and polygons. Nearest edges gives the gap between two shapes, which is 0 if "
        "they touch or overlap. Both ends compares start with start and end with end, for flows "
        "such as trips. Automatic is nearest edges where a distance says which features are "
        "linked (the spanning tree, single linkage and dense groups), unless fields are compared; "
        "otherwise it is centroids. The log says which. A saved model needs centroids."
    ),
    default="automatic",
    options={
        "automatic": tr("Automatic"),
        "centroids": tr("Centroids"),
        "edges": tr("Nearest edges"),
        "ends": tr("Both ends of lines (flows)"),
    },
)
