"""Neighbouring objects as a graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...arraytypes import Floats, Ints
from ...geo.pairs import unique_pairs
from ...space.scatter import squared_errors
from ...space.space import Space, class_means
from ...trees.spanning_tree import graph_of

NodeValues = tuple[list[float], float, float]  # a node's mean, weight and size


@dataclass(frozen=True)
class Graph:
    """A node is one object or a connected block of them."""

    means: Floats
    weights: Floats  # in the error
    sizes: Floats  # towards the least size
    pairs: Ints  # of neighbours

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def neighbours(self) -> list[list[int]]:
        matrix = graph_of(len(self), np.vstack((self.pairs, self.pairs[:, ::-1])))
        ends = matrix.indices.tolist()
        starts = matrix.indptr.tolist()
        return [ends[start:end] for start, end in pairwise(starts)]

    @cached_property
    def node_values(self) -> list[NodeValues]:
        """As plain lists, which a loop over single nodes reads much faster than arrays."""
        columns = self.means.tolist(), self.weights.tolist(), self.sizes.tolist()
        return list(zip(*columns, strict=True))

    def merged(self, blocks: Ints) -> Graph:
        """The graph with a node for each block. `blocks` labels the nodes from 0."""
        count = int(blocks.max()) + 1
        return Graph(
            class_means(self.means, self.weights, blocks, count),
            np.bincount(blocks, self.weights),
            np.bincount(blocks, self.sizes),
            unique_pairs(blocks[self.pairs], count),
        )

    def error(self, labels: Ints) -> float:
        """The weighted sum of squares of the nodes about their regions' centres."""
        centres = class_means(self.means, self.weights, labels, int(labels.max()) + 1)
        nodes = Space(self.means, self.weights, np.ones(len(self), dtype=np.int64))
        return float(squared_errors(nodes, labels, centres).sum())
