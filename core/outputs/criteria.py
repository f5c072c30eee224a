"""How good a partition is. Labels count from 0, and a weight w counts as w copies."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from ..arraytypes import Array, Floats, Ints
from ..blocks import blocks
from ..progress import Progress
from ..space.principal_axes import covariance_whitening
from ..space.scatter import sums_of_squares, weighted_means
from ..space.space import Space, class_means
from .sampling import class_order, class_sample

EXACT_ROWS = 10_000  # objects up to which the silhouette is exact

# Beyond that, objects are measured against a coarse panel of every class, and then against a fine
# panel of their nearest classes. These are the fewest objects that each panel has of a class.
_COARSE_PER_CLASS = 24
_FINE_PER_CLASS = 400
_WORTH_REFINING = 1.5  # times the coarse panel's size; a fine one that is no larger adds little
_REFINED_CLASSES = 12
_FEWEST_SCORED = 200  # objects
_BLOCK_DISTANCES = 2**19  # held at a time: 4 MB

# Shares below which a quantity is rounding error.
_NO_COMPANY = 1e-9  # of a class's weight
_NO_VARIANCE = 1e-12  # of a direction's variance, left within the classes
_NO_SQUARES = 1e-24  # of the between-class sum of squares
_NO_WEIGHT = 2e-12  # of the largest weight; a space turns a weight of zero into less
_LARGEST_EXPONENT = 700  # of e, that a float can hold


@dataclass(frozen=True)
class Silhouette:
    mean: float
    by_class: Floats  # NaN for a class that the sample missed
    sampled: int | None  # how many objects were scored; None if the value is exact


@dataclass(frozen=True)
class Wilks:
    """Wilks' lambda with Rao's F. `p` holds only for classes made without these points."""

    value: float
    f: float
    degrees: tuple[float, float]
    p: float
    hotelling: float | None  # T², for two classes


def silhouette(
    space: Space,
    labels: Ints,
    progress: Progress | None = None,
    *,
    exact_rows: int = EXACT_ROWS,
    seed: int = 0,
) -> Silhouette | None:
    """Rousseeuw's mean silhouette; None for one class. No class may be empty.

    It takes about `exact_rows` squared distances. With more objects than that, a sample is scored
    against a sample of every class, and neither depends on the order of the rows.
    """
    count = int(labels.max()) + 1
    if count < 2:
        return None
    weights = space.weights
    exact_rows = int(min(exact_rows, max(space.pairwise.quick_rows, _FEWEST_SCORED)))
    exact = len(space) <= exact_rows
    scored: Ints
    if exact:
        scored = np.argsort(labels, kind="stable")
        stands_for = weights[scored]
        coarse = fine = _Panel(space, labels, scored, stands_for)
    else:
        order = class_order(space, labels)
        coarse = _Panel.sampled(space, labels, order, 2 * exact_rows, _COARSE_PER_CLASS, seed)
        fine = _Panel.sampled(space, labels, order, 2 * exact_rows, _FINE_PER_CLASS, seed)
        affordable = min(exact_rows**2 // len(coarse), exact_rows // 3)
        size = max(affordable, _FEWEST_SCORED)
        least = size // count // 4  # of each class: a quarter of an even share
        scored, stands_for = class_sample(order, labels, weights, size, least, seed + 1)

    masses = np.asarray(np.bincount(labels, weights, count), dtype=float)
    widths = np.zeros(len(scored))
    for block in blocks(len(scored), _BLOCK_DISTANCES // len(coarse), progress):
        objects = scored[block]
        sums = coarse.sums(objects)
        if len(fine) > _WORTH_REFINING * len(coarse):
            sums = _refined(sums, fine, objects, labels, masses)
        widths[block] = _widths(sums, masses, labels[objects], weights[objects])
    by_class = class_means(widths[:, None], stands_for, labels[scored], count)[:, 0]
    mean = float(np.average(widths, weights=stands_for))
    return Silhouette(mean, by_class, None if exact else len(scored))


def _refined(rough: Floats, fine: _Panel, objects: Ints, labels: Ints, masses: Floats) -> Floats:
    """Each object's sums to its own and its nearest classes, measured again; infinity to the rest.

    The least of many rough means would be too low.
    """
    sums = np.full(rough.shape, np.inf)
    for row, one in enumerate(objects):
        nearest = np.argsort(rough[row] / masses, kind="stable")[:_REFINED_CLASSES]
        classes = np.union1d(nearest, labels[one])
        sums[row, classes] = fine.sums_to(one, classes)
    return sums


class _Panel:
    """Objects that stand for the classes, class by class, to which distances are summed."""

    def __init__(self, space: Space, labels: Ints, objects: Ints, weights: Floats) -> None:
        self._space = space
        self._objects = objects
        self._weights = weights
        self._points = space.points[objects]
        self._starts = np.searchsorted(labels[objects], np.arange(labels.max() + 2))

    @staticmethod
    def sampled(
        space: Space, labels: Ints, order: Ints, size: int, least: int, seed: int
    ) -> _Panel:
        objects, stands_for = class_sample(order, labels, space.weights, size, least, seed)
        return _Panel(space, labels, objects, stands_for)

    def __len__(self) -> int:
        return len(self._objects)

    def sums(self, objects: Ints) -> Floats:
        """From each of `objects` to every class."""
        return np.add.reduceat(self._weighted(objects, slice(None)), self._starts[:-1], axis=1)

    def sums_to(self, one: int, classes: Ints) -> Floats:
        """From one object to some classes."""
        sizes = self._starts[classes + 1] - self._starts[classes]
        starts = np.cumsum(sizes) - sizes
        # The places of those classes' members, one class after another.
        places = np.arange(sizes.sum()) + np.repeat(self._starts[classes] - starts, sizes)
        return np.add.reduceat(self._weighted(np.array([one]), places)[0], starts)

    def _weighted(self, objects: Ints, places: Ints | slice) -> Floats:
        space = self._space
        if space.measure is None:
            distances = space.cross(space.points[objects], self._points[places])
        else:
            distances = space.between(objects, self._objects[places])
        distances = space.outward(distances)
        distances *= self._weights[places]  # in place, to spare a second large array
        return distances


def _widths(sums: Floats, masses: Floats, own: Ints, weights: Floats) -> Floats:
    """Silhouette widths from each object's summed distance to each class."""
    rows = np.arange(len(own))
    company = masses[own] - np.minimum(weights, 1)  # an object is not its own neighbour
    alone = company <= _NO_COMPANY * masses[own]
    inside = sums[rows, own] / np.where(alone, 1, company)
    means = sums / masses
    means[rows, own] = np.inf
    outside = means.min(axis=1)
    larger = np.maximum(inside, outside)
    return np.where(alone, 0.0, (outside - inside) / np.where(larger > 0, larger, 1))


