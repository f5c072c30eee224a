"""How each class differs from the whole layer, field by field."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arraytypes import Floats
from ..reading.fields import Variable

if TYPE_CHECKING:
    from .outcome import Outcome


def compared_variables(outcome: Outcome) -> list[Variable]:
    """The fields that count. With ready-made distances, those that describe the classes."""
    variables = outcome.readings.variables
    if outcome.embedding is None:
        return list(variables.values())
    return [variables[coding.name] for coding in outcome.embedding.codings]


def compared_values(outcome: Outcome, variable: Variable) -> Floats:
    """A number field on the scale on which it was compared, such as its logarithms."""
    for coding in [] if outcome.embedding is None else outcome.embedding.codings:
        if coding.name == variable.name and coding.transform is not None:
            return coding.transform(variable.values)
    return variable.values


def standard_scores(outcome: Outcome, values: Floats) -> tuple[Floats, float]:
    """Each class's mean in standard deviations from the layer's mean, and the field's R².

    Missing values are left out. Scores are rounded, so that the order of the rows decides nothing.
    """
    weights = outcome.space.weights
    labels = outcome.labels
    known = ~np.isnan(values)
    if not known.all():
        values, weights, labels = values[known], weights[known], labels[known]
    if len(values) == 0 or values.min() == values.max():
        return np.zeros(outcome.count), 0.0
    values = values / max(values.max(), -values.min())  # squares of 1e308 would overflow
    masses = np.bincount(labels, weights, outcome.count)
    values -= np.einsum("i,i", values, weights) / masses.sum()
    weighted = values * weights
    spread = np.sqrt(np.einsum("i,i", weighted, values) / masses.sum())
    means = np.bincount(labels, weighted, outcome.count) / np.where(masses > 0, masses, 1)
    scores = means / spread
    return scores.round(8), float(np.average(scores**2, weights=masses))


def mode_shares(outcome: Outcome, variable: Variable) -> tuple[Floats, Floats]:
    """The share of each class's commonest level in that class, and in the whole layer."""
    modes = outcome.field_means[variable.name]
    known = ~np.isnan(variable.values)
    weights = np.where(known, outcome.space.weights, 0)
    labels = outcome.labels
    masses = np.bincount(labels, weights, outcome.count)
    has_mode = variable.values == modes[labels]
    inside = np.bincount(labels, np.where(has_mode, weights, 0), outcome.count)
    totals = np.bincount(variable.values[known].astype(int), weights[known], minlength=1)
    overall = totals[np.nan_to_num(modes).astype(int)] / (totals.sum() or 1)
    return (inside / np.where(masses > 0, masses, 1)).round(10), overall.round(10)
