"""What the classes are like, field by field: profiles, centres and bounds."""

from __future__ import annotations

import math
import textwrap
from typing import Any

import numpy as np

from ...arraytypes import Floats, Ints
from ...progress import Progress
from ...reading.fields import Variable
from ...space.scatter import sums_of_squares
from ...text import tr
from ..compass import coordinates, on_globe
from ..contrasts import compared_values, compared_variables, mode_shares, standard_scores
from ..criteria import cross_table
from ..outcome import Outcome
from ..wording import degrees, digits_for, field_value
from .charts import SOFT, chart
from .key import ClassKey
from .page import Html, bar, figure, join, long_table, note, number, percent, section, shorten, tag

# What fits on a page and can still be read.
_MOST_PROFILES = 12  # classes that get one
_MOST_BARS = 14  # in a profile
_MOST_LEVELS = 4  # of one category, among those bars
_TITLE_CHARACTERS = 104  # across a row of profiles
_PROFILE_LIMITS = (0.5, 3.3)  # standard deviations: the least and the most that an axis shows
_MOST_RANKED = 300  # fields in the table of R²
_MOST_FIELDS = 60  # in the tables of centres
_MOST_CLASSES = 200  # likewise
_MOST_CELLS = 2400  # likewise
_COLUMNS = 7  # of fields in one of those tables


def field_sections(outcome: Outcome, key: ClassKey, progress: Progress) -> list[Html]:
    variables = compared_variables(outcome)
    shares = {}
    for index, variable in enumerate(variables):
        progress(0.4 * index / len(variables))
        shares[variable.name] = _share_explained(outcome, variable)
    ranked = sorted(variables, key=lambda variable: -round(shares[variable.name], 9))
    profiles = _profiles(outcome, key, ranked, progress.part(0.4, 0.6))
    return [
        section(tr("Profiles"), profiles),
        _separating_fields(
            outcome, [(outcome.dataset.title(v.name), shares[v.name]) for v in ranked]
        ),
        _centres(outcome, key, ranked, progress.part(0.6, 1)),
    ]


def _share_explained(outcome: Outcome, variable: Variable) -> float:
    """R². For a category, that of its one-hot axes together."""
    if variable.levels is None:
        return standard_scores(outcome, compared_values(outcome, variable))[1]
    known = ~np.isnan(variable.values)
    classes, levels, cells = cross_table(
        outcome.labels[known], variable.values[known].astype(int), outcome.space.weights[known]
    )
    if len(np.unique(levels)) < 2:
        return 0.0
    # This is Goodman and Kruskal's tau: how much knowing the class lowers the Gini impurity.
    cells = cells / cells.sum()
    chance = np.square(np.bincount(levels, cells)).sum()
    agreement = (cells**2 / np.bincount(classes, cells)[classes]).sum()
    return float((agreement - chance) / (1 - chance)) if chance < 1 else 0.0