def pseudo_f(points: Floats, labels: Ints, weights: Floats | None = None) -> float | None:
    """The Calinski-Harabasz index; None for one class, or with nothing left within classes."""
    count = int(labels.max()) + 1
    size = _copies(labels, weights)
    between, within = sums_of_squares(points, labels, weights)
    if count < 2 or size <= count or within <= _NO_SQUARES * between:
        return None
    return between / (count - 1) / (within / (size - count))


def evenness(sizes: Floats | Ints) -> float:
    """ln h, where h is the evenness: 0 for equal classes. h itself underflows with many classes."""
    return float(np.log(sizes / np.mean(sizes)).sum())


def wilks(points: Floats, labels: Ints, weights: Floats | None = None) -> Wilks | None:
    """Whether the class means differ on all axes together; None if that cannot be told.

    Axes that repeat others, as the last level of a category does, are dropped.
    """
    count = int(labels.max()) + 1
    size = _copies(labels, weights)
    weights, means, masses = weighted_means(points, labels, weights)
    residuals = (points - means.take(labels, axis=0)) * np.sqrt(weights)[:, None]
    offsets = (means - np.average(means, 0, masses)) * np.sqrt(masses)[:, None]
    within = residuals.T @ residuals
    total = within + offsets.T @ offsets
    whiten = covariance_whitening(total)
    axes = whiten.shape[1]
    effects = count - 1
    if effects < 1 or axes < 1 or size - count < axes:
        return None
    # Lambda is det(within) / det(total): the product of the within-class shares of the variance
    # along the discriminant axes.
    shares = np.linalg.eigvalsh(whiten.T @ within @ whiten)
    # Rao's approximation: lambda ^ (-1 / power) - 1 is about an F ratio with these degrees.
    squares = axes**2 + effects**2 - 5
    power = math.sqrt((axes**2 * effects**2 - 4) / squares) if squares > 0 else 1.0
    degrees = (axes * effects, (size - 1 - (axes + count) / 2) * power - axes * effects / 2 + 1)
    if shares.min() < _NO_VARIANCE:  # some direction does not vary within any class
        return Wilks(0.0, math.inf, degrees, 0.0, math.inf if count == 2 else None)
    logarithm = float(np.log(np.minimum(shares, 1)).sum())
    f = math.expm1(min(-logarithm / power, _LARGEST_EXPONENT)) * degrees[1] / degrees[0]
    hotelling = (size - 2) * math.expm1(-logarithm) if count == 2 else None
    p = float(scipy.special.fdtrc(*degrees, f))
    return Wilks(math.exp(logarithm), f, degrees, p, hotelling)


def cross_table(
    first: Ints, second: Ints, weights: Floats | None = None
) -> tuple[Ints, Ints, Floats]:
    """The occupied cells of the table of `first` against `second`: rows, columns and amounts."""
    width = int(second.max(initial=0)) + 1
    cells, of_row = np.unique(first.astype(np.int64) * width + second, return_inverse=True)
    return cells // width, cells % width, np.bincount(of_row, weights).astype(float)


def adjusted_rand(first: Ints, second: Ints, weights: Floats | None = None) -> float:
    """Hubert and Arabie's index: 1 for the same partition under any names, about 0 for chance."""
    rows, columns, amounts = cross_table(first, second, weights)
    with_itself = len(first) if weights is None else (weights * np.minimum(weights, 1)).sum()

    def pairs_within(masses: Array) -> float:
        return float(np.square(masses).sum() - with_itself)

    both = pairs_within(amounts)
    in_first = pairs_within(np.bincount(rows, amounts))
    in_second = pairs_within(np.bincount(columns, amounts))
    pairs = pairs_within(amounts.sum(keepdims=True))
    one_to_one = len(amounts) == len(np.unique(rows)) == len(np.unique(columns))
    if one_to_one or pairs <= 0:
        return 1.0
    expected = in_first / pairs * in_second
    room = (in_first + in_second) / 2 - expected
    return (both - expected) / room if room > 0 else 1.0


def _copies(labels: Ints, weights: Floats | None) -> float:
    """How many objects there are. One whose weight is a fraction is still one; zero is none."""
    if weights is None:
        return len(labels)
    return float(np.maximum(weights[weights > _NO_WEIGHT * weights.max()], 1).sum())
