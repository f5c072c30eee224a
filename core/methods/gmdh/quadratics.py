"""Least squares for a0 + a1 u + a2 v + a3 uv + a4 u² + a5 v², for many pairs (u, v) at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Bools, Floats, Ints

# Term k is u ** U_POWERS[k] times v ** V_POWERS[k].
U_POWERS = np.array([0, 1, 0, 1, 2, 0])
V_POWERS = np.array([0, 0, 1, 1, 0, 2])
_RIDGE = 1e-10  # keeps inputs that repeat each other solvable


@dataclass(frozen=True)
class Moments:
    """The normal equations of each pair, as means over the rows."""

    terms: Floats  # pairs x 6 x 6: term times term
    target: Floats  # pairs x 6: term times target
    square: float  # of the target

    @staticmethod
    def of(inputs: Floats, target: Floats, u: Ints, v: Ints) -> Moments:
        """`inputs` is d x n. All pairs share a few d x d products, whatever their number."""
        squares = inputs * inputs
        cubes = squares * inputs
        sums = np.zeros((5, 5, len(u)))  # of u^i v^j
        sums[0, 0] = len(target)
        for power, values in enumerate((inputs, squares, cubes, squares * squares), start=1):
            totals = values.sum(axis=1)
            sums[power, 0], sums[0, power] = totals[u], totals[v]
            if power < 4:
                products = values @ inputs.T
                sums[power, 1], sums[1, power] = products[u, v], products[v, u]
        sums[2, 2] = (squares @ squares.T)[u, v]
        # The product of two terms has the sums of their powers.
        terms = sums[U_POWERS[:, None] + U_POWERS, V_POWERS[:, None] + V_POWERS].transpose(2, 0, 1)
        linear = inputs @ target
        curved = squares @ target
        mixed = ((inputs * target) @ inputs.T)[u, v]
        columns = (np.full(len(u), target.sum()), linear[u], linear[v], mixed, curved[u], curved[v])
        size = len(target)
        return Moments(terms / size, np.column_stack(columns) / size, float((target**2).mean()))

    @staticmethod
    def of_pair(u: Floats, v: Floats, target: Floats) -> Moments:
        """For one pair, given by its values."""
        size = len(target)
        terms = np.array([np.ones(size), u, v, u * v, u * u, v * v])
        by_terms = (terms @ terms.T)[None] / size
        by_target = (terms @ target)[None] / size
        return Moments(by_terms, by_target, float((target**2).mean()))


def solve(moments: Moments, u_squared: Bools, v_squared: Bools, has_v: Bools) -> Floats:
    """pairs x 6 coefficients; zero for the terms that the three masks leave out."""
    used = np.ones_like(moments.target)
    used[:, U_POWERS == 2] = u_squared[:, None]
    used[:, V_POWERS == 2] = v_squared[:, None]
    used[:, V_POWERS > 0] *= has_v[:, None]
    system = moments.terms * used[:, :, None] * used[:, None, :]
    diagonal = np.arange(6)
    system[:, diagonal, diagonal] += _RIDGE * (1 + system[:, diagonal, diagonal])
    return np.asarray(np.linalg.solve(system, (moments.target * used)[..., None])[..., 0])


def squared_errors(moments: Moments, coefficients: Floats) -> Floats:
    """Each pair's mean squared error on the rows that gave the moments."""
    fitted = np.einsum("pij,pj->pi", moments.terms, coefficients)
    return np.asarray(moments.square + ((fitted - 2 * moments.target) * coefficients).sum(axis=1))


def quadratic(a: Floats, u: Floats, v: Floats) -> Floats:
    return np.asarray(a[0] + u * (a[1] + a[3] * v + a[4] * u) + v * (a[2] + a[5] * v))
