"""The iteration of fuzzy c-means, in blocks, so that no objects x classes table is needed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...blocks import blocks
from ...progress import Progress
from ...space.space import Space
from ...threads import in_threads

_CELLS = 2**15  # distances held at once; they should stay in the processor's cache
_SHORTEST_BLOCK = 64  # objects, however many the classes
_PIECE = 2**21  # distances: what one thread takes at a time, and so between checks for cancelling
_LOWEST_POWER = -600  # exp is slow where it underflows, and e^-600 is as good as zero
_LEAST_MEMBERSHIP = 1e-100  # beside an object's largest; any less is written as 0

# These were set by trial, and `make bench` guards the speed that they give.
_FIRST_STRIDE = 2.0  # plain steps that are taken as one, to leave a saddle
_STRIDE_GROWTH = 1.5  # each time that this gains
_LEVEL_STEPS = 3  # the valley is level if so many steps gain less than
_LEVEL_GAIN = 3e-7  # this share of the objective
# Among more classes than this, a few are always still shifting, and each matters little.
MANY_CLASSES = 100
_LEVEL_GAIN_OF_MANY = 3e-5
_MEMORY = 6  # earlier steps from which the next is extrapolated
_MOST_STEPS = 500
_LARGE = 5_000_000  # objects x classes, from which a long, level valley is not worth following
_TINY = 1e-300  # keeps an object that sits on a centre from dividing by zero


@dataclass(frozen=True)
class FuzzyFit:
    centres: Floats
    objective: float


@dataclass(frozen=True)
class FuzzyStep:
    next_centres: Floats
    objective: float  # at the centres from which the step was taken
    masses: Floats  # each class's sum of w u^q


class FuzzyIteration:
    """Where objects stand for cells of a summary, `variances` add to their squared distances."""

    def __init__(self, space: Space, fuzziness: float, variances: Floats | None = None) -> None:
        self.space = space
        self.fuzziness = fuzziness
        self._variances = np.zeros(len(space)) + _TINY if variances is None else variances + _TINY
        # Sums are taken from the mean, or far-off coordinates would cost them their digits.
        self._origin = np.average(space.points, axis=0, weights=space.weights)
        # A row for each axis, and a last row of ones, whose weighted sum is the mass.
        self._offsets = np.ones((space.points.shape[1] + 1, len(space)))
        self._offsets[:-1] = (space.points - self._origin).T

    def _pieces(self, centres: Floats) -> list[slice]:
        return list(blocks(len(self.space), max(_PIECE // len(centres), _SHORTEST_BLOCK)))

    def _blocks(
        self, centres: Floats, piece: slice
    ) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
        """For each block of objects: their slice, their least d², and two classes x objects tables.

        The first is the least d² over each centre's d², and the second u before it sums to 1.
        Ratios of at most 1 cannot overflow, however near to 1 the fuzziness is.
        """
        length = max(_CELLS // len(centres), _SHORTEST_BLOCK)
        for start in range(piece.start, piece.stop, length):
            block = slice(start, min(start + length, piece.stop))
            table = scipy.spatial.distance.cdist(centres, self.space.points[block], "sqeuclidean")
            table += self._variances[block]
            least_squares = table.min(axis=0)
            ratios = np.divide(least_squares, table, out=table)
            if self.fuzziness == 2:
                yield block, least_squares, ratios, ratios
            else:
                powers = np.log(ratios + _TINY) / (self.fuzziness - 1)
                np.maximum(powers, _LOWEST_POWER, out=powers)
                yield block, least_squares, ratios, np.exp(powers, out=powers)

    def step(self, centres: Floats, progress: Progress) -> FuzzyStep:
        """One plain step: the memberships that these centres give, and the centres of those."""
        sums = np.zeros((len(centres), len(self._offsets)))
        objective = 0.0
        work = partial(self._sums, centres)
        for more_sums, more in in_threads(work, self._pieces(centres), progress.part(0, 0)):
            sums += more_sums
            objective += more
        masses = sums[:, -1]
        moved = centres.copy()
        pulled = masses > 0
        moved[pulled] = self._origin + sums[pulled, :-1] / masses[pulled, None]
        return FuzzyStep(self.space.settle(moved), objective, masses)

    def _sums(self, centres: Floats, piece: slice) -> tuple[Floats, float]:
        """What a piece of the objects adds to each class's weighted sums, and to the objective."""
        sums = np.zeros((len(centres), len(self._offsets)))
        objective = 0.0
        for block, least_squares, ratios, raw_memberships in self._blocks(centres, piece):
            total = raw_memberships.sum(axis=0)
            scale = self.space.weights[block] / total**self.fuzziness
            objective += float((scale * total * least_squares).sum())
            ratios *= raw_memberships  # times `scale`, this is w u^q
            # Not BLAS, whose sums vary with the number of threads.
            sums += np.einsum("kn,dn->kd", ratios, self._offsets[:, block] * scale)
        return sums, objective

    def run(self, centres: Floats, tolerance: float, progress: Progress) -> FuzzyFit:
        """Iterates with Anderson's extrapolation, which is dropped whenever it does not gain."""
        rounding = 4 * float(np.spacing(np.abs(self._origin).max()))  # of a coordinate
        is_large = len(self.space) * len(centres) > _LARGE
        step = self.step(centres, progress.part(0, 0))
        history: list[tuple[Floats, Floats]] = []
        objectives = [step.objective]
        stride = _FIRST_STRIDE
        for number in range(_MOST_STEPS):
            shift = step.next_centres - centres
            class_width = math.sqrt(step.objective / (step.masses.sum() or 1))  # root mean square
            if np.abs(shift).max() <= tolerance * class_width + rounding:
                break
            done = number / (number + 10)  # the number of steps is not known
            part = progress.part(done, done)

            history = [*history[-_MEMORY:], (step.next_centres, shift / (class_width or 1))]
            guess = _extrapolated(history)
            # Near a saddle it points backwards, to the saddle. Longer plain steps lead away.
            near_saddle = ((guess - centres) * shift * step.masses[:, None]).sum() <= 0
            if near_saddle:
                guess = centres + stride * shift
            guess = self.space.settle(guess)

            from_guess = self.step(guess, part)
            if from_guess.objective <= step.objective * (1 + 1e-13):  # no worse, but for rounding
                centres = guess
                step = from_guess
                if near_saddle:
                    stride *= _STRIDE_GROWTH
            else:
                centres = step.next_centres
                step = self.step(centres, part)
                history = history[-1:]
                stride = _FIRST_STRIDE
            objectives.append(step.objective)
            if is_large and _is_level(objectives, len(centres)):
                break
        return FuzzyFit(centres, step.objective)

    def memberships(
        self, centres: Floats, keep_all: bool, progress: Progress
    ) -> tuple[Ints, Floats, Floats | None]:
        """Each object's nearest class, its membership of that, and all memberships if wanted."""
        size = len(self.space)
        labels = np.empty(size, dtype=np.int64)
        own = np.empty(size)
        table = np.empty((size, len(centres))) if keep_all else None

        def fill(piece: slice) -> None:
            for block, _, ratios, raw_memberships in self._blocks(centres, piece):
                labels[block] = ratios.argmax(axis=0)
                own[block] = 1 / raw_memberships.sum(axis=0)  # the nearest class's raw one is 1
                if table is not None:
                    table[block] = np.where(
                        raw_memberships > _LEAST_MEMBERSHIP, raw_memberships * own[block], 0
                    ).T

        in_threads(fill, self._pieces(centres), progress.part(0, 0))
        return labels, own, table


def _is_level(objectives: list[float], classes: int) -> bool:
    if len(objectives) <= _LEVEL_STEPS:
        return False
    gain = _LEVEL_GAIN_OF_MANY if classes > MANY_CLASSES else _LEVEL_GAIN
    return objectives[-1 - _LEVEL_STEPS] < objectives[-1] * (1 + gain)


def _extrapolated(history: list[tuple[Floats, Floats]]) -> Floats:
    """The mix of recent (centres, the step that led to them) whose steps cancel best."""
    if len(history) == 1:
        return history[0][0]
    centres = np.array([reached for reached, _ in history])
    steps = np.array([step for _, step in history])
    changes = steps[:-1] - steps[-1]
    # Least squares by the normal equations, with a slight ridge as the steps may be parallel.
    normal = np.einsum("ikd,jkd->ij", changes, changes)
    normal[np.diag_indices_from(normal)] *= 1 + 1e-9
    normal[np.diag_indices_from(normal)] += _TINY
    mix = np.linalg.solve(normal, -np.einsum("ikd,kd->i", changes, steps[-1]))
    return np.asarray(centres[-1] + np.einsum("i,ikd->kd", mix, centres[:-1] - centres[-1]))
