"""The group method of data handling: layers of quadratics in two inputs, bred by selection."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from .quadratics import Moments, quadratic, solve, squared_errors

MOST_ROWS = 50_000
_MOST_INPUTS = 64  # the pairs grow with the square of this
_LEEWAY = 0.5  # how far past its training range a value may go, as a share of that range
_LEAST_FALL = 0.002  # of the error, for a layer to be worth its terms
_EXACT = 1e-6  # an error that is rounding alone, beside a target of spread 1
_SURE = 0.01  # an error in a class's score that changes no decision
_LEAST_CHECKED = 700  # rows; a choice made on fewer is luck in part, so several are averaged

# A polynomial before it has coefficients: an axis, or a pair of such.
Design = int | tuple["Design", "Design"]


@dataclass(frozen=True)
class Network:
    """One target's polynomials. With d axes, polynomial i is input number d + i of later ones."""

    pairs: Ints  # m x 2 inputs, u and v
    coefficients: Floats  # m x 6, of 1, u, v, uv, u², v²
    outputs: Ints  # the polynomials whose mean is the answer, one for each split of the rows
    errors: list[Floats]  # for each split, the least RMSE on its checking rows in each layer tried

    def values(self, inputs: Floats, low: float, high: float) -> Floats:
        """outputs x n. Only what feeds another polynomial is held between `low` and `high`."""
        columns, values = list(inputs), []
        for (u, v), coefficients in zip(self.pairs.tolist(), self.coefficients, strict=True):
            values.append(quadratic(coefficients, columns[u], columns[v]))
            columns.append(np.clip(values[-1], low, high))
        return np.array([values[output] for output in self.outputs])


@dataclass(frozen=True)
class GmdhRule:
    """Inputs are points held between `lows` and `highs`, less `means`, over `spreads`.

    A polynomial's value is held between `low` and `high`, and the target is `shift` plus `scale`
    times the mean of a network's outputs.
    """

    count: int  # of classes; 0 for a number
    means: Floats
    spreads: Floats
    lows: Floats
    highs: Floats
    shift: float
    scale: float
    low: float
    high: float
    networks: list[Network]  # one a class; just one for a number, or for the first of two classes

    def inputs(self, points: Floats) -> Floats:
        """d x n."""
        bounded = np.clip(points, self.lows, self.highs)
        return np.ascontiguousarray(((bounded - self.means) / self.spreads).T)

    def predict(self, points: Floats) -> Floats:
        inputs, columns = self.inputs(points), []
        for network in self.networks:
            values = network.values(inputs, self.low, self.high)
            bounded = np.clip(values, self.low, self.high)
            if self.count:  # classes that both reach the bound must not tie
                bounded += 1e-3 * np.tanh(values - bounded)
            columns.append(self.shift + self.scale * bounded.mean(axis=0))
        return np.column_stack([*columns, 1 - columns[0]] if self.count == 2 else columns)


def fit(examples: Examples, progress: Progress, *, survivors: int, max_layers: int) -> GmdhRule:
    examples = examples.sample(MOST_ROWS)
    rule, points = _scaling(examples), examples.points
    inputs = rule.inputs(points)
    # The square of a yes/no input says nothing that the input does not.
    curved = ((points != points.min(axis=0)) & (points != points.max(axis=0))).any(axis=0)
    everything = np.ones(len(examples), dtype=bool)
    splits = [(~held, held) for held in examples.folds(3, _LEAST_CHECKED)]
    splits, networks = splits or [(everything, everything)], []
    wanted = examples.count if examples.count > 2 else 1
    for number in range(wanted):
        target = examples.targets == number if examples.count else examples.targets
        target = (target - rule.shift) / rule.scale
        search = _Search(inputs, curved, target, rule.low, rule.high, examples.count > 0)
        part = progress.step(number, wanted)
        bred = [
            search.breed(*s, survivors, max_layers, part.step(n, len(splits)))
            for n, s in enumerate(splits)
        ]
        errors = [rule.scale * np.array(errors) for _, errors in bred]
        networks.append(search.network([design for design, _ in bred], errors))
    return replace(rule, networks=networks)


def _scaling(examples: Examples) -> GmdhRule:
    """The scales and bounds. The degree doubles with each layer, so nothing may run free."""
    points, targets = examples.points, examples.targets
    lows, highs = points.min(axis=0), points.max(axis=0)
    leeway, spreads = _LEEWAY * (highs - lows), points.std(axis=0)
    spreads[(highs == lows) | (spreads == 0)] = 1
    shift, scale, low, high = 0.0, 1.0, 0.0, 1.0
    if not examples.count:
        shift, scale = float(targets.mean()), float(targets.std()) or 1.0
        low = float(targets.min() - _LEEWAY * np.ptp(targets) - shift) / scale
        high = float(targets.max() + _LEEWAY * np.ptp(targets) - shift) / scale
    inputs = (points.mean(axis=0), spreads, lows - leeway, highs + leeway)
    return GmdhRule(examples.count, *inputs, shift, scale, low, high, [])


