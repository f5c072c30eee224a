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
from ..space.space import class_argmin
from ..table import Column
from ..text import tr
from .compass import compass_words, coordinates, on_globe
from .contrasts import compared_values, compared_variables, mode_shares, standard_scores
from .wording import all_degrees, digits_for, field_value, number, shorten

if TYPE_CHECKING:
    from .outcome import Outcome

# A trait is a field in which a class stands out. Its strength is in standard deviations from the
# layer's mean. These thresholds were set by trial, and change words only.
_NOTABLE = 0.4  # a weaker trait is never named
_STRONG = 1  # a weaker one is named only if it has a third of the strength of the class's first
_EXTREME = 1.5  # "very"
_STRONGEST_LEVEL = 2  # a rare level scores without bound, and would crowd out every other trait
_LEAST_REST_SHARE = 0.2  # of the weight outside a class; it bounds the boost of a large class
_MOST_TRAITS = 3
_MOST_BYTES = 254  # of text in a shapefile

_POSITION_RANGE = 4  # of the scores of positions: about that of a field's standard scores
_SLANT = (1, 0.618, 0.414)  # a direction along which places on a grid do not tie


@dataclass(frozen=True)
class _Detail:
    """A figure that can tell apart classes whose words are the same."""

    scores: Floats  # how the classes differ in it, on a scale that all details share
    # Its text for some classes, with digits enough to divide their range into so many steps.
    texts: Callable[[Ints, float], list[str]]


def describe_classes(outcome: Outcome) -> list[str]:
    """Each class's label. Those of one group differ, as far as anything tells them apart."""
    keys = outcome.dataset.groups
    groups = np.zeros(outcome.count, dtype=np.int64)
    if keys is not None:
        groups[outcome.labels] = keys.codes[outcome.rows]
    if outcome.count > 1:
        words = _describe(outcome, groups)
    else:
        words = [tr("the only class") if len(outcome.classless_rows) else tr("all features")]
    if keys is None:
        return words
    alone = (np.bincount(groups) == 1).tolist()
    names = [shorten(text, 40) for text in keys.texts]
    pairs = zip(groups.tolist(), words, strict=True)
    return [names[g] if alone[g] else f"{names[g]}: {text}" for g, text in pairs]


def label_column(labels: list[str]) -> Column:
    """One label a class, for CLASS_LABEL. They are cut so that no output format refuses them."""
    cut = [label.encode()[:_MOST_BYTES].decode(errors="ignore") for label in labels]
    return Column.of("text", cut)


def goes_by_main_feature(outcome: Outcome) -> bool:
    """Whether each label is the name of a feature, and no more."""
    by_location = outcome.located and outcome.count > 1 and not compared_variables(outcome)
    return by_location and _ids_are_names(outcome)


def _ids_are_names(outcome: Outcome) -> bool:
    """Numbers and codes such as 48201 or E01000123 say less than a compass does."""
    ids = outcome.dataset.ids
    if not outcome.values.get("ID_FIELD") or ids.kind != "text":
        return False
    text = "".join(filter(None, ids.take(outcome.typical_rows).tolist()))
    return len(list(filter(str.isalpha, text))) > len(list(filter(str.isdigit, text)))


def _main_features(outcome: Outcome) -> list[str]:
    """The id of each class's heaviest or largest feature; of equals, the most typical."""
    dataset = outcome.dataset
    amounts = dataset.sizes if dataset.weights is None else dataset.weights
    rows = outcome.typical_rows
    if amounts is not None:

        def keys(tied: Ints) -> list[Array]:
            return [outcome.gaps[tied].round(6), *dataset.tie_breakers(outcome.rows[tied])]

        heaviest = class_argmin(-amounts[outcome.rows], outcome.labels, outcome.count, keys)
        rows = outcome.rows[heaviest]
    return [shorten((name or "").strip(), 40) for name in dataset.ids.take(rows).tolist()]


def _describe(outcome: Outcome, groups: Ints) -> list[str]:
    variables = compared_variables(outcome)
    places = outcome.readings.places
    words = [""] * outcome.count
    details: list[_Detail] = []
    if variables:
        words, details = _field_words(outcome, variables)
    if outcome.located and places is not None and outcome.mean_places is not None:
        compass = compass_words(outcome, places, outcome.mean_places, groups)
        if _ids_are_names(outcome):
            form = tr("around {place}") if variables else "{place}"
            named = zip(_main_features(outcome), compass, strict=True)
            compass = [form.format(place=name) if name else way for name, way in named]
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
    boost = 1 / np.sqrt(np.maximum(1 - masses / masses.sum(), _LEAST_REST_SHARE))
    strengths = []
    phrases = []
    details = []
    for variable in variables:
        outcome.progress(0)  # a chance to cancel
        traits = _number_traits if variable.levels is None else _category_traits
        strength, phrase, detail = traits(outcome, variable)
        strengths.append((strength * boost).round(8))
        phrases.append(phrase)
        details.append(detail)
    table = np.column_stack(strengths)
    best = np.argsort(-table, axis=1, kind="stable")[:, :_MOST_TRAITS]
    top = np.take_along_axis(table, best, axis=1)
    chosen = np.take_along_axis(np.column_stack(phrases), best, axis=1)
    overshadowed = top < np.minimum(top[:, :1] / 3, _STRONG)
    chosen[(top < _NOTABLE) | overshadowed] = ""
    average = tr("near average")
    return [", ".join(filter(None, row)) or average for row in chosen.tolist()], details


