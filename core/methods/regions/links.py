"""Links the separate pieces of a layer across gaps, where the regions asked for need that."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import scipy

from ...arraytypes import Bools, Floats, Ints
from ...blocks import blocks
from ...count.size_limits import ROUNDING, Limits
from ...geo.pairs import pair_codes
from ...progress import Progress
from ...text import tr
from ...trees.spanning_tree import components
from .adjacency import Adjacency
from .room import counts_that_fit

TINY_PIECE = 0.1  # of a mean region's features: a smaller piece does not deserve a region
LINKS_A_NOTE = 20  # in one line of the log
MOST_LISTED = 1000  # links in the whole log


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
    totals = np.bincount(pieces, sizes).tolist()
    objects = np.bincount(pieces).tolist()
    piece_count = len(totals)
    least *= 1 - ROUNDING
    if piece_count == 1 or (piece_count <= count and min(totals) >= least):
        return np.empty((0, 2), dtype=np.int64)
    # Linking only until the counts agree would spend the regions on the remotest islets, and
    # leave the mainland whole.
    fewest_objects = TINY_PIECE * len(pieces) / count if piece_count > count else 0
    pairs = crossings()
    piece_pairs = pieces[pairs].tolist()
    joined = scipy.cluster.hierarchy.DisjointSet(range(piece_count))
    links = []

    def is_small(piece: int) -> bool:
        root = joined[piece]
        return bool(totals[root] < least or objects[root] < fewest_objects)

    def link(index: int) -> None:
        one, other = (joined[piece] for piece in piece_pairs[index])
        if joined.merge(one, other):
            root = joined[one]
            totals[root] = totals[one] + totals[other]
            objects[root] = objects[one] + objects[other]
            links.append(index)

    for index, (one, other) in enumerate(piece_pairs):
        if is_small(one) or is_small(other):
            link(index)
    for index in range(len(piece_pairs)):
        if joined.n_subsets > count:
            link(index)
    return pairs[links]


def links_to_fit(
    adjacency: Adjacency,
    links: Ints,
    sizes: Floats,
    limits: Sequence[Limits],
    count: int,
    bases: Bools | None,
    progress: Progress,
) -> Ints:
    """`links` and more, so that the pieces can be cut into `count` regions within the limits.

    An island with the load of one region and a half must share one with its neighbour.
    """
    while True:
        pieces = components(adjacency.pieces.max() + 1, adjacency.pieces[links])[adjacency.pieces]
        fewest, most = counts_that_fit(pieces, sizes, limits, bases)
        misfits = fewest > most
        if len(misfits) == 1 or (not misfits.any() and fewest.sum() <= count <= most.sum()):
            break
        ends = pieces[adjacency.crossings]
        wanted = ends[:, 0] != ends[:, 1]
        if misfits.any():
            wanted &= misfits[ends].any(axis=1)
        links = np.vstack((links, adjacency.crossings[wanted.argmax()]))
    if len(links) <= count or np.bincount(adjacency.pieces).max() > len(pieces) / 2:
        return links
    # A layer with no mainland, such as houses or street blocks, is now linked as a tree, which
    # has too few ways to be cut evenly. So each piece is linked to all that it faces.
    facing = adjacency.facing(progress)
    new = ~np.isin(pair_codes(facing, len(pieces)), pair_codes(links, len(pieces)))
    return np.vstack((facing[new & (pieces[facing[:, 0]] == pieces[facing[:, 1]])], links))


def report_links(pieces: Ints, links: Ints, name: Callable[[int], str], progress: Progress) -> None:
    count = int(pieces.max()) + 1
    left = int(components(count, pieces[links]).max()) + 1
    if left > 1:
        message = tr(
            "The layer is in {count} separate pieces, and no region spans two of them. To attach "
            "small pieces such as islands to their nearest neighbour, set a smallest class size "
            "(MIN_SIZE) above theirs."
        )
        progress.warn(message.format(count=left))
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
    for block in blocks(len(texts), LINKS_A_NOTE):
        some = "; ".join(texts[block])
        progress.info(tr("Linked across a gap: {links}.").format(links=some))
    if len(links) > len(listed):
        message = tr("{count} more links, across narrower gaps, are not listed.")
        progress.info(message.format(count=len(links) - len(listed)))
