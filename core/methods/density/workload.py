"""Refuses a search for neighbours that would take hours."""

from __future__ import annotations

import numpy as np

from ...arraytypes import Ints
from ...errors import TaxonomyError
from ...search.vicinity import Vicinity
from ...text import tr

MOST_LISTED = 3e9  # neighbours of all objects together: about a quarter of an hour
_PROBES = 32  # objects whose neighbours are counted


def refuse_long_lists(vicinity: Vicinity, objects: Ints, needed: int) -> None:
    """Each of `objects` is to list its neighbours until it has `needed` of them."""
    if len(objects) * needed <= MOST_LISTED:
        return
    everything = np.arange(len(vicinity.space), dtype=np.int64)
    probes = objects[:: len(objects) // _PROBES + 1]
    found = [np.isfinite(vicinity.table(one, everything)).sum() for one in probes[:, None]]
    if len(objects) * np.minimum(found, needed).mean() > MOST_LISTED:
        message = tr(
            "Finding about {needed:,} neighbours for each of {count:,} features would take too "
            "long. Set MIN_NEIGHBOURS much lower; MIN_SIZE can stay as it is."
        )
        raise TaxonomyError(message.format(needed=needed, count=len(objects)))
