"""Classifies a layer's features by a saved model."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arraytypes import Array, Ints
from ..errors import TaxonomyError
from ..names import free_names
from ..outputs.model.class_rules import ALL_NOISE
from ..outputs.model.envelope import Assignment, Model, Rule, read_model
from ..outputs.outcome import with_classless
from ..outputs.recognition.outcome import number_legend
from ..outputs.recognition.saved import load_recogniser
from ..progress import Progress
from ..space.dataset import Dataset
from ..space.partition import NO_CLASS, NOISE
from ..space.space import Space, members
from ..spec.tool import Tool, Values
from ..table import Column, Legend, Result, Source
from ..text import tr
from .clusterer import Clusterer
from .learner import Learner
from .prepare import log_units, prepare


def apply_model(
    tool: Tool,
    values: Values,
    wanted: Collection[str],
    progress: Progress,
    makers: Mapping[str, Tool],
) -> Result:
    """`makers` are the tools by id, of which the one that saved the model reads its rules."""
    source: Source = values["INPUT"]
    model, rules = load_model(values["MODEL"], makers, progress.part(0, 0.1))
    embedding = model.embedding
    if embedding.ground is not None and source.geometry is None:
        message = tr("This model needs locations, but “{layer}” has no geometry.")
        raise TaxonomyError(message.format(layer=source.name))
    grouping = {"GROUP_FIELD": model.group_field}
    prepared = prepare(source, grouping, progress.part(0.1, 0.4), like=embedding, for_maps=False)
    log_units(embedding, progress)
    dataset = prepared.dataset
    rows = prepared.rows
    size = dataset.table.size
    with np.errstate(over="ignore", invalid="ignore"):
        space = prepared.space
    if not np.isfinite(space.points).all():
        raise TaxonomyError(tr("The values are too large for this model. Check their units."))
    rule_of = _rule_of_rows(model, dataset, rows, progress)
    at, found = _assign(rules, rule_of, space, progress.part(0.45, 1))

    unusual = embedding.unseen(prepared.readings) | (rule_of < 0)
    unusual[at] |= found.unusual
    if unusual.any():
        message = tr("{count} features are unlike anything the model has seen; see UNUSUAL.")
        progress.warn(message.format(count=np.count_nonzero(unusual)))
    name = free_names([values["FIELD_NAME"] or model.field], source.field_names)[0]
    predicted, legend = _predicted_field(model, name, found.predicted)
    noise = int(np.count_nonzero(found.predicted == NO_CLASS)) if model.classes else 0
    if noise and legend is not None:
        progress.info(tr("{label}: {count} features.").format(label=NOISE.label, count=noise))
        legend = with_classless(legend, NOISE, beside_unusable=len(at) < size)
    columns = [column.spread(rows[at], size) for column in (predicted, *found.columns.values())]
    columns.append(Column.of("boolean", unusual).spread(rows, size))
    added = dict(zip(free_names([name, *found.columns, "UNUSUAL"]), columns, strict=True))
    results = {"CLASS_FIELD": name, "UNCLASSIFIED": size - len(at), "NUM_NOISE": noise}
    return Result(added, {}, results, legend, dataset.table.record)


def _predicted_field(model: Model, name: str, predicted: Array) -> tuple[Column, Legend | None]:
    classes = model.classes
    if classes is not None:
        legend = Legend(name, classes.values.tolist(), classes.labels, classes.colours)
        column = classes.values.take(predicted)
        return replace(column, null=column.null | (predicted == NO_CLASS)), legend
    column = Column.of("real" if predicted.dtype.kind == "f" else "integer", predicted)
    if len(predicted) == 0:
        return column, None
    return column, number_legend(name, predicted)


def load_model(
    path: str | Path, makers: Mapping[str, Tool], progress: Progress
) -> tuple[Model, list[Rule]]:
    model, sections = read_model(path, progress.part(0, 0.7))
    if model.tool not in makers:
        message = tr(
            "The saved model was made by the tool “{tool}”, which this version does not have. "
            "Update GeoTaxonomy."
        )
        raise TaxonomyError(message.format(tool=model.tool))
    method = makers[model.tool].method()
    rules = []
    for number, section in enumerate(sections):
        progress(0.7 + 0.3 * number / len(sections))
        if isinstance(method, Clusterer):
            kinds = {rule.kind: rule for rule in (method.rule, ALL_NOISE)}
            section.require("kind", model.classes)
            rules.append(kinds[section.text("kind", kinds)].load(section, model))
        elif isinstance(method, Learner):
            # A model without classes predicts a number, which not every method can.
            section.require("method", model.classes or method.predicts_number)
            rules.append(load_recogniser(section, model, method.read_rule))
        else:
            raise section.fault("kind")
    return model, rules


def _rule_of_rows(model: Model, dataset: Dataset, rows: Ints, progress: Progress) -> Ints:
    """Which of the model's rules is for each row; -1 in a group that it has not seen."""
    if dataset.groups is None:
        return np.zeros(len(rows), dtype=np.int64)
    known = {group: at for at, group in enumerate(model.groups)}
    codes = dataset.groups.codes[rows]
    texts = dataset.groups.texts_like(model.groups)
    rule_of: Ints = np.array([known.get(text, -1) for text in texts])[codes]
    unseen = codes[rule_of < 0]
    if len(unseen):
        message = tr(
            "Features left unclassified: {count} in groups that the model has not seen, such as "
            "“{group}”."
        )
        progress.warn(message.format(count=len(unseen), group=texts[unseen.min()]))
    return rule_of


def _assign(
    rules: list[Rule], rule_of: Ints, space: Space, progress: Progress
) -> tuple[Ints, Assignment]:
    """The objects that have a rule, and their rules' answers."""
    # The objects with no rule, -1, become the first group, which is dropped.
    objects_by_rule = members(rule_of + 1, len(rules) + 1)[1:]
    positions = []
    answers = []
    done = 0
    for rule, at in zip(rules, objects_by_rule, strict=True):
        if len(at):
            stage = progress.part(done / len(space), (done + len(at)) / len(space))
            answers.append(rule(space if len(at) == len(space) else space.take(at), stage))
            positions.append(at)
            done += len(at)
    if not answers:
        nothing = np.empty(0, dtype=np.int64)
        return nothing, Assignment(nothing, nothing.astype(bool))
    columns = {
        name: Column(
            column.kind,
            np.concatenate([answer.columns[name].values for answer in answers]),
            np.concatenate([answer.columns[name].null for answer in answers]),
        )
        for name, column in answers[0].columns.items()
    }
    return np.concatenate(positions), Assignment(
        np.concatenate([answer.predicted for answer in answers]),
        np.concatenate([answer.unusual for answer in answers]),
        columns,
    )
