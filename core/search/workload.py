"""Refuses a search for every object's nearest neighbours that would take hours.

Among many unrelated fields nothing rules out far objects, and nearly every pair is measured.
"""

from __future__ import annotations

import numpy as np

from ..errors import TaxonomyError
from ..progress import Progress
from ..space.space import Space
from ..text import tr
from .cells import Cells

# Work is objects² x axes. With 30 axes, 100,000 objects take a core about 20 seconds.
MOST_WORK = 1.2e14  # about two hours of one core
_SLOWER_METRICS = 4  # times as long do the other distances take, at the least
_FEWEST_AXES = 15  # with fewer, a large layer lets a search rule out far more than a sample shows
_SAMPLE = 30_000  # objects
_PROBES = 32  # cells
_HOPELESS_SHARE = 0.5  # of the pairs


def refuse_hours_of_pairs(space: Space, progress: Progress) -> None:
    if space.measure is not None:  # each kind of distance has its own limit
        return
    size, axes = space.points.shape
    work = float(size) ** 2 * axes * (1 if space.power == 2 else _SLOWER_METRICS)
    if work <= MOST_WORK:
        return
    if space.has_means:
        if axes < _FEWEST_AXES:
            return
        share = _share_measured(space, progress.part(0, 0))
        if share < _HOPELESS_SHARE or share * work <= MOST_WORK:
            return
    message = tr(
        "On these fields, the method must compare nearly every pair of the {count:,} distinct "
        "features, which would take hours. Use k-means, or fewer fields. Or classify a sample, "
        "save the model and apply it to the rest."
    )
    raise TaxonomyError(message.format(count=size))


def _share_measured(space: Space, progress: Progress) -> float:
    """In a sample: the share of the objects that a search for one's nearest cannot rule out."""
    generator = np.random.default_rng(0)
    points = space.points[generator.permutation(len(space))[:_SAMPLE]]
    cells = Cells(points, space.power, progress)
    gaps = cells.gaps()
    shares = []
    for cell, members in enumerate(cells.members[:_PROBES]):
        distances = space.cross(points[members[:1]], points)[0]
        to_nearest = np.sort(distances)[1]  # the first is to itself
        shares.append(cells.sizes[gaps[cell] <= to_nearest].sum() / len(points))
    return round(float(np.mean(shares)), 2)  # last bits must decide nothing
