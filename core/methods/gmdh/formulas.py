"""The polynomials as text, in the fields' own units."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...arraytypes import Floats
from ...outputs.recognition.formulas import Axis, Wording, difference_text, sum_text
from .gmdh import GmdhRule, Network
from .quadratics import U_POWERS, V_POWERS


def _polynomial(grid: Floats, u: Axis, v: Axis, scale: float) -> str:
    """`grid[i, j]` is the coefficient of u^i v^j in standardised inputs."""
    names, changes = [], []
    for axis in (u, v):
        # Powers of a year or an easting would cancel to the last digit, so those stay centred.
        far = abs(axis.offset) > 30 * axis.factor and not axis.states
        origin = round(axis.offset, -math.floor(math.log10(axis.factor))) if far else 0.0
        names.append(difference_text(axis.name, origin, axis.factor) if far else axis.name)
        step = (origin - axis.offset) / axis.factor
        changes.append(np.array([[1, step, step**2], [0, 1, 2 * step], [0, 0, 1]]))
    grid = changes[0] @ grid @ changes[1].T
    if u.states and u.field == v.field:
        grid[1, 1] = 0  # two levels of one category never hold together
    words = ("", names[0], names[1], f"{names[0]}·{names[1]}", f"{names[0]}²", f"{names[1]}²")
    with np.errstate(all="ignore"):
        units = np.float64(u.factor) ** U_POWERS * np.float64(v.factor) ** V_POWERS
        factors = (grid[U_POWERS, V_POWERS] / units).tolist()
    felt = np.abs(grid[U_POWERS, V_POWERS]) > 1e-6 * scale
    return sum_text(
        [(f, word, 6) for f, word, kept in zip(factors, words, felt, strict=True) if kept]
    )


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
        inputs.append(Axis(name, name, rule.shift, rule.scale, 4 * rule.scale))
    return lines


def polynomial_name(wording: Wording, index: int) -> str:
    letter = "z"
    while any(a.name.startswith(letter) and a.name[len(letter) :].isdigit() for a in wording.axes):
        letter += "z"
    return f"{letter}{index + 1}"
