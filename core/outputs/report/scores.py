"""How good the classes are, and how far apart."""

from __future__ import annotations

import math

import numpy as np

from ...progress import Progress
from ...text import tr
from ..criteria import Wilks, evenness
from ..outcome import Outcome
from ..quality import Quality
from ..separation import separations
from .key import ClassKey, in_metres, length
from .page import Html, join, long_table, note, number, paragraph, percent, section, table, tag

_MOST_PAIRED = 2000  # classes among which the closest pairs are sought
_MOST_PAIRS = 66  # that are listed: all those of 12 classes

# Kaufman and Rousseeuw's bands for the mean silhouette.
_STRONG = 0.7
_REASONABLE = 0.5
_WEAK = 0.25


def verdict(outcome: Outcome, quality: Quality) -> str:
    """The silhouette in words. It measures compactness, and says nothing against long classes."""
    if quality.silhouette is None or not all(part.partition.seeks_groups for part in outcome.parts):
        return ""
    # One cloud cut in two has a fair silhouette, and a few strays beside one class a fine one.
    if any(note.doubts_classes for note in outcome.progress.notes):
        return ""
    width = quality.silhouette.mean
    if width > _STRONG:
        return tr("The classes are compact and stand well apart.")
    if width > _REASONABLE:
        return tr("Most features are clearly closer to their own class than to the next.")
    if outcome.parts and outcome.parts[0].partition.follows_gaps:
        return tr(
            "The classes are not compact. This method follows gaps and allows any shape, so judge "
            "them by the pictures more than by the silhouette."
        )
    if width > _WEAK:
        return tr("The classes differ, but many features are not far from a second class.")
    return tr("Many features are about as close to another class as to their own.")


def quality_section(outcome: Outcome, quality: Quality) -> Html:
    rows = [*_contrast_rows(outcome, quality), *_tightness_rows(outcome)]
    criteria = [p.partition.criterion for p in outcome.parts if p.partition.criterion is not None]
    for result in outcome.tool.results:
        if result.name == "CRITERION" and criteria:
            rows.append([tr("The method's own criterion"), number(sum(criteria)), result.label])
    return section(
        tr("Quality"),
        table([tr("Criterion"), tr("Value"), tr("Meaning")], rows, "lrl"),
        _multivariate(outcome, quality.wilks) if quality.wilks else None,
    )


def _contrast_rows(outcome: Outcome, quality: Quality) -> list[list[str]]:
    """The criteria that set the spread between classes against that within them."""
    rows = []
    if outcome.explained is not None:
        meaning = tr("The share of the sum of squares that lies between classes.")
        meaning += " " + tr("It grows with the number of classes.")
        rows.append([tr("Variance explained"), percent(outcome.explained), meaning])
    if quality.silhouette is not None:
        meaning = tr("From −1 to 1: how much closer features are to their class than to the next.")
        meaning += " " + tr("Long or ring-shaped classes score low even when they are distinct.")
        if len(outcome.parts) > 1:
            meaning += " " + tr("Taken within each group.")
        if quality.silhouette.sampled:
            sample = tr("Estimated from a sample of {count} features.")
            meaning += " " + sample.format(count=number(quality.silhouette.sampled))
        rows.append([tr("Silhouette"), number(quality.silhouette.mean), meaning])
    if quality.pseudo_f is not None:
        meaning = tr("Variance between classes over variance within them. Higher is better.")
        rows.append([tr("Pseudo-F"), number(quality.pseudo_f), meaning])
    return rows


def _tightness_rows(outcome: Outcome) -> list[list[str]]:
    """The criteria that need only each class's own members."""
    weights = outcome.space.weights
    squares = float((outcome.gaps**2 * weights).sum())
    mean = np.average(outcome.distances, weights=weights)
    root = math.sqrt(squares / weights.sum())
    squared = tr("{area} m²") if in_metres(outcome) else "{area}"
    return [
        [
            tr("Mean distance"),
            length(outcome, float(mean)),
            tr("From a feature to its class centre."),
        ],
        [
            tr("Root mean square distance"),
            length(outcome, float(outcome.space.outward(root))),
            tr("The same, with far features counting for more."),
        ],
        [
            tr("Sum of squares, F"),
            squared.format(area=number(squares)),
            tr("Of the distances to the class centres. Lower is tighter."),
        ],
        [
            tr("Evenness, h"),
            _power_of_e(evenness(np.bincount(outcome.labels, weights))),
            tr("1 for classes of equal size, and near 0 for very unequal ones."),
        ],
    ]


def _multivariate(outcome: Outcome, test: Wilks) -> Html:
    text = tr(
        "Wilks' lambda is {value}. It runs from 1, where the classes have the same means, to 0, "
        "where some combination of what was compared parts them fully."
    ).format(value=number(test.value))
    if test.hotelling is not None:
        text += " " + tr("Hotelling's T² is {value}.").format(value=number(test.hotelling))
    if outcome.parts:
        caution = tr(
            "There is no p-value: these classes were made to differ on this very data, so they "
            "would pass a test even if it had no groups at all."
        )
    elif not outcome.values.get("INDEPENDENT"):
        caution = tr(
            "There is no p-value: classes that were found from the same data pass a test even if "
            "it has no groups at all. If these were made without it, say so in the tool's "
            "advanced parameters (INDEPENDENT)."
        )
    elif outcome.dataset.weights is not None:
        caution = tr("There is no p-value, because weights are not separate observations.")
    else:
        first, second = (number(degrees) for degrees in test.degrees)
        p = "< 0.0001" if test.p < 1e-4 else f"= {test.p:.4f}"
        text += f" F({first}, {second}) = {number(test.f)}, p {p}."
        caution = tr(
            "The test holds only because the classes were declared to be made without this data. "
            "It also takes features as independent, so where neighbours resemble each other the "
            "p-value is too small."
        )
    return join(tag("h3", tr("Multivariate test")), paragraph(text), note(caution))


def _power_of_e(logarithm: float) -> str:
    """e to this power, as text, even where a float could not hold it."""
    if logarithm > -600:
        return number(math.exp(logarithm))
    return f"1e−{-logarithm / math.log(10):.0f}"


def separation_section(outcome: Outcome, key: ClassKey, progress: Progress) -> Html:
    classes = key.largest(_MOST_PAIRED)
    pairs = separations(outcome, classes, _MOST_PAIRS, progress)
    if not pairs:
        return Html()
    header = [tr("Class"), tr("Other class"), tr("Nearest members"), tr("Centres")]
    header.append(tr("Farthest members"))
    rows = []
    for pair in pairs:
        at_most, at_least = ("", "") if pair.exact else ("≤ ", "≥ ")
        nearest = length(outcome, pair.nearest)
        farthest = length(outcome, pair.farthest)
        between = [at_most + nearest, length(outcome, pair.centres), at_least + farthest]
        rows.append([key.chip(pair.first), key.chip(pair.second), *between])
    notes = [tr("The pairs whose centres are closest come first.")]
    if len(pairs) == _MOST_PAIRS < math.comb(outcome.count, 2):
        notes.append(tr("Only the first {count} are listed.").format(count=_MOST_PAIRS))
    if len(classes) < outcome.count:
        notes.append(tr("They are among the {count} largest classes.").format(count=len(classes)))
    if not all(pair.exact for pair in pairs):
        notes.append(tr("Figures with ≤ or ≥ come from a sample of the likeliest members."))
    listed = long_table(header, rows, "ll")
    return section(tr("Distances between classes"), listed, note(" ".join(notes)))
