"""Moves that take k-means out of the local optima where Lloyd's iteration rests."""

from __future__ import annotations

import numpy as np
import scipy

from ...arraytypes import Floats
from ...centres.lloyd import Fit, Lloyd
from ...progress import Progress
from ...search.centres import two_nearest


def relocate(
    lloyd: Lloyd,
    fit: Fit,
    moves: int,
    tolerance: float,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    """Splits the worst classes, lets the centres settle, and drops the least useful ones."""
    space, count = lloyd.space, len(fit.centres)
    costs = lloyd.costs(fit.centres, fit.labels)
    errors = np.bincount(fit.labels, costs, count) * rng.uniform(0.5, 1, count)
    worst = np.argsort(-errors, kind="stable")[:moves]
    # Each new centre is a member of its class, drawn by its cost.
    bids = np.flatnonzero(np.isin(fit.labels, worst) & (costs > 0))
    waits = rng.exponential(size=len(bids)) / (costs[bids] / costs.max() + 1e-99)
    bids = bids[np.argsort(waits, kind="stable")]
    added = bids[np.unique(fit.labels[bids], return_index=True)[1]][: len(space) - count]
    if len(added) == 0:
        return fit
    grown = lloyd.run(np.vstack((fit.centres, space.points[added])), 10 * tolerance, progress)
    return lloyd.run(_without_least_useful(lloyd, grown.centres, len(added)), tolerance, progress)


def _without_least_useful(lloyd: Lloyd, centres: Floats, surplus: int) -> Floats:
    labels, first, second = two_nearest(lloyd.space.points, centres)
    uses = np.bincount(labels, (second - first) * lloyd.space.weights, len(centres))
    neighbours = scipy.spatial.cKDTree(centres, balanced_tree=False).query(centres, 2)[1][:, 1]
    dropped: list[int] = []
    spared: set[int] = set()  # two centres in one group both look useless, but one must stay
    for centre in np.argsort(uses, kind="stable").tolist():
        if centre not in spared and len(dropped) < surplus:
            dropped.append(centre)
            spared.add(int(neighbours[centre]))
    return np.delete(centres, dropped, axis=0)


def transfer(lloyd: Lloyd, fit: Fit, progress: Progress) -> Fit:
    """Hartigan's move: an object changes class if that pays once both centres have followed it.

    It matters where classes have few members, each of which pulls its centre towards itself.
    """
    space, count = lloyd.space, len(fit.centres)
    labels, weights, rows = fit.labels.copy(), space.weights, np.arange(len(space))
    for _ in range(50):
        masses = np.bincount(labels, weights, count)
        if not masses.all():
            return fit
        centres = space.centres(labels, count)
        table = scipy.spatial.distance.cdist(space.points, centres, "sqeuclidean")
        left = masses[labels] - weights
        alone = left <= 1e-9 * masses[labels]
        saved = np.where(alone, 0, table[rows, labels] * masses[labels] / np.where(alone, 1, left))
        table *= masses / (masses + weights[:, None])
        table[rows, labels] = np.inf
        targets = table.argmin(axis=1)
        gains = (saved * (1 - 1e-9) - table[rows, targets]) * weights
        movers = np.flatnonzero(gains > 0)
        if len(movers) == 0:
            break
        touched: set[int] = set()  # one move a class, so that each gain is real
        for mover in movers[np.argsort(-gains[movers], kind="stable")].tolist():
            ends = int(labels[mover]), int(targets[mover])
            if touched.isdisjoint(ends):
                touched.update(ends)
                labels[mover] = ends[1]
    moved = fit if np.array_equal(labels, fit.labels) else lloyd.run(centres, 0, progress, np.inf)
    return moved if moved.error < fit.error else fit
