"""Moves that take k-means out of the local optima where Lloyd's iteration rests."""

from __future__ import annotations

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...centres.lloyd import Lloyd, LloydFit
from ...kd_tree import kd_tree
from ...progress import Progress
from ...search.centres import two_nearest
from ...space.scatter import squared_errors
from ...space.space import Space

_ROUGHER = 10  # times the tolerance, for the run that only shows which centres to drop
_MOST_TRANSFER_ROUNDS = 50
_ROUNDING = 1e-9  # a share of a mass or a gain that may be rounding alone


def relocate(
    lloyd: Lloyd,
    fit: LloydFit,
    moves: int,
    tolerance: float,
    rng: np.random.Generator,
    progress: Progress,
) -> LloydFit:
    """Splits the `moves` worst classes, lets the centres settle, and drops the least useful."""
    space = lloyd.space
    centres = with_splits(space, fit, moves, rng)
    surplus = len(centres) - len(fit.centres)
    if surplus == 0:
        return fit
    grown = lloyd.run(centres, _ROUGHER * tolerance, progress)
    return lloyd.run(_without_least_useful(space, grown.centres, surplus), tolerance, progress)


def with_splits(space: Space, fit: LloydFit, splits: int, rng: np.random.Generator) -> Floats:
    """The centres, and one more in each of the `splits` worst classes that can be split."""
    added = _members_of_worst_classes(space, fit, splits, rng)
    added = added[: len(space) - len(fit.centres)]  # no more centres than objects
    return np.vstack((fit.centres, space.points[added]))


def _members_of_worst_classes(
    space: Space, fit: LloydFit, classes: int, rng: np.random.Generator
) -> Ints:
    """One member of each, drawn in proportion to its error."""
    count = len(fit.centres)
    errors = squared_errors(space, fit.labels, fit.centres)
    # The noise lets another attempt split other classes.
    class_errors = np.bincount(fit.labels, errors, count) * rng.uniform(0.5, 1, count)
    worst = np.argsort(-class_errors, kind="stable")[:classes]
    is_worst = np.zeros(count, dtype=bool)
    is_worst[worst] = True
    candidates = np.flatnonzero(is_worst[fit.labels] & (errors > 0))
    # Of exponential waiting times, each is the shortest in proportion to its rate.
    rates = errors[candidates] / errors.max() + 1e-99
    waits = rng.exponential(size=len(candidates)) / rates
    candidates = candidates[np.argsort(waits, kind="stable")]
    _, first_of_class = np.unique(fit.labels[candidates], return_index=True)
    return candidates[first_of_class]


def _without_least_useful(space: Space, centres: Floats, surplus: int) -> Floats:
    """A centre's use is what the error would rise by if its members went to their next centre."""
    labels, first, second = two_nearest(space.points, centres)
    uses = np.bincount(labels, (second - first) * space.weights, len(centres))
    _, self_and_neighbour = kd_tree(centres).query(centres, 2)
    dropped: list[int] = []
    spared: set[int] = set()  # two centres in one group both look useless, but one must stay
    for centre in np.argsort(uses, kind="stable").tolist():
        if centre not in spared and len(dropped) < surplus:
            dropped.append(centre)
            spared.add(int(self_and_neighbour[centre, 1]))
    return np.delete(centres, dropped, axis=0)


def transfer(lloyd: Lloyd, fit: LloydFit, progress: Progress) -> LloydFit:
    """Hartigan's move: an object changes class if that pays once both centres have followed it.

    It matters where classes have few members, each of which pulls its centre towards itself.
    """
    space = lloyd.space
    count = len(fit.centres)
    labels = fit.labels.copy()
    for _ in range(_MOST_TRANSFER_ROUNDS):
        masses = np.asarray(np.bincount(labels, space.weights, count), dtype=float)
        if not masses.all():
            return fit
        centres = space.centres(labels, count)
        targets, gains = _best_transfers(space, labels, centres, masses)
        movers = np.flatnonzero(gains > 0)
        if len(movers) == 0:
            break
        touched: set[int] = set()  # one move a class, so that each gain is real
        for mover in movers[np.argsort(-gains[movers], kind="stable")].tolist():
            source = int(labels[mover])
            target = int(targets[mover])
            if source not in touched and target not in touched:
                touched.update((source, target))
                labels[mover] = target
    if np.array_equal(labels, fit.labels):
        return fit
    moved = lloyd.run(centres, 0, progress, spare_work=np.inf)
    return moved if moved.error < fit.error else fit


def _best_transfers(
    space: Space, labels: Ints, centres: Floats, masses: Floats
) -> tuple[Ints, Floats]:
    """Each object's best other class, and how much the error falls if it goes there.

    An object of weight w, at distance d from the centre of a class of mass m, saves
    w d² m / (m - w) by leaving that class, and adds w d² m / (m + w) by joining it.
    """
    objects = np.arange(len(space))
    squares = scipy.spatial.distance.cdist(space.points, centres, "sqeuclidean")
    own_masses = masses[labels]
    masses_left = own_masses - space.weights
    alone = masses_left <= _ROUNDING * own_masses
    saved = squares[objects, labels] * own_masses / np.where(alone, 1, masses_left)
    saved[alone] = 0  # so that no class is emptied
    added = squares * (masses / (masses + space.weights[:, None]))
    added[objects, labels] = np.inf
    targets = added.argmin(axis=1)
    return targets, (saved * (1 - _ROUNDING) - added[objects, targets]) * space.weights
