"""Says when a few rows, one field or repeated fields have decided the classes.

The thresholds were set by trial, and change messages only. docs/results.md lists them.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...arraytypes import Bools, Floats, Ints
from ...space.coding import Coding
from ...space.embedding import Embedding
from ...space.space import HAMMING, class_means, members
from ...text import tr
from ..outcome import Outcome
from ..wording import percent, quoted_list

_FEWEST_ROWS = 20  # in a smaller layer all of this happens by chance

_FEW_ROWS_SHARE = 0.03  # of the features and of their weight, in the classes of extreme rows
_EXTREME_SHARE = 0.4  # of a field's variance, in those rows; the top 3% of a bell curve have 0.2

_DECIDING_SHARE = 0.85  # of the sum of squares between classes
_OUTWEIGHING_SHARE = 0.75  # of the variance of all fields: then it decides by its scale alone
_FEWEST_IDLE_FIELDS = 2  # beside a deciding one, for a warning: of two fields, one often decides

_REPEATING = 0.95  # the correlation of two fields
_SAME_SIDE = 0.5  # the correlation of their sides of the median, which no outlier can raise
_SAMPLED_ROWS = 20_000  # at most, for correlations
_MOST_PRODUCTS = 1e9  # rows x fields x fields; with many fields, fewer rows are taken


def remark_on_fields(outcome: Outcome) -> None:
    embedding = outcome.embedding
    if embedding is None or not embedding.codings or embedding.power == HAMMING:
        return
    if len(outcome.rows) < _FEWEST_ROWS or outcome.count < 2:
        return
    _remark_on_extreme_rows(outcome, embedding)
    if embedding.whitening is not None:  # its axes are no fields, and it discounts repeats
        return
    _remark_on_deciding_field(outcome, embedding)
    _remark_on_repeats(outcome, embedding)


def _remark_on_extreme_rows(outcome: Outcome, embedding: Embedding) -> None:
    """Warns if some small classes hold much of a field's variance."""
    few = max(_FEW_ROWS_SHARE, 1 / len(outcome.rows))
    shares = np.maximum(outcome.sizes / len(outcome.rows), outcome.weights / outcome.weights.sum())
    small = shares.round(9) <= round(few, 9)
    if not small.any():
        return
    fields = []
    classes = np.zeros(outcome.count, dtype=bool)
    for coding in embedding.codings:
        if coding.levels is None and coding.kind != "boolean":
            outcome.progress(0)  # a chance to cancel
            holding = _classes_of_extremes(outcome, coding, small, shares, few)
            if holding.any():
                fields.append(coding.name)
                classes |= holding
    if not fields:
        return
    rows = outcome.rows[classes[outcome.labels]]
    message = tr(
        "A few extreme values of {fields} shape the classes: {classes} of the {all} classes went "
        "to {count} of the {total} features, such as {feature}, and the rest look alike beside "
        "them. Check those values."
    ).format(
        fields=quoted_list(fields),
        count=len(rows),
        total=len(outcome.rows),
        feature=outcome.dataset.feature_names(int(outcome.typical_rows[classes][-1])),
        classes=np.count_nonzero(classes),
        all=outcome.count,
    )
    remedy = tr("If they are right, set “Scaling of fields” to the log scale or to ranks.")
    if outcome.values["SCALING"] in ("log", "robust"):
        remedy = tr("If they are right, set “Scaling of fields” to ranks.")
    outcome.progress.doubt(f"{message} {remedy}")


def _classes_of_extremes(
    outcome: Outcome, coding: Coding, small: Bools, shares: Floats, few: float
) -> Bools:
    """The small classes that lie farthest out in this field, if they hold much of its variance."""
    values = coding.axes(outcome.readings.variables[coding.name])[:, 0]
    weights = outcome.space.weights
    values = values / (np.abs(values).max() or 1)
    values -= np.average(values, weights=weights)
    masses = np.bincount(outcome.labels, weights, outcome.count)
    means = class_means(values[:, None], weights, outcome.labels, outcome.count)[:, 0]
    total = float((weights * values**2).sum()) or 1.0
    held = masses * means**2 / total
    # Each must lie as far out as the threshold asks of them together.
    far = np.flatnonzero(small & (means**2 * masses.sum() / total * few >= _EXTREME_SHARE))
    far = far[np.argsort(-np.abs(means[far]).round(9), kind="stable")]
    far = far[np.cumsum(shares[far]).round(9) <= round(few, 9)]
    chosen = np.zeros(outcome.count, dtype=bool)
    chosen[far] = held[far].sum() >= _EXTREME_SHARE
    return chosen


