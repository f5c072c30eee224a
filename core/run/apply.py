"""Classifies a layer's features by a saved model."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arraytypes import Array, Bools, Ints
from ..errors import TaxonomyError
from ..names import free_names
from ..outputs.labels import label_column
from ..outputs.legend.naming import Naming, naming_of
from ..outputs.model.class_rules import ALL_NOISE
from ..outputs.model.envelope import Assignment, Model, Rule, read_model
from ..outputs.outcome import with_classless
from ..outputs.recognition.outcome import number_legend
from ..outputs.recognition.saved import load_recogniser
from ..outputs.typology.applied import Applied, applied_report
from ..outputs.typology.changes import change_table, changes_since
from ..outputs.typology.drift import field_drifts
from ..progress import Progress
from ..space.dataset import Dataset
from ..space.partition import NO_CLASS, NOISE
from ..space.space import Space, members
from ..spec.class_names import ClassName
from ..spec.tool import Tool, Values
from ..table import Column, Legend, Result, Source, Table
from ..text import tr
from .clusterer import Clusterer
from .drift import log_drifts, on_own_scale
from .learner import Learner
from .prepare import Prepared, log_units, prepare_like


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
    _refuse_impossible(model, values)
    saved_classes = model.classes
    model = _renamed(model, values["CLASS_NAMES"], progress)
    earlier = values["EARLIER_FIELD"]
    prepared = prepare_like(
        model.embedding,
        source,
        {"GROUP_FIELD": model.group_field},
        progress.part(0.1, 0.4),
        more_fields=[earlier] if earlier else [],
        for_maps="REPORT" in wanted,
    )
    log_units(model.embedding, progress)
    drifts = field_drifts(model.embedding, prepared.readings)
    if values["RESCALE"]:
        own = on_own_scale(model.embedding, prepared.readings, progress.part(0.4, 0.4))
        prepared = replace(prepared, embedding=own)
    recognises = makers[model.tool].group == "recognition"
    log_drifts(drifts, model.embedding, prepared.scaling, recognises, progress)
    at, found, unusual = _classify(model, rules, prepared, progress.part(0.45, 0.95))

    dataset = prepared.dataset
    size = dataset.table.size
    has_class = (
        np.ones(len(at), dtype=bool) if model.classes is None else found.predicted != NO_CLASS
    )
    rows = prepared.rows[at[has_class]]
    predicted = found.predicted[has_class]
    noise = len(at) - len(rows)
    name = free_names([values["FIELD_NAME"] or model.field], source.field_names)[0]
    column, legend = _predicted_field(model, name, predicted)
    method = makers[model.tool].method()
    classless = method.rule.classless if isinstance(method, Clusterer) else NOISE
    if noise and legend is not None:
        progress.info(tr("{label}: {count} features.").format(label=classless.label, count=noise))
        legend = with_classless(legend, classless, beside_unusable=len(at) < size)
    beside = {key: own.spread(prepared.rows[at], size) for key, own in found.columns.items()}
    beside["UNUSUAL"] = Column.of("boolean", unusual).spread(prepared.rows, size)
    if model.classes and (model.classes.named or (model.embedding.codings and not recognises)):
        labels = label_column(model.classes.descriptions)
        beside["CLASS_LABEL"] = labels.take(predicted).spread(rows, size)
    columns = [column.spread(rows, size), *beside.values()]
    added = dict(zip(free_names([name, *beside]), columns, strict=True))

    changes = None
    if earlier and model.classes and saved_classes:
        before = dataset.table.columns[earlier].take(rows)
        changes = changes_since(
            earlier, before, predicted, [saved_classes, model.classes], progress
        )
    run = Applied(
        tool,
        values,
        progress,
        model,
        dataset,
        rows,
        predicted,
        unusual[at[has_class]],
        noise if classless == NOISE else 0,  # the others count as unclassified
        legend,
        drifts,
        changes,
    )
    return Result(added, _outputs(run, wanted), _results(run, name), legend, dataset.table.record)


def _renamed(model: Model, given: list[ClassName], progress: Progress) -> Model:
    """With the names and colours that were given for this run in place of the saved ones."""
    classes = model.classes
    if not given:
        return model
    if classes is None:
        Naming(unmatched=[row.key for row in given]).log([], [], progress)
        return model
    naming = naming_of(given, classes.names, classes.descriptions)
    naming.log(classes.names, classes.descriptions, progress)
    saved = Legend(model.field, [], classes.labels, classes.colours, named=classes.named)
    legend = naming.legend(saved, classes.names)
    renamed = replace(classes, labels=legend.labels, colours=legend.colours, named=legend.named)
    return replace(model, classes=renamed)


def _outputs(run: Applied, wanted: Collection[str]) -> dict[str, Table | str]:
    outputs: dict[str, Table | str] = {}
    if "CHANGES" in wanted:
        if run.changes is None:
            message = tr(
                "The table of changes is empty. Choose the field with the earlier classes."
            )
            run.progress.warn(message)
        outputs["CHANGES"] = change_table(run.changes)
    if "REPORT" in wanted:
        outputs["REPORT"] = applied_report(run)
    return outputs


def _results(run: Applied, class_field: str) -> dict[str, str | int | None]:
    return {
        "CLASS_FIELD": class_field,
        "UNCLASSIFIED": run.unclassified,
        "NUM_NOISE": run.noise,
        "NUM_MOVED": run.moved,
        "NUM_CHANGED": None if run.changes is None else run.changes.changed,
    }


def _refuse_impossible(model: Model, values: Values) -> None:
    source: Source = values["INPUT"]
    if model.embedding.ground is not None and source.geometry is None:
        message = tr("This model needs locations, but “{layer}” has no geometry.")
        raise TaxonomyError(message.format(layer=source.name))
    if values["EARLIER_FIELD"] and model.classes is None:
        message = tr("This model predicts a number, not classes. Leave the earlier field empty.")
        raise TaxonomyError(message)


def _classify(
    model: Model, rules: list[Rule], prepared: Prepared, progress: Progress
) -> tuple[Ints, Assignment, Bools]:
    """The usable rows that get an answer, those answers, and which usable rows are unusual."""
    with np.errstate(over="ignore", invalid="ignore"):
        space = prepared.space
    if not np.isfinite(space.points).all():
        raise TaxonomyError(tr("The values are too large for this model. Check their units."))
    rule_of = _rule_of_rows(model, prepared.dataset, prepared.rows, progress)
    at, found = _assign(rules, rule_of, space, progress)
    unusual = prepared.scaling.unseen(prepared.readings) | (rule_of < 0)
    unusual[at] |= found.unusual
    if np.count_nonzero(unusual) == 1:
        progress.warn(tr("1 feature is unlike anything the model has seen; see UNUSUAL."))
    elif unusual.any():
        message = tr("{count} features are unlike anything the model has seen; see UNUSUAL.")
        progress.warn(message.format(count=np.count_nonzero(unusual)))
    return at, found, unusual


def _predicted_field(model: Model, name: str, predicted: Array) -> tuple[Column, Legend | None]:
    classes = model.classes
    if classes is not None:
        legend = Legend(
            name, classes.values.tolist(), classes.labels, classes.colours, named=classes.named
        )
        return classes.values.take(predicted), legend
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
