"""Two ways to find which classes merge next, from one row of distances at a time."""

from __future__ import annotations

import numpy as np

from ...progress import Progress
from ...trees.dendrogram import Dendrogram
from .lance_williams import OpenClasses

_LOOKS_A_CHECK = 256  # rows between checks for a cancel


def closest_first(classes: OpenClasses, progress: Progress) -> Dendrogram:
    """Merges strictly in order, for linkages whose distances depend on that order."""
    size = classes.count
    pairs = np.empty((size - 1, 2), dtype=np.int64)
    distances = np.empty(size - 1)
    # No class has a neighbour nearer than its bound. Only the least bound is ever made exact.
    bounds = np.zeros(size)
    step = 0
    looks = 0
    while classes.count > 1:
        looks += 1
        if looks % _LOOKS_A_CHECK == 0:
            progress(min(looks / size, 1) / 4 + _share_done(classes.count, size) * 3 / 4)
        slot = int(bounds.argmin())
        row = classes.row(slot)
        nearest = int(row.argmin())
        if row[nearest] > bounds[slot]:
            bounds[slot] = row[nearest]
            continue
        pairs[step] = (classes.heads[slot], classes.heads[nearest])
        distances[step] = row[nearest]
        step += 1
        classes.merge(slot, nearest)
        row = classes.row(slot)
        np.minimum(bounds, row, out=bounds)
        bounds[slot] = row.min()
        bounds[nearest] = np.inf
        slots = classes.close_up()
        if slots is not None:
            bounds = bounds[slots]
    return Dendrogram(pairs, classes.heights(distances))


def along_chain(classes: OpenClasses, progress: Progress) -> Dendrogram:
    """Follows nearest neighbours to a mutual pair, merges it, and goes on from there.

    That gives the same tree wherever a union is never nearer to a third class than both its
    parts were. As the work stays in one place, few merged classes exist at a time.
    """
    size = classes.count
    pairs = np.empty((size - 1, 2), dtype=np.int64)
    distances = np.empty(size - 1)
    formed_at = [0.0] * size
    chain: dict[int, float] = {}  # slot: its distance from the one before
    tip = 0  # the slot at the end of the chain, which is not yet in `chain`
    link = np.inf  # its distance from the one before
    step = 0
    looks = 0
    while classes.count > 1:
        looks += 1
        if looks % _LOOKS_A_CHECK == 0:
            progress(_share_done(classes.count, size))
        row = classes.row(tip)
        nearest = int(row.argmin())
        if row[nearest] < link and nearest not in chain:
            chain[tip] = link
            tip = nearest
            link = row[nearest]
            continue
        before = chain.popitem()[0]
        kept = classes.heads[before]
        absorbed = classes.heads[tip]
        pairs[step] = (kept, absorbed)
        # Rounding must not put a merge below one that it builds on.
        formed_at[kept] = max(link, formed_at[kept], formed_at[absorbed])
        distances[step] = formed_at[kept]
        step += 1
        classes.merge(before, tip)
        tip, link = chain.popitem() if chain else (before, np.inf)
        slots = classes.close_up()
        if slots is not None:
            tip, *moved = np.searchsorted(slots, [tip, *chain]).tolist()
            chain = dict(zip(moved, chain.values(), strict=True))
    return Dendrogram.by_height(pairs, classes.heights(distances))


def _share_done(count: int, size: int) -> float:
    return 1 - (count / size) ** 2
