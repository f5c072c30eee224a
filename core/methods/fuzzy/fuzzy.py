"""Fuzzy c-means: the centres and memberships with the least sum of u^q d²."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...centres.seeding import seed_centres
from ...progress import Progress
from ...search.centres import nearest_centres
from ...space.distinct import Objects
from ...space.partition import Partition
from ...space.space import Space, class_means, squared_lengths
from ...text import tr
from ...trees.spanning_tree import components
from ..kmeans.kmeans import kmeans
from .iteration import Iteration

# The iteration stops when a step moves the centres by this share of the classes' width.
_WHILE_SEARCHING = 1e-3
_AT_THE_END = 1e-7
_TOGETHER = 1e-3  # centres nearer than this share of their classes' width coincide


@dataclass(frozen=True, kw_only=True)
class FuzzyPartition(Partition):
    memberships: Floats | None = None  # objects x classes, if all were asked for

    def renumbered(self, order: Ints) -> FuzzyPartition:
        memberships = None if self.memberships is None else self.memberships[:, order]
        return replace(super().renumbered(order), memberships=memberships)

    def over_rows(self, objects: Objects) -> FuzzyPartition:
        memberships = None if self.memberships is None else self.memberships[objects.of_row]
        return replace(super().over_rows(objects), memberships=memberships)


def fuzzy(
    space: Space,
    clusters: int,
    fuzziness: float,
    restarts: int | None,
    seed: int,
    progress: Progress,
    share: float = 1.0,
    keep_all: bool = False,
) -> FuzzyPartition:
    """Each object goes to the class of its largest membership. A class may end empty and be lost.

    The objects must be distinct, and no fewer than `clusters`.
    """
    whole = Iteration(space, fuzziness)
    if clusters == len(space):
        return FuzzyPartition(
            np.arange(clusters),
            space.points,
            0.0,
            {"MEMBERSHIP": np.ones(clusters)},
            memberships=np.eye(clusters) if keep_all else None,
        )
    centres = _search(whole, clusters, restarts, seed, progress.part(0, 0.4), share)
    while True:
        centres = whole.run(centres, _AT_THE_END, progress.part(0.4, 0.9)).centres
        centres = _parted(space, centres, seed, progress.part(0.9, 0.9))
        labels, own, memberships = whole.memberships(centres, keep_all, progress.part(0.9, 0.9))
        used = np.bincount(labels, minlength=len(centres)) > 0
        if used.all():
            break
        centres = centres[used]
    if len(centres) < clusters:
        message = tr(
            "{wanted} classes were asked for, but there are {count}: the others ended empty, as no "
            "feature belonged to them most. A lower fuzziness keeps classes apart."
        )
        progress.warn(message.format(wanted=clusters, count=len(centres)))
    objective = whole.step(centres, progress.part(0.95, 1))[1]
    return FuzzyPartition(labels, centres, objective, {"MEMBERSHIP": own}, memberships=memberships)


def _search(
    whole: Iteration,
    clusters: int,
    restarts: int | None,
    seed: int,
    progress: Progress,
    share: float,
) -> Floats:
    """The best centres from several starts, which a large layer tries on a summary of itself."""
    size = max(1500, 30 * clusters)
    small = whole if len(whole.space) < 3 * size else _summary(whole, size)
    progress(0.1)
    cells = len(small.space) * clusters * (1 + whole.space.points.shape[1] / 8)
    restarts = restarts or max(
        min(int(share * 300_000 / (cells + 10_000)), 20), 3 if share > 0.01 else 1
    )
    starts = _starts(small.space, clusters, restarts, seed, progress.part(0.1, 0.3), share)
    fits = [
        small.run(start, _WHILE_SEARCHING, progress.part(0.3, 0.8).step(restart, restarts))
        for restart, start in enumerate(list(starts))
    ]
    fits.sort(key=lambda fit: fit.objective)
    rivals = [
        fit
        for fit, better in zip(fits[1:], fits, strict=False)
        if better.objective * (1 + 1e-5) < fit.objective < fits[0].objective * 1.01
    ]
    # Rough runs, and runs on a summary, can rank close finds wrongly.
    close = [
        small.run(fit.centres, 1e-5, progress.part(0.8, 0.8)) for fit in [fits[0], *rivals[:3]]
    ]
    finals = [whole.step(fit.centres, progress.part(0.8, 1))[1] for fit in close]
    centres = close[int(np.argmin(finals))].centres
    if len(whole.space) > 100 * size:  # most of the remaining way is cheaper on a finer summary
        centres = _summary(whole, 20 * size).run(centres, 1e-5, progress.part(1, 1)).centres
    return centres


def _starts(
    space: Space, clusters: int, count: int, seed: int, progress: Progress, share: float
) -> Iterator[Floats]:
    """K-means centres first, as they hold far groups apart. The fuzzy optimum may lie elsewhere."""
    crisp = kmeans(space, clusters, None, seed, progress, share / 4)
    yield space.centres(crisp.labels, crisp.count)
    rng = np.random.default_rng(seed)
    for restart in range(1, count):
        centres = seed_centres(space, clusters, rng, progress.part(1, 1))
        # Off the objects, where a high fuzziness would pin them. Every other start is close to
        # the mean, from where the centres spread out by the mass of the data and not by its reach.
        mean = np.average(space.points, axis=0, weights=space.weights)
        yield space.settle(mean + (centres - mean) * (0.05 if restart % 2 else 0.9))


def _summary(whole: Iteration, size: int) -> Iteration:
    """About `size` cells of a KD-tree in place of the objects. Remote objects keep their own."""
    space = whole.space
    tree = scipy.spatial.cKDTree(space.points, max(len(space) // size, 2), balanced_tree=False)
    starts, nodes = np.zeros(len(space), dtype=np.int64), [tree.tree]
    while nodes:
        node = nodes.pop()
        if node.split_dim >= 0:
            nodes += (node.lesser, node.greater)
            starts[node.greater.start_idx] = 1
    cells = np.empty_like(starts)
    cells[tree.indices] = np.cumsum(starts)
    weights = np.bincount(cells, space.weights)
    means = class_means(space.points, space.weights, cells, len(weights))
    spreads = squared_lengths(space.points - means.take(cells, axis=0)) * space.weights
    summary = Space.of(means, weights, surface=space.surface)
    return Iteration(summary, whole.fuzziness, np.bincount(cells, spreads) / weights)


def _parted(space: Space, centres: Floats, seed: int, progress: Progress) -> Floats:
    """Centres that have run together, each moved a hair towards a sector of their members.

    With many axes the optimum often has several centres in one place. Rounding would then decide
    between their classes, and leave some empty. This move is too small to change the objective.
    """
    tree = scipy.spatial.cKDTree(centres, balanced_tree=False)
    pairs = tree.query_pairs(_TOGETHER * np.ptp(space.points, axis=0).sum(), output_type="ndarray")
    if len(pairs) == 0:
        return centres
    labels = nearest_centres(space.points, centres)
    gaps = squared_lengths(space.points - centres.take(labels, axis=0))
    sums, sizes = (
        np.bincount(labels, each, len(centres))[pairs].sum(axis=1) for each in (gaps, None)
    )
    apart = squared_lengths(centres[pairs[:, 0]] - centres[pairs[:, 1]])
    heaps = components(len(centres), pairs[apart * sizes < _TOGETHER**2 * sums])
    parted = centres.copy()
    for heap in np.flatnonzero(np.bincount(heaps) > 1):
        message = tr(
            "Some class centres coincide, so features belong to those classes equally and the "
            "borders between them say little. This comes of many fields and a high fuzziness: "
            "lower it, say to 1.3."
        )
        progress.warn(message)
        which, middle = heaps == heap, centres[heaps == heap].mean(axis=0)
        offsets = space.points[which[labels]] - middle
        lengths = np.sqrt(squared_lengths(offsets))
        bearings = np.unique(offsets[lengths > 0] / lengths[lengths > 0, None], axis=0)
        if len(bearings) >= which.sum():
            sectors = Space.of(bearings)
            found = kmeans(sectors, int(which.sum()), None, seed, progress, 0.1)
            means = sectors.centres(found.labels, found.count)
            means /= np.sqrt(squared_lengths(means))[:, None] + 1e-300
            parted[which] = space.settle(middle + 1e-6 * lengths.mean() * means)
    return parted
