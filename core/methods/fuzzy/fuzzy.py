"""Bezdek's fuzzy c-means: the centres and memberships with the least sum of w u^q d².

w is an object's weight, d its distance to a centre, u its membership of that class and q the
fuzziness. An object's memberships add up to 1. Two steps alternate, and neither raises the sum:
memberships go as d^(-2 / (q - 1)), and each centre moves to the mean weighted by w u^q.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...arraytypes import Floats, Ints
from ...centres.seeding import seed_centres
from ...count.family import Cut
from ...effort import Budget, Effort
from ...kd_tree import kd_tree
from ...progress import Progress
from ...search.centres import nearest_centres
from ...space.distinct import Objects
from ...space.partition import Partition
from ...space.scatter import squared_errors
from ...space.space import Space, class_means
from ...text import tr
from ..kmeans.kmeans import kmeans
from ..kmeans.trials import CountTrials
from .coinciding import parted_centres
from .iteration import MANY_CLASSES, FuzzyFit, FuzzyIteration

# The budget and the tuning below were set by trial. tests/core/test_fuzzy.py guards the quality
# that they give, and `make bench` the speed.
_BUDGET: Budget = {0: 37_500}  # the same for any layer, as a large one is searched on a summary
_TICKS_PER_RUN = 1250
_TICKS_PER_DISTANCE = 0.125  # there is one for each object and class
_AXES_TO_DOUBLE_COST = 8  # of a distance
_FEWEST_RESTARTS = 3
_MOST_RESTARTS = 20
_KMEANS_SHARE = 0.25  # of its usual effort, for the first start

# The iteration stops when a step moves the centres by this share of the classes' width.
_IN_TRIALS = 3e-2
_WHILE_SEARCHING = 1e-3
_WHILE_REFINING = 1e-5
_AT_THE_END = 1e-7

_SMALLEST_SUMMARY = 1500  # cells
_SUMMARY_PER_CLASS = 30  # cells
_SUMMARISE_FROM = 3  # objects a cell
_FINER_SUMMARY_FROM = 100  # objects a cell
_FINER_SUMMARY = 20  # times as many cells

_MOST_RIVALS = 3  # fits that are refined besides the best
_SAME_OBJECTIVE = 1e-5  # fits that differ by a smaller share are the same
_RIVAL_OBJECTIVE = 1.01  # times the best: a worse fit will not overtake it

# Random starts are drawn in towards the mean, to this share of their distance from it.
_WIDE_START = 0.9  # just off the objects, where a high fuzziness would pin the centres
_NARROW_START = 0.05  # from here they spread by the mass of the data, and not by its reach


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
    *,
    fuzziness: float,
    keep_all: bool,
    effort: Effort,
    seed: int,
    progress: Progress,
) -> FuzzyPartition:
    """Each object goes to the class of its largest membership. A class may end empty and be lost.

    The objects must be distinct, and no fewer than `clusters`. With `keep_all`, the result has
    every object's membership of every class.
    """
    whole = FuzzyIteration(space, fuzziness)
    if clusters == len(space):
        return FuzzyPartition(
            np.arange(clusters),
            space.points,
            0.0,
            {"MEMBERSHIP": np.ones(clusters)},
            memberships=np.eye(clusters) if keep_all else None,
        )
    centres = _search(whole, clusters, effort, seed, progress.part(0, 0.4))
    while True:
        centres = whole.run(centres, _AT_THE_END, progress.part(0.4, 0.9)).centres
        centres = parted_centres(space, centres, seed, progress.part(0.9, 0.9))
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
    objective = whole.step(centres, progress.part(0.95, 1)).objective
    return FuzzyPartition(labels, centres, objective, {"MEMBERSHIP": own}, memberships=memberships)


def count_trials(space: Space, fuzziness: float, effort: Effort, seed: int) -> Cut:
    """Quick partitions for CLUSTERS=0: one rough run from the centres of k-means for each count."""
    crisp = CountTrials(space, effort, seed)
    iteration = FuzzyIteration(space, fuzziness)

    def cut(clusters: int, progress: Progress) -> Partition:
        found = crisp.partition(clusters, progress.part(0, 0.5))
        start = space.centres(found.labels, found.count)
        centres = iteration.run(start, _IN_TRIALS, progress.part(0.5, 1)).centres
        _, labels = np.unique(nearest_centres(space.points, centres), return_inverse=True)
        return Partition(labels)

    return cut


def _search(
    whole: FuzzyIteration, clusters: int, effort: Effort, seed: int, progress: Progress
) -> Floats:
    """The best centres from several starts, which a large layer tries on a summary of itself."""
    objects = len(whole.space)
    cells = max(_SMALLEST_SUMMARY, _SUMMARY_PER_CLASS * clusters)
    small = whole if objects < _SUMMARISE_FROM * cells else _summary(whole, cells)
    progress(0.1)
    starts = _starts(small.space, clusters, effort, seed, progress.part(0.1, 0.3))
    rough_fits = [
        small.run(start, _WHILE_SEARCHING, progress.part(0.3, 0.8).step(number, len(starts)))
        for number, start in enumerate(starts)
    ]
    # Rough runs, and runs on a summary, can rank close fits wrongly.
    finalists = [
        small.run(fit.centres, _WHILE_REFINING, progress.part(0.8, 0.8)).centres
        for fit in _best_and_rivals(rough_fits)
    ]
    best = finalists[0]
    if len(finalists) > 1:
        part = progress.part(0.8, 1)
        best = min(finalists, key=lambda centres: whole.step(centres, part).objective)
    if objects > _FINER_SUMMARY_FROM * cells:  # most of the remaining way is cheaper on a summary
        finer = _summary(whole, _FINER_SUMMARY * cells)
        best = finer.run(best, _WHILE_REFINING, progress.part(1, 1)).centres
    return best


def _best_and_rivals(fits: list[FuzzyFit]) -> list[FuzzyFit]:
    ranked = sorted(fits, key=lambda fit: fit.objective)
    best = ranked[0]
    rivals = []
    for better, fit in pairwise(ranked):
        is_new = fit.objective > better.objective * (1 + _SAME_OBJECTIVE)
        if is_new and fit.objective < best.objective * _RIVAL_OBJECTIVE:
            rivals.append(fit)
    return [best, *rivals[:_MOST_RIVALS]]


def _starts(
    space: Space, clusters: int, effort: Effort, seed: int, progress: Progress
) -> list[Floats]:
    """K-means centres first, as they hold far groups apart. The fuzzy optimum may lie elsewhere."""
    distance_ticks = _TICKS_PER_DISTANCE * (1 + space.points.shape[1] / _AXES_TO_DOUBLE_COST)
    run_ticks = _TICKS_PER_RUN + len(space) * clusters * distance_ticks
    # Among many classes, a random start always has some in the wrong place, and so loses.
    fewest = 1 if clusters > MANY_CLASSES else _FEWEST_RESTARTS
    count = effort.runs(_BUDGET, len(space), run_ticks, fewest=fewest, most=_MOST_RESTARTS)

    crisp = kmeans(space, clusters, effort=effort.part(_KMEANS_SHARE), seed=seed, progress=progress)
    starts = [space.centres(crisp.labels, crisp.count)]
    rng = np.random.default_rng(seed)
    mean = np.average(space.points, axis=0, weights=space.weights)
    for number in range(1, count):
        centres = seed_centres(space, clusters, rng, progress.part(1, 1))
        spread = _NARROW_START if number % 2 == 1 else _WIDE_START
        starts.append(space.settle(mean + (centres - mean) * spread))
    return starts


def _summary(whole: FuzzyIteration, size: int) -> FuzzyIteration:
    """About `size` cells of a KD-tree in place of the objects. Remote objects keep their own."""
    space = whole.space
    cells = _leaves(space.points, leaf_size=max(len(space) // size, 2))
    weights = np.bincount(cells, space.weights)
    means = class_means(space.points, space.weights, cells, len(weights))
    variances = np.bincount(cells, squared_errors(space, cells, means)) / weights
    summary = Space.of(means, weights, surface=space.surface)
    return FuzzyIteration(summary, whole.fuzziness, variances)


def _leaves(points: Floats, leaf_size: int) -> Ints:
    """The number of each point's leaf in a KD-tree."""
    tree = kd_tree(points, leaf_size)
    begins_leaf = np.zeros(len(points), dtype=np.int64)  # in the tree's order of the points
    nodes = [tree.tree]
    while nodes:
        node = nodes.pop()
        if node.split_dim >= 0:  # it is not a leaf
            nodes += (node.lesser, node.greater)
            begins_leaf[node.greater.start_idx] = 1
    leaves = np.empty_like(begins_leaf)
    leaves[tree.indices] = np.cumsum(begins_leaf)
    return leaves