@dataclass(frozen=True)
class _Search:
    inputs: Floats
    curved: Bools
    target: Floats
    low: float
    high: float
    of_class: bool

    def breed(
        self, fitting: Bools, checking: Bools, survivors: int, max_layers: int, progress: Progress
    ) -> tuple[Design, list[float]]:
        """The best design, and the error in each layer.

        The axes stay on offer in every layer, so that one passed over at first can still join.
        """
        axes = self._promising()
        order = np.append(np.flatnonzero(fitting), np.flatnonzero(checking))
        fitted, checked = slice(fitting.sum()), slice(fitting.sum(), None)
        inputs, target = np.ascontiguousarray(self.inputs[axes][:, order]), self.target[order]
        offered, designs, fresh = inputs, axes.tolist(), len(axes)
        errors: list[float] = []
        best: Design = 0
        # On few rows a small fall is chance. A class's bounded score takes no harm from it.
        least_fall = _LEAST_FALL + (0 if self.of_class else 0.7 / checking.sum())
        for layer in range(max_layers):
            progress(layer / max_layers)
            u, v = _pairs(fresh, len(offered))
            squares = np.append(np.ones(len(offered) - len(axes), dtype=bool), self.curved[axes])
            moments = Moments.of(offered[:, fitted], target[fitted], u, v)
            coefficients = solve(moments, squares[u], squares[v], u != v)
            # Moments rank all pairs at once; the bounded values of the best are then worked out.
            moments = Moments.of(offered[:, checked], target[checked], u, v)
            kept = np.argsort(squared_errors(moments, coefficients).round(10), kind="stable")
            kept = kept[: 2 * survivors]
            outputs = quadratic(coefficients[kept].T[..., None], offered[u[kept]], offered[v[kept]])
            np.clip(outputs, self.low, self.high, out=outputs)
            scores = np.sqrt(((outputs[:, checked] - target[checked]) ** 2).mean(axis=1)).round(8)
            ranked = np.argsort(scores, kind="stable")[:survivors]
            errors.append(float(scores[ranked[0]]))
            if layer and errors[-1] > errors[-2] * (1 - least_fall):
                break
            designs = [(designs[u[k]], designs[v[k]]) for k in kept[ranked]] + axes.tolist()
            best, offered, fresh = designs[0], np.vstack((outputs[ranked], inputs)), len(ranked)
            if errors[-1] < (_SURE if self.of_class else _EXACT):
                break
        return best, errors

    def _promising(self) -> Ints:
        """The axes to make pairs of: all, or of very many those that say most by themselves."""
        inputs = self.inputs
        if len(inputs) <= _MOST_INPUTS:
            return np.arange(len(inputs))
        powers = [inputs, inputs**2 - (inputs**2).mean(axis=1, keepdims=True)]
        merits = sum((p @ self.target) ** 2 / np.maximum((p**2).sum(axis=1), 1e-6) for p in powers)
        return np.sort(np.argsort(-np.round(merits, 8), kind="stable")[:_MOST_INPUTS])

    def network(self, designs: list[Design], errors: list[Floats]) -> Network:
        """The designs' polynomials, fitted on all the rows. Shared ones are there once."""
        columns, curved = list(self.inputs), self.curved.tolist()
        numbers: dict[tuple[int, int], int] = {}
        visited: dict[int, int] = {}
        coefficients = []

        def number_of(design: Design) -> int:
            if isinstance(design, int):
                return design
            if id(design) not in visited:
                u, v = pair = number_of(design[0]), number_of(design[1])
                if pair not in numbers:
                    numbers[pair] = len(columns)
                    moments = Moments.of_pair(columns[u], columns[v], self.target)
                    used = np.array([[curved[u]], [curved[v]], [u != v]])
                    coefficients.append(solve(moments, *used)[0])
                    values = quadratic(coefficients[-1], columns[u], columns[v])
                    columns.append(np.clip(values, self.low, self.high))
                    curved.append(True)
                visited[id(design)] = numbers[pair]
            return visited[id(design)]

        outputs = np.array([number_of(design) for design in designs]) - len(self.inputs)
        return Network(np.array(list(numbers)), np.array(coefficients), outputs, errors)


@cache
def _pairs(fresh: int, offered: int) -> tuple[Ints, Ints]:
    """The pairs that have one of the first `fresh` inputs. A lone input is its own partner."""
    u, v = np.triu_indices(fresh, min(offered - 1, 1), offered)
    return u, v