def _remark_on_deciding_field(outcome: Outcome, embedding: Embedding) -> None:
    codings = embedding.codings
    if len(codings) < 2 or len(outcome.parts) > 1:  # classes of different groups are no contrast
        return
    points = outcome.space.points
    masses = np.bincount(outcome.labels, outcome.space.weights, outcome.count)
    middle = np.average(outcome.centres, axis=0, weights=masses)
    between = _by_field(masses @ (outcome.centres - middle) ** 2, codings)
    top = int(between.argmax())
    if not between[top] >= _DECIDING_SHARE:
        return
    coding = codings[top]
    message = tr(
        "Field “{field}” decides the classes almost alone: it makes {share} of the differences "
        "between them."
    ).format(field=coding.name, share=percent(between[top], 0))
    favoured = coding.weight > min(other.weight for other in codings)
    outweighs = _by_field(points.var(axis=0), codings)[top] >= _OUTWEIGHING_SHARE
    if outweighs and not favoured:
        remedy = tr(
            "Its values are far more spread than the other fields'. To let all count alike, set "
            "“Scaling of fields” to Z-score."
        )
    else:
        remedy = tr(
            "To let the others count, give it a lower field weight or ask for more classes."
        )
    expected = favoured or (not outweighs and len(codings) <= _FEWEST_IDLE_FIELDS)
    say = outcome.progress.info if expected else outcome.progress.warn
    say(f"{message} {remedy}")


def _by_field(of_axes: Floats, codings: list[Coding]) -> Floats:
    """Each field's share of a sum over the axes. Location, if it counts, has the rest."""
    widths = [len(coding.levels) if coding.levels else 1 for coding in codings]
    field_of = np.repeat(np.arange(len(codings)), widths)
    sums = np.bincount(field_of, of_axes[-len(field_of) :])
    return np.asarray(sums / (of_axes.sum() or 1)).round(9)


def _remark_on_repeats(outcome: Outcome, embedding: Embedding) -> None:
    numbers = [coding for coding in embedding.codings if coding.levels is None]
    if len(numbers) < 2:
        return
    most = max(min(_SAMPLED_ROWS, int(_MOST_PRODUCTS / len(numbers) ** 2)), _FEWEST_ROWS)
    rows = np.arange(0, len(outcome.rows), len(outcome.rows) // most + 1, dtype=np.int64)
    variables = outcome.readings.variables
    axes = np.hstack([coding.axes(variables[coding.name].take(rows)) for coding in numbers])
    for fields in _repeating_sets(axes):
        message = tr(
            "Fields {fields} nearly repeat each other, so what they measure counts {count} times. "
            "Keep one of them, or set “Distance measure” to Mahalanobis."
        ).format(fields=quoted_list([numbers[at].name for at in fields]), count=len(fields))
        # Where nothing else is compared, nothing is outweighed.
        alone = len(fields) == len(embedding.codings) and embedding.ground is None
        say = outcome.progress.info if alone else outcome.progress.warn
        say(message)


def _repeating_sets(axes: Floats) -> list[Ints]:
    """The sets of columns that are linked by high correlations."""
    axes = axes / np.maximum(np.abs(axes).max(axis=0), np.finfo(float).tiny)
    repeating = _cosines(axes - axes.mean(axis=0)) >= _REPEATING
    if not np.triu(repeating, 1).any():
        return []
    repeating &= _cosines(np.sign(axes - np.median(axes, axis=0))) >= _SAME_SIDE
    count, set_of = connected_components(repeating, directed=False)
    return [columns for columns in members(set_of.astype(np.int64), count) if len(columns) > 1]


def _cosines(columns: Floats) -> Floats:
    """Without their sign, and rounded so that last bits decide nothing."""
    products = columns.T @ columns
    lengths = np.sqrt(np.diag(products))
    lengths = np.where(lengths > 0, lengths, 1)
    return np.asarray(np.abs(products / np.outer(lengths, lengths)).round(9))
