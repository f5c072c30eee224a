"""Objects, their weights and the distances between them: all that a method sees of a layer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from ..arraytypes import Array, Floats, Ints
from ..errors import TaxonomyError
from ..geo.ellipsoid import Ellipsoid
from ..text import tr
from .measure import Measure

HAMMING = 0.0  # the `power` that stands for counting the axes that differ

LARGEST_VALUE = 1e140  # of a coordinate or a distance; sums of larger squares would overflow
_LARGEST_EXPONENT = 280  # of ten, in a value raised to a higher Minkowski power
_LARGEST_WEIGHT = 1e100  # so that weighted sums stay finite
_ZERO_WEIGHT_SHARE = 1e-12  # of the least weight above zero: what a weight of zero becomes
_TIE_TOLERANCE = 1e-9  # relative; values so close may differ by rounding alone
_SPARSE_FROM = 20_000  # coordinates; for fewer, making a sparse matrix costs more than it saves


@dataclass(frozen=True)
class Space:
    """Either `points` (n x d) under a Minkowski `power`, or objects with a `measure`.

    Scaling, field weights and Mahalanobis are already in the points. On a `surface` the first
    three axes are Earth-centred, and distances are chords until `outward` makes them arcs.
    """

    points: Floats  # n x 0 with a measure
    weights: Floats  # all above zero
    counts: Ints  # how many rows each object stands for
    power: float = 2.0
    axis_weights: Floats | None = None  # for Hamming, whose points cannot carry them
    surface: Ellipsoid | None = None
    measure: Measure | None = None

    @staticmethod
    def of(points: Floats, weights: Floats | None = None, **more: Any) -> Space:
        """A space with one object a row. `weights` may hold zeros."""
        _require_comparable(points, more.get("power", 2))
        weights = np.ones(len(points)) if weights is None else _above_zero(weights)
        return Space(points, weights, np.ones(len(points), dtype=np.int64), **more)

    @staticmethod
    def measured(measure: Measure, weights: Floats | None = None) -> Space:
        return Space.of(np.empty((len(measure), 0)), weights, measure=measure)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def has_means(self) -> bool:
        """Whether a mean of objects makes sense, and with it a KD-tree."""
        return self.measure is None and self.power != HAMMING

    @property
    def pairwise(self) -> Measure:
        """What to search where there are no means, and so no KD-tree."""
        return _BetweenPoints(self) if self.measure is None else self.measure

    def take(self, objects: Ints) -> Space:
        return replace(
            self,
            points=self.points.take(objects, axis=0),
            weights=self.weights[objects],
            counts=self.counts[objects],
            measure=None if self.measure is None else self.measure.take(objects),
        )

    def between(self, first: Ints | slice, second: Ints | slice) -> Floats:
        """The distance from each of the objects `first` to each of `second`."""
        if self.measure is not None:
            return self.measure.block(self._listed(first), self._listed(second))
        return self.cross(self.points[first], self.points[second])

    def cross(self, first: Floats, second: Floats) -> Floats:
        """The distance from each of the points `first` to each of `second`."""
        cdist = scipy.spatial.distance.cdist
        if self.power != HAMMING:
            return np.asarray(cdist(first, second, "minkowski", p=self.power))
        # Older scipy refuses None for weights.
        weights = np.ones(first.shape[1]) if self.axis_weights is None else self.axis_weights
        return np.asarray(cdist(first, second, "hamming", w=weights) * weights.sum())

    def paired(self, first: Ints, second: Ints) -> Floats:
        """The distance from each object of `first` to its partner in `second`."""
        if self.measure is not None:
            return self.measure.paired(first, second)
        return self.lengths(self.points.take(first, axis=0) - self.points.take(second, axis=0))

    def lengths(self, differences: Floats) -> Floats:
        """The length of each row of `differences`, in the space's own measure."""
        if self.power != HAMMING:
            return minkowski_lengths(differences, self.power)
        weights = 1.0 if self.axis_weights is None else self.axis_weights
        return np.asarray(((differences != 0) * weights).sum(axis=1))

    def settle(self, means: Floats) -> Floats:
        """Means (k x d) as centres: put back on the surface, where there is one."""
        if self.surface is None:
            return means
        centres = means.copy()
        centres[..., :3] = self.surface.settle(means[..., :3])
        return centres

    def centres(self, labels: Ints, count: int) -> Floats:
        """The centre of each class. Without means it is the medoid."""
        if self.has_means:
            return self.settle(class_means(self.points, self.weights, labels, count))
        return self.points[self.medoids(labels, count)]

    def medoids(self, labels: Ints, count: int) -> Ints:
        """Each class's member with the least weighted distance to the others.

        For spaces without means. It takes no n x n work for Hamming.
        """
        totals: Floats = np.zeros(len(self))
        if self.measure is not None:
            totals = self.measure.remoteness(members(labels, count), self.weights)
        # Under Hamming, a member is nearer the others by the weight of those that agree with it
        # on each axis. A space with a measure has no axes.
        for axis, values in enumerate(self.points.T):
            codes = np.unique(values, return_inverse=True)[1]
            cells = np.unique(codes * count + labels, return_inverse=True)[1]
            agreeing = np.bincount(cells, self.weights)[cells]
            totals -= agreeing * (1 if self.axis_weights is None else self.axis_weights[axis])
        return class_argmin(totals, labels, count, lambda tied: [self.ranks(tied)])

    def ranks(self, objects: Ints | slice = slice(None)) -> Floats:
        """A key for each object that breaks ties whatever the order of the rows."""
        if self.measure is not None:
            return self.measure.ranks(self._listed(objects))
        # Along a direction with irrational slopes, distinct points of a lattice do not tie.
        irrational = 1 / np.sqrt(np.arange(self.points.shape[1]) + np.pi)
        return np.asarray(np.einsum("ij,j->i", self.points[objects], irrational))

    def inward(self, distance: float) -> float:
        """A distance as users give it, in the space's own measure."""
        if self.surface is None or self.points.shape[1] > 3:
            return distance
        return self.surface.chord(distance)

    def outward(self, distances: Any) -> Floats:
        """Distances in the space's own measure, as users read them."""
        if self.surface is None or self.points.shape[1] > 3:
            return np.asarray(distances, dtype=float)
        return self.surface.arcs(distances)

    def _listed(self, objects: Ints | slice) -> Ints:
        if isinstance(objects, slice):
            return np.arange(*objects.indices(len(self)), dtype=np.int64)
        return objects