def _profiles(outcome: Outcome, key: ClassKey, ranked: list[Variable], progress: Progress) -> Html:
    if not ranked or outcome.count < 2:
        return Html()
    shown = key.largest(_MOST_PROFILES)
    bars = _profile_bars(outcome, key, ranked, progress)
    if not bars:
        return Html()
    names = [name for name, _ in bars[:_MOST_BARS]]
    scores = np.array([scores[shown] for _, scores in bars[:_MOST_BARS]]).T
    across = _profiles_across(len(shown))
    down = math.ceil(len(shown) / across)
    limit = float(np.clip(np.abs(scores).max() * 1.08, *_PROFILE_LIMITS))

    def draw(sheet: Any) -> None:
        grid = sheet.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, index, row in zip(grid, shown, scores, strict=False):
            _draw_profile(axes, row, key.colours[index], limit)
            title = f"{shorten(key.names[index], 20)}: {outcome.descriptions[index]}"
            lines = textwrap.wrap(title, _TITLE_CHARACTERS // across, max_lines=3, placeholder="…")
            axes.set_title("\n".join(lines), loc="left", fontsize=8.5)
        for axes in grid[len(shown) :]:
            axes.remove()
        grid[0].set_yticks(range(len(names)), names)
        grid[0].set(xlim=(-limit, limit), ylim=(len(names) - 0.4, -0.6))

    caption = tr("Each class's mean, in standard deviations from the mean of all features.")
    if outcome.embedding and any(coding.transform for coding in outcome.embedding.codings):
        caption += " " + tr("Fields are on the scale on which they were compared.")
    if len(ranked) > _MOST_BARS or len(bars) > _MOST_BARS:
        caption += " " + tr("Only the fields that separate the classes best are drawn.")
    drawn = chart(draw, caption, height=down * (0.85 + 0.22 * len(names)))
    return join(figure(drawn, caption), key.cut_note(len(shown)))


def _profile_bars(
    outcome: Outcome, key: ClassKey, ranked: list[Variable], progress: Progress
) -> list[tuple[str, Floats]]:
    """Each bar's name and its length in every class. A category has bars for its main levels."""
    bars: list[tuple[str, Floats]] = []
    for variable in ranked[:_MOST_BARS]:
        progress(min(len(bars) / _MOST_BARS, 1))
        name = shorten(outcome.dataset.title(variable.name), 24)
        values = compared_values(outcome, variable)
        if variable.levels is None:
            bars.append((name, standard_scores(outcome, values)[0]))
            continue
        modes = outcome.field_means[variable.name][key.by_size[:_MOST_PROFILES]]
        levels = list(dict.fromkeys(modes[~np.isnan(modes)].tolist()))  # each once, in order
        for level in levels[:_MOST_LEVELS]:
            present = np.where(np.isnan(values), np.nan, values == level)
            text = f"{name}: {shorten(field_value(variable, level), 18)}"
            bars.append((text, standard_scores(outcome, present)[0]))
    return bars


def _profiles_across(count: int) -> int:
    """How many profiles stand side by side, so that the rows come out full."""
    if count <= 5:
        return count
    return 3 if count in (6, 9) else 4


def _draw_profile(axes: Any, scores: Floats, colour: str, limit: float) -> None:
    axes.barh(range(len(scores)), scores, 0.66, color=colour)
    axes.axvline(0, color=SOFT, lw=0.7)
    axes.grid(axis="x")
    axes.locator_params(axis="x", nbins=5)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelbottom=True)
    for position in np.flatnonzero(np.abs(scores) > limit):  # a bar that runs off the chart
        side = "right" if scores[position] > 0 else "left"
        end = math.copysign(0.97 * limit, scores[position])
        text = number(scores[position], 2)
        axes.text(end, position, text, ha=side, va="center", color="white", fontsize=8)


def _separating_fields(outcome: Outcome, shares: list[tuple[str, float]]) -> Html:
    if not shares or outcome.count < 2:
        return Html()
    places = outcome.readings.places
    if outcome.embedding and outcome.embedding.ground is not None and places is not None:
        between, within = sums_of_squares(places, outcome.labels, outcome.space.weights)
        shares = [*shares, (tr("(location)"), between / (between + within or 1))]
        shares.sort(key=lambda pair: -round(pair[1], 9))
    rows = [[shorten(name), bar(share, percent(share))] for name, share in shares[:_MOST_RANKED]]
    return section(
        tr("Which fields separate the classes"),
        long_table(
            [tr("Field"), tr("Share of its variance that lies between classes (R²)")], rows, "ll"
        ),
        note(tr("At 0% the classes have the same mean. At 100% each class has a single value.")),
    )


