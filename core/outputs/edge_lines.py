"""Lines between places. A straight one has two parts where it crosses the map's edge."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats, Ints
from ..geo.mending import LARGE_METRES, mended
from ..geo.sheet import Sheet, metres_per_unit
from ..progress import Progress
from ..space.space import Space
from ..table import Crs


def link_lines(space: Space, pairs: Ints, xy: Floats, crs: Crs | None, progress: Progress) -> Array:
    """A line for each pair of objects, which stand at `xy`, drawn as the space measures it."""
    first, second = pairs.T
    lines = None if space.measure is None else space.measure.links(first, second, progress)
    return edge_lines(xy[first], xy[second], crs) if lines is None else lines


def edge_lines(starts: Floats, ends: Floats, crs: Crs | None) -> Array:
    """A shapely line for each pair of coordinates, or None where either is NaN."""
    lines = np.full(len(starts), None, dtype=object)
    known = np.flatnonzero(~np.isnan(starts[:, 0] + ends[:, 0]))
    lines[known] = shapely.linestrings(np.stack((starts[known], ends[known]), axis=1))
    if crs is None:
        return lines
    lengths = np.linalg.norm(ends - starts, axis=1) * metres_per_unit(crs)
    rows = np.flatnonzero(lengths > LARGE_METRES)
    sheet = Sheet.of(crs, np.vstack((starts, ends))) if len(rows) else None
    if sheet is None:
        return lines
    if sheet.inner_cuts:  # a line may then cross several cuts
        return mended(lines, crs)
    crossing, leaves, returns = sheet.crossings(starts[rows], ends[rows])
    rows = rows[crossing]
    before = np.stack((starts[rows], leaves), axis=1)
    after = np.stack((returns, ends[rows]), axis=1)
    lines[rows] = shapely.multilinestrings(shapely.linestrings(np.stack((before, after), axis=1)))
    return lines
