"""Finds Ward's cheapest partners with the screen, where a KD-tree would rule out too little.

Classes of like weight form *bundles*. A matrix product bounds the cost to each bundle from below,
and only the bundles that could win are weighed exactly.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...search.screen import Precision, central_origin, lowered_squares, query_rows, target_rows
from .ward_costs import BLOCK, SAFE_BOUND, BestPartners

# These change only the speed. They were set by trial.
_BUNDLE = 16  # classes that share one bound
_FLOAT32_BUNDLES = 12  # weighed for a class, before its bounds are taken to be too rough
_FAILURES_ALLOWED = 100  # such classes, and one more
_CLASSES_A_FAILURE = 50  # for so many asked about, before float32 is given up for the rest
_ORIGIN_SAMPLE = 64  # centres
_SHORTEST_BLOCK = 16  # classes
_LONGEST_BLOCK = 256
_PRODUCT = 2**18  # multiplications; so few stay on one BLAS thread, and leave the cores to ours
_PRODUCT_ROWS = 32  # classes asked about in one product
_BOUNDS_HELD = 8 * BLOCK  # by one thread


def weigh_by_product(best: BestPartners, at: Ints, pool: Ints) -> None:
    """Makes `best` exact at the positions `at`, among the classes of the `pool`."""
    pool = pool[np.argsort(best.inverse_weights[pool], kind="stable")]
    bundles = np.pad(pool, (0, -len(pool) % _BUNDLE), "edge").reshape(-1, _BUNDLE)
    # Single precision is quicker, unless classes are so tight that its bounds rule out little.
    unsure = _screen(best, at, bundles, np.float32, _FLOAT32_BUNDLES)
    if len(unsure):
        _screen(best, unsure, bundles, np.float64, len(bundles) + 1)


def _screen(best: BestPartners, at: Ints, bundles: Ints, precision: Precision, most: int) -> Ints:
    """Weighs up to `most` bundles for each class, and gives those for which that is too few."""
    origin = central_origin(best.centres, _ORIGIN_SAMPLE)
    theirs = best.centres[bundles.T.ravel()] - origin
    targets = target_rows(theirs, lowered_squares(theirs, precision), precision)
    # Layer i holds the i-th class of each bundle, as columns.
    layers = targets.reshape(_BUNDLE, len(bundles), -1).transpose(0, 2, 1).copy()
    lightest = best.inverse_weights[bundles[:, -1]]
    unsure: list[Ints] = [at[:0]]

    def work(block: Ints) -> None:
        if sum(map(len, unsure)) > _FAILURES_ALLOWED + len(at) // _CLASSES_A_FAILURE:
            unsure.append(block)  # it would fare no better
            return
        rows = best.rows[block]
        ours = best.centres[rows] - origin
        queries = query_rows(ours, lowered_squares(ours, precision), precision)
        bounds = _least_products(queries, layers)
        bounds /= lightest + best.inverse_weights[rows, None]
        unsure.append(_weigh_best_bundles(best, block, bundles, bounds, most))

    length = min(max(_BOUNDS_HELD // len(bundles), _SHORTEST_BLOCK), _LONGEST_BLOCK)
    best.in_blocks(work, _alike_together(best, at, origin), length)
    return np.concatenate(unsure)


def _alike_together(best: BestPartners, at: Ints, origin: Floats) -> Ints:
    """`at` in an order in which the classes with one level of a category follow each other."""
    off_origin = best.centres.take(best.rows[at], axis=0) != origin
    rarest_first = np.argsort(np.count_nonzero(off_origin, axis=0), kind="stable")
    rarest_axes = off_origin.take(rarest_first, axis=1).argmax(axis=1)
    return at.take(np.argsort(rarest_axes, kind="stable"))


def _least_products(queries: Floats, layers: Floats) -> Floats:
    """For each query and bundle, the least product with any of its classes."""
    # Most axes of a wide category are zero in all these queries, and add nothing to a product.
    used = queries.any(axis=0)
    if 2 * np.count_nonzero(used) < len(used):
        queries = queries.compress(used, axis=1)
        layers = layers.compress(used, axis=1)
    least = np.empty((len(queries), layers.shape[2]))
    columns = _PRODUCT // (_PRODUCT_ROWS * queries.shape[1])
    for some in blocks(layers.shape[2], columns):  # these stay in the cache for all the queries
        for rows in blocks(len(queries), _PRODUCT_ROWS):
            least[rows, some] = (queries[rows] @ layers[:, :, some]).min(axis=0)
    return least


def _weigh_best_bundles(
    best: BestPartners, at: Ints, bundles: Ints, bounds: Floats, most: int
) -> Ints:
    """Takes each class's bundles by rising bound. Gives the classes that `most` did not settle."""
    for _ in range(most):
        lines = np.arange(len(at))
        lowest = bounds.argmin(axis=1)
        may_win = bounds[lines, lowest] * SAFE_BOUND <= best.cost[at]
        bounds[lines, lowest] = np.inf
        if not may_win.any():
            return at[:0]
        if not may_win.all():
            at = at[may_win]
            bounds = bounds[may_win]
            lowest = lowest[may_win]
        best.weigh(at, bundles[lowest].T)
    return at
