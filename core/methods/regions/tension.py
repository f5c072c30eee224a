"""The tension of a border: what it adds to the error, so that the search keeps borders short.

The search's points have unit spread and a mean weight of 1, so n of them in one region have an
error of n.
"""

from __future__ import annotations

import math

import numpy as np

from ...arraytypes import Floats
from ...count.size_limits import Limits
from ...progress import Progress
from .search.graph import Graph
from .search.merging import MergePlan, ward_regions

# Set by trial; the comparisons in docs/methods/ guard them.
POINT_TENSION = 0.2  # of each pair of neighbouring points, in regions of alike fields
BORDER_SHARE = 0.7  # what the borders of compact territories cost, beside their sum of squares


def border_tensions(graph: Graph, lengths: Floats, count: int, progress: Progress) -> Floats:
    """For each pair of neighbours, in proportion to the length of their border.

    Plain merging tells how large a sum of squares to expect, whatever the layer's shape.
    """
    count = min(count, len(graph))
    plan = MergePlan(count, Limits(0, math.inf, counted=False))
    error = graph.error(ward_regions(graph, plan, np.random.default_rng(0), progress))
    parted_share = math.sqrt(count / len(graph))  # of the pairs, by round classes in the plane
    return np.asarray(BORDER_SHARE * error / parted_share * lengths / (lengths.sum() or 1.0))