@dataclass(frozen=True)
class _BetweenPoints(Measure):
    space: Space

    def __len__(self) -> int:
        return len(self.space)

    def block(self, first: Ints, second: Ints) -> Floats:
        return self.space.between(first, second)

    def take(self, objects: Ints) -> Measure:
        return _BetweenPoints(self.space.take(objects))

    def paired(self, first: Ints, second: Ints) -> Floats:
        return self.space.paired(first, second)


def squared_lengths(vectors: Floats) -> Floats:
    # einsum, unlike BLAS, gives the same bits for the same row wherever it stands.
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors))


def minkowski_lengths(vectors: Floats, power: float) -> Floats:
    if power == 2:
        return np.sqrt(squared_lengths(vectors))
    return np.asarray(np.linalg.norm(vectors, ord=power, axis=1))


def class_sums(points: Floats, weights: Floats, labels: Ints, count: int) -> Floats:
    """The weighted sum of each class's points, count x d."""
    size = len(labels)
    if size * points.shape[1] < _SPARSE_FROM:
        sums = np.empty((count, points.shape[1]))
        for axis in range(points.shape[1]):
            sums[:, axis] = np.bincount(labels, weights * points[:, axis], count)
        return sums
    membership = scipy.sparse.csc_array((weights, labels, np.arange(size + 1)), (count, size))
    return np.asarray(membership @ points)


def class_means(points: Floats, weights: Floats, labels: Ints, count: int) -> Floats:
    """The weighted mean of each class's points; NaN for an empty class."""
    with np.errstate(invalid="ignore"):
        totals = np.bincount(labels, weights, count)
        return np.asarray(class_sums(points, weights, labels, count) / totals[:, None])


def members(labels: Ints, count: int) -> list[Ints]:
    """The positions of each class's members, in order."""
    # numpy sorts 16-bit keys by radix, many times faster than wider ones.
    order = np.argsort(labels.astype(np.uint16) if count < 2**16 else labels, kind="stable")
    return list(np.split(order, np.cumsum(np.bincount(labels, minlength=count))[:-1]))


def class_argmin(
    values: Floats, labels: Ints, count: int, ranks: Floats | Callable[[Ints], list[Array]]
) -> Ints:
    """Each class's position of least value.

    Values equal but for rounding go by `ranks`, or by the keys that it gives for some positions.
    """
    least = np.full(count, np.inf)
    np.minimum.at(least, labels, values)
    tied = np.flatnonzero(values <= (least + _TIE_TOLERANCE * np.abs(least))[labels])
    keys = ranks(tied) if callable(ranks) else [ranks[tied]]
    tied = tied[np.lexsort((*reversed(keys), labels[tied]))]
    _, first_of_class = np.unique(labels[tied], return_index=True)
    return tied[first_of_class]


def _require_comparable(points: Floats, power: float) -> None:
    """Refuses values whose powers would overflow, or all vanish."""
    limit = 10 ** (_LARGEST_EXPONENT / power) if 2 < power < np.inf else LARGEST_VALUE
    peak = max(points.max(initial=0), -points.min(initial=0))
    if 0 < peak < 1 / limit:
        raise TaxonomyError(tr("The values are too small to compare as they are. Scale them."))
    if peak > limit:
        raise TaxonomyError(tr("The values are too large to compare as they are. Scale them."))


def _above_zero(weights: Floats) -> Floats:
    """Zero weights become too small to pull a centre, so that every class still has a mean."""
    positive = weights[weights > 0]
    if len(positive) == 0:
        raise TaxonomyError(tr("Every weight is zero. Choose another weight field, or none."))
    if positive.max() > _LARGEST_WEIGHT:
        raise TaxonomyError(tr("The weights are too large to add up. Divide them by a constant."))
    return np.where(weights > 0, weights, positive.min() * _ZERO_WEIGHT_SHARE)
