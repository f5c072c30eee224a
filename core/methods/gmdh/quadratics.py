"""Least squares for a0 + a1 u + a2 v + a3 uv + a4 u² + a5 v², for many pairs (u, v) at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Bools, Floats, Ints

# Term k is u ** U_POWERS[k] times v ** V_POWERS[k].
U_POWERS = np.array([0, 1, 0, 1, 2, 0])
V_POWERS = np.array([0, 0, 1, 1, 0, 2])
# The product of two terms has the sums of their powers.
_U_OF_PRODUCTS = U_POWERS[:, None] + U_POWERS
_V_OF_PRODUCTS = V_POWERS[:, None] + V_POWERS
_RIDGE = 1e-10 * np.eye(6)  # keeps inputs that repeat each other solvable


@dataclass(frozen=True)
class Moments:
    """The normal equations of each pair, as means over the rows."""

    terms: Floats  # pairs x 6 x 6: term times term
    target: Floats  # pairs x 6: term times target
    square: float  # of the target

    @staticmethod
    def of(inputs: Floats, target: Floats, u: Ints, v: Ints) -> Moments:
        """`inputs` is d x n. All pairs share a few d x d products, whatever their number."""
        width, size = inputs.shape
        # x, x², x³, x times the target, 1 and the target. Each sum is a product of two of these.
        factors = np.empty((4 * width + 2, size))
        plain, squares, cubes, by_target = factors[:-2].reshape(4, width, size)
        plain[:] = inputs
        np.multiply(inputs, inputs, out=squares)
        np.multiply(inputs, squares, out=cubes)
        np.multiply(inputs, target, out=by_target)
        factors[-2] = 1
        factors[-1] = target
        with_plain = (factors @ plain.T / size).T
        with_squares = squares @ squares.T / size
        first, second, third, mixed = with_plain[:, :-2].reshape(width, 4, width).transpose(1, 2, 0)

        means = np.ones((5, 5, len(u)))  # of u^i v^j
        alone = [with_plain[:, -2], first.diagonal(), second.diagonal(), third.diagonal()]
        means[1:, 0] = np.take(alone, u, axis=1)
        means[0, 1:] = np.take(alone, v, axis=1)
        means[1, 1] = first[u, v]
        means[2, 1], means[1, 2] = second[u, v], second[v, u]
        means[3, 1], means[1, 3] = third[u, v], third[v, u]
        means[2, 2] = with_squares[u, v]
        terms = means[_U_OF_PRODUCTS, _V_OF_PRODUCTS].transpose(2, 0, 1)
        linear = with_plain[:, -1]
        curved = mixed.diagonal()
        constant = np.full(len(u), target.sum() / size)
        columns = (constant, linear[u], linear[v], mixed[u, v], curved[u], curved[v])
        return Moments(terms, np.array(columns).T, float(target @ target / size))

    @staticmethod
    def of_pair(u: Floats, v: Floats, target: Floats) -> Moments:
        """For one pair, given by its values."""
        factors = np.array([np.ones(len(target)), u, v, u * v, u * u, v * v, target])
        means = factors @ factors.T / len(target)
        return Moments(means[None, :-1, :-1], means[None, -1, :-1], float(means[-1, -1]))


def solve(moments: Moments, u_squared: Bools, v_squared: Bools, has_v: Bools) -> Floats:
    """pairs x 6 coefficients; zero for the terms that the three masks leave out."""
    always = np.ones(len(has_v))
    used = np.array([always, always, has_v, has_v, u_squared, v_squared & has_v]).T
    system = moments.terms * (used[:, :, None] * used[:, None, :])
    system += _RIDGE * (1 + system)
    return np.asarray(np.linalg.solve(system, (moments.target * used)[..., None])[..., 0])


def squared_errors(moments: Moments, coefficients: Floats) -> Floats:
    """Each pair's mean squared error on the rows that gave the moments."""
    fitted = np.einsum("pij,pj->pi", moments.terms, coefficients)
    return np.asarray(moments.square + ((fitted - 2 * moments.target) * coefficients).sum(axis=1))


def quadratic(a: Floats, u: Floats, v: Floats) -> Floats:
    return np.asarray(a[0] + u * (a[1] + a[3] * v + a[4] * u) + v * (a[2] + a[5] * v))
