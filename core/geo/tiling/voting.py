"""Takes tendrils and ragged edges off patches, by letting the sites nearby vote on each class.

This is threshold dynamics (Merriman, Bence and Osher), which shortens borders, with a pull
towards the class that a site is most like.
"""

from __future__ import annotations

import numpy as np
import scipy

from ...arraytypes import Bools, Floats, Ints
from ...kd_tree import kd_tree
from ...progress import Progress
from .merging import Members

_ROUNDS = 8
_PULL = 0.5  # the share of the vote that a misfit as large as the traits' variance costs
_MOST_PULL = 0.35  # so no class holds a site with less than about a third of the vote


class Ballot:
    """The sites within `radius` of each site are its voters."""

    def __init__(self, sites: Floats, members: Members, class_means: Floats, radius: float) -> None:
        pairs = kd_tree(sites).query_pairs(radius, output_type="ndarray").astype(np.int32)
        ones = np.ones(len(pairs), dtype=np.float32)  # whole numbers, whose sums are exact
        upper = scipy.sparse.csr_matrix((ones, pairs.T), (len(sites), len(sites)))
        self._voters = upper + upper.T + scipy.sparse.identity(len(sites), np.float32, "csr")
        self._turnout = np.diff(self._voters.indptr)
        self._own = members.labels
        self._traits = members.means
        self._class_means = class_means

    def shares(self, rows: Ints, votes: Floats) -> Floats:
        """The mean of the `votes` around each of `rows`, where other sites vote 0."""
        of_all = np.zeros(len(self._own))
        of_all[rows] = votes
        return np.asarray(self._voters[rows] @ of_all / self._turnout[rows])

    def settled(self, labels: Ints, progress: Progress, fixed: Bools | None = None) -> Ints:
        """The classes after some rounds of voting, in which `fixed` sites keep theirs."""
        labels = labels.copy()
        rows = np.arange(len(labels), dtype=np.int64)
        for done in range(_ROUNDS):
            progress(done / _ROUNDS)
            if fixed is not None:
                rows = rows[~fixed[rows]]
            if len(rows) == 0:
                break
            elected = self._elected(rows, labels)
            changed = rows[elected != labels[rows]]
            labels[rows] = elected
            rows = np.flatnonzero(np.bincount(self._voters[changed].indices))
        return labels

    def _elected(self, rows: Ints, labels: Ints) -> Ints:
        size = len(labels)
        choices = scipy.sparse.csr_matrix((np.ones(size, np.float32), labels, np.arange(size + 1)))
        votes = self._voters[rows] @ choices
        votes.sort_indices()
        starts = votes.indptr[:-1]
        row_of = np.repeat(np.arange(len(rows), dtype=np.int64), np.diff(votes.indptr))
        sites = rows[row_of]
        classes = votes.indices
        misfits = np.zeros(len(sites))
        for traits, means in zip(self._traits.T, self._class_means.T, strict=True):
            misfits += (traits[sites] - means[classes]) ** 2
        misfits -= np.minimum.reduceat(misfits, starts)[row_of]
        # The traits never argue against the class that a site came with.
        misfits[classes == self._own[sites]] = 0
        scores = votes.data / self._turnout[sites] - np.minimum(_PULL * misfits, _MOST_PULL)
        best = np.flatnonzero(scores == np.maximum.reduceat(scores, starts)[row_of])
        return np.asarray(classes[best[np.diff(row_of[best], prepend=-1) > 0]], dtype=np.int64)
