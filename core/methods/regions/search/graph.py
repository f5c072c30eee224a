"""Neighbouring objects as a graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol, TypeVar

import numpy as np
import scipy

from ....arraytypes import Array, Bools, Floats, Ints
from ....geo.pairs import pair_codes, unique_pairs
from ....space.scatter import squared_errors
from ....space.space import Space, class_means
from ....trees.spanning_tree import graph_of

NodeValues = tuple[list[float], float, list[float]]  # a node's mean, weight and sizes
Entry = TypeVar("Entry", covariant=True)


# Plain Python values are much faster than arrays to read one by one. In a larger graph than this
# they are made each time that they are read, since they take 500 bytes a node.
_LISTED_UP_TO = 20_000


class ByNode(Protocol[Entry]):
    def __getitem__(self, node: int, /) -> Entry: ...


class _Rows:
    """The rows of a sparse matrix. A memoryview is quicker to slice than an array."""

    def __init__(self, entries: Array, starts: Ints) -> None:
        self._entries = entries.data
        self._starts = starts.data

    def __getitem__(self, node: int) -> list[Any]:
        return self._entries[self._starts[node] : self._starts[node + 1]].tolist()


@dataclass(frozen=True)
class _Values:
    means: Floats
    weights: Floats
    sizes: Floats

    def __getitem__(self, node: int) -> NodeValues:
        return self.means[node].tolist(), self.weights.item(node), self.sizes[node].tolist()


@dataclass(frozen=True)
class Graph:
    """A node is one object or a connected block of them."""

    means: Floats
    weights: Floats  # in the error
    sizes: Floats  # a column for each quantity that has limits
    pairs: Ints  # of neighbours
    tensions: Floats | None = None  # what each pair adds to the error if a border parts it
    bases: Bools | None = None  # nodes of which each region holds exactly one

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def neighbours(self) -> ByNode[list[int]]:
        entries = (np.ones(len(self.pairs), dtype=bool), tuple(self.pairs.T.astype(np.int32)))
        one_way = scipy.sparse.csr_array(entries, shape=(len(self), len(self)))
        matrix = one_way + one_way.T
        return _rows_of(matrix.indices, matrix.indptr)

    @cached_property
    def neighbour_tensions(self) -> ByNode[list[float]]:
        """In the order of `neighbours`."""
        ends = np.vstack((self.pairs, self.pairs[:, ::-1])).T.astype(np.int32)
        tensions = np.tile(self._given_tensions, 2)
        matrix = scipy.sparse.csr_array((tensions, tuple(ends)), shape=(len(self), len(self)))
        return _rows_of(matrix.data, matrix.indptr)

    @cached_property
    def node_tensions(self) -> Floats:
        """The sum over all of each node's pairs."""
        return _sums(self.pairs.ravel(), np.repeat(self._given_tensions, 2), len(self))

    @property
    def _given_tensions(self) -> Floats:
        return np.zeros(len(self.pairs)) if self.tensions is None else self.tensions

    @cached_property
    def node_values(self) -> ByNode[NodeValues]:
        means, weights, sizes = self.means, self.weights, self.sizes
        if len(self) <= _LISTED_UP_TO:
            return list(zip(means.tolist(), weights.tolist(), sizes.tolist(), strict=True))
        return _Values(means, weights, sizes)

    def totals(self, labels: Ints) -> Floats:
        """The sizes of the regions: a row for each."""
        return np.column_stack([np.bincount(labels, sizes) for sizes in self.sizes.T])

    def merged(self, blocks: Ints) -> Graph:
        """The graph with a node for each block. `blocks` labels the nodes from 0."""
        count = int(blocks.max()) + 1
        ends = blocks[self.pairs]
        pairs = unique_pairs(ends, count)
        tensions = None
        if self.tensions is not None:
            across = ends[:, 0] != ends[:, 1]
            pair_of = np.searchsorted(pair_codes(pairs, count), pair_codes(ends[across], count))
            tensions = _sums(pair_of, self.tensions[across], len(pairs))
        return Graph(
            class_means(self.means, self.weights, blocks, count),
            _sums(blocks, self.weights, count),
            self.totals(blocks),
            pairs,
            tensions,
            None if self.bases is None else np.bincount(blocks, self.bases) > 0,
        )

    def part(self, kept: Bools) -> Graph:
        """The graph of some of the nodes."""
        inside = kept[self.pairs].all(axis=1)
        new_numbers = np.cumsum(kept, dtype=np.int64) - 1
        return Graph(
            self.means[kept],
            self.weights[kept],
            self.sizes[kept],
            new_numbers[self.pairs[inside]],
            None if self.tensions is None else self.tensions[inside],
            None if self.bases is None else self.bases[kept],
        )

    def parted(self, labels: Ints) -> Bools:
        """The pairs that have a border between them."""
        return np.asarray(labels[self.pairs[:, 0]] != labels[self.pairs[:, 1]])

    def nearest(self, sources: Ints) -> Ints:
        """For each node, the source that is the fewest steps away; below 0 if none is in reach."""
        found = scipy.sparse.csgraph.dijkstra(
            graph_of(len(self), self.pairs),
            directed=False,
            indices=sources,
            return_predecessors=True,
            min_only=True,
        )
        return np.asarray(found[2], dtype=np.int64)

    def error(self, labels: Ints) -> float:
        """The weighted sum of squares about the regions' centres, plus the borders' tension."""
        centres = class_means(self.means, self.weights, labels, int(labels.max()) + 1)
        nodes = Space(self.means, self.weights, np.ones(len(self), dtype=np.int64))
        error = float(squared_errors(nodes, labels, centres).sum())
        if self.tensions is not None:
            error += float(self.tensions[self.parted(labels)].sum())
        return error


def _rows_of(entries: Array, starts: Ints) -> ByNode[list[Any]]:
    if len(starts) <= _LISTED_UP_TO:
        listed = entries.tolist()
        return [listed[start:end] for start, end in pairwise(starts.tolist())]
    return _Rows(entries, starts)


def _sums(labels: Ints, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(labels, values, count), dtype=float)
