"""Polygons that lie in piles, as the buffers of a town's addresses do.

There the pairs that overlap grow with the square of the layer, and most of them say nothing new
about what hangs together. So within a pile a polygon keeps only its nearest neighbours.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import shapely

from ..arraytypes import Array, Bools, Ints
from ..blocks import blocks
from ..kd_tree import kd_tree
from ..progress import Progress
from .pairs import pair_codes, unique_pairs
from .triangulation import delaunay_links

_CROWDED = 64  # boxes that the mean polygon's box meets, from which piles are looked for
_SAMPLE = 300  # polygons that tell
_NEAREST = 24  # a polygon that overlaps all of so many nearest others is in a pile
_JOGGLE = 1e-6  # of a polygon's width; it settles which of many copies are the nearest
_PAIRS_A_BLOCK = 100_000  # between two progress reports
_SHAPES_A_QUERY = 200  # each of which may meet thousands


def piles(
    tree: shapely.STRtree, overlap: Callable[[Ints], Bools], progress: Progress
) -> tuple[Bools, Ints, Bools]:
    """Which of the tree's polygons are in piles, the near pairs of those, and which overlap."""
    polygons = tree.geometries
    size = len(polygons)
    sample = polygons[:: size // _SAMPLE + 1]
    if tree.query(sample).shape[1] <= _CROWDED * len(sample):
        return np.zeros(size, dtype=bool), np.empty((0, 2), dtype=np.int64), np.empty(0, dtype=bool)
    centres = shapely.get_coordinates(shapely.centroid(polygons))
    joggle = _JOGGLE * np.sqrt(shapely.area(polygons))[:, None]
    joggled = centres + joggle * np.random.default_rng(0).uniform(-1, 1, centres.shape)
    index = kd_tree(joggled)
    around = np.vstack(
        [
            index.query(joggled[block], _NEAREST + 1)[1]  # and itself
            for block in blocks(size, _PAIRS_A_BLOCK // _NEAREST, progress.part(0, 0.1))
        ]
    )
    nearest = np.column_stack((np.repeat(np.arange(size), _NEAREST + 1), around.ravel()))
    # The triangulation leads from a stack of copies to the next, which the nearest never do.
    links = delaunay_links(centres, False, progress.part(0.1, 0.1))
    pairs = unique_pairs(np.vstack((nearest, links)), size)
    overlapping = np.concatenate(
        [overlap(pairs[b]) for b in blocks(len(pairs), _PAIRS_A_BLOCK, progress.part(0.1, 1))]
    )
    missed = np.isin(pair_codes(nearest, size), pair_codes(pairs[~overlapping], size))
    piled = np.asarray(~missed.reshape(around.shape).any(axis=1))
    within = piled[pairs].all(axis=1)
    return piled, pairs[within], overlapping[within]


def across_pieces(boxes: Array, pieces: Ints, progress: Progress) -> Iterator[Ints]:
    """Blocks of the pairs of boxes that meet and are in different pieces.

    Two pieces differ in some bit of their numbers, so no pair within a piece is ever made.
    """
    numbers = np.unique(pieces, return_inverse=True)[1]
    bits = int(numbers.max(initial=0)).bit_length()
    for bit in range(bits):
        is_set = numbers & (1 << bit) > 0
        these = np.flatnonzero(is_set)
        others = np.flatnonzero(~is_set)
        tree = shapely.STRtree(boxes[others])
        for block in blocks(len(these), _SHAPES_A_QUERY, progress.step(bit, bits)):
            first, second = tree.query(boxes[these[block]])
            pairs = np.column_stack((these[block][first], others[second]))
            lower_bits = numbers[pairs] % (1 << bit)  # if they differ, the pair has had its turn
            yield pairs[lower_bits[:, 0] == lower_bits[:, 1]]
