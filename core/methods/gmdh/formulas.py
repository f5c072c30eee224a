"""The polynomials as text, in the fields' own units."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...arraytypes import Floats
from ...outputs.recognition.formulas import Axis, Wording, difference_text, sum_text
from .gmdh import GmdhRule, Network
from .quadratics import U_POWERS, V_POWERS

_FAR_FROM_ZERO = 30  # standard deviations; powers of such a field would cancel to the last digit
_NEGLIGIBLE = 1e-6  # of the target's spread; a term that adds less is not shown
_DIGITS = 6  # significant, in a coefficient
_SPAN = 4  # standard deviations: about the range of a polynomial's values


def _shown_input(axis: Axis) -> tuple[str, Floats]:
    """What a formula calls an input, and the matrix that moves its powers to the origin shown.

    That origin is 0, or a round value near the mean for such fields as a year or an easting.
    """
    name = axis.name
    origin = 0.0
    if abs(axis.offset) > _FAR_FROM_ZERO * axis.factor and not axis.states:
        origin = round(axis.offset, -math.floor(math.log10(axis.factor)))
        name = difference_text(axis.name, origin, axis.factor)
    step = (origin - axis.offset) / axis.factor
    # Column j has the coefficients of (x + step) ** j.
    return name, np.array([[1, step, step**2], [0, 1, 2 * step], [0, 0, 1]])


def _polynomial(grid: Floats, u: Axis, v: Axis, scale: float) -> str:
    """`grid[i, j]` is the coefficient of u^i v^j in standardised inputs."""
    u_name, u_move = _shown_input(u)
    v_name, v_move = _shown_input(v)
    grid = u_move @ grid @ v_move.T
    if u.states and u.field == v.field:
        grid[1, 1] = 0  # two levels of one category never hold together
    coefficients = grid[U_POWERS, V_POWERS]
    with np.errstate(all="ignore"):
        units = np.float64(u.factor) ** U_POWERS * np.float64(v.factor) ** V_POWERS
        factors = (coefficients / units).tolist()
    terms = ("", u_name, v_name, f"{u_name}·{v_name}", f"{u_name}²", f"{v_name}²")
    shown = np.flatnonzero(np.abs(coefficients) > _NEGLIGIBLE * scale)
    return sum_text([(factors[term], terms[term], _DIGITS) for term in shown])


def polynomials(wording: Wording, rule: GmdhRule, network: Network) -> list[str]:
    """Each polynomial as "z1 = …", with its value in the target's units."""
    inputs = [
        replace(a, offset=a.offset + a.factor * mean, factor=a.factor * spread)
        for a, mean, spread in zip(
            wording.axes, rule.means.tolist(), rule.spreads.tolist(), strict=True
        )
    ]
    lines: list[str] = []
    for (u, v), coefficients in zip(network.pairs.tolist(), network.coefficients, strict=True):
        name = polynomial_name(wording, len(lines))
        grid = np.zeros((3, 3))
        grid[U_POWERS, V_POWERS] = coefficients * rule.scale
        grid[0, 0] += rule.shift
        lines.append(f"{name} = {_polynomial(grid, inputs[u], inputs[v], rule.scale)}")
        inputs.append(Axis(name, name, rule.shift, rule.scale, _SPAN * rule.scale))
    return lines


def polynomial_name(wording: Wording, index: int) -> str:
    """z1, z2 and so on, with more z's if a field has such a name."""
    letter = "z"
    while any(a.name.startswith(letter) and a.name[len(letter) :].isdigit() for a in wording.axes):
        letter += "z"
    return f"{letter}{index + 1}"