def _number_traits(outcome: Outcome, variable: Variable) -> tuple[Floats, Array, _Detail]:
    """For each class, the strength of this trait and its words; and the field as a detail."""
    scores, _ = standard_scores(outcome, compared_values(outcome, variable))
    means = outcome.field_means[variable.name]
    grades = np.digitize(scores, (-_EXTREME, 0, _EXTREME))  # positions in `forms`
    forms = [tr("very low {field}"), tr("low {field}"), tr("high {field}"), tr("very high {field}")]
    if variable.kind in ("date", "datetime", "time"):
        forms = [tr("very early {field}"), tr("early {field}")]
        forms += [tr("late {field}"), tr("very late {field}")]
    elif variable.kind == "boolean":
        shares = np.nan_to_num(means).round(10)
        grades = np.select([shares == 0, shares == 1, scores < 0], [0, 3, 1], 2)
        forms = [tr("not {field}"), tr("less often {field}"), tr("more often {field}"), "{field}"]
    name = shorten(outcome.dataset.title(variable.name), 40)
    phrases = np.array([form.format(field=name) for form in forms], dtype=object)[grades]

    def texts(classes: Ints, steps: float) -> list[str]:
        values = means[classes].tolist()
        digits = _digits(means[classes], steps)
        return [f"{name} ≈ {field_value(variable, value, digits)}" for value in values]

    return np.abs(scores), phrases, _Detail(scores, texts)


def _category_traits(outcome: Outcome, variable: Variable) -> tuple[Floats, Array, _Detail]:
    inside, overall = mode_shares(outcome, variable)
    modes = np.nan_to_num(outcome.field_means[variable.name]).astype(int)
    forms = [tr("{field} often {level}"), tr("{field} mostly {level}"), tr("{field} {level}")]
    name = shorten(outcome.dataset.title(variable.name), 40)
    levels = [shorten(v, 40) for v in variable.levels or [""]]
    table = np.array([[f.format(field=name, level=v) for v in levels] for f in forms], dtype=object)
    grades = np.select([inside == 1, inside > 0.5], [2, 1], 0)  # positions in `forms`
    phrases = table[grades, modes]
    # The standard score of having that level or not.
    scores = (inside - overall) / np.sqrt(np.maximum(overall * (1 - overall), 1e-12))

    def texts(classes: Ints, steps: float) -> list[str]:
        decimals = 0 if steps < 100 else 2
        pairs = zip(inside[classes].tolist(), modes[classes].tolist(), strict=True)
        return [f"{name} {share:.{decimals}%} {levels[mode]}" for share, mode in pairs]

    # Adding the level's number makes classes of different levels differ in the detail.
    return np.clip(scores, 0, _STRONGEST_LEVEL), phrases, _Detail(inside + modes, texts)


def _position(outcome: Outcome, means: Floats) -> _Detail:
    xy = coordinates(outcome, means)
    globe = on_globe(outcome)

    def texts(classes: Ints, steps: float) -> list[str]:
        spots = xy[classes]
        step = float(np.ptp(spots, axis=0).max()) / math.sqrt(steps * 4)
        if globe:
            decimals = min(max(-math.floor(math.log10(step)), 0), 8) if step > 1e-9 else 2
            latitudes = all_degrees(spots[:, 1], latitude=True, decimals=decimals)
            longitudes = all_degrees(spots[:, 0], latitude=False, decimals=decimals)
            return list(map(" ".join, zip(latitudes, longitudes, strict=True)))
        digits = digits_for(float(np.abs(spots).max()), step)
        return [f"x {number(x, digits)}, y {number(y, digits)}" for x, y in spots.tolist()]

    along = means @ np.array(_SLANT)[: means.shape[1]]
    from_0_to_1 = (along - along.min()) / (np.ptp(along) or 1)
    return _Detail(from_0_to_1.round(8) * _POSITION_RANGE, texts)


def _radius_texts(radii: Floats, classes: Ints, steps: float) -> list[str]:
    form = tr("radius {length}")
    digits = _digits(radii[classes], steps)
    return [form.format(length=number(radius, digits)) for radius in radii[classes].tolist()]


def _digits(values: Floats, steps: float) -> int:
    step = np.ptp(values / 2) / steps * 2  # halved: a range beyond 1e308 must not overflow
    return digits_for(np.abs(values).max(), step)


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
        if not useful:
            useful = [radius] if text else [details[-1]]  # the position comes last
        for index, figures in zip(same, _figures(classes, useful, radius), strict=True):
            words[index] = f"{text} ({figures})" if text else around.format(place=figures)
    return words


def _figures(classes: Ints, details: list[_Detail], last: _Detail) -> list[str]:
    """The fewest details that differ for all of `classes`; failing that, more digits."""
    texts = _joined_until_distinct(classes, details[:_MOST_TRAITS], steps=2 * len(classes))
    if len(set(texts)) < len(classes):
        if details[0] is not last:
            details = [*details, last]
        # Among n values at random, the closest two are about 1 / n² of the range apart.
        texts = _joined_until_distinct(classes, details, steps=50 * len(classes) ** 2)
    return texts


def _joined_until_distinct(classes: Ints, details: list[_Detail], steps: float) -> list[str]:
    columns: list[list[str]] = []
    texts: list[str] = []
    for detail in details:
        columns.append(detail.texts(classes, steps))
        texts = [", ".join(row) for row in zip(*columns, strict=True)]
        if len(set(texts)) == len(classes):
            break
    return texts
