"""Which objects are neighbours, and the separate pieces that they form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arraytypes import Array, Floats, Ints
from ...errors import TaxonomyError
from ...geo.contiguity import Polygons
from ...geo.natural_neighbours import natural_neighbours
from ...progress import Progress
from ...run.prepare import Prepared
from ...table import Crs
from ...text import tr
from ...trees.spanning_tree import components


@dataclass(frozen=True)
class Footprints:
    """Where objects lie on the map."""

    places: Floats  # ground coordinates
    polygons: Array | None  # in the layer's CRS; None for points and lines
    globe: Crs | None  # the layer's CRS if `places` are Earth-centred rather than flat

    @staticmethod
    def of_layer(prepared: Prepared) -> Footprints:
        dataset = prepared.dataset
        if dataset.readings.places is None or dataset.ground is None:
            raise TypeError("adjacency needs locations")
        polygons = None
        if dataset.table.geometry == "polygon" and dataset.table.shapes is not None:
            polygons = dataset.table.shapes[prepared.rows]
        globe = None if dataset.ground.ellipsoid is None else dataset.source.crs
        return Footprints(dataset.readings.places[prepared.rows], polygons, globe)

    def take(self, rows: Ints) -> Footprints:
        polygons = None if self.polygons is None else self.polygons[rows]
        return Footprints(self.places[rows], polygons, self.globe)


class Adjacency:
    """The `pairs` of neighbours, and for each object which of the connected `pieces` it is in."""

    def __init__(self, footprints: Footprints, rook: bool, snap: float, progress: Progress) -> None:
        """`snap` is the widest gap between neighbours, as a share of a polygon's width."""
        self.places = footprints.places
        self.snapped = 0  # pairs of neighbours that do not touch
        self._progress = progress.part(1, 1)
        self._polygons: Polygons | None = None
        if footprints.polygons is None:
            on_globe = footprints.globe is not None
            if not on_globe and self.places.shape[1] > 2:
                message = tr(
                    "Neighbours need a location for each row. Give places= as x and y, or shapes= "
                    "as polygons."
                )
                raise TaxonomyError(message)
            self.pairs = natural_neighbours(self.places, on_globe, progress)
        else:
            self._polygons = Polygons(
                footprints.polygons, self.places, footprints.globe, progress.part(0, 0.2)
            )
            self.places = self._polygons.places
            self.pairs, self.snapped = self._polygons.neighbours(rook, snap, progress.part(0.2, 1))
        self.pieces = components(len(self.places), self.pairs)

    @cached_property
    def crossings(self) -> Ints:
        """Pairs in different pieces, the narrowest gap first. Only polygons come in pieces."""
        if self._polygons is None:
            return np.empty((0, 2), dtype=np.int64)
        pairs, gaps = self._polygons.crossings(self.pieces, self._progress)
        # Gaps that are equal but for rounding go by the order of the objects.
        return pairs[np.argsort(gaps.astype(np.float32), kind="stable")]
