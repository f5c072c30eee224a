"""Nearest-neighbour clustering.

Each object in turn joins the class of its nearest earlier object if that is closer than the
threshold, and otherwise starts a class. Which object is nearest does not depend on the threshold,
so one search serves every threshold.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...errors import TaxonomyError
from ...progress import Progress
from ...search.earlier import nearest_earlier
from ...space.partition import Partition
from ...space.space import Space
from ...text import tr

MOST_FOR_HAMMING = 100_000
_MOST_CHOSEN = 30  # classes, when the tool chooses the threshold


def nearest_neighbour(
    space: Space, threshold: float | None, limit: int | None, seed: int, progress: Progress
) -> Partition:
    """At most `limit` classes. With neither a threshold nor a limit, the data's own threshold."""
    if space.matrix is None and not space.has_means and len(space) > MOST_FOR_HAMMING:
        message = tr(
            "The Hamming distance can serve up to {most:,} distinct features here, and there are "
            "{count:,}. The Manhattan distance, with the fields as categories, has no limit."
        )
        raise TaxonomyError(message.format(most=MOST_FOR_HAMMING, count=len(space)))
    order = np.random.default_rng(seed).permutation(len(space))
    nearest, gaps = nearest_earlier(space, order, progress.part(0, 0.95))
    falling = np.sort(gaps)[::-1]
    if threshold is None and limit is None:
        threshold = _threshold_for(falling, _clearest_count(falling))
        message = tr("No distance was given, so the tool chose {distance:.10g}.")
        progress.info(message.format(distance=float(space.outward(threshold))))
    elif limit is not None and np.count_nonzero(gaps >= (threshold or 0)) > limit:
        asked, threshold = threshold, _threshold_for(falling, limit)
        message = tr("The distance was raised to {distance:.10g}, for at most {limit} classes.")
        note = progress.info if asked is None else progress.warn
        note(message.format(distance=float(space.outward(threshold)), limit=limit))
    labels = np.empty(len(space), dtype=np.int64)
    labels[order] = _classes(nearest, gaps, threshold or 0)
    return Partition(labels)


def _classes(nearest: Ints, gaps: Floats, threshold: float) -> Ints:
    starts = gaps >= threshold
    founders = np.where(starts, np.arange(len(gaps)), nearest)
    while not starts[founders].all():
        founders = founders[founders]
    return np.asarray((np.cumsum(starts) - 1)[founders])


def _threshold_for(falling: Floats, count: int) -> float:
    """Just above the longest gap that must be bridged to leave no more than `count` classes.

    The margin keeps gaps together that differ by rounding alone, as on a regular grid, and lets
    the figure in the log, which is rounded, give the same classes again.
    """
    if count >= len(falling):
        return 0.0
    return max(float(falling[count]) * (1 + 1e-8), float(np.finfo(float).tiny))


def _clearest_count(falling: Floats) -> int:
    """The number of classes that lasts over the widest range of thresholds, as a ratio."""
    gaps = falling[1 : min(_MOST_CHOSEN, len(falling) // 2) + 1]
    gaps = gaps[gaps > 0]
    return 1 if len(gaps) < 2 else int((gaps[:-1] / gaps[1:]).round(6).argmax()) + 2