def _centres(outcome: Outcome, key: ClassKey, ranked: list[Variable], progress: Progress) -> Html:
    kept = {variable.name for variable in ranked[:_MOST_FIELDS]}
    variables = [variable for variable in compared_variables(outcome) if variable.name in kept]
    shown = key.largest(min(_MOST_CELLS // (len(variables) + 2), _MOST_CLASSES))
    columns = []
    for index, variable in enumerate(variables):
        progress(index / len(variables))
        cells = _number_cells if variable.levels is None else _category_cells
        columns.append(
            [shorten(outcome.dataset.title(variable.name), 40), *cells(outcome, variable, shown)]
        )
    if outcome.located and outcome.readings.places is not None and outcome.mean_places is not None:
        columns += _location_columns(outcome, outcome.readings.places, outcome.mean_places, shown)
    if not columns:
        return Html()
    names = [tr("Class"), *map(key.chip, shown), tr("All")]
    tables = []
    for block in np.array_split(range(len(columns)), math.ceil(len(columns) / _COLUMNS)):
        header, *rows = zip(names, *(columns[index] for index in block), strict=True)
        tables.append(long_table(header, [rows[-1], *rows[:-1]]))
    explanation = tr("Means in the fields' own units, with the lowest and highest value beneath.")
    if not variables:
        explanation = tr("Each class's mean location, with its extent beneath.")
    if any(variable.levels is not None for variable in variables):
        explanation += " " + tr("For a category: its commonest value, and that value's share.")
    if len(kept) < len(ranked):
        explanation += " " + tr("Only the fields that separate the classes best are listed.")
    return section(tr("Centres and bounds"), *tables, key.cut_note(len(shown)), note(explanation))


def _number_cells(outcome: Outcome, variable: Variable, shown: Ints) -> list[Html]:
    means = outcome.field_means[variable.name]
    known = ~np.isnan(variable.values)
    masses = np.bincount(outcome.labels, np.where(known, outcome.space.weights, 0))
    overall = np.nansum(means * (masses / masses.sum())) if known.any() else np.nan
    lows, highs = _bounds(outcome, variable.values, shown)
    step = highs[-1] / 50 - lows[-1] / 50  # of the range, divided first so as not to overflow
    digits = digits_for(max(abs(lows[-1]), abs(highs[-1])), step)
    if variable.kind == "boolean":
        return [join(field_value(variable, mean)) for mean in [*means[shown], overall]]
    return [
        _cell(*(field_value(variable, float(value), digits) for value in values))
        for values in zip([*means[shown], overall], lows, highs, strict=True)
    ]


def _category_cells(outcome: Outcome, variable: Variable, shown: Ints) -> list[Html]:
    known = ~np.isnan(variable.values)
    totals = np.bincount(
        variable.values[known].astype(int), outcome.space.weights[known], minlength=1
    )
    commonest = totals.argmax() if known.any() else np.nan
    modes = [*outcome.field_means[variable.name][shown], commonest]
    shares = [*mode_shares(outcome, variable)[0][shown], totals.max() / (totals.sum() or 1)]
    return [
        join(field_value(variable, float(mode)), tag("small", percent(share, 0)))
        for mode, share in zip(modes, shares, strict=True)
    ]


def _location_columns(
    outcome: Outcome, places: Floats, means: Floats, shown: Ints
) -> list[list[str]]:
    overall = np.average(places, axis=0, weights=outcome.space.weights)
    centres = coordinates(outcome, np.vstack((means, overall)))
    globe = on_globe(outcome)
    xy = coordinates(outcome, places)
    columns = []
    # Digits enough to show a hundredth of the width of a class.
    step = float(np.median(np.ptp(xy, axis=0))) / 100 / math.sqrt(outcome.count)
    decimals = min(max(-math.floor(math.log10(step)), 2), 6) if step > 0 else 5
    for axis, name in enumerate([tr("Longitude"), tr("Latitude")] if globe else ["x", "y"]):
        values = xy[:, axis]
        middles = centres[[*shown, -1], axis]
        lows, highs = _bounds(outcome, values, shown)
        if globe and axis == 0:  # west to east may lead across the antimeridian
            wests, easts = _bounds(outcome, values % 360, shown)
            across = easts - wests < np.minimum(highs - lows - 1e-6, 270)
            lows = np.where(across, wests, lows)
            highs = np.where(across, easts, highs)
        digits = digits_for(np.abs(values).max(), step)
        cells = [
            _cell(*(degrees(v, axis == 1, decimals) if globe else number(v, digits) for v in three))
            for three in zip(middles.tolist(), lows.tolist(), highs.tolist(), strict=True)
        ]
        columns.append([name, *cells])
    return columns


def _bounds(outcome: Outcome, values: Floats, shown: Ints) -> tuple[Floats, Floats]:
    """The lowest and highest value of each shown class, and last of all features."""
    known = ~np.isnan(values)
    lows = np.full(outcome.count, np.inf)
    highs = np.full(outcome.count, -np.inf)
    np.minimum.at(lows, outcome.labels[known], values[known])
    np.maximum.at(highs, outcome.labels[known], values[known])
    ends = np.array([[*lows[shown], lows.min()], [*highs[shown], highs.max()]])
    ends[np.isinf(ends)] = np.nan
    return ends[0], ends[1]


def _cell(mean: str, low: str, high: str) -> Html:
    span = tr("{low} to {high}").format(low=low, high=high) if low != high else None
    return join(mean, span and tag("small", span))
