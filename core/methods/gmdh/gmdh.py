"""The group method of data handling: layers of quadratics in two inputs, bred by selection.

This is Ivakhnenko's multilayer algorithm. A quadratic is fitted to every pair of inputs on some of
the rows, and ranked by its error on the others. The best become inputs of the next layer, while
that error falls (`layers.py`). The winner is then fitted again on all the rows. For classes, the
target is 1 in a class and 0 outside it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arraytypes import Floats, Ints
from ...learning.examples import Examples
from ...progress import Progress
from .layers import Design, GmdhProblem, breed
from .quadratics import Moments, quadratic, solve

MOST_ROWS = 50_000
_LEEWAY = 0.5  # how far past its training range a value may go, as a share of that range
_SPLITS = 3  # a third of the rows are for checking
_LEAST_CHECKED = 700  # rows; a choice made on fewer is luck in part, so several are averaged
_TIE_BREAK = 1e-3  # of a score: the most that going past a bound adds to it


@dataclass(frozen=True)
class Network:
    """One target's polynomials. With d axes, polynomial i is input number d + i of later ones."""

    pairs: Ints  # m x 2 inputs, u and v
    coefficients: Floats  # m x 6, of 1, u, v, uv, u², v²
    outputs: Ints  # the polynomials whose mean is the answer, one for each split of the rows
    errors: list[Floats]  # for each split, the least RMSE on its checking rows in each layer tried

    def values(self, inputs: Floats, low: float, high: float) -> Floats:
        """outputs x n. Only what feeds another polynomial is held between `low` and `high`."""
        columns = list(inputs)
        values = []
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
        inputs = self.inputs(points)
        columns = []
        for network in self.networks:
            values = network.values(inputs, self.low, self.high)
            bounded = np.clip(values, self.low, self.high)
            if self.count > 0:  # classes that both reach the bound must not tie
                bounded += _TIE_BREAK * np.tanh(values - bounded)
            columns.append(self.shift + self.scale * bounded.mean(axis=0))
        if self.count == 2:
            columns.append(1 - columns[0])
        return np.column_stack(columns)


def fit(examples: Examples, progress: Progress, *, survivors: int, max_layers: int) -> GmdhRule:
    examples = examples.sample(MOST_ROWS)
    points = examples.points
    rule = _scaling(examples)
    inputs = rule.inputs(points)
    # The square of a yes/no input says nothing that the input does not.
    curved = ((points != points.min(axis=0)) & (points != points.max(axis=0))).any(axis=0)
    splits = [(~held, held) for held in examples.folds(_SPLITS, _LEAST_CHECKED)]
    if not splits:
        every_row = np.ones(len(examples), dtype=bool)
        splits = [(every_row, every_row)]

    networks = []
    network_count = examples.count if examples.count > 2 else 1
    for label in range(network_count):
        target = examples.targets if examples.numeric else examples.targets == label
        target = (target - rule.shift) / rule.scale
        problem = GmdhProblem(inputs, curved, target, rule.low, rule.high, examples.numeric)
        designs = []
        errors = []
        for number, (fitting, checking) in enumerate(splits):
            part = progress.step(label, network_count).step(number, len(splits))
            design, by_layer = breed(
                problem, fitting, checking, part, survivors=survivors, max_layers=max_layers
            )
            designs.append(design)
            errors.append(rule.scale * np.array(by_layer))
        networks.append(_network(problem, designs, errors))
    return replace(rule, networks=networks)


def _scaling(examples: Examples) -> GmdhRule:
    """A rule with no networks yet. The degree doubles with each layer, so nothing may run free."""
    points = examples.points
    lows, highs = points.min(axis=0), points.max(axis=0)
    leeway = _LEEWAY * (highs - lows)
    spreads = points.std(axis=0)
    spreads[(highs == lows) | (spreads == 0)] = 1
    rule = GmdhRule(
        examples.count,
        means=points.mean(axis=0),
        spreads=spreads,
        lows=lows - leeway,
        highs=highs + leeway,
        shift=0.0,
        scale=1.0,
        low=0.0,
        high=1.0,
        networks=[],
    )
    if not examples.numeric:
        return rule
    targets = examples.targets
    shift = float(targets.mean())
    scale = float(targets.std()) or 1.0
    low = float(targets.min() - _LEEWAY * np.ptp(targets) - shift) / scale
    high = float(targets.max() + _LEEWAY * np.ptp(targets) - shift) / scale
    return replace(rule, shift=shift, scale=scale, low=low, high=high)


def _network(problem: GmdhProblem, designs: list[Design], errors: list[Floats]) -> Network:
    """The designs' polynomials, fitted on all the rows. Shared ones are there once."""
    columns = list(problem.inputs)  # the axes, and then each polynomial's values
    curved = problem.curved.tolist()
    column_of_pair: dict[tuple[int, int], int] = {}
    # By id(), because hashing a design walks all its branches, which double with each layer.
    column_of_design: dict[int, int] = {}
    coefficients = []

    def add_polynomial(u: int, v: int) -> None:
        moments = Moments.of_pair(columns[u], columns[v], problem.target)
        fitted = solve(moments, np.array([curved[u]]), np.array([curved[v]]), np.array([u != v]))[0]
        column_of_pair[u, v] = len(columns)
        coefficients.append(fitted)
        values = quadratic(fitted, columns[u], columns[v])
        columns.append(values.clip(problem.low, problem.high))
        curved.append(True)

    def column_of(design: Design) -> int:
        if isinstance(design, int):
            return design
        if id(design) not in column_of_design:
            pair = (column_of(design[0]), column_of(design[1]))
            if pair not in column_of_pair:
                add_polynomial(*pair)
            column_of_design[id(design)] = column_of_pair[pair]
        return column_of_design[id(design)]

    outputs = np.array([column_of(design) for design in designs]) - len(problem.inputs)
    return Network(np.array(list(column_of_pair)), np.array(coefficients), outputs, errors)
