"""Summarises and scores classes that a layer already has."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats, Ints
from ..errors import TaxonomyError
from ..outputs.criteria import adjusted_rand
from ..outputs.outcome import Outcome, summarise
from ..outputs.quality import Quality, assess
from ..outputs.report.reference import evaluation_report
from ..outputs.wording import number, percent
from ..progress import Progress
from ..reading.fields import read_keys
from ..space.dataset import needs, read_dataset, require_geometry
from ..spec.tool import Tool, Values
from ..table import Result, Source
from ..text import tr
from .cluster import build_outputs, place_rows


@dataclass(frozen=True)
class Agreement:
    """The evaluated rows that have a reference value."""

    classes: Ints
    references: Ints
    weights: Floats | None
    names: list[str]  # of the reference values
    adjusted_rand: float


def evaluate_layer(
    tool: Tool, values: Values, wanted: Collection[str], progress: Progress
) -> Result:
    source: Source = values["INPUT"]
    field, reference = values["CLASS_FIELD"], values["REFERENCE_FIELD"]
    if needs(values)[0]:
        require_geometry(source)
    more = [field, reference] if reference else [field]
    dataset = read_dataset(source, values, progress.part(0, 0.35), more_fields=more)
    keys = read_keys(dataset.table.columns[field])
    faults = {tr("no value in “{field}”").format(field=field): keys.codes < 0}
    placed = place_rows(dataset, values, progress.part(0.35, 0.4), more_faults=faults)
    used, labels = np.unique(keys.codes[placed.rows], return_inverse=True)
    if len(used) == 1:
        message = tr("Every feature has the same value in “{field}”, so there is only one class.")
        progress.warn(message.format(field=field))
    elif len(used) > max(len(labels) / 2, 10):
        message = tr("“{field}” has {count} different values. Is it really a class field?")
        progress.warn(message.format(field=field, count=len(used)))
    outcome = summarise(
        tool,
        values,
        dataset,
        placed.rows,
        placed.embedding,
        placed.space,
        labels,
        field,
        progress.part(0.4, 1),
        class_ids=keys.levels.take(used),
    )
    outputs = build_outputs(tool, wanted, outcome)
    quality = assess(outcome, outcome.progress.part(0, 0.5))
    agreement = _agreement(outcome, reference) if reference else None
    _log(outcome, quality, agreement)
    if "REPORT" in wanted:
        outputs["REPORT"] = evaluation_report(outcome, quality, agreement)
    figures = {
        "NUM_CLUSTERS": outcome.count,
        "UNCLASSIFIED": dataset.table.size - len(labels),
        "EXPLAINED": outcome.explained,
        "SILHOUETTE": quality.silhouette and quality.silhouette.mean,
        "PSEUDO_F": quality.pseudo_f,
        "WILKS_LAMBDA": quality.wilks and quality.wilks.value,
        "ADJUSTED_RAND": agreement and agreement.adjusted_rand,
    }
    return Result({}, outputs, figures, outcome.legend)


def _agreement(outcome: Outcome, field: str) -> Agreement:
    keys = read_keys(outcome.dataset.table.columns[field].take(outcome.rows))
    known = keys.codes >= 0
    if not known.any():
        message = tr("No evaluated feature has a value in “{field}”. Choose another reference.")
        raise TaxonomyError(message.format(field=field))
    if not known.all():
        message = tr("{count} features have no value in “{field}”, and are not compared with it.")
        outcome.progress.warn(message.format(count=int((~known).sum()), field=field))
    weights = outcome.dataset.weights
    weights = None if weights is None else weights[outcome.rows[known]]
    classes, references = outcome.labels[known], keys.codes[known]
    index = adjusted_rand(classes, references, weights)
    return Agreement(classes, references, weights, keys.texts, index)


def _log(outcome: Outcome, quality: Quality, agreement: Agreement | None) -> None:
    info, widths = outcome.progress.info, quality.silhouette
    message = tr("{count} classes explain {share} of the variance.")
    info(message.format(count=outcome.count, share=percent(outcome.explained)))
    if widths is not None:
        message = tr("The silhouette is {value}.")
        if widths.sampled:
            message = tr("The silhouette is about {value}, from a sample of {count} features.")
        info(message.format(value=number(widths.mean), count=widths.sampled))
    if agreement is not None:
        info(
            tr("The adjusted Rand index is {value}.").format(value=number(agreement.adjusted_rand))
        )
