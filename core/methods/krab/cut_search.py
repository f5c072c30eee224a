"""Finds the cuts of a tree that give the largest value of KRAB's functional F.

A small problem is solved exactly, by trying every set of cuts. A larger one gets a local maximum:
cuts are added greedily, and then each is moved to its best place, until none moves or the work
allowed for moves is spent (SWAP_WORK, MOST_TRIES_A_CUT). In a large tree both steps choose among
*candidates*, the edges that were best as a next single cut. These are picked afresh in *stages*,
as the number of cuts grows.

A cut is named by the node below its edge. Node 0 is the root, and cannot be cut.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from .functional import Functional
from .rooted_tree import Branches, log_shares

# These trade time against F. They were set by trial; tests/core/test_krab.py guards the result.
CANDIDATES = 2000  # edges that each stage adds, at least
CANDIDATES_A_CUT = 64  # or so many for each cut made, if that is more
STAGE_GROWTH = 4  # a stage ends when it has multiplied the number of cuts by this
ONE_BY_ONE = 256  # cuts; later ones are added in batches
CUTS_FOR_ONE_IN_A_BATCH = 16  # a batch adds one cut for so many that are made
SHORTLIST_A_CUT = 4  # candidates from which a batch is picked, for each cut made
SWAP_WORK = 3 * 10**7  # candidates rated in all moves together
MOST_TRIES_A_CUT = 20  # to move it
# Rating one set of c cuts takes c² steps. So with this many cuts or more, not every set is tried
# even if the sets are few, as they are when nearly every edge is cut.
EXHAUSTIVE_BELOW = 32

TIE_DECIMALS = 10
TIE = 10.0**-TIE_DECIMALS  # values of F this close are equal, so that rounding decides nothing


class CutSearch:
    """The best cuts for any class count.

    The greedy cuts are kept from call to call, since those for one count begin those for a larger
    one. That saves time only: an answer never depends on what was asked before.
    """

    def __init__(self, branches: Branches, functional: Functional) -> None:
        self._whole = _Candidates(np.arange(len(branches)), branches, functional)
        self._greedy: Ints = np.empty(0, dtype=np.int64)  # in the order in which they were added
        self._stages: list[_Stage] = []

    def best(self, count: int, progress: Progress) -> Ints:
        """The `count` nodes to cut."""
        edges = len(self._whole.nodes) - 1
        if count in (0, edges):
            return np.arange(1, count + 1)
        if (
            count < EXHAUSTIVE_BELOW
            and math.comb(edges, count) <= self._whole.functional.exhaustive
        ):
            return self._whole.best_of_all(count)
        while len(self._greedy) < count:
            progress(0.5 * len(self._greedy) / count)
            self._add_greedily()
        candidates = next(stage.candidates for stage in self._stages if count <= stage.most_cuts)
        cuts = candidates.positions_of(self._greedy[:count])
        return candidates.nodes[candidates.improved(cuts, progress.part(0.5, 1))]

    def _add_greedily(self) -> None:
        """Adds the cut that gives the largest F with those made so far, or a batch of the best."""
        made = len(self._greedy)
        if not self._stages or made == self._stages[-1].most_cuts:
            self._stages.append(_Stage(max(STAGE_GROWTH * made, 2), self._next_candidates()))
        stage = self._stages[-1]
        candidates = stage.candidates
        values, classes = candidates.with_one_more(candidates.positions_of(self._greedy))
        if made < ONE_BY_ONE:
            added = np.array([_first_best(values)])
        else:
            added = _best_first(values, SHORTLIST_A_CUT * made)
            if candidates.functional.balance:
                # One cut changes what the others in its class would do to the evenness.
                first_of_each_class = np.unique(classes[added], return_index=True)[1]
                added = added[np.sort(first_of_each_class)]
            added = added[: min(made // CUTS_FOR_ONE_IN_A_BATCH, stage.most_cuts - made)]
        self._greedy = np.append(self._greedy, candidates.nodes[added])

    def _next_candidates(self) -> _Candidates:
        """The candidates so far, and the edges that would now be best as the next single cut."""
        whole = self._whole
        wanted = max(CANDIDATES, CANDIDATES_A_CUT * len(self._greedy))
        uncut = len(whole.nodes) - 1 - len(self._greedy)
        if wanted >= uncut:
            return whole
        values, _ = whole.with_one_more(self._greedy)
        chosen = values >= np.partition(values, -wanted)[-wanted]
        chosen[0] = True  # the root
        if self._stages:
            chosen[self._stages[-1].candidates.nodes] = True
        nodes = np.flatnonzero(chosen)
        return _Candidates(nodes, whole.branches.among(nodes), whole.functional.among(nodes))


@dataclass(frozen=True)
class _Stage:
    most_cuts: int  # the candidates serve until there are so many
    candidates: _Candidates


@dataclass(frozen=True)
class _Candidates:
    """Some of the tree's nodes, rising from the root. Here, cuts are positions among them."""

    nodes: Ints
    branches: Branches
    functional: Functional

    def positions_of(self, nodes: Ints) -> Ints:
        return np.searchsorted(self.nodes, nodes)

    def with_one_more(self, cuts: Ints) -> tuple[Floats, Ints]:
        """For each candidate, F if it were cut too; and its class now."""
        log_share_sums, classes = self.branches.with_one_more(cuts)
        terms = self.functional.terms
        sums = terms + terms[:, cuts].sum(axis=1, keepdims=True)
        values = self.functional.of_sums(sums, len(cuts) + 1, log_share_sums)
        values[0] = -np.inf  # the root
        values[cuts] = -np.inf
        return values, classes

    def improved(self, cuts: Ints, progress: Progress) -> Ints:
        """Moves one cut after another to its best place, the latest first.

        It ends when none moves, or when the tries that the work cap allows are used up.
        """
        tries = min(SWAP_WORK // len(self.nodes), MOST_TRIES_A_CUT * len(cuts))
        settled = 0  # cuts in a row that are in their best place
        for turn in range(tries):
            progress(turn / tries)
            moving = -1 - turn % len(cuts)
            values, _ = self.with_one_more(np.delete(cuts, moving))
            # Twice, as the place that is chosen may be one TIE below the best.
            if values.max() > values[cuts[moving]] + 2 * TIE:
                cuts[moving] = _first_best(values)
                settled = 0
            settled += 1
            if settled == len(cuts):
                break
        return cuts

    def best_of_all(self, count: int) -> Ints:
        """Rates every set of `count` cuts at once."""
        choices = chain.from_iterable(combinations(range(1, len(self.nodes)), count))
        cut_sets = np.fromiter(choices, dtype=np.int64).reshape(-1, count)
        roots = np.zeros(len(cut_sets), dtype=np.int64)
        heads = np.vstack((roots, cut_sets.T))  # a row for each class, a column for each set
        ends = self.branches.ends[heads]
        shares = self.branches.shares[heads]
        for row in range(count, 0, -1):  # each class leaves the branches that hold it
            holds_it = ends[:row] > heads[row]
            shares[:row] -= np.where(holds_it, shares[row], 0.0)
        sums = self.functional.terms[:, cut_sets.T].sum(axis=1)
        values = self.functional.of_sums(sums, count, log_shares(shares).sum(axis=0))
        return np.asarray(cut_sets[_first_best(values)])


def _best_first(values: Floats, count: int) -> Ints:
    """The positions of the `count` largest values and their equals, falling; none that is -inf."""
    values = values.round(TIE_DECIMALS)
    count = min(count, len(values))
    best = np.flatnonzero((values >= np.partition(values, -count)[-count]) & (values > -np.inf))
    return best[np.argsort(-values[best], kind="stable")]


def _first_best(values: Floats) -> int:
    return int(np.argmax(values >= values.max() - TIE))
