"""Straight lines between places, in two parts where the short way crosses the map's edge."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..progress import Progress
from ..table import Crs

LEAP_METRES = 1e6  # a projected map is wider than this wherever a line can leave it
HALVINGS = 36  # place a crossing to within a millimetre


def edge_lines(starts: Floats, ends: Floats, crs: Crs | None, progress: Progress) -> Array:
    """A shapely line for each pair of coordinates, or None where either is NaN."""
    lines = np.full(len(starts), None, dtype=object)
    known = np.flatnonzero(~np.isnan(starts[:, 0] + ends[:, 0]))
    segments = np.stack((starts[known], ends[known]), axis=1)
    lines[known] = shapely.linestrings(segments)
    if crs is not None:
        broken, crossings = _crossings(segments, crs, progress)
        parts = np.stack((segments[broken], crossings), axis=2)
        parts[:, 1] = parts[:, 1, ::-1].copy()
        lines[known[broken]] = shapely.multilinestrings(shapely.linestrings(parts))
    return lines


def _crossings(segments: Floats, crs: Crs, progress: Progress) -> tuple[Ints, Floats]:
    """The segments that leave the map, and where each leaves it and comes back.

    Only the projection knows where its edge is. So each long segment is halved on the globe, and
    the half that is longer on the map is kept: it stays long only if it leaps across.
    """
    in_degrees = crs.metres_per_unit is None
    leap = 180 if crs.metres_per_unit is None else LEAP_METRES / crs.metres_per_unit
    from_0_to_360 = in_degrees and segments[..., 0].max(initial=0) > 181
    rows = np.flatnonzero(_spans(segments[:, 0], segments[:, 1]) > leap)
    on_map = segments[rows]
    if len(rows) == 0:
        return rows, on_map
    on_globe = crs.to_lonlat(on_map.reshape(-1, 2)).reshape(-1, 2, 2).copy()
    on_globe[:, 1, 0] -= 360 * np.round((on_globe[:, 1, 0] - on_globe[:, 0, 0]) / 360)
    for _ in range(HALVINGS):
        progress(0)
        middle = on_globe.mean(axis=1)
        drawn = crs.from_lonlat(np.column_stack(((middle[:, 0] + 180) % 360 - 180, middle[:, 1])))
        if from_0_to_360:
            drawn[:, 0] %= 360
        moved = (_spans(on_map[:, 0], drawn) > _spans(drawn, on_map[:, 1])).astype(int)
        each = np.arange(len(rows))
        on_globe[each, moved], on_map[each, moved] = middle, drawn
        leaping = _spans(on_map[:, 0], on_map[:, 1]) > leap
        rows, on_globe, on_map = rows[leaping], on_globe[leaping], on_map[leaping]
        if len(rows) == 0:
            break
    return rows, on_map


def _spans(starts: Floats, ends: Floats) -> Floats:
    return np.asarray(np.abs(ends - starts).max(axis=1))
