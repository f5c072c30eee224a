"""Reads the rule back from a saved model."""

from __future__ import annotations

import numpy as np

from ...outputs.model.sections import Section
from .gmdh import GmdhRule, Network


def read_gmdh(section: Section, axes: int, count: int) -> GmdhRule:
    def network(saved: Section) -> Network:
        pairs = saved.integers("pairs", (None, 2))
        # A polynomial may use only the axes and the polynomials before it.
        saved.require("pairs", (pairs < axes + np.arange(len(pairs))[:, None]).all())
        outputs = saved.integers("outputs", (None,), below=len(pairs))
        saved.require("outputs", len(outputs) > 0)
        return Network(pairs, saved.floats("coefficients", (len(pairs), 6)), outputs, [])

    return GmdhRule(
        count,
        section.floats("means", (axes,)),
        section.floats("spreads", (axes,), minimum=1e-300),
        section.floats("lows", (axes,)),
        section.floats("highs", (axes,)),
        section.number("shift"),
        section.number("scale", above=0),
        section.number("low"),
        section.number("high"),
        list(map(network, section.sections("networks", count if count > 2 else 1))),
    )
