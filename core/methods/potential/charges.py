"""The arithmetic of potential functions: potentials in blocks, and the two training rules."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from ...arraytypes import Floats
from ...blocks import blocks
from ...learning.examples import TIE
from ...progress import Progress
from ...space.space import squared_lengths

_BLOCK = 192  # rows trained at once
_TILE = 256  # sources at once: with a block of rows, their potentials stay in the cache
_REMEMBERED = 6000  # rows whose potentials are kept between passes, in 150 MB
_SETTLED = 1e-3  # training stops after a pass in which no charge moved by this much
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

    def at(self, probes: Floats, start: int, stop: int) -> Floats:
        """The potential of each of the sources start:stop at each probe."""
        values = probes @ self._sources[start:stop].T  # -alpha r^2
        if self._gaussian:
            # exp is several times faster in single precision, and where it does not underflow.
            single = np.clip(values, _LEAST_EXPONENT, 0, out=values).astype(np.float32)
            values[:] = np.exp(single, out=single)
            return np.asarray(values)
        # 1 / (1 + alpha r^2), in place.
        np.abs(values, out=values)
        values += 1
        return np.asarray(np.reciprocal(values, out=values))

    def sums(self, points: Floats, charges: Floats) -> Floats:
        """Each column of charges' total potential at each point."""
        probes = self.probes(points)
        sums = np.zeros((len(points), charges.shape[1]))
        for rows in blocks(len(points), _BLOCK):
            for tile in blocks(len(charges), _TILE):
                sums[rows] += self.at(probes[rows], tile.start, tile.stop) @ charges[tile]
        return sums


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
                block = potentials.at(probes[rows], 0, stop)
                if stop <= _REMEMBERED:
                    remembered[start] = block
            totals[rows] += block[:, :start] @ steps[:start]
            within = block[:, start:]
            if damping is None:
                steps[rows] = _on_errors(within, 2 * wanted[rows] - 1, totals[rows])
            else:
                steps[rows] = _on_residuals(within, wanted[rows] - totals[rows], damping)
            totals[:stop] += block.T @ steps[rows]  # U is symmetric, so half of it is enough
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
