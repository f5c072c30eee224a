"""GMDH's search: which inputs to pair, layer by layer.

Errors are rounded before they are ranked, so that the last bits of a matrix product decide nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...progress import Progress
from .quadratics import Moments, quadratic, solve, squared_errors

# These were set by trial; `benchmarks/bench_recognition.py` shows what a change does.
_MOST_INPUTS = 64  # the pairs grow with the square of this
_SHORTLIST = 2  # pairs for each survivor, whose bounded values are worked out
_LEAST_FALL = 0.002  # of the error, for a layer to be worth its terms
_CHANCE_FALL = 0.7  # over the number of checking rows: the share of the error that luck removes
_EXACT = 1e-6  # an error that is rounding alone, beside a target of spread 1
_SURE = 0.01  # an error in a class's score that changes no decision
_TINY_SQUARES = 1e-6  # keeps a constant input from dividing by zero

# A polynomial before it has coefficients: an axis, or a pair of such.
Design = int | tuple["Design", "Design"]


@dataclass(frozen=True)
class GmdhProblem:
    """One target, and the standardised inputs from which to predict it."""

    inputs: Floats  # d x n
    curved: Bools  # for each input, whether its square is a term
    target: Floats
    low: float  # a polynomial's value is held between these
    high: float
    numeric: bool  # the target is a number, not a class's score


def breed(
    problem: GmdhProblem,
    fitting: Bools,
    checking: Bools,
    progress: Progress,
    *,
    survivors: int,
    max_layers: int,
) -> tuple[Design, list[float]]:
    """The best design, and the least RMSE on the checking rows in each layer.

    The axes stay on offer in every layer, so that one passed over at first can still join.
    """
    axes = _promising_axes(problem)
    # With the fitting rows first, either part is a slice, and no layer has to copy it.
    order = np.append(np.flatnonzero(fitting), np.flatnonzero(checking))
    fitting_count = int(np.count_nonzero(fitting))
    inputs = np.ascontiguousarray(problem.inputs[axes][:, order])
    offered = replace(
        problem, inputs=inputs, curved=problem.curved[axes], target=problem.target[order]
    )
    designs: list[Design] = axes.tolist()  # of the inputs on offer
    fresh = len(axes)  # how many of those, at the front, are new in this layer

    least_fall = _LEAST_FALL
    if problem.numeric:  # a class's bounded score takes no harm from a fall by chance
        least_fall += _CHANCE_FALL / np.count_nonzero(checking)
    good_enough = _EXACT if problem.numeric else _SURE
    errors: list[float] = []
    for layer in range(max_layers):
        progress(layer / max_layers)
        pairs, outputs, error = _best_pairs(offered, fresh, fitting_count, survivors)
        errors.append(error)
        if layer > 0 and error > errors[-2] * (1 - least_fall):
            break
        designs = [(designs[u], designs[v]) for u, v in pairs] + axes.tolist()
        if error < good_enough:
            break
        fresh = len(pairs)
        curved = np.append(np.ones(fresh, dtype=bool), problem.curved[axes])
        offered = replace(offered, inputs=np.vstack((outputs, inputs)), curved=curved)
    return designs[0], errors


def _best_pairs(
    problem: GmdhProblem, fresh: int, fitting_count: int, survivors: int
) -> tuple[Ints, Floats, float]:
    """One layer: the surviving pairs of inputs, best first, their values, and the least RMSE."""
    inputs = problem.inputs
    target = problem.target
    fitting = slice(fitting_count)
    checking = slice(fitting_count, None)
    u, v = _pairs(fresh, len(inputs))
    moments = Moments.of(inputs[:, fitting], target[fitting], u, v)
    coefficients = solve(moments, problem.curved[u], problem.curved[v], u != v)

    # Moments rank all pairs at once, but know nothing of the bounds.
    moments = Moments.of(inputs[:, checking], target[checking], u, v)
    unbounded_errors = squared_errors(moments, coefficients).round(10)
    shortlist = np.argsort(unbounded_errors, kind="stable")[: _SHORTLIST * survivors]
    u, v = u[shortlist], v[shortlist]

    outputs = quadratic(coefficients[shortlist].T[..., None], inputs[u], inputs[v])
    np.clip(outputs, problem.low, problem.high, out=outputs)
    errors = np.sqrt(((outputs[:, checking] - target[checking]) ** 2).mean(axis=1)).round(8)
    best = np.argsort(errors, kind="stable")[:survivors]
    return np.column_stack((u[best], v[best])), outputs[best], float(errors[best[0]])


def _promising_axes(problem: GmdhProblem) -> Ints:
    """The axes to make pairs of: all, or of very many those that say most by themselves."""
    inputs = problem.inputs
    if len(inputs) <= _MOST_INPUTS:
        return np.arange(len(inputs))
    centred_squares = inputs**2 - (inputs**2).mean(axis=1, keepdims=True)
    explained = np.zeros(len(inputs))  # of the target's sum of squares
    for term in (inputs, centred_squares):
        squares = np.maximum((term**2).sum(axis=1), _TINY_SQUARES)
        explained += (term @ problem.target) ** 2 / squares
    return np.sort(np.argsort(-explained.round(8), kind="stable")[:_MOST_INPUTS])


@cache
def _pairs(fresh: int, offered: int) -> tuple[Ints, Ints]:
    """The pairs that have one of the first `fresh` inputs. A lone input is its own partner."""
    least_gap = 1 if offered > 1 else 0
    u, v = np.triu_indices(fresh, least_gap, offered)
    return u, v
