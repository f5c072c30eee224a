"""Groups known rows into clumps of any size, by Ward's method or by the gaps between them."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..search.point_index import nearest_saved
from ..space.space import Space, class_means, squared_lengths
from ..trees.spanning_tree import components
from .examples import FOLDS, Examples, commonest_classes

_MOST_LEAVES = 2000  # the tree takes the square of this in time and memory
_STEP = 1.2  # between the numbers of clumps that are tried
# These were set by trial; `benchmarks/bench_validation.py` shows what a change does.
_FEWEST_CLUMPS = 12  # fewer are kinds of features rather than places where they were sampled
_FEWEST_IN_A_CLUMP = 3  # leaves, on average; pairs come about by chance
_WINDOW = 1.4  # merges are compared at this many times more and fewer clumps
_CLEAR_RISE = 1.5  # times the usual rise in the height of merges over that window
_FEWEST_ON_AN_ISLAND = 4  # leaves, on average; scattered ones give two
_PURE = 0.92  # the share of the rows that have their clump's class, where clumps are parcels
NEARLY_ALL = 0.8  # of a class or of the rows, allowing for stray points and labels
_STRAY_REACH = 2  # times the distance to its clump's centre, that a stray may be from its own


class ClumpTree:
    """Ward's tree over groups of rows. Of very many groups, the later ones join the nearest leaf.

    The rows must be in random order.
    """

    def __init__(self, points: Floats, groups: Ints, progress: Progress) -> None:
        firsts = np.unique(groups, return_index=True)[1]
        centres = _centres(points, groups)
        leaves = centres[np.argsort(firsts, kind="stable")[:_MOST_LEAVES]]
        self._points = points
        self._groups = groups
        self._size = len(leaves)
        self._leaf_of_row = nearest_saved(Space.of(centres), leaves, progress)[0][groups]
        self._distances = scipy.spatial.distance.pdist(leaves)

    @cached_property
    def _merges(self) -> Floats:
        return np.asarray(scipy.cluster.hierarchy.linkage(self._distances, "ward"))

    @cached_property
    def _links(self) -> Floats:
        return np.asarray(scipy.cluster.hierarchy.linkage(self._distances, "single"))

    @property
    def usual_step(self) -> float:
        """The median edge of the minimum spanning tree."""
        return float(np.median(self._links[:, 2]))

    def islands(self, reach: float) -> Ints | None:
        """Clumps of any size or shape, whose rows are joined by steps of up to `reach`.

        None if that leaves the rows scattered, or nearly all in one.
        """
        labels = scipy.cluster.hierarchy.fcluster(self._links, reach, "distance")
        islands = np.unique(labels[self._leaf_of_row], return_inverse=True)[1]
        sizes = np.bincount(islands)
        scattered = _FEWEST_ON_AN_ISLAND * len(sizes) > self._size
        return None if scattered or sizes.max() > NEARLY_ALL * len(islands) else islands

    def counts(self) -> list[int]:
        """Numbers of clumps that are worth trying, from many to few."""
        steps = np.arange(np.log(self._size / FOLDS) / np.log(_STEP))
        return sorted({round(FOLDS * _STEP**step) for step in steps.tolist()}, reverse=True)

    def cut(self, count: int) -> Ints:
        """The clump of each row."""
        made = self._size - count
        children = self._merges[:made, :2].astype(np.int64).ravel()
        parents = self._size + np.arange(made).repeat(2)
        labels = components(self._size + made, np.column_stack((children, parents)))
        return np.unique(labels[self._leaf_of_row], return_inverse=True)[1]

    def natural(self, examples: Examples) -> Ints | None:
        """The clump of each row, if there are many clear ones."""
        count = self._natural_count()
        if count is None:
            return None
        if examples.numeric:
            return self.cut(count)
        return _with_strays_returned(self.cut(count), self._groups, self._points, examples.targets)

    def _natural_count(self) -> int | None:
        """The number of clumps at which merging suddenly gets dearer, if there is one."""
        counts = np.arange(_FEWEST_CLUMPS, self._size // _FEWEST_IN_A_CLUMP + 1)
        if len(counts) == 0:
            return None
        heights = self._merges[::-1, 2]  # entry k - 1 leaves k clumps
        fewer = heights[(counts / _WINDOW).astype(np.int64) - 1]
        more = heights[(counts * _WINDOW).astype(np.int64) - 1]
        rises = np.divide(fewer, more, out=np.ones(len(counts)), where=more > 0).round(6)
        best = int(rises.argmax())
        if rises[best] < _CLEAR_RISE * np.median(rises):
            return None
        # Within that window, the cut goes where the heights leap most.
        window = np.arange(int(counts[best] / _WINDOW), int(counts[best] * _WINDOW))
        leaps = (heights[window - 2] / heights[window]).round(6)
        return int(window[leaps.argmax()]) - 1


def are_parcels(clumps: Ints, examples: Examples) -> bool:
    """Parcels have one class each, and clumps of samples from a changing landscape do not."""
    if examples.numeric:
        return True
    at_home = commonest_classes(clumps, examples.targets)[clumps] == examples.targets
    return bool(at_home.mean() >= _PURE)


def lone_classes(clumps: Ints, examples: Examples) -> list[int]:
    """The classes of several rows that make up one clump, and have next to none in any other."""
    if examples.numeric:
        return []
    classes = commonest_classes(clumps, examples.targets)
    own = np.bincount(clumps, examples.targets == classes[clumps])
    whole = np.maximum(np.bincount(examples.targets)[classes], np.bincount(clumps))
    return sorted(classes[(own > 1) & (own > NEARLY_ALL * whole)].tolist())


def _with_strays_returned(clumps: Ints, groups: Ints, points: Floats, targets: Ints) -> Ints:
    """Moves each group of rows to the nearest clump of its own class, if that is nearly as near.

    Where two parcels overlap, a cut gives some points of each to the other, and those would vouch
    for their own parcel.
    """
    firsts = np.unique(groups, return_index=True)[1]
    places = _centres(points, groups)
    classes = commonest_classes(groups, targets)
    centres = _centres(points, clumps)
    clump_classes = commonest_classes(clumps, targets)
    chosen = clumps[firsts]
    reach = _STRAY_REACH * np.sqrt(squared_lengths(places - centres[chosen]))
    for label in np.unique(clump_classes):
        own = np.flatnonzero(classes == label)
        offered = np.flatnonzero(clump_classes == label)
        if len(own):
            found, gaps = nearest_saved(Space.of(places[own]), centres[offered], Progress())
            near = gaps <= reach[own]
            chosen[own[near]] = offered[found[near]]
    return np.unique(chosen[groups], return_inverse=True)[1]


def _centres(points: Floats, groups: Ints) -> Floats:
    return class_means(points, np.ones(len(groups)), groups, int(groups.max()) + 1)
