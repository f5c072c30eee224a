"""Fits the lines of a network to the globe, which is round and has no edge."""

from __future__ import annotations

import numpy as np

from ....arraytypes import Floats
from ....geo.ground import Ground
from ....table import Crs
from ...distinct import distinct
from ...space import squared_lengths
from .noding import Lines
from .ragged import runs

_STEP_METRES = 1000  # a straight step this long runs 2 cm under the ground
_SAME_PLACE_DECIMALS = 3  # of a metre


def in_steps(
    lines: Lines, xy: Floats, places: Floats, ground: Ground, crs: Crs | None
) -> tuple[Lines, Floats]:
    """The lines with more nodes along their long segments, and the places of all nodes.

    A straight segment of 100 km would pass 200 m under a house beside it. Copies of a segment share
    their new nodes, and lines that cross do not.
    """
    segments = lines.segments
    ends = np.stack((lines.nodes[segments], lines.nodes[segments + 1]))
    is_long = squared_lengths(places[ends[1]] - places[ends[0]]) > _STEP_METRES**2
    if not is_long.any():
        return lines, places
    segments = segments[is_long]
    ends = ends[:, is_long]
    codes = ends.min(axis=0).astype(np.int64) * len(xy) + ends.max(axis=0)
    codes, original_of = np.unique(codes, return_inverse=True)
    lower, upper = np.divmod(codes, len(xy))
    lengths = np.sqrt(squared_lengths(places[upper] - places[lower]))
    counts = (lengths // _STEP_METRES).astype(np.int64)
    original, step = runs(counts)
    shares = ((step + 1) / (counts[original] + 1))[:, None]
    tails = lower[original]
    heads = upper[original]
    added = ground.places(xy[tails] + shares * (xy[heads] - xy[tails]), crs)
    # A segment that jumps across the map's edge takes the short way, not the one that is drawn.
    straight = places[tails] + shares * (places[heads] - places[tails])
    is_near = squared_lengths(added - straight) < lengths[original] ** 2
    jumps = (np.bincount(original, ~is_near) > 0)[original]
    added[jumps] = straight[jumps]

    copy, step = runs(counts[original_of])
    original = original_of[copy]
    step = np.where((ends[0] < ends[1])[copy], step, counts[original] - 1 - step)
    new_nodes = len(places) + (np.cumsum(counts) - counts)[original] + step
    after = segments[copy]
    nodes = np.insert(lines.nodes, after + 1, new_nodes)
    line_of = np.insert(lines.line_of, after + 1, lines.line_of[after])
    return Lines(nodes, line_of), np.vstack((places, added))


def joined_across_the_edge(lines: Lines, places: Floats) -> Lines:
    """Ends at 180° east and 180° west are one node."""
    ends = lines.end_nodes
    same = distinct(list(places[ends].round(_SAME_PLACE_DECIMALS).T + 0.0))  # no negative zeros
    node_of = np.arange(len(places), dtype=np.int64)
    node_of[ends] = ends[same.rows][same.of_row]
    return Lines.of(node_of[lines.nodes], lines.line_of)
