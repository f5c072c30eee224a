"""A few words on what sets each class apart, such as "high income, low rural share"."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..arraytypes import Array, Floats, Ints
from ..reading.fields import Variable
from ..text import tr
from .compass import compass_words, coordinates, on_globe
from .contrasts import compared_variables, mode_shares, standard_scores
from .wording import degrees, digits_for, field_value, number, shorten

if TYPE_CHECKING:
    from .outcome import Outcome

# In standard deviations from the layer's mean.
_NOTABLE, _EXTREME = 0.4, 1.5
_MOST_TRAITS = 3


@dataclass(frozen=True)
class _Detail:
    """A figure that can tell apart classes whose words are the same."""

    scores: Floats  # how the classes differ in it, on a scale that all details share
    texts: Callable[[Ints, float], list[str]]  # for some classes, showing this many steps


def describe_classes(outcome: Outcome) -> list[str]:
    keys, groups = outcome.dataset.groups, np.zeros(outcome.count, dtype=np.int64)
    if keys is not None:
        groups[outcome.labels] = keys.codes[outcome.rows]
    words = [tr("all features")] if outcome.count == 1 else _describe(outcome, groups)
    if keys is None:
        return words
    alone = (np.bincount(groups) == 1).tolist()
    names = [shorten(text, 40) for text in keys.texts]
    pairs = zip(groups.tolist(), words, strict=True)
    return [names[g] if alone[g] else f"{names[g]}: {text}" for g, text in pairs]


def _describe(outcome: Outcome, groups: Ints) -> list[str]:
    variables, places = compared_variables(outcome), outcome.readings.places
    words, details = _field_words(outcome, variables) if variables else ([""] * outcome.count, [])
    located = outcome.embedding is not None and outcome.embedding.ground is not None
    if located and places is not None and outcome.mean_places is not None:
        compass = compass_words(outcome, places, outcome.mean_places, groups)
        words = [", ".join(filter(None, pair)) for pair in zip(words, compass, strict=True)]
        details.append(_position(outcome, outcome.mean_places))
    elif not variables:
        ids = outcome.dataset.ids.take(outcome.typical_rows).tolist()
        like = tr("like {id}") if outcome.values.get("ID_FIELD") else tr("like feature {id}")
        return [like.format(id=shorten("?" if id is None else str(id), 40)) for id in ids]
    return _told_apart(words, groups, details, outcome.radii)


def _field_words(outcome: Outcome, variables: list[Variable]) -> tuple[list[str], list[_Detail]]:
    """Each class's strongest traits, strongest first."""
    masses = np.bincount(outcome.labels, outcome.space.weights)
    # A large class is near the layer's mean because it makes that mean, so less counts for more.
    lift = 1 / np.sqrt(np.maximum(1 - masses / masses.sum(), 0.2))
    strengths, phrases, details = [], [], []
    for variable in variables:
        outcome.progress(0)
        traits = _number_traits if variable.levels is None else _category_traits
        strength, phrase, detail = traits(outcome, variable)
        strengths.append((strength * lift).round(8))
        phrases.append(phrase)
        details.append(detail)
    table = np.column_stack(strengths)
    best = np.argsort(-table, axis=1, kind="stable")[:, :_MOST_TRAITS]
    top = np.take_along_axis(table, best, axis=1)
    chosen = np.take_along_axis(np.column_stack(phrases), best, axis=1)
    chosen[(top < _NOTABLE) | (top < np.minimum(top[:, :1] / 3, 1))] = ""
    average = tr("near average")
    return [", ".join(filter(None, row)) or average for row in chosen.tolist()], details


def _number_traits(outcome: Outcome, variable: Variable) -> tuple[Floats, Array, _Detail]:
    scores, means = standard_scores(outcome, variable.values)[0], outcome.field_means[variable.name]
    grades = np.digitize(scores, (-_EXTREME, 0, _EXTREME))
    forms = [tr("very low {field}"), tr("low {field}"), tr("high {field}"), tr("very high {field}")]
    if variable.kind in ("date", "datetime", "time"):
        forms = [tr("very early {field}"), tr("early {field}")]
        forms += [tr("late {field}"), tr("very late {field}")]
    elif variable.kind == "boolean":
        shares = np.nan_to_num(means).round(10)
        grades = np.select([shares == 0, shares == 1, scores < 0], [0, 3, 1], 2)
        forms = [tr("not {field}"), tr("less often {field}"), tr("more often {field}"), "{field}"]
    name = shorten(variable.name, 40)
    phrases = np.array([form.format(field=name) for form in forms], dtype=object)[grades]

    def texts(classes: Ints, steps: float) -> list[str]:
        values, digits = means[classes].tolist(), _digits(means[classes], steps)
        return [f"{name} ≈ {field_value(variable, value, digits)}" for value in values]

    return np.abs(scores), phrases, _Detail(scores, texts)


