"""The iteration of fuzzy c-means, in blocks, so that no objects x classes table is needed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...space.space import Space

_CELLS = 2**15  # distances held at once; they should stay in the processor's cache
_MEMORY = 6  # earlier steps from which the next is extrapolated
_MOST_STEPS = 500
_LARGE = 5_000_000  # objects x classes, from which a long, level valley is not worth following
_TINY = 1e-300  # keeps an object that sits on a centre from dividing by zero


@dataclass(frozen=True)
class Fit:
    centres: Floats
    objective: float


class Iteration:
    """`blur` is added to an object's squared distances, where it stands for a cloud of objects."""

    def __init__(self, space: Space, fuzziness: float, blur: Floats | None = None) -> None:
        self.space, self.fuzziness = space, fuzziness
        self._blur = np.zeros(len(space)) + _TINY if blur is None else blur + _TINY
        # Sums are taken from the mean, or far-off coordinates would cost them their digits.
        self._origin = np.average(space.points, axis=0, weights=space.weights)
        self._offsets = np.ones((space.points.shape[1] + 1, len(space)))
        self._offsets[:-1] = (space.points - self._origin).T

    def _blocks(
        self, centres: Floats, progress: Progress
    ) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
        """Objects, their least d², that over each centre's d², and u before it is made to sum to 1.

        Ratios of at most 1 cannot overflow, however near to 1 the fuzziness is.
        """
        size, step = len(self.space), max(_CELLS // len(centres), 64)
        for number, start in enumerate(range(0, size, step)):
            if number % 256 == 0:
                progress(0)
            block = slice(start, start + step)
            table = scipy.spatial.distance.cdist(centres, self.space.points[block], "sqeuclidean")
            table += self._blur[block]
            least = table.min(axis=0)
            ratios = np.divide(least, table, out=table)
            if self.fuzziness == 2:
                yield block, least, ratios, ratios
            else:
                powers = np.log(ratios + _TINY) / (self.fuzziness - 1)
                # exp is slow where it underflows, and e^-600 is as good as zero.
                yield block, least, ratios, np.exp(np.maximum(powers, -600, out=powers), out=powers)

    def step(self, centres: Floats, progress: Progress) -> tuple[Floats, float, Floats]:
        """The next centres, the objective at these, and each class's sum of u^q."""
        sums, objective = np.zeros((len(centres), len(self._offsets))), 0.0
        for block, least, ratios, shares in self._blocks(centres, progress):
            total = shares.sum(axis=0)
            scale = self.space.weights[block] / total**self.fuzziness
            objective += float((scale * total * least).sum())
            ratios *= shares  # times `scale`, this is u^q
            # Not BLAS, whose sums vary with the number of threads.
            sums += np.einsum("kn,dn->kd", ratios, self._offsets[:, block] * scale)
        masses, moved = sums[:, -1], centres.copy()
        pulled = masses > 0
        moved[pulled] = self._origin + sums[pulled, :-1] / masses[pulled, None]
        return self.space.settle(moved), objective, masses

    def run(self, centres: Floats, tolerance: float, progress: Progress) -> Fit:
        """Iterates with Anderson's extrapolation, which is dropped whenever it does not gain."""
        grain = 4 * float(np.spacing(np.abs(self._origin).max()))
        moved, objective, masses = self.step(centres, progress.part(0, 0))
        history: list[tuple[Floats, Floats]] = []
        stride, objectives = 2.0, [objective]
        for number in range(_MOST_STEPS):
            width = math.sqrt(objective / (masses.sum() or 1))  # of a class, as a root mean square
            if np.abs(moved - centres).max() <= tolerance * width + grain:
                break
            part = progress.part(number / (number + 10), number / (number + 10))
            history = [*history[-_MEMORY:], (moved, (moved - centres) / (width or 1))]
            guess = _extrapolated(history)
            # Near a saddle it points backwards, to the saddle. Longer plain steps lead away.
            leaving = bool(((guess - centres) * (moved - centres) * masses[:, None]).sum() <= 0)
            guess = self.space.settle(centres + stride * (moved - centres) if leaving else guess)
            result = self.step(guess, part)
            if result[1] <= objective * (1 + 1e-13):
                stride *= 1.5 if leaving else 1
            else:
                guess, history, stride = moved, history[-1:], 2.0
                result = self.step(guess, part)
            centres, (moved, objective, masses) = guess, result
            objectives.append(objective)
            level = len(objectives) > 3 and objectives[-4] < objective * (1 + 3e-7)
            if level and len(self.space) * len(centres) > _LARGE:
                break
        return Fit(centres, objective)

    def memberships(
        self, centres: Floats, keep_all: bool, progress: Progress
    ) -> tuple[Ints, Floats, Floats | None]:
        """Each object's nearest class, its membership of that, and all memberships if wanted."""
        size = len(self.space)
        labels, own = np.empty(size, dtype=np.int64), np.empty(size)
        table = np.empty((size, len(centres))) if keep_all else None
        for block, _, ratios, shares in self._blocks(centres, progress):
            labels[block], own[block] = ratios.argmax(axis=0), 1 / shares.sum(axis=0)
            if table is not None:
                table[block] = np.where(shares > 1e-100, shares * own[block], 0).T
        return labels, own, table


def _extrapolated(history: list[tuple[Floats, Floats]]) -> Floats:
    """The mix of recent (centres, the step that led to them) whose steps cancel best."""
    if len(history) == 1:
        return history[0][0]
    centres, steps = (np.array(arrays) for arrays in zip(*history, strict=True))
    changes = steps[:-1] - steps[-1]
    normal = np.einsum("ikd,jkd->ij", changes, changes)
    normal[np.diag_indices_from(normal)] *= 1 + 1e-9
    normal[np.diag_indices_from(normal)] += _TINY
    mix = np.linalg.solve(normal, -np.einsum("ikd,kd->i", changes, steps[-1]))
    return np.asarray(centres[-1] + np.einsum("i,ikd->kd", mix, centres[:-1] - centres[-1]))
