"""Links the separate pieces of a layer across gaps, where the regions asked for need that."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...count.size_limits import ROUNDING
from ...progress import Progress
from ...text import tr

CRUMB = 0.1  # of a mean region's features: a smaller piece does not deserve a region
LINKS_A_NOTE, MOST_LISTED = 20, 1000


def links_for(
    pieces: Ints,
    sizes: Floats,
    count: int,
    least: float,
    crossings: Callable[[], Ints],
) -> Ints:
    """Pairs of objects that leave no more than `count` pieces, and none smaller than `least`.

    `crossings` gives pairs in different pieces, the narrowest gap first.
    """
    totals, held = np.bincount(pieces, sizes).tolist(), np.bincount(pieces).tolist()
    left, least = len(totals), least * (1 - ROUNDING)
    if left == 1 or (left <= count and min(totals) >= least):
        return np.empty((0, 2), dtype=np.int64)
    # Linking only until the counts agree would spend the regions on the remotest islets, and
    # leave the mainland whole.
    crumb = CRUMB * len(pieces) / count if left > count else 0
    pairs, joined, links = crossings(), scipy.cluster.hierarchy.DisjointSet(range(left)), []
    for small_only in (True, False):
        for index, ends in enumerate(pieces[pairs].tolist()):
            one, other = joined[ends[0]], joined[ends[1]]
            small = min(totals[one], totals[other]) < least or min(held[one], held[other]) < crumb
            if one != other and (small if small_only else joined.n_subsets > count):
                joined.merge(one, other)
                totals[one] = totals[other] = totals[one] + totals[other]
                held[one] = held[other] = held[one] + held[other]
                links.append(index)
    return pairs[links]


def report_links(pieces: Ints, links: Ints, name: Callable[[int], str], progress: Progress) -> None:
    count = int(pieces.max()) + 1
    if count - len(links) > 1:
        message = tr(
            "The layer is in {count} separate pieces, and no region spans two of them. To attach "
            "small pieces such as islands to their nearest neighbour, set a smallest class size "
            "(MIN_SIZE) above theirs."
        )
        progress.warn(message.format(count=count - len(links)))
    if len(links) == 0:
        return
    message = tr(
        "Separate pieces were linked to their nearest neighbour, and each link counts as a "
        "shared border. Pieces: {count}. Links across gaps: {links}."
    )
    progress.warn(message.format(count=count, links=len(links)))
    if count > len(pieces) / 2 and count > LINKS_A_NOTE:
        progress.warn(
            tr(
                "Most of the polygons touch no other, so the gaps decide the regions more than the "
                "fields do. Raise the snapping tolerance (SNAP), or run the tool on the centroids."
            )
        )
    listed = links[::-1][:MOST_LISTED].tolist()
    texts = [tr("{one} to {other}").format(one=name(a), other=name(b)) for a, b in listed]
    for start in range(0, len(texts), LINKS_A_NOTE):
        some = "; ".join(texts[start : start + LINKS_A_NOTE])
        progress.info(tr("Linked across a gap: {links}.").format(links=some))
    if len(links) > len(listed):
        message = tr("{count} more links, across narrower gaps, are not listed.")
        progress.info(message.format(count=len(links) - len(listed)))
