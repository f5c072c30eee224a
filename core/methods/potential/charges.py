"""The arithmetic of potential functions: potentials in blocks, and the two training rules."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from ...arraytypes import Floats
from ...learning.examples import TIE
from ...progress import Progress
from ...space.space import squared_lengths

_BLOCK = 192  # rows trained at once
_TILE = 256  # sources at once: with a block of rows, their potentials stay in the cache
_REMEMBERED = 6000  # rows whose potentials are kept between passes, in 150 MB
_SETTLED = 1e-3


class Potentials:
    """U(x, y) for fixed sources y, as one matrix product and one function of it."""

    def __init__(self, sources: Floats, kernel: str, alpha: float) -> None:
        self._gaussian, self._root = kernel == "gaussian", np.sqrt(alpha)
        self._origin = np.median(sources, axis=0)  # far from it, the product would lose digits
        moved = (sources - self._origin) * self._root
        self._sources = np.column_stack((2 * moved, -np.ones(len(moved)), -squared_lengths(moved)))

    def probes(self, points: Floats) -> Floats:
        moved = np.clip((points - self._origin) * self._root, -1e100, 1e100)
        return np.column_stack((moved, squared_lengths(moved), np.ones(len(moved))))

    def at(self, probes: Floats, start: int, stop: int) -> Floats:
        """The potential of each of the sources start:stop at each probe."""
        values = probes @ self._sources[start:stop].T  # -alpha r^2
        if self._gaussian:
            # exp is several times faster in single precision, and where it does not underflow.
            single = np.clip(values, -80, 0, out=values).astype(np.float32)
            values[:] = np.exp(single, out=single)
            return np.asarray(values)
        np.abs(values, out=values)
        values += 1
        return np.asarray(np.reciprocal(values, out=values))

    def sums(self, points: Floats, charges: Floats) -> Floats:
        """Each column of charges' total potential at each point."""
        probes, sums = self.probes(points), np.zeros((len(points), charges.shape[1]))
        for row in range(0, len(points), _BLOCK):
            rows = slice(row, row + _BLOCK)
            for start in range(0, len(charges), _TILE):
                stop = start + _TILE
                sums[rows] += self.at(probes[rows], start, stop) @ charges[start:stop]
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

    With `damping`, a visit adds (y - f) / damping to the source's charge. Without, it adds
    y = ±1 where f has the wrong sign. The mean is steady where classes overlap, while the
    charges themselves swing with the last few rows.
    """
    size, probes = len(sources), potentials.probes(sources)
    charges, f = np.zeros_like(wanted), np.zeros_like(wanted)
    lasting = (1 - np.arange(size) / size)[:, None]
    remembered: dict[int, Floats] = {}
    for number in range(passes):
        steps = np.zeros_like(wanted)
        for start in range(0, size, _BLOCK):
            progress((number + (start / size) ** 2) / passes)
            stop = min(start + _BLOCK, size)
            rows = slice(start, stop)
            block = remembered.get(start)
            if block is None:
                block = potentials.at(probes[rows], 0, stop)
                if stop <= _REMEMBERED:
                    remembered[start] = block
            f[rows] += block[:, :start] @ steps[:start]
            if damping is None:
                steps[rows] = _on_errors(block[:, start:], 2 * wanted[rows] - 1, f[rows].copy())
            else:
                steps[rows] = _on_residuals(block[:, start:], wanted[rows] - f[rows], damping)
            f[:stop] += block.T @ steps[rows]  # U is symmetric, so half of it is enough
        settled = np.abs(steps).max() < _SETTLED
        yield charges + steps * lasting
        charges += steps
        if settled:
            return


def _on_residuals(among: Floats, residuals: Floats, damping: float) -> Floats:
    # Each step depends linearly on those before it, so a block of them is a triangular system.
    system = among.copy()
    np.fill_diagonal(system, damping)
    return np.asarray(scipy.linalg.blas.dtrsm(1.0, system.T, residuals, lower=0, trans_a=1))


def _on_errors(among: Floats, signs: Floats, f: Floats) -> Floats:
    steps, row = np.zeros_like(f), 0
    while row < len(f):
        wrong = signs[row:] * f[row:] <= TIE
        ahead = int(wrong.argmax()) // f.shape[1]
        row += ahead
        step = steps[row] = signs[row] * wrong[ahead]
        if not step.any():
            break
        f += among[row, :, None] * step
        row += 1
    return steps
