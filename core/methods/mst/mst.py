"""Classes from the minimum spanning tree, by cutting its longest edges."""

from __future__ import annotations

import numpy as np

from ...progress import Progress
from ...space.partition import Family, Partition
from ...space.space import Space
from ...trees.spanning_tree import cut_tree, spanning_tree


def cut_longest(space: Space, progress: Progress) -> Family:
    pairs, lengths = spanning_tree(space, progress)

    def cut(clusters: int, progress: Progress) -> Partition:
        return cut_tree(space, pairs, lengths, np.arange(len(pairs)) >= len(space) - clusters)

    return Family(cut, "gaps", heights=lengths[::-1], cheap=True)


def cut_longer_than(space: Space, limit: float, progress: Progress) -> Partition:
    pairs, lengths = spanning_tree(space, progress)
    # On a grid whose spacing is the limit, rounding must not decide which edges stay.
    return cut_tree(space, pairs, lengths, lengths > limit * (1 + 1e-9))
