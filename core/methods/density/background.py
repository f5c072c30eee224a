"""Finds an even background of scattered features, and the hot spots that stand out from it.

Plain HDBSCAN divides such a background into classes too, and gives each hot spot a wide halo of it.
But among points scattered at random, the volume that holds k others has a gamma distribution. That
tells which core distances the background reaches by chance, and only shorter ones make a class.

Sparse groups must not be taken for a background. A background is a plateau of density, is spread
every way rather than along lines, and is in one piece with the hot spots.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Bools, Floats
from ...count.no_groups import has_groups
from ...pointers import chain_ends
from ...progress import Progress
from ...search.neighbours import Neighbours
from ...space.partition import NO_CLASS, NOISE
from ...space.space import Space
from .groups import DenseGroups, Setting, row_weight
from .hierarchy import DensityTree, density_tree, find_cores
from .selection import Branches

_MOST_AXES = 3  # with more, the sparse rim of any cloud looks like a background
_FEWEST_OBJECTS = 50

# These were set by trial, on generated hot spots and the public FCPS and SIPU sets.
_CHANCE = 0.005  # the share of a background that counts as dense
_LEAST_SHARE = 0.07  # of the weight; a thinner background does little harm
_REFINEMENTS = 4
_LEAST_FLATNESS = 1.5
_CLEAR_FLATNESS = 5  # with less, it may be the flank of a broad group,
_CLEAR_CONTRAST = 2  # and the classes' core distances must be so many times shorter
_DIMENSION_SLACK = 0.35
_CONNECTED = 0.9  # of the background, and of the hot spots: the share that must be in one piece
_MOST_DENSE_BY_CHANCE = 0.03  # of the weight
_LEAST_DISORDER = 0.8  # random points have 1, and a lattice 0
_MOST_UNEVENNESS = 1.7  # random points have 1, or up to 1.5 with their edges; a bell has 2 to 3
_FEWEST_TO_SHOW_DENSITY = 100  # objects; among fewer, real groups may be no denser than chance
_SIZE_FACTOR = 0.5  # times the root of the dense rows


@dataclass(frozen=True)
class _Plateau:
    """The core distances that a background has."""

    shortest: float
    longest: float
    flatness: float  # its weight, over that in as wide a range of the next higher densities


def above_background(space: Space, progress: Progress) -> DenseGroups | None:
    """The classes that stand out from an even background. None if there is no background."""
    axes = space.points.shape[1] - (0 if space.surface is None else 1)
    if not space.has_means or axes > _MOST_AXES or len(space) < _FEWEST_OBJECTS:
        return None
    unit = row_weight(space)
    others = round(math.log(space.counts.sum())) + 1  # more rows have larger clumps by chance
    neighbours = (others + 1) * unit
    cores = find_cores(space, neighbours, progress.part(0, 0.5))
    distances = space.outward(cores.distances)
    plateau = _plateau(distances, space.weights, others, axes)
    if plateau is None:
        return None
    dense = distances < plateau.shortest
    if not _fills_space(cores.neighbours, ~dense, others, axes):
        return None
    tree = density_tree(space, cores, progress.part(0.5, 0.9))
    piece = _largest_piece(tree, plateau.longest)
    if not _lies_in(piece, distances <= plateau.longest, space.weights):
        return None
    dense_rows = space.weights[dense].sum() / unit
    size = max(round(_SIZE_FACTOR * math.sqrt(dense_rows)) * unit, neighbours)
    found = Branches.of(tree, size, floor=1 / plateau.shortest).selection(space.weights)
    in_classes = distances[found.labels != NO_CLASS]
    if len(in_classes) == 0:
        is_even = _unevenness(cores.neighbours, others, axes) <= _MOST_UNEVENNESS
        checking = progress.part(0.9, 1)
        is_believed = is_even and _is_random(space, cores.neighbours, dense, axes, checking)
    else:
        stand_out = _CLEAR_CONTRAST * np.median(in_classes) <= plateau.shortest
        # A dense group that stands apart from a wide one does not make that one a background.
        lie_within = _lies_in(piece, found.labels != NO_CLASS, space.weights)
        is_believed = lie_within and (stand_out or plateau.flatness >= _CLEAR_FLATNESS)
    if not is_believed:
        return None
    return DenseGroups(
        found.labels,
        columns={"MEMBERSHIP": found.strengths},
        classless=NOISE,
        setting=Setting(size, neighbours),
        above_background=True,
    )


def _is_random(
    space: Space, neighbours: Neighbours, dense: Bools, axes: int, progress: Progress
) -> bool:
    """Whether objects that are all background are one cloud, scattered as by chance.

    Evenly filled groups that nearly touch have nothing denser in them either.
    """
    if len(space) < _FEWEST_TO_SHOW_DENSITY:
        return False
    if np.average(dense, weights=space.weights) > _MOST_DENSE_BY_CHANCE:
        return False
    # Among random points, the empty volume around each is exponential: its deviation is its mean.
    volumes = (neighbours.apart[:, 0] / neighbours.apart[:, 0].mean()) ** axes
    if volumes.std() < _LEAST_DISORDER * volumes.mean():
        return False
    return has_groups(space, progress) is False


def _unevenness(neighbours: Neighbours, others: int, axes: int) -> float:
    """How much the density varies from place to place, as a multiple of what chance makes."""
    apart = np.maximum(neighbours.apart[:, :others], np.finfo(float).tiny)
    log_volumes = axes * np.log(apart[:, -1])
    variance_by_chance = scipy.special.polygamma(1, apart.shape[1])  # of a gamma variable's log
    return float(log_volumes.std() / math.sqrt(variance_by_chance))


def _plateau(cores: Floats, weights: Floats, others: int, axes: int) -> _Plateau | None:
    """Each of `cores` reaches so many `others`. The tail of a group thins out with no plateau."""
    low, middle, high = scipy.special.gammaincinv(others, [_CHANCE, 0.5, 1 - _CHANCE]) ** (1 / axes)
    order = np.argsort(cores, kind="stable")
    cores = cores[order]
    below = np.append(0, np.cumsum(weights[order]))
    total = below[-1]

    def weight_below(distance: float) -> float:
        return float(below[np.searchsorted(cores, distance)])

    def distance_at(weight: float) -> float:
        return float(cores[np.searchsorted(below[1:], weight)])

    # The search starts among the sparsest objects, and takes in all that chance makes as dense.
    usual = distance_at((1 - _LEAST_SHARE / 2) * total)
    for _ in range(_REFINEMENTS):
        usual = distance_at((weight_below(usual * low / middle) + total) / 2)
    shortest = usual * low / middle
    longest = usual * high / middle
    on_plateau = weight_below(longest) - weight_below(shortest)
    just_above = weight_below(shortest) - weight_below(shortest * low / high)
    if on_plateau < max(_LEAST_SHARE * total, _LEAST_FLATNESS * just_above):
        return None
    return _Plateau(shortest, longest, on_plateau / just_above if just_above else math.inf)


def _fills_space(neighbours: Neighbours, sparse: Bools, others: int, axes: int) -> bool:
    """By Levina and Bickel's estimate of dimension: how fast the neighbours' distances grow."""
    apart = neighbours.apart[sparse[neighbours.order], :others]
    apart = np.maximum(apart, np.finfo(float).tiny)
    growth = float((np.log(apart[:, -1:]) - np.log(apart[:, :-1])).mean())
    return growth * (axes - _DIMENSION_SLACK) <= 1


def _largest_piece(tree: DensityTree, distance: float) -> Bools:
    """The objects of the heaviest piece that steps no longer than `distance` connect."""
    within = tree.levels * distance >= 1
    nodes = np.arange(len(within), dtype=np.int64)
    tops = chain_ends(np.where(within[tree.parents], tree.parents, nodes))
    return np.asarray(tops[: tree.size] == np.where(within, tree.masses, 0).argmax())


def _lies_in(piece: Bools, objects: Bools, weights: Floats) -> bool:
    return bool(weights[objects & piece].sum() >= _CONNECTED * weights[objects].sum())
