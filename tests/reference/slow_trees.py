"""Slow, obvious versions of the spanning tree and of KRAB's functionals."""

import math
from itertools import combinations

import numpy as np


def kruskal(distances):
    """The tree of a full table of distances, as (length, first, second), shortest first."""
    firsts, seconds = np.triu_indices(len(distances), 1)
    labels, edges = np.arange(len(distances)), []
    for at in np.argsort(distances[firsts, seconds], kind="stable"):
        first, second = firsts[at], seconds[at]
        if labels[first] != labels[second]:
            labels[labels == labels[second]] = labels[first]
            edges.append((distances[first, second], first, second))
    return edges


def prim_lengths(distances):
    """The lengths of the tree's edges, rising. All minimum trees have the same ones."""
    gaps, outside, lengths = distances[0].copy(), np.arange(len(distances)) > 0, []
    while outside.any():
        nearest = np.where(outside, gaps, np.inf).argmin()
        lengths.append(gaps[nearest])
        outside[nearest] = False
        gaps = np.minimum(gaps, distances[nearest])
    return np.sort(lengths)


class SlowKrab:
    """KRAB as docs/methods/krab.md defines it, for distinct objects."""

    def __init__(self, distances, weights=None, robust=False, balance=True):
        self.size, self.edges = len(distances), kruskal(distances)
        self.weights = np.ones(self.size) if weights is None else weights
        self.robust, self.balance = robust, balance
        self.a = np.array([length for length, _, _ in self.edges])
        self.b = np.array([self._shortest_touching(edge) for edge in self.edges])
        if robust:
            near = np.argsort(distances, axis=1)[:, 1 : 1 + min(10, math.isqrt(self.size))]
            spacing = np.take_along_axis(distances, near, axis=1).mean(axis=1)
            denser = np.array([min(spacing[i], spacing[j]) for _, i, j in self.edges])
            self.b = np.maximum(self.b, np.maximum(denser / 4, np.median(self.a) / 10))
            sides = [self.labels([edge]) for edge in range(len(self.edges))]
            density = np.minimum(1, np.quantile(spacing, 2 / 3) / spacing) ** 2
            crossing = [(side[near] != side[:, None]).sum(axis=1) for side in sides]
            self.s = 1 + np.array(crossing) @ density
            ordinary = np.minimum(self.weights, np.median(self.weights))
            self.weights = self.weights - ordinary + ordinary * np.maximum(density, 1 / 8)

    def _shortest_touching(self, edge):
        touching = [e[0] for e in self.edges if e is not edge and set(e[1:]) & set(edge[1:])]
        return min(touching, default=edge[0])

    def labels(self, cuts):
        labels = np.arange(self.size)
        for at, (_, first, second) in enumerate(self.edges):
            if at not in cuts:
                labels[labels == labels[second]] = labels[first]
        return np.unique(labels, return_inverse=True)[1]

    def value(self, cuts):
        cuts = list(cuts)
        shares = np.bincount(self.labels(cuts), self.weights) / self.weights.sum()
        h = np.prod(len(shares) * shares) if self.balance else 1
        a, jumps = self.a[cuts], (self.b / self.a)[cuts]
        if not self.robust:
            return math.log(a.mean() * h / (np.delete(self.a, cuts).mean() * jumps.mean()))
        d, jump, s = (np.prod(x * 1.0) ** (1 / len(cuts)) for x in (a, jumps, self.s[cuts]))
        return math.log(d * h ** (3 / 2 / len(cuts)) / (np.median(self.a) * jump * s))

    def best(self, clusters):
        return max(combinations(range(len(self.edges)), clusters - 1), key=self.value)

    def cuts_of(self, labels):
        return [at for at, (_, i, j) in enumerate(self.edges) if labels[i] != labels[j]]