def _category_traits(outcome: Outcome, variable: Variable) -> tuple[Floats, Array, _Detail]:
    inside, overall = mode_shares(outcome, variable)
    modes = np.nan_to_num(outcome.field_means[variable.name]).astype(int)
    forms = [tr("{field} often {level}"), tr("{field} mostly {level}"), tr("{field} {level}")]
    name, levels = shorten(variable.name, 40), [shorten(v, 40) for v in variable.levels or [""]]
    table = np.array([[f.format(field=name, level=v) for v in levels] for f in forms], dtype=object)
    phrases = table[(inside > 0.5) * 1 + (inside == 1), modes]
    scores = (inside - overall) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12))

    def texts(classes: Ints, steps: float) -> list[str]:
        decimals = 0 if steps < 100 else 2
        pairs = zip(inside[classes].tolist(), modes[classes].tolist(), strict=True)
        return [f"{name} {share:.{decimals}%} {levels[mode]}" for share, mode in pairs]

    # A rare level scores without bound, and would crowd out every other trait.
    return np.clip(scores, 0, 2), phrases, _Detail(inside + modes, texts)


def _position(outcome: Outcome, means: Floats) -> _Detail:
    xy, globe = coordinates(outcome, means), on_globe(outcome)

    def texts(classes: Ints, steps: float) -> list[str]:
        spots = xy[classes]
        step = float(np.ptp(spots, axis=0).max()) / math.sqrt(steps * 4)
        if globe:
            places = min(max(-math.floor(math.log10(step)), 0), 8) if step > 1e-9 else 2
            return [f"{degrees(y, True, places)} {degrees(x, False, places)}" for x, y in spots]
        digits = digits_for(float(np.abs(spots).max()), step)
        return [f"x {number(x, digits)}, y {number(y, digits)}" for x, y in spots.tolist()]

    along = means @ np.array([1, 0.618, 0.414])[: means.shape[1]]
    return _Detail(((along - along.min()) / (np.ptp(along) or 1)).round(8) * 4, texts)


def _radius_texts(radii: Floats, classes: Ints, steps: float) -> list[str]:
    form, digits = tr("radius {length}"), _digits(radii[classes], steps)
    return [form.format(length=number(radius, digits)) for radius in radii[classes].tolist()]


def _digits(values: Floats, steps: float) -> int:
    return digits_for(np.abs(values).max(), np.ptp(values / 2) / steps * 2)


def _told_apart(words: list[str], groups: Ints, details: list[_Detail], radii: Floats) -> list[str]:
    """Adds figures in brackets where classes of one group have the same words."""
    alike: dict[tuple[int, str], list[int]] = {}
    for index, key in enumerate(zip(groups.tolist(), words, strict=True)):
        alike.setdefault(key, []).append(index)
    scores = np.column_stack([detail.scores for detail in details])
    # The last resort, for classes that lie one inside another.
    radius = _Detail(radii, partial(_radius_texts, radii))
    around = tr("around {place}")  # only a location can be left without words
    for (_, text), same in alike.items():
        if len(same) == 1 and text:
            continue
        classes = np.array(same)
        ranges = np.ptp(scores[classes], axis=0).round(7)
        useful = [details[d] for d in np.argsort(-ranges, kind="stable") if ranges[d] > 0]
        useful = useful or ([radius] if text else details[-1:])
        for index, figures in zip(same, _figures(classes, useful, radius), strict=True):
            words[index] = f"{text} ({figures})" if text else around.format(place=figures)
    return words


def _figures(classes: Ints, details: list[_Detail], last: _Detail) -> list[str]:
    """The fewest details that differ for all of `classes`; failing that, more digits."""
    coarse, fine = 2 * len(classes), 50 * len(classes) ** 2
    columns: list[list[str]] = []
    for steps, tried in (
        (coarse, details[:_MOST_TRAITS]),
        (fine, details if details[0] is last else [*details, last]),
    ):
        columns.clear()
        for detail in tried:
            columns.append(detail.texts(classes, steps))
            if len(set(zip(*columns, strict=True))) == len(classes):
                return list(map(", ".join, zip(*columns, strict=True)))
    return list(map(", ".join, zip(*columns, strict=True)))
