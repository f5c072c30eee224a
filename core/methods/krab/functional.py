"""KRAB's quality functional F, in its classic and robust forms. Higher is better.

For an edge of the tree, a is its length and b the length of the shortest other edge that touches
it. b/a is its spacing ratio (see krab.py). For K classes, F is made of:

    d       the distance between classes: the mean of a over the cut edges
    rho     the distance within classes: a typical a
    lambda  the mean spacing ratio of the cut edges: small where the density jumps
    h       evenness: K^K times the product of the classes' shares of the weight; 1 if all are equal

Arrays here go by node, and describe the edge above it. The root, node 0, has no such edge: its
entry is a filler, and is never cut.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from .background import Background
from .rooted_tree import RootedTree, log_shares

# The robust form's constants were set by trial on labelled data sets. docs/methods/krab.md names
# them, and `benchmarks/bench_trees.py quality` measures the agreement.
EVENNESS = 3 / 2  # the weight on ln h
SPACING_FLOOR = 1 / 4  # of the mean distance to the neighbours: the least b that is believed
MEDIAN_FLOOR = 1 / 10  # of the median edge, likewise

# Up to so many ways to cut, all are tried. Beyond that, the search is greedy.
CLASSIC_EXHAUSTIVE = 250_000
ROBUST_EXHAUSTIVE = 5000

# F from the terms summed over the cut edges, the number of cuts, and ln h.
Formula = Callable[[Floats, int, Floats], Floats]


@dataclass(frozen=True)
class Functional:
    """F needs only sums over the cut edges, and h. So one more cut is rated by one addition."""

    terms: Floats  # what an edge adds to the sums: a row for each sum, a column for each node
    formula: Formula
    spacing_ratios: Floats  # b/a
    balance: bool  # without it, h is taken as 1
    exhaustive: int  # up to this many ways to cut are all tried

    def of_sums(self, sums: Floats, cut_count: int, log_share_sums: Floats) -> Floats:
        """F for many sets of cuts: each has a column of `sums`, and Σ ln(share) of its classes."""
        if not self.balance:
            return self.formula(sums, cut_count, np.zeros_like(log_share_sums))
        classes = cut_count + 1
        return self.formula(sums, cut_count, log_share_sums + classes * math.log(classes))

    def of_cuts(self, cuts: Ints, shares: Floats) -> float:
        """F for one set of cuts, whose classes have these shares of the weight."""
        sums = self.terms[:, cuts].sum(axis=1)
        return float(self.of_sums(sums, len(cuts), log_shares(shares).sum(keepdims=True))[0])

    def among(self, nodes: Ints) -> Functional:
        """The same F, with only these nodes, numbered afresh."""
        return replace(self, terms=self.terms[:, nodes], spacing_ratios=self.spacing_ratios[nodes])


def classic_functional(tree: RootedTree, a: Floats, *, balance: bool) -> Functional:
    """F = ln(d·h / (rho·lambda)), where rho is the mean of a over the edges that are not cut."""
    ratios = _shortest_touching(a, tree.parents) / a
    edge_count = len(a) - 1
    total_length = a[1:].sum()
    shortest = a.min()

    def formula(sums: Floats, cut_count: int, log_h: Floats) -> Floats:
        cut_length, cut_ratios = sums  # their quotient is d / lambda: the cut count cancels
        kept_count = max(edge_count - cut_count, 1)
        rho = np.maximum((total_length - cut_length) / kept_count, shortest)  # even if all are cut
        return np.asarray(np.log(cut_length / rho) - np.log(cut_ratios) + log_h)

    return Functional(np.stack((a, ratios)), formula, ratios, balance, CLASSIC_EXHAUSTIVE)


def robust_functional(
    tree: RootedTree, a: Floats, background: Background, progress: Progress, *, balance: bool
) -> Functional:
    """F = ln(d·h^(EVENNESS / cuts) / (rho·lambda·s)), where rho is the median edge.

    Each site has a *link* to each of its nearest neighbours, and s is 1 + the links that a cut
    severs: few cross a real border, and many cross a chance gap inside a group. A link counts as
    its site's relative density, so that a sparse background ties nothing together. d, lambda and s
    are geometric means over the cuts, so that one huge gap does not hide what the others do.
    """
    progress(0)
    rho = float(np.median(a[1:]))
    # Without a floor under b, any edge beside a pair of near-copies would look like a border.
    floor = np.maximum(SPACING_FLOOR * _spacing(tree, background), MEDIAN_FLOOR * rho)
    ratios = np.maximum(_shortest_touching(a, tree.parents), floor) / a
    severed = tree.links_across(background.neighbours, background.densities, progress)
    merits = np.log(a / rho) - np.log(ratios) - np.log1p(severed)

    def formula(sums: Floats, cut_count: int, log_h: Floats) -> Floats:
        return np.asarray((sums[0] + EVENNESS * log_h) / cut_count)

    return Functional(merits[None], formula, ratios, balance, ROBUST_EXHAUSTIVE)


def _spacing(tree: RootedTree, background: Background) -> Floats:
    """The mean distance to the neighbours, at the denser end of each edge."""
    spacing = np.empty(len(tree.parents))
    spacing[tree.node_of] = background.spacings
    return np.asarray(np.minimum(spacing, spacing[tree.parents]))


def _shortest_touching(a: Floats, parents: Ints) -> Floats:
    """b for each edge. A lone edge has its own length."""
    size = len(a)
    # Each edge is listed twice: at its lower end, and then at its upper end.
    ends = np.append(np.arange(1, size), parents[1:])
    lengths = np.tile(a[1:], 2)
    shortest = np.full(size, np.inf)  # of the edges that meet at each node
    np.minimum.at(shortest, ends, lengths)
    # An edge that alone is the shortest at a node has the second shortest beside it.
    alone = lengths == shortest[ends]
    alone &= np.bincount(ends[alone], minlength=size)[ends] == 1
    second = np.full(size, np.inf)
    np.minimum.at(second, ends, np.where(alone, np.inf, lengths))
    at_each_end = np.where(alone, second[ends], shortest[ends]).reshape(2, -1)
    b = at_each_end.min(axis=0)
    return np.append(a[0], np.where(np.isinf(b), a[1:], b))
