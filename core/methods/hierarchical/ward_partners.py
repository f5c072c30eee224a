"""Finds the class with which each class merges at least cost under Ward's linkage."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...space.space import squared_lengths
from .ward_costs import SURE, Choices

_BLOCK = 2**17  # numbers held at once; they should stay in the processor's cache
_FIRST_LOOK = 6  # neighbours: on a square lattice, the class, four that tie, and one beyond
_BUNDLE = 32  # classes that share one bound in a matrix product


def fewest_for_tree(points: Floats) -> float:
    """The number of classes below which a matrix product is quicker than a KD-tree.

    A tree's work for a class about doubles with each dimension that the points really fill,
    which shows in how fast the count of neighbours grows with distance.
    """
    size, axes = points.shape
    if axes <= 3:
        return 0
    filled = float(axes)
    if size > 1000:
        some = points[:: 1 + size // 50_000]
        apart = scipy.spatial.distance.cdist(some[:: len(some) // 32], some, "sqeuclidean")
        near, far = np.partition(apart, (4, 32))[:, (4, 32)].T + np.finfo(float).tiny
        growth = np.mean(np.log(far) - np.log(near)) / 2
        filled = min(filled, 1.25 * np.log(32 / 4) / max(growth, 0.01))
    return float(200 * 2**filled)


class Partners:
    def __init__(
        self, centres: Floats, weights: Floats, names: Ints, by_tree: bool, tick: Callable[[], None]
    ) -> None:
        """`names` are distinct numbers that break ties. `tick` is called between blocks."""
        self.centres, self.weights, self._lightness = centres, weights, 1 / weights
        self._names, self._by_tree, self._tick = names, by_tree, tick

    def cheapest(self, rows: Ints, barred: Ints | None = None) -> tuple[Ints, Floats]:
        """The cheapest partner of each of `rows`, other than its `barred` one, and the cost."""
        choices = Choices(self.centres, self._lightness, self._names, rows, barred, self._tick)
        if len(rows) and self._by_tree:
            _by_trees(choices, self._tree)
        elif len(rows):
            _by_product(choices, np.arange(len(rows)), np.arange(len(self.centres)))
        return choices.partner, choices.cost

    @cached_property
    def _tree(self) -> Any:
        return _tree_of(self.centres)


def _tree_of(centres: Floats) -> Any:
    leaf = 16 if centres.shape[1] <= 4 else 40
    return scipy.spatial.cKDTree(centres, leaf, balanced_tree=False, compact_nodes=False)


def _by_trees(choices: Choices, whole: Any) -> None:
    """Looks at nearest neighbours until no class beyond them can be cheaper.

    A class further than r costs at least r² / (1/w + 1/w'), so only a light one can undercut the
    best so far. Light classes get trees of their own, in which few neighbours reach far.
    """
    centres, lightness = choices.centres, choices.lightness
    own, lightest = lightness[choices.rows], float(lightness.max())
    reach = np.zeros(len(own))  # the squared distance within which nothing is left to see

    def open_to(rival: float, at: Ints) -> Ints:
        """Those for which an unseen class as light as `rival` could be cheaper."""
        return at.compress(reach[at] * SURE <= choices.cost[at] * (own[at] + rival))

    def look(at: Ints, tree: Any, pool: Ints, count: int) -> None:
        def work(block: Ints) -> None:
            asking = centres.take(choices.rows[block], axis=0)
            lengths, near = tree.query(asking, range(1, min(count, tree.n) + 1))
            choices.weigh(block, near.T if tree is whole else pool[near.T])
            seen = lengths[:, -1] ** 2 if count < tree.n else np.inf
            reach[block] = np.maximum(reach[block], seen)

        choices.in_blocks(work, at, max(_BLOCK // count // centres.shape[1], 1))

    at: Ints = np.arange(len(own))
    pool, count = np.arange(len(centres)), _FIRST_LOOK
    look(at, whole, pool, count)
    at, count = open_to(lightest, at), 3 * count
    nearly_sure = at[2 * reach[at] > choices.cost[at] * (own[at] + lightest)]
    look(nearly_sure, whole, pool, count)
    # Looking further costs less than another tree while few classes are left.
    while 0 < len(at := open_to(lightest, at)) * (count := 3 * count) < len(pool):
        look(at, whole, pool, count)
    while len(pool) and len(at := open_to(lightest, at)):
        band = min(4 * float(lightness[pool].min()), lightest)
        unsure = open_to(band, at)
        tree, count = (whole, 4 * _FIRST_LOOK) if len(pool) == whole.n else (None, 3)
        while len(unsure) and (count < 32 or 100 * count < len(pool)):
            tree = tree or _tree_of(centres.take(pool, axis=0))
            look(unsure, tree, pool, count)
            unsure, count = open_to(band, unsure), 4 * count
        if len(unsure):
            _by_product(choices, unsure, pool)
            reach[unsure] = np.inf
        pool = pool[lightness[pool] > band]


def _by_product(choices: Choices, at: Ints, pool: Ints) -> None:
    """Bounds the cost to each bundle of like weight, and weighs the bundles that could win."""
    pool = pool[np.argsort(choices.lightness[pool], kind="stable")]
    bundles = np.pad(pool, (0, -len(pool) % _BUNDLE), "edge").reshape(-1, _BUNDLE)
    # Single precision is quicker, unless classes are so tight that its bounds rule out little.
    at = _screen(choices, at, bundles, np.float32, 8)
    if len(at):
        _screen(choices, at, bundles, np.float64, len(bundles) + 1)


def _screen(choices: Choices, at: Ints, bundles: Ints, precision: Any, most: int) -> Ints:
    """Weighs up to `most` bundles for each class, and gives those for which that is too few."""
    centres, lightness = choices.centres, choices.lightness
    origin = np.median(centres[:: 1 + len(centres) // 64], axis=0)
    theirs = _terms(centres[bundles.T.ravel()] - origin, precision)
    layers = theirs.reshape(_BUNDLE, len(bundles), -1).transpose(0, 2, 1).copy()
    lightest = lightness[bundles[:, -1]]
    # Products this small stay on one BLAS thread, and so leave the other cores to ours.
    step = max(2 * _BLOCK // layers[0].size, 16)
    unsure: list[Ints] = []

    def work(block: Ints) -> None:
        if sum(map(len, unsure)) > 100 + len(at) // 50:  # the rest would fare no better
            return unsure.append(block)
        rows = choices.rows[block]
        ours = _terms(centres[rows] - origin, precision)
        ours = np.column_stack((-2 * ours[:, :-2], ours[:, -1], ours[:, -2]))
        bounds = np.empty((len(block), len(bundles)))
        for start in range(0, len(block), step):
            bounds[start : start + step] = (ours[start : start + step] @ layers).min(axis=0)
        bounds /= lightest + lightness[rows, None]
        for _ in range(most):
            lines, best = np.arange(len(block)), bounds.argmin(axis=1)
            may_win = bounds[lines, best] * SURE <= choices.cost[block]
            bounds[lines, best] = np.inf
            if not may_win.any():
                return None
            if not may_win.all():
                block, bounds, best = block[may_win], bounds[may_win], best[may_win]
            choices.weigh(block, bundles[best].T)
        return unsure.append(block)

    choices.in_blocks(work, at, int(np.clip(8 * _BLOCK // len(bundles), 16, 256)))
    return np.concatenate([at[:0], *unsure])


def _terms(points: Floats, precision: Any) -> Floats:
    """(x, |x|², 1), with |x|² lowered by more than a product of such rows can be off."""
    limits = np.finfo(precision)
    squares = squared_lengths(points) * (1 - 4 * (points.shape[1] + 4) * float(limits.eps))
    squares -= (points.shape[1] + 4) * float(limits.tiny)
    return np.column_stack((points, squares, np.ones(len(points)))).astype(precision)
