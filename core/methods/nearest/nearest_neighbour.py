"""Nearest-neighbour clustering.

Each object in turn joins the class of its nearest earlier object if that is closer than the
threshold, and otherwise starts a class. Which object is nearest does not depend on the threshold,
so one search serves every threshold.
"""

from __future__ import annotations

import numpy as np

from ...arraytypes import Floats, Ints
from ...errors import TaxonomyError
from ...pointers import chain_ends
from ...progress import Progress
from ...search.earlier import nearest_earlier
from ...space.partition import Partition
from ...space.space import Space
from ...text import tr

MOST_FOR_HAMMING = 100_000  # objects; no tree serves that distance, so every pair is measured
_MOST_CHOSEN = 30  # classes, when the tool chooses the threshold
_MARGIN = 1e-8  # of a gap: how far above it a threshold is set


def nearest_neighbour(
    space: Space, *, threshold: float | None, limit: int | None, seed: int, progress: Progress
) -> Partition:
    """At most `limit` classes. With neither a threshold nor a limit, the data's own threshold."""
    if space.measure is None and not space.has_means and len(space) > MOST_FOR_HAMMING:
        message = tr(
            "The Hamming distance can serve up to {most:,} distinct features here, and there are "
            "{count:,}. The Manhattan distance, with the fields as categories, has no limit."
        )
        raise TaxonomyError(message.format(most=MOST_FOR_HAMMING, count=len(space)))
    order = np.random.default_rng(seed).permutation(len(space))
    nearest, gaps = nearest_earlier(space, order, progress.part(0, 0.95))
    # Each gap that reaches the threshold starts a class. The first object's gap is infinite.
    longest_first = np.sort(gaps)[::-1]
    if threshold is None and limit is None:
        threshold = _threshold_for(longest_first, _clearest_count(longest_first))
        message = tr("No distance was given, so the tool chose {distance:.10g}.")
        progress.info(message.format(distance=float(space.outward(threshold))))
    elif limit is not None and np.count_nonzero(gaps >= (threshold or 0)) > limit:
        # It is a warning only if it overrules a distance that the user gave.
        note = progress.info if threshold is None else progress.warn
        threshold = _threshold_for(longest_first, limit)
        message = tr("The distance was raised to {distance:.10g}, for at most {limit} classes.")
        note(message.format(distance=float(space.outward(threshold)), limit=limit))
    labels = np.empty(len(space), dtype=np.int64)
    labels[order] = _classes(nearest, gaps, threshold or 0)
    return Partition(labels)


def _classes(nearest: Ints, gaps: Floats, threshold: float) -> Ints:
    starts = gaps >= threshold
    first_members = chain_ends(np.where(starts, np.arange(len(gaps)), nearest))
    class_numbers = np.cumsum(starts) - 1
    return np.asarray(class_numbers[first_members])


def _threshold_for(longest_first: Floats, count: int) -> float:
    """Just above the longest gap that must be bridged to leave no more than `count` classes.

    The margin keeps gaps together that differ by rounding alone, as on a regular grid, and lets
    the figure in the log, which is rounded, give the same classes again.
    """
    if count >= len(longest_first):
        return 0.0
    return max(float(longest_first[count]) * (1 + _MARGIN), float(np.finfo(float).tiny))


def _clearest_count(longest_first: Floats) -> int:
    """The number of classes that lasts over the widest range of thresholds, as a ratio."""
    gaps = longest_first[1 : min(_MOST_CHOSEN, len(longest_first) // 2) + 1]
    gaps = gaps[gaps > 0]
    if len(gaps) < 2:
        return 1
    ratios = (gaps[:-1] / gaps[1:]).round(6)  # so that rounding does not settle a tie
    return int(ratios.argmax()) + 2  # a threshold between the first two gaps gives two classes
