"""Which objects are neighbours, and the separate pieces that they form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ...arraytypes import Array, Floats, Ints
from ...errors import TaxonomyError
from ...geo.contiguity import Polygons
from ...geo.natural_neighbours import natural_neighbours
from ...progress import Progress
from ...run.prepare import Prepared
from ...table import Crs
from ...text import tr
from ...trees.spanning_tree import components

_BORDER_RANGE = (0.05, 3)  # of a border's length, over the distance between its polygons


@dataclass(frozen=True)
class Footprints:
    """Where objects lie on the map."""

    places: Floats  # ground coordinates
    polygons: Array | None  # in the layer's CRS; None for points and lines
    globe: Crs | None  # the layer's CRS if `places` are Earth-centred rather than flat

    @staticmethod
    def of_layer(prepared: Prepared) -> Footprints:
        dataset = prepared.dataset
        places = prepared.readings.places
        if places is None or dataset.ground is None:
            raise TypeError("adjacency needs locations")
        polygons = None
        if dataset.table.geometry == "polygon" and dataset.table.shapes is not None:
            polygons = dataset.table.shapes[prepared.rows]
        globe = None if dataset.ground.ellipsoid is None else dataset.source.crs
        return Footprints(places, polygons, globe)

    def take(self, rows: Ints) -> Footprints:
        polygons = None if self.polygons is None else self.polygons[rows]
        return Footprints(self.places[rows], polygons, self.globe)


class Adjacency:
    """The `pairs` of neighbours, and for each object which of the connected `pieces` it is in."""

    def __init__(self, footprints: Footprints, rook: bool, snap: float, progress: Progress) -> None:
        """`snap` is the widest gap between neighbours, as a share of a polygon's width."""
        self.places = footprints.places
        self.snapped = 0  # pairs of neighbours that do not touch
        self._on_globe = footprints.globe is not None
        self._progress = progress.part(1, 1)
        self._polygons: Polygons | None = None
        if footprints.polygons is None:
            if not self._on_globe and self.places.shape[1] > 2:
                message = tr(
                    "Neighbours need a location for each row. Give places= as x and y, or shapes= "
                    "as polygons."
                )
                raise TaxonomyError(message)
            self.pairs = natural_neighbours(self.places, self._on_globe, progress)
        else:
            self._polygons = Polygons(
                footprints.polygons, self.places, footprints.globe, progress.part(0, 0.2)
            )
            self.places = self._polygons.places
            self.pairs, self.snapped = self._polygons.neighbours(rook, snap, progress.part(0.2, 1))
        self.pieces = components(len(self.places), self.pairs)

    @property
    def of_polygons(self) -> bool:
        return self._polygons is not None

    @cached_property
    def border_lengths(self) -> Floats:
        """About how long each pair's border is on the ground. Those of points count alike.

        It is the diagonal of the overlap of their boxes. On counties that gives nearly as round
        territories as the true lengths do, and it costs nothing.
        """
        if self._polygons is None:
            return np.ones(len(self.pairs))
        one, other = self.pairs.T
        boxes = shapely.bounds(self._polygons.shapes)
        overlaps = np.minimum(boxes[one, 2:], boxes[other, 2:])
        overlaps -= np.maximum(boxes[one, :2], boxes[other, :2])
        diagonals = np.hypot(*overlaps.clip(0).T)
        middles = (boxes[:, :2] + boxes[:, 2:]) / 2
        on_map = np.hypot(*(middles[one] - middles[other]).T)
        shares = np.divide(diagonals, on_map, out=np.ones(len(one)), where=on_map > 0)
        on_ground = np.linalg.norm(self.places[one] - self.places[other], axis=1)
        return np.asarray(on_ground * shares.clip(*_BORDER_RANGE))

    def facing(self, progress: Progress) -> Ints:
        """Pairs in different pieces whose centroids would be neighbours as points."""
        pairs = natural_neighbours(self.places, self._on_globe, progress)
        return pairs.compress(self.pieces[pairs[:, 0]] != self.pieces[pairs[:, 1]], axis=0)

    @cached_property
    def crossings(self) -> Ints:
        """Pairs in different pieces, the narrowest gap first. Only polygons come in pieces."""
        if self._polygons is None:
            return np.empty((0, 2), dtype=np.int64)
        pairs, gaps = self._polygons.crossings(self.pieces, self._progress)
        # Gaps that are equal but for rounding go by the order of the objects.
        return pairs[np.argsort(gaps.astype(np.float32), kind="stable")]
