"""Classifies a layer's features by a saved model."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..arraytypes import Ints
from ..errors import TaxonomyError
from ..names import free_names
from ..outputs.model.envelope import Assignment, Model, Rule, read_model
from ..progress import Progress
from ..space.dataset import Dataset, read_like, usable_rows
from ..space.space import Space, members
from ..spec.tool import Tool, Values, deferred
from ..table import Column, Legend, Result, Source
from ..text import tr


def apply_model(tool: Tool, values: Values, wanted: Collection[str], progress: Progress) -> Result:
    source: Source = values["INPUT"]
    model, rules = read_model(values["MODEL"], progress.part(0, 0.1))
    embedding = model.embedding
    if embedding.ground is not None and source.geometry is None:
        message = tr("This model needs locations, but “{layer}” has no geometry.")
        raise TaxonomyError(message.format(layer=source.name))
    dataset = read_like(source, embedding, progress.part(0.1, 0.4), model.group_field)
    size = dataset.table.size
    faults = dataset.faults(location=True, fields=not embedding.fills_missing)
    rows = usable_rows(size, faults, progress)
    readings = dataset.readings if len(rows) == size else dataset.readings.take(rows)
    progress.info(tr("Distances are in {units}.").format(units=embedding.units))
    with np.errstate(over="ignore", invalid="ignore"):
        space = embedding.space(readings)
    if not np.isfinite(space.points).all():
        raise TaxonomyError(tr("The values are too large for this model. Check their units."))
    rule_of = _rule_of_rows(model, dataset, rows, progress)
    at, found = _assign(rules, rule_of, space, progress.part(0.45, 1))

    unusual = embedding.unseen(readings) | (rule_of < 0)
    unusual[at] |= found.unusual
    if unusual.any():
        message = tr("{count} features are unlike anything the model has seen; see UNUSUAL.")
        progress.warn(message.format(count=np.count_nonzero(unusual)))
    name = free_names([values["FIELD_NAME"] or model.field], source.field_names)[0]
    classes = model.classes
    if classes is None:
        predicted = Column.of(
            "real" if found.predicted.dtype.kind == "f" else "integer", found.predicted
        )
        legend = (
            deferred("outputs.recognition.outcome.number_legend")(name, found.predicted)
            if len(at)
            else None
        )
    else:
        predicted = classes.values.take(found.predicted)
        legend = Legend(name, classes.values.tolist(), classes.labels, classes.colours)
    columns = [column.spread(rows[at], size) for column in (predicted, *found.columns.values())]
    columns.append(Column.of("boolean", unusual).spread(rows, size))
    added = dict(zip(free_names([name, *found.columns, "UNUSUAL"]), columns, strict=True))
    figures = {"CLASS_FIELD": name, "UNCLASSIFIED": size - len(at)}
    return Result(added, {}, figures, legend, dataset.table.record)


def _rule_of_rows(model: Model, dataset: Dataset, rows: Ints, progress: Progress) -> Ints:
    """Which of the model's rules is for each row; -1 in a group that it has not seen."""
    if dataset.groups is None:
        return np.zeros(len(rows), dtype=np.int64)
    known = {group: at for at, group in enumerate(model.groups)}
    codes, texts = dataset.groups.codes[rows], dataset.groups.texts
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
    positions, answers, done = [], [], 0
    for rule, at in zip(rules, members(rule_of + 1, len(rules) + 1)[1:], strict=True):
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
