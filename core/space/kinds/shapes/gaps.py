"""The gaps between the nearest edges of shapes, as the measure of a space."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np
import shapely

from ....arraytypes import Array, Floats, Ints
from ....blocks import blocks
from ....errors import TaxonomyError
from ....geo.mending import mended
from ....kd_tree import KdTree, kd_tree
from ....progress import Progress
from ....table import Crs
from ....text import tr
from ...measure import NOBODY, Measure
from ...space import class_means, squared_lengths
from .boxes import Boxes
from .surfaces import Surface

_BATCH = 2**15  # pairs that are measured between checks for a cancel
_BATCH_VERTICES = 2**19  # likewise, of the simpler shape of each pair, which sets its cost
_QUICK_ROWS = 400  # a gap costs hundreds of times what a distance between points does

# A search that has measured more pairs than these two allow is not being helped by the boxes.
_FREE_PAIRS = 1_000_000
_FREE_PAIRS_A_SHAPE = 50
_MOST_OVERLAPS = 50_000_000  # pairs of boxes that such a search may face: minutes of work
_SAMPLED_BOXES = 1000  # from which that number is estimated


class Gaps(Measure):
    """The objects are some `shapes` of a surface, on which they stand in an order of their own."""

    has_index: ClassVar[bool] = True

    def __init__(self, surface: Surface, shapes: Ints, crs: Crs | None, pause: Progress) -> None:
        self._surface = surface
        self._shapes = shapes
        self._crs = crs
        self._pause = pause  # lets a long step be cancelled, and does not move
        self._last_index: tuple[Ints, KdTree, Boxes] | None = None
        self._searched_pairs = 0

    def __len__(self) -> int:
        return len(self._shapes)

    @property
    def quick_rows(self) -> float:
        return _QUICK_ROWS

    @cached_property
    def centres(self) -> Floats:
        """Of the objects' boxes. Shapes with near centres are a good guess at near shapes."""
        return (self._surface.lows[self._shapes] + self._surface.highs[self._shapes]) / 2

    def boxes(self, objects: Ints | slice = slice(None)) -> Boxes:
        shapes = self._shapes[objects]
        return Boxes(self._surface.lows[shapes], self._surface.highs[shapes])

    def take(self, objects: Ints) -> Gaps:
        return Gaps(self._surface, self._shapes[objects], self._crs, self._pause)

    def block(self, first: Ints, second: Ints) -> Floats:
        gaps = self.paired(first.repeat(len(second)), np.tile(second, len(first)))
        return gaps.reshape(len(first), len(second))

    def paired(self, first: Ints, second: Ints) -> Floats:
        # Always the same way round, so that a gap is the same to the last bit from either side.
        lower = np.minimum(self._shapes[first], self._shapes[second])
        upper = np.maximum(self._shapes[first], self._shapes[second])
        gaps = np.zeros(len(first))
        different = np.flatnonzero(lower != upper)
        for part in blocks(len(different), self._batch_size(lower, upper), self._pause):
            pairs = different[part]
            gaps[pairs] = self._surface.gaps(lower[pairs], upper[pairs])
        return gaps

    def _batch_size(self, first: Ints, second: Ints) -> int:
        """For these pairs of the surface's shapes: fewer at a time where they are detailed."""
        vertices = np.minimum(self._surface.vertices[first], self._surface.vertices[second])
        batch = _BATCH_VERTICES * len(first) // max(int(vertices.sum()), 1)
        return min(max(batch, 1), _BATCH)

    def searched(self, first: Ints, second: Ints) -> Floats:
        """`paired`, for pairs that the boxes could not rule out. Refuses a search of n² work.

        Overlaps alone are no reason to: lines that cross are soon all linked, and the search ends.
        """
        self._searched_pairs += len(first)
        is_long = self._searched_pairs > _FREE_PAIRS + _FREE_PAIRS_A_SHAPE * len(self)
        if is_long and self._overlaps > _MOST_OVERLAPS:
            message = tr(
                "Measuring between the edges of these {count:,} shapes would take too long, as "
                "most are long and their bounding boxes overlap. Set “Measure between” (BETWEEN) "
                "to centroids or, for trips, to both ends. Or divide the layer with GROUP_FIELD."
            )
            raise TaxonomyError(message.format(count=len(self)))
        return self.paired(first, second)

    @cached_property
    def _overlaps(self) -> float:
        """About how many pairs of boxes overlap."""
        sample = np.sort(self._shapes)[:: max(len(self) // _SAMPLED_BOXES, 1)]
        reaches = (self._surface.lows[sample, None] <= self._surface.highs[sample]).all(axis=2)
        overlapping = np.count_nonzero(reaches & reaches.T) - len(sample)  # less each with itself
        return float(overlapping / len(sample) ** 2 * len(self) ** 2 / 2)

    def nearest(
        self, objects: Ints, targets: Ints, width: int, limit: float, progress: Progress
    ) -> tuple[Ints, Floats]:
        found = np.empty((len(objects), width), dtype=np.int64)
        gaps = np.empty(found.shape)
        for part in blocks(len(objects), _BATCH // width, progress):
            stage = progress.part(part.start / len(objects), part.start / len(objects))
            found[part], gaps[part] = self._nearest(objects[part], targets, width, limit, stage)
        found[gaps >= limit] = NOBODY
        gaps[gaps >= limit] = np.inf
        return found, gaps

    def _nearest(
        self, objects: Ints, targets: Ints, width: int, limit: float, progress: Progress
    ) -> tuple[Ints, Floats]:
        """Guesses by the centres, and then measures whatever might beat the worst guess."""
        centres, boxes = self._index_of(targets)
        size = len(objects)
        guesses = centres.query(self.centres[objects], width)[1].astype(np.int64).ravel()
        rows = [np.arange(size, dtype=np.int64).repeat(width)]
        found = [guesses]
        gaps = [self.paired(objects[rows[0]], targets[guesses])]
        radii = np.minimum(gaps[0].reshape(size, width).max(axis=1), limit)
        guessed = np.sort(rows[0] * len(targets) + guesses)
        shapes = self._shapes[objects]
        lows = self._surface.lows[shapes]
        for asking, others in boxes.around(lows, self._surface.highs[shapes], radii):
            progress(0)
            codes = asking.astype(np.int64) * len(targets) + others
            new = guessed.take(np.searchsorted(guessed, codes), mode="clip") != codes
            asking, others = asking[new], others[new]
            lengths = self.searched(objects[asking], targets[others])
            better = lengths < radii[asking]
            rows.append(asking[better])
            found.append(others[better])
            gaps.append(lengths[better])
        row = np.concatenate(rows)
        target = np.concatenate(found)
        gap = np.concatenate(gaps)
        order = np.lexsort((target, targets[target] != objects[row], gap, row))
        best = order[np.searchsorted(row[order], np.arange(size))[:, None] + np.arange(width)]
        return target[best], gap[best]

    def _index_of(self, targets: Ints) -> tuple[KdTree, Boxes]:
        """Searches come in blocks with the same targets, so the last index is kept."""
        if self._last_index is None or not np.array_equal(self._last_index[0], targets):
            self._last_index = (targets, kd_tree(self.centres[targets]), self.boxes(targets))
        return self._last_index[1:]

    def pairs_within(self, limit: float, progress: Progress) -> Iterator[tuple[Ints, Ints]]:
        for first, second in self.boxes().pairs(lambda _, __, gaps: gaps < limit, progress):
            near = self.searched(first, second) < limit
            yield first[near], second[near]

    def remoteness(self, classes: list[Ints], weights: Floats) -> Floats:
        """From the middle of the class. Sums of gaps would take n² work, and favour long shapes."""
        labels = np.empty(len(self), dtype=np.int64)
        sizes = [len(rows) for rows in classes]
        labels[np.concatenate(classes)] = np.arange(len(classes)).repeat(sizes)
        means = class_means(self.centres, weights, labels, len(classes))
        return squared_lengths(self.centres - means[labels])

    def ranks(self, objects: Ints) -> Floats:
        return self._shapes[objects].astype(float)

    def links(self, first: Ints, second: Ints, progress: Progress) -> Array:
        """Across each gap. Between shapes that touch, the line has no length."""
        starts = np.empty((len(first), 2))
        ends = np.empty((len(first), 2))
        batch = self._batch_size(self._shapes[first], self._shapes[second])
        for part in blocks(len(first), batch, progress):
            pair = self._shapes[first[part]], self._shapes[second[part]]
            starts[part], ends[part] = self._surface.nearest_points(*pair)
        return mended(shapely.linestrings(np.stack((starts, ends), axis=1)), self._crs)
