"""Nearly the same function from fewer sources, since each is visited for every feature.

This is a reduced set expansion. Sources are kept by farthest point sampling, and their charges are
fitted by least squares to the whole function's values at all the sources. A wide potential needs
few of them. A narrow one needs nearly all, but then few are within reach of any feature.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...learning.examples import winners
from ...progress import Progress
from .charges import Potentials
from .training import FAINT_TRAINED

_SIZES = (160, 320, 640, 1280, 2560)  # the numbers of sources that are tried
_FEW_ENOUGH = 2000  # sources, which are quick as they are
_LEAST_SAVING = 3  # times fewer sources
_RIDGE = 1e-4  # keeps the charges small, or their sum would lose its digits
# What the new function may differ by, at the sources.
_MOST_GAP = 0.03  # RMS of the worst class's gap, as a share of the RMS of the highest sum
_MOST_CHANGED = 0.005  # of the sources, that go to another class
_MOST_LOST = 0.05  # of the sources that any one class wins, however rare it is
_BEST_FALL = 6  # times that the gap may be hoped to fall from one size to the next
_BLOCK_ROWS = 1000  # sources between checks for cancelling


def fewer_sources(
    sources: Floats, charges: Floats, kernel: str, alpha: float, progress: Progress
) -> tuple[Ints, Floats] | None:
    """The sources to keep and their charges, or None if that would change too much."""
    if len(sources) <= _FEW_ENOUGH:
        return None
    of_all = Potentials(sources, kernel, alpha)
    wanted = of_all.sums(sources, charges, FAINT_TRAINED, progress.part(0, 0.4))
    allowed = _MOST_GAP * _rms_of_largest(wanted)
    sizes = [size for size in _SIZES if _LEAST_SAVING * size <= len(sources)]
    spread_out = _farthest_first(sources, progress.part(0.4, 0.4))
    kept: list[int] = []
    for number, size in enumerate(sizes):
        part = progress.part(0.4, 1).step(number, len(sizes))
        kept += islice(spread_out, size - len(kept))
        potentials = Potentials(sources[kept], kernel, alpha)
        fitted = _least_squares(potentials, size, sources, wanted, part.part(0, 0.7))
        found = potentials.sums(sources, fitted, FAINT_TRAINED, part.part(0.7, 1))
        gap = _rms_of_largest(found - wanted)
        if gap <= allowed and _keeps_classes(winners(wanted), winners(found)):
            return np.array(kept), fitted
        if gap > allowed * _BEST_FALL ** (len(sizes) - 1 - number):
            break
    return None


def _farthest_first(points: Floats, progress: Progress) -> Iterator[int]:
    """The first point, and then always the one that is farthest from those given so far."""
    squares = np.full(len(points), np.inf)
    while True:
        progress(0)
        row = int(squares.argmax())
        yield row
        to_row = scipy.spatial.distance.cdist(points[row, None], points, "sqeuclidean")[0]
        np.minimum(squares, to_row, out=squares)


def _least_squares(
    potentials: Potentials, size: int, points: Floats, wanted: Floats, progress: Progress
) -> Floats:
    """The charges of `size` sources whose sums at the points come nearest to `wanted`."""
    normal = _RIDGE * np.eye(size)
    moments = np.zeros((size, wanted.shape[1]))
    for rows in blocks(len(points), _BLOCK_ROWS, progress):
        values = potentials.at(potentials.probes(points[rows]), slice(None))
        normal += values.T @ values
        moments += values.T @ wanted[rows]
    return np.asarray(np.linalg.solve(normal, moments))


def _rms_of_largest(values: Floats) -> float:
    return float(np.sqrt((values**2).max(axis=1).mean()))


def _keeps_classes(before: Ints, after: Ints) -> bool:
    changed = before != after
    lost = np.bincount(before, changed)
    keeps_each = (lost <= _MOST_LOST * np.bincount(before)).all()
    return bool(keeps_each and changed.mean() <= _MOST_CHANGED)
