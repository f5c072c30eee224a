"""The arithmetic of potential functions: potentials in blocks, and the two training rules."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...kd_tree import kd_tree
from ...learning.examples import TIE
from ...progress import Progress
from ...space.space import squared_lengths

_BLOCK = 192  # rows trained at once
# Sources are summed a tile at a time, so that their potentials stay in the cache. BLAS shares a
# product among threads from this many multiplications on, and a small one only loses by that.
_ONE_THREAD = 2**18
_LEAST_TILE = 64  # sources
_WIDE_TILE = 1024  # sources, where the axes or classes are too many for that
_REMEMBERED = 6000  # rows whose potentials are kept between passes, in 150 MB
_SETTLED = 1e-3  # training stops after a pass in which no charge moved by this much
_UNSEEN = 1e-10  # of a sum: a term so small is lost in the rounding of the others
_NEARLY_ALL = 0.8  # of the sources; picking out so many costs more than it saves
_FARTHEST = 1e100  # a coordinate whose square does not overflow
_LEAST_EXPONENT = -80  # exp of this does not underflow in single precision


class Potentials:
    """U(x, y) for fixed sources y, as one matrix product and one function of it.

    -|x - y|² = 2 x·y - |x|² - |y|², which is a *probe* (x, |x|², 1) times (2y, -1, -|y|²).
    """

    def __init__(self, sources: Floats, kernel: str, alpha: float) -> None:
        self._gaussian = kernel == "gaussian"
        self._root_alpha = np.sqrt(alpha)
        self._origin = np.median(sources, axis=0)  # far from it, the product would lose digits
        moved = (sources - self._origin) * self._root_alpha
        self._sources = np.column_stack((2 * moved, -np.ones(len(moved)), -squared_lengths(moved)))

    def probes(self, points: Floats) -> Floats:
        moved = np.clip((points - self._origin) * self._root_alpha, -_FARTHEST, _FARTHEST)
        return np.column_stack((moved, squared_lengths(moved), np.ones(len(moved))))

    def at(self, probes: Floats, sources: slice) -> Floats:
        """The potential of each of these sources at each probe."""
        return self._of_products(probes @ self._sources[sources].T)

    def sums(
        self, points: Floats, charges: Floats, faint: float, progress: Progress | None = None
    ) -> Floats:
        """Each column of charges' total potential at each point.

        The sums are good down to `faint`. Sources too far off to show in that are passed over.
        """
        probes = self.probes(points)
        sums = np.zeros((len(points), charges.shape[1]))
        # In the order of a KD-tree, the points of a block are close together.
        order = kd_tree(probes[:, :-2], _BLOCK // 4).indices
        for block in blocks(len(points), _BLOCK, progress):
            rows = order[block]
            near = self._within_reach(probes[rows], faint * _UNSEEN)
            sums[rows] = self._sums_of(probes[rows], self._sources[near], charges[near])
        return sums

    def _within_reach(self, probes: Floats, floor: float) -> slice | Ints:
        """The sources whose potential is above `floor` anywhere in a ball around the probes."""
        if not self._gaussian:
            return slice(None)
        moved = probes[:, :-2]
        centre = (moved.min(axis=0) + moved.max(axis=0)) / 2
        reach = np.sqrt(squared_lengths(moved - centre).max()) + np.sqrt(-np.log(floor))
        near = self._sources @ np.array([*centre, centre @ centre, 1]) >= -(reach**2)
        return slice(None) if near.mean() > _NEARLY_ALL else np.flatnonzero(near)

    def _sums_of(self, probes: Floats, sources: Floats, charges: Floats) -> Floats:
        sums = np.zeros((len(probes), charges.shape[1]))
        length = _ONE_THREAD // (len(probes) * max(probes.shape[1], charges.shape[1]))
        for tile in blocks(len(sources), length if length >= _LEAST_TILE else _WIDE_TILE):
            sums += self._of_products(probes @ sources[tile].T) @ charges[tile]
        return sums

    def _of_products(self, values: Floats) -> Floats:
        """Turns values of -alpha r² into potentials, in place."""
        if self._gaussian:
            # exp is several times faster in single precision, and where it does not underflow.
            np.clip(values, _LEAST_EXPONENT, 0, out=values)
            return np.asarray(np.exp(values, out=values, dtype=np.float32))
        np.abs(values, out=values)
        values += 1
        return np.asarray(np.reciprocal(values, out=values))


def train(
    potentials: Potentials,
    sources: Floats,
    wanted: Floats,
    damping: float | None,
    passes: int,
    progress: Progress,
) -> Iterator[Floats]:
    """Visits the sources in order, and after each pass gives the charges' mean over that pass.

    At a source, y is the `wanted` score and f the total potential so far.
    With `damping`, a visit adds (y - f) / damping to the source's charge. Without, it adds
    y = ±1 where f has the wrong sign. The mean is steady where classes overlap, while the
    charges themselves swing with the last few rows.
    """
    size = len(sources)
    probes = potentials.probes(sources)
    charges = np.zeros_like(wanted)
    totals = np.zeros_like(wanted)  # f at each source
    share_of_pass_left = (1 - np.arange(size) / size)[:, None]  # for which a step counts
    remembered: dict[int, Floats] = {}
    for number in range(passes):
        steps = np.zeros_like(wanted)
        for rows in blocks(size, _BLOCK):
            start, stop = rows.start, rows.stop
            progress((number + (start / size) ** 2) / passes)  # later blocks are wider
            block = remembered.get(start)
            if block is None:
                block = potentials.at(probes[rows], slice(stop))
                if stop <= _REMEMBERED:
                    remembered[start] = block
            totals[rows] += block[:, :start] @ steps[:start]
            within = block[:, start:]
            if damping is None:
                steps[rows] = _on_errors(within, 2 * wanted[rows] - 1, totals[rows])
            else:
                steps[rows] = _on_residuals(within, wanted[rows] - totals[rows], damping)
            if number + 1 < passes:
                totals[:stop] += (steps[rows].T @ block).T  # U is symmetric: half of it is enough
        settled = np.abs(steps).max() < _SETTLED
        yield charges + steps * share_of_pass_left
        charges += steps
        if settled:
            return


def _on_residuals(within: Floats, residuals: Floats, damping: float) -> Floats:
    # Each step depends linearly on those before it, so a block of them is a triangular system.
    system = within.copy()
    np.fill_diagonal(system, damping)
    return np.asarray(scipy.linalg.blas.dtrsm(1.0, system.T, residuals, lower=0, trans_a=1))


def _on_errors(within: Floats, signs: Floats, totals: Floats) -> Floats:
    """The perceptron's steps for a block. It skips from one wrongly signed row to the next."""
    totals = totals.copy()
    steps = np.zeros_like(totals)
    classes = totals.shape[1]
    row = 0
    while row < len(totals):
        wrong = signs[row:] * totals[row:] <= TIE
        first_wrong_cell = int(wrong.argmax())
        if not wrong.flat[first_wrong_cell]:
            break
        skipped = first_wrong_cell // classes
        row += skipped
        steps[row] = signs[row] * wrong[skipped]
        totals += within[row, :, None] * steps[row]
        row += 1
    return steps
