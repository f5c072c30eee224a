"""The float32 screen: many squared distances, roughly, from one matrix product.

|q - t|² = -2 q·t + |t|² + |q|², which is the product of the rows (-2q, 1, |q|²) and (t, |t|², 1).
In single precision that is very fast, but its last bits vary with the BLAS library and its
threads. So a screen only rules out what is certain despite `product_error`, and its user
measures the rest exactly.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arraytypes import Floats
from ..space.space import squared_lengths

Precision = type[np.floating[Any]]

UNDERFLOW = 1e-30  # more than a float32 product of points scaled to about 1 can lose near zero


def product_error(axes: int, precision: Precision = np.float32) -> float:
    """How far a product can be off, as a share of |q|² + |t|².

    Each of its axes + 2 terms adds a rounding, as do both conversions; the factor 4 is a margin.
    """
    return 4 * (axes + 4) * float(np.finfo(precision).eps)


def lowered_squares(points: Floats, precision: Precision = np.float32) -> Floats:
    """|x|², lowered so that a product with these on both sides never exceeds the true value."""
    axes = points.shape[1]
    squares = squared_lengths(points) * (1 - product_error(axes, precision))
    squares -= (axes + 4) * float(np.finfo(precision).tiny)
    return squares


def query_rows(points: Floats, squares: Floats, precision: Precision = np.float32) -> Floats:
    """(-2q, 1, |q|²) for each point."""
    rows = np.ones((len(points), points.shape[1] + 2), dtype=precision)
    rows[:, :-2] = -2 * points
    rows[:, -1] = squares
    return rows


def target_rows(points: Floats, squares: Floats, precision: Precision = np.float32) -> Floats:
    """(t, |t|², 1) for each point."""
    rows = np.ones((len(points), points.shape[1] + 2), dtype=precision)
    rows[:, :-2] = points
    rows[:, -2] = squares
    return rows


def central_origin(points: Floats, sample_size: int) -> Floats:
    """An origin that keeps |x|², and so the error, small.

    It is a median, so that a far outlier does not cost all the other points their digits.
    """
    return np.asarray(np.median(points[:: 1 + len(points) // sample_size], axis=0))
