"""What the pipeline asks of a kind of space."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ...arraytypes import Array, Ints
from ...progress import Progress
from ...spec.tool import Values
from ..dataset import Dataset
from ..space import Space


@dataclass(frozen=True)
class Units:
    """How the log, the labels and the report speak of the distances."""

    text: str  # completes “Distances are in …”
    basis: str  # completes “KRAB on …”
    in_metres: bool = False
    in_minutes: bool = False
    located: bool = False  # near features are near on the map, so the compass can name classes


@dataclass(frozen=True)
class Measured:
    """The rows that can be measured, and their space."""

    rows: Ints  # of the layer, rising
    space: Space
    keys: list[Array]  # put the rows in an order of their own, and are equal for identical rows
    units: Units


@dataclass(frozen=True)
class Kind:
    # Measures the usable rows of a dataset. If it leaves some out, it says so in the log.
    measure: Callable[[Dataset, Ints, Values, Progress], Measured]
    needs_location: bool
    why_no_model: str  # the error for a run that asks for a saved model
    # Whether centres, CLASS_DIST and the report's scores come from the features' locations, as
    # they do for points. Otherwise they come from the space itself.
    described_by_locations: bool = False
