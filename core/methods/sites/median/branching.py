"""Branch and bound on the sites: it proves a limit, and points a search to better solutions."""

from __future__ import annotations

import heapq
import itertools
import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from ....arraytypes import Floats, Ints
from ..problem import PROVEN_GAP
from ..work import Work
from .relaxation import Branch, Relaxation

# A branch is split after so many rounds in a row that each close less than this share of its gap.
_LEAST_PROGRESS = 0.03
_ROOT_PATIENCE = 5
_BRANCH_PATIENCE = 1
_SEARCH_SHARE = 0.35  # of the work, at most, goes on improving the sites that the bound suggests
_MOST_WAITING_CELLS = 2**23  # features and sites in all the branches that wait, for memory
_LARGEST_EXACT = 2**40  # sums of whole numbers up to this are far more exact than 1


class Search(Protocol):
    """What keeps the best solution so far."""

    total: float

    def improve(self, sites: Ints) -> None:
        """Looks for a better solution, starting from these sites."""

    def settle(self, sites: Ints) -> float:
        """Tries exactly these sites, and gives a proven limit on their total."""


def proven_bound(
    relaxation: Relaxation, root: Branch, search: Search, work: Work, until: float = 1.0
) -> float:
    """No solution has a smaller total than this. It is `search.total` if that is the least.

    It stops when the share `until` of the work is used.
    """
    return _Tree(relaxation, search, work, until).explore(root)


def _has_whole_totals(costs: Floats) -> bool:
    """Whether every total is a whole number, so that a bound may be rounded up."""
    return bool(costs.max() * max(costs.shape) < _LARGEST_EXACT and (costs == np.rint(costs)).all())


class _Tree:
    def __init__(self, relaxation: Relaxation, search: Search, work: Work, until: float) -> None:
        self._relaxation = relaxation
        self._search = search
        self._work = work
        self._until = until
        self._whole = _has_whole_totals(relaxation.costs)
        self._started_at = work.spent
        self._searched = 0.0  # ticks
        self._tried: set[bytes] = set()

    @property
    def _cutoff(self) -> float:
        """A branch whose bound is above this holds nothing better than the best so far."""
        total = self._search.total
        if self._whole:
            return total - 1 + min(PROVEN_GAP * total + PROVEN_GAP, 0.5)
        return total * (1 - PROVEN_GAP)

    def explore(self, root: Branch) -> float:
        """Always takes the branch with the least bound, which is then the bound of the whole."""
        numbers = itertools.count()
        waiting = [(0.0, next(numbers), root)]
        settled = math.inf  # the least bound of the sets of sites that were tried one by one
        most_waiting = _MOST_WAITING_CELLS // sum(self._relaxation.costs.shape)
        patience = _ROOT_PATIENCE
        while waiting and waiting[0][0] <= self._cutoff and self._search.total > 0:
            is_root = patience == _ROOT_PATIENCE
            if not is_root and (self._work.used >= self._until or len(waiting) > most_waiting):
                break
            inherited, _, branch = heapq.heappop(waiting)
            branch = self._tightened(branch, patience)
            patience = _BRANCH_PATIENCE
            bound = max(inherited, branch.bound)
            if bound > self._cutoff:
                continue
            if branch.forced.all():
                settled = min(settled, max(bound, self._search.settle(branch.sites)))
                continue
            for half in self._halves(branch):
                heapq.heappush(waiting, (bound, next(numbers), half))
        bound = min(settled, waiting[0][0]) if waiting else settled
        if bound > self._cutoff:
            return self._search.total
        return float(math.ceil(bound * (1 - PROVEN_GAP))) if self._whole else bound

    def _tightened(self, branch: Branch, patience: int) -> Branch:
        """The branch with its bound raised until it stalls, and without the sites ruled out."""
        slow_rounds = 0
        before = -math.inf
        while slow_rounds < patience:
            branch = self._relaxation.raised(branch, self._search.total, self._work)
            if branch.bound > self._cutoff:
                break
            self._try_suggested_sites(branch)
            if branch.bound > self._cutoff:
                break
            branch = self._relaxation.narrowed(branch, self._cutoff)
            if branch.forced.all() or self._work.used >= self._until:
                break
            is_slow = branch.bound - before < _LEAST_PROGRESS * (self._search.total - branch.bound)
            slow_rounds = slow_rounds + 1 if is_slow else 0
            before = branch.bound
        return branch

    def _try_suggested_sites(self, branch: Branch) -> None:
        if self._searched > _SEARCH_SHARE * (self._work.spent - self._started_at):
            return
        for scores in (-branch.openness, branch.worths):
            sites = np.sort(branch.sites[branch.best(scores, self._relaxation.count)])
            if sites.tobytes() not in self._tried:
                self._tried.add(sites.tobytes())
                before = self._work.spent
                self._search.improve(sites)
                self._searched += self._work.spent - before
                return

    def _halves(self, branch: Branch) -> list[Branch]:
        """The branch with and without the site about which the relaxation is least sure."""
        doubts = np.where(branch.forced, np.inf, np.abs(branch.openness - 0.5))
        is_split = np.arange(len(doubts)) == doubts.argmin()
        branch = branch.restarted()
        halves = [replace(branch, forced=branch.forced | is_split), branch.only(~is_split)]
        count = self._relaxation.count
        return [
            half for half in halves if np.count_nonzero(half.forced) <= count <= len(half.sites)
        ]
