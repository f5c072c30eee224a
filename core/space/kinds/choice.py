"""Which kind of space a run's parameters ask for."""

from __future__ import annotations

from ...errors import TaxonomyError
from ...spec.tool import Values
from ...text import tr
from .kind import Kind
from .roads.along_roads import ROADS
from .shapes.edges import EDGES
from .shapes.flows import FLOWS
from .tables.ready_made import READY_MADE, UNMEASURED


def kind_of(values: Values, leaves_distances: bool = False) -> Kind | None:
    """None where features are points, by their locations and fields.

    With `leaves_distances`, a distance table is left for the method to read.
    """
    if values.get("NETWORK") is not None:
        if values["DISTANCES"] is not None:
            message = tr("A road network cannot be combined with ready-made distances. Choose one.")
            raise TaxonomyError(message)
        return ROADS
    if values.get("DISTANCES") is not None:
        return UNMEASURED if leaves_distances else READY_MADE
    return {"edges": EDGES, "ends": FLOWS}.get(values.get("BETWEEN", "centroids"))
