"""Which kind of space a run's parameters ask for."""

from __future__ import annotations

from ...spec.tool import Values
from .kind import Kind
from .shapes.edges import EDGES
from .shapes.flows import FLOWS
from .tables.ready_made import READY_MADE, UNMEASURED


def kind_of(values: Values, leaves_distances: bool = False) -> Kind | None:
    """None where features are points, by their locations and fields.

    With `leaves_distances`, a distance table is left for the method to read.
    """
    if values.get("DISTANCES") is not None:
        return UNMEASURED if leaves_distances else READY_MADE
    return {"edges": EDGES, "ends": FLOWS}.get(values.get("BETWEEN", "centroids"))
