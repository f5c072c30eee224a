"""Finds the cuts of a tree that give the largest value of KRAB's functional."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from .rooted_tree import Branches, log_shares

CANDIDATES = 2000  # edges that each stage adds, at least
CANDIDATES_A_CUT = 64
SWAP_WORK = 3 * 10**7  # candidates weighed in all swaps together
ONE_BY_ONE = 256  # cuts; later ones are added many at a time
TIE = 1e-10  # values of F this close are equal, so that rounding decides nothing


@dataclass(frozen=True)
class Functional:
    """F, as a formula of sums over the cut edges, of their number, and of ln h."""

    terms: Floats  # one row for each sum, and one column for each node
    formula: Callable[[Floats, int, Floats], Floats]
    balance: bool  # without it, h is taken as 1
    exhaustive: int  # up to this many ways to cut are all tried

    def __call__(self, sums: Floats, cuts: int, logs: Floats) -> Floats:
        """`logs` is Σ ln(share of the weight) over the classes."""
        return self.formula(sums, cuts, self.balance * (logs + (cuts + 1) * math.log(cuts + 1)))


class Search:
    """The best cuts for any class count. An answer never depends on what was asked before."""

    def __init__(self, branches: Branches, functional: Functional) -> None:
        self._whole = _Candidates(np.arange(len(branches)), branches, functional.terms, functional)
        self._greedy: Ints = np.empty(0, dtype=np.int64)  # in the order in which they were added
        self._stages: list[tuple[int, _Candidates]] = []  # each serves up to so many cuts

    def best(self, count: int, progress: Progress) -> Ints:
        """The `count` nodes to cut."""
        edges = len(self._whole.nodes) - 1
        if count in (0, edges):
            return np.arange(1, count + 1)
        if count < 32 and math.comb(edges, count) <= self._whole.functional.exhaustive:
            return self._whole.best_of_all(count)
        while len(self._greedy) < count:
            progress(0.5 * len(self._greedy) / count)
            self._add_greedily()
        pool = next(pool for most, pool in self._stages if count <= most)
        cuts = np.searchsorted(pool.nodes, self._greedy[:count])
        return pool.nodes[pool.swapped(cuts, progress.part(0.5, 1))]

    def value(self, cuts: Ints) -> float:
        return self._whole.value(cuts)

    def _add_greedily(self) -> None:
        made = len(self._greedy)
        if not self._stages or made == self._stages[-1][0]:
            self._stages.append((max(4 * made, 2), self._next_candidates()))
        most, pool = self._stages[-1]
        values, labels = pool.with_one_more(np.searchsorted(pool.nodes, self._greedy))
        if made < ONE_BY_ONE:
            added = np.array([_first_best(values)])
        else:
            added = _many_best(values, labels if pool.functional.balance else None, 4 * made)
            added = added[: min(made // 16, most - made)]
        self._greedy = np.append(self._greedy, pool.nodes[added])

    def _next_candidates(self) -> _Candidates:
        """The candidates so far, and the edges that would now be best as the next single cut."""
        whole, wanted = self._whole, max(CANDIDATES, CANDIDATES_A_CUT * len(self._greedy))
        if wanted >= len(whole.nodes) - 1 - len(self._greedy):
            return whole
        values = whole.with_one_more(self._greedy)[0]
        chosen = values >= np.partition(values, -wanted)[-wanted]
        chosen[self._stages[-1][1].nodes if self._stages else 0] = True
        nodes = np.flatnonzero(chosen)
        return _Candidates(
            nodes, whole.branches.among(nodes), whole.terms[:, nodes], whole.functional
        )


@dataclass(frozen=True)
class _Candidates:
    """Some of the tree's nodes, with the root. Cuts are positions among them."""

    nodes: Ints
    branches: Branches
    terms: Floats
    functional: Functional

    def value(self, cuts: Ints) -> float:
        logs = log_shares(self.branches.classes(cuts)[1]).sum(keepdims=True)
        return float(self.functional(self.terms[:, cuts].sum(axis=1), len(cuts), logs)[0])

    def with_one_more(self, cuts: Ints) -> tuple[Floats, Ints]:
        """For each candidate, F if it were cut too; and its class now."""
        logs, labels = self.branches.with_one_more(cuts)
        sums = self.terms + self.terms[:, cuts].sum(axis=1, keepdims=True)
        values = self.functional(sums, len(cuts) + 1, logs)
        values[0] = values[cuts] = -np.inf
        return values, labels

    def swapped(self, cuts: Ints, progress: Progress) -> Ints:
        """Moves one cut after another to its best place, the latest first, until none moves."""
        trials, settled = min(SWAP_WORK // len(self.nodes), 20 * len(cuts)), 0
        for trial in range(trials):
            progress(trial / trials)
            at = -1 - trial % len(cuts)
            values = self.with_one_more(np.delete(cuts, at))[0]
            if values.max() > values[cuts[at]] + 2 * TIE:
                cuts[at], settled = _first_best(values), 0
            settled += 1
            if settled == len(cuts):
                break
        return cuts

    def best_of_all(self, count: int) -> Ints:
        choices = chain.from_iterable(combinations(range(1, len(self.nodes)), count))
        cuts = np.fromiter(choices, dtype=np.int64).reshape(-1, count)
        heads = np.vstack((np.zeros(len(cuts), dtype=np.int64), cuts.T))
        ends, shares = self.branches.ends[heads], self.branches.shares[heads]
        for head in range(count, 0, -1):  # each class leaves the branches that hold it
            shares[:head] -= (ends[:head] > heads[head]) * shares[head]
        sums = self.terms[:, cuts.T].sum(axis=1)
        return np.asarray(
            cuts[_first_best(self.functional(sums, count, log_shares(shares).sum(axis=0)))]
        )


def _many_best(values: Floats, labels: Ints | None, among: int) -> Ints:
    """The best `among` positions, falling; with `labels`, only the first of each class.

    One cut changes what the others in its class would do to the evenness.
    """
    values, among = values.round(10), min(among, len(values))
    best = np.flatnonzero((values >= np.partition(values, -among)[-among]) & (values > -np.inf))
    best = best[np.argsort(-values[best], kind="stable")]
    return best if labels is None else best[np.sort(np.unique(labels[best], return_index=True)[1])]


def _first_best(values: Floats) -> int:
    return int(np.argmax(values >= values.max() - TIE))
