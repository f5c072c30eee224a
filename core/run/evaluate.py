"""Summarises and scores classes that a layer already has."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np

from ..arraytypes import Bools, Ints
from ..errors import TaxonomyError
from ..names import field_after
from ..outputs.centroids import centroid_table
from ..outputs.legend.earlier import label_field
from ..outputs.outcome import Outcome, summarise
from ..outputs.quality import Quality, assess
from ..outputs.typology.compared import evaluation_report
from ..outputs.typology.comparison import Comparison
from ..outputs.wording import number, percent
from ..progress import Progress
from ..reading.fields import read_keys
from ..space.dataset import Dataset, needs, usable_rows
from ..space.partition import NO_CLASS, NOISE
from ..spec.tool import Tool, Values
from ..table import Column, Result, Table
from ..text import tr
from .prepare import prepare

# A field with more classes than both of these may be an id or a measurement.
_PLAUSIBLE_CLASSES = 10
_PLAUSIBLE_CLASSES_PER_ROW = 0.5

_NOISE_NAME = re.compile(rf"{NOISE.field}(_\d+)?", re.IGNORECASE)  # under any free name


def evaluate_layer(
    tool: Tool, values: Values, wanted: Collection[str], progress: Progress
) -> Result:
    field = values["CLASS_FIELD"]
    reference = values["REFERENCE_FIELD"]
    noise_field = field_after(values["INPUT"].field_names, field, _NOISE_NAME)
    labelled_by = label_field(values["INPUT"].field_names, field)

    def rows_with_a_class(dataset: Dataset) -> Ints:
        faults = dataset.faults(*needs(values))
        no_class = read_keys(dataset.table.columns[field]).codes < 0
        if noise_field is not None:
            no_class &= ~_is_true(dataset.table.columns[noise_field])
        faults[tr("no value in “{field}”").format(field=field)] = no_class
        return usable_rows(dataset.table.size, faults, progress)

    prepared = prepare(
        values["INPUT"],
        values,
        progress.part(0, 0.4),
        more_fields=[name for name in (field, reference, noise_field, labelled_by) if name],
        choose_rows=rows_with_a_class,
    )
    dataset = prepared.dataset
    keys = read_keys(dataset.table.columns[field].take(prepared.rows))
    labels = keys.codes
    count = len(keys.texts)
    noise = int(np.count_nonzero(labels == NO_CLASS))
    if noise:
        progress.info(tr("{count} features are noise, and count in no score.").format(count=noise))
    if count == 0:
        message = tr("Every usable feature is noise, so “{field}” has no classes to evaluate.")
        raise TaxonomyError(message.format(field=field))
    if count == 1 and not noise:
        message = tr("Every feature has the same value in “{field}”, so there is only one class.")
        progress.warn(message.format(field=field))
    elif count > max(_PLAUSIBLE_CLASSES, _PLAUSIBLE_CLASSES_PER_ROW * len(labels)):
        message = tr("“{field}” has {count} different values. Is it really a class field?")
        progress.warn(message.format(field=field, count=count))
    outcome = summarise(
        tool,
        values,
        dataset,
        prepared.rows,
        prepared.embedding,
        prepared.space,
        labels,
        field,
        progress.part(0.4, 1),
        class_ids=keys.levels,
        classless=NOISE if noise else None,
        label_field=labelled_by,
    )
    outcome.log_names()
    outputs: dict[str, Table | str] = {}
    if "CENTROIDS" in wanted:
        outputs["CENTROIDS"] = centroid_table(outcome)
    quality = assess(outcome, outcome.progress.part(0, 0.5))
    comparison = None
    if reference:
        comparison = _comparison(outcome, reference, quality if "REPORT" in wanted else None)
    _log(outcome, quality, comparison)
    if "REPORT" in wanted:
        outputs["REPORT"] = evaluation_report(outcome, quality, comparison)
    results = {
        "NUM_CLUSTERS": outcome.count,
        "UNCLASSIFIED": prepared.unclassified,
        "NUM_NOISE": noise,
        "EXPLAINED": outcome.explained,
        "SILHOUETTE": None if quality.silhouette is None else quality.silhouette.mean,
        "PSEUDO_F": quality.pseudo_f,
        "WILKS_LAMBDA": None if quality.wilks is None else quality.wilks.value,
        "ADJUSTED_RAND": None if comparison is None else comparison.adjusted_rand,
        "AGREEMENT": None if comparison is None else comparison.agreement,
    }
    return Result({}, outputs, results, outcome.legend)


def _is_true(column: Column) -> Bools:
    """Formats without a type for truth keep it as a number or as text."""
    keys = read_keys(column)
    true = [text.casefold() in ("true", "t", "1") for text in keys.texts]
    return np.array([*true, False])[keys.codes]


def _comparison(outcome: Outcome, field: str, quality: Quality | None) -> Comparison:
    """With the outcome's own `quality`, both classifications are scored."""
    known = read_keys(outcome.dataset.table.columns[field].take(outcome.rows)).codes >= 0
    if not known.any():
        message = tr("No evaluated feature has a value in “{field}”. Choose another reference.")
        raise TaxonomyError(message.format(field=field))
    shared = np.flatnonzero(known)
    own = outcome
    if not known.all():
        message = tr("{count} features have no value in “{field}”, and are not compared with it.")
        outcome.progress.warn(message.format(count=int((~known).sum()), field=field))
        own = _classed_by(outcome, outcome.class_field, shared)
    reference = _classed_by(outcome, field, shared)
    if quality is None:
        return Comparison(own, reference, None, None)
    stage = outcome.progress.part(0.5, 0.6)
    if own is not outcome:
        quality = assess(own, stage.part(0, 0.5))
    return Comparison(own, reference, quality, assess(reference, stage.part(0.5, 1)))


def _classed_by(outcome: Outcome, field: str, positions: Ints) -> Outcome:
    """Some of the outcome's rows, in the classes of `field`."""
    rows = outcome.rows[positions]
    keys = read_keys(outcome.dataset.table.columns[field].take(rows))
    is_own = field == outcome.class_field  # the user's names are not for the reference's classes
    return summarise(
        outcome.tool,
        outcome.values if is_own else {**outcome.values, "CLASS_NAMES": []},
        outcome.dataset,
        rows,
        outcome.embedding,
        outcome.space.take(positions),
        keys.codes,
        field,
        outcome.progress.part(0.5, 0.5),
        class_ids=keys.levels,
        label_field=outcome.label_field if is_own else None,
    )


def _log(outcome: Outcome, quality: Quality, comparison: Comparison | None) -> None:
    info = outcome.progress.info
    widths = quality.silhouette
    message = tr("{count} classes explain {share} of the variance.")
    info(message.format(count=outcome.count, share=percent(outcome.explained)))
    if widths is not None:
        message = tr("The silhouette is {value}.")
        if widths.sampled:
            message = tr("The silhouette is about {value}, from a sample of {count} features.")
        info(message.format(value=number(widths.mean), count=widths.sampled))
    if comparison is not None:
        message = tr("The adjusted Rand index is {value}, and {share} are in matched classes.")
        share = percent(comparison.agreement)
        info(message.format(value=number(comparison.adjusted_rand), share=share))
