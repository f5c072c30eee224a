"""Parts the centres of fuzzy c-means that have run together.

With many axes the optimum often has several centres in one place. Rounding would then decide
between their classes, and leave some empty. So each is moved a hair towards its own sector of their
members, by too little to change the objective.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...effort import Effort
from ...kd_tree import kd_tree
from ...progress import Progress
from ...search.centres import nearest_centres
from ...space.space import Space, squared_lengths
from ...text import tr
from ...trees.spanning_tree import components
from ..kmeans.kmeans import kmeans

_TOGETHER = 1e-3  # centres nearer than this share of their classes' width coincide
_NUDGE = 1e-6  # of the members' mean distance: how far a centre is moved
_SECTOR_EFFORT = Effort(share=0.1)  # any fair division of the members will do


def parted_centres(space: Space, centres: Floats, seed: int, progress: Progress) -> Floats:
    widest_class = np.ptp(space.points, axis=0).sum()  # none can be wider
    pairs = kd_tree(centres).query_pairs(_TOGETHER * widest_class, output_type="ndarray")
    if len(pairs) == 0:
        return centres
    labels = nearest_centres(space.points, centres)
    places = components(len(centres), _coinciding(pairs, space.points, labels, centres))
    parted = centres.copy()
    for place in np.flatnonzero(np.bincount(places) > 1):
        message = tr(
            "Some class centres coincide, so features belong to those classes equally and the "
            "borders between them say little. This comes of many fields and a high fuzziness: "
            "lower it, say to 1.3."
        )
        progress.warn(message)
        here = places == place
        members = space.points[here[labels]]
        parted[here] = _nudged(space, centres[here], members, seed, progress)
    return parted


def _coinciding(pairs: Ints, points: Floats, labels: Ints, centres: Floats) -> Ints:
    """The pairs of centres that are close beside the root mean square width of their classes."""
    squares = squared_lengths(points - centres.take(labels, axis=0))
    pair_squares = np.bincount(labels, squares, len(centres))[pairs].sum(axis=1)
    pair_sizes = np.bincount(labels, minlength=len(centres))[pairs].sum(axis=1)
    squared_gaps = squared_lengths(centres[pairs[:, 0]] - centres[pairs[:, 1]])
    return np.asarray(pairs[squared_gaps * pair_sizes < _TOGETHER**2 * pair_squares])


def _nudged(
    space: Space, centres: Floats, members: Floats, seed: int, progress: Progress
) -> Floats:
    """The sectors are k-means classes of the directions in which the members lie."""
    middle = centres.mean(axis=0)
    offsets = members - middle
    lengths = np.sqrt(squared_lengths(offsets))
    directions = np.unique(offsets[lengths > 0] / lengths[lengths > 0, None], axis=0)
    if len(directions) < len(centres):
        return centres
    sphere = Space.of(directions)
    sectors = kmeans(sphere, len(centres), effort=_SECTOR_EFFORT, seed=seed, progress=progress)
    headings = sphere.centres(sectors.labels, sectors.count)
    headings /= np.sqrt(squared_lengths(headings))[:, None] + 1e-300
    return space.settle(middle + _NUDGE * lengths.mean() * headings)
