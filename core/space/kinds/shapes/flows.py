"""The kind of space in which lines are compared by both ends, as flows from origin to destination.

Two flows are √((s² + e²) / 2) apart, where s is the distance between their starts and e that
between their ends. So a flow that is moved by 100 m is 100 m from where it was. That makes each
flow one point, with the axes of both its ends, and every fast search for points serves.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ....arraytypes import Floats, Ints
from ....geo.ellipsoid import Ellipsoid
from ....progress import Progress
from ....spec.tool import Values
from ....text import tr
from ...dataset import Dataset, usable_rows
from ...space import Space
from ..kind import Kind, Measured, Units
from .edges import shapes_on_ground


@dataclass(frozen=True)
class _FlowsOnGlobe(Space):
    """Distances are chords of `globe`, which users give and read as arcs."""

    globe: Ellipsoid | None = None

    def inward(self, distance: float) -> float:
        return distance if self.globe is None else self.globe.chord(distance)

    def outward(self, distances: Any) -> Floats:
        return super().outward(distances) if self.globe is None else self.globe.arcs(distances)


def _measure(dataset: Dataset, rows: Ints, values: Values, progress: Progress) -> Measured:
    lines, ground = shapes_on_ground(dataset, rows)
    # A line of several parts runs from the start of its first to the end of its last.
    xy = shapely.get_coordinates(lines)
    counts = shapely.get_num_coordinates(lines)
    stops = np.cumsum(counts, dtype=np.int64)
    ends = [ground.places(xy[at], dataset.source.crs) for at in (stops - counts, stops - 1)]
    points = np.hstack(ends) / math.sqrt(2)
    faults = {tr("ends that do not fit the layer's CRS"): ~np.isfinite(points).all(axis=1)}
    kept = usable_rows(len(rows), faults, progress)
    flat = Space.of(points[kept], dataset.weights_of(rows[kept]))
    space = _FlowsOnGlobe(flat.points, flat.weights, flat.counts, globe=ground.ellipsoid)
    text = tr("metres on the ground") if ground.in_metres else tr("layer units")
    units = Units(text, tr("both ends of the lines"), ground.in_metres, located=True)
    return Measured(rows[kept], space, list(space.points.T), units)


FLOWS = Kind(
    _measure,
    needs_location=True,
    why_no_model=tr(
        "A saved model holds one place for each feature, so it cannot compare both ends of lines. "
        "Skip that output, or set “Measure between” (BETWEEN) to centroids."
    ),
)
