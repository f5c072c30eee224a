"""The road of the recognition tools: known features, rule, accuracy, predictions, outputs."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..errors import TaxonomyError
from ..learning.recogniser import Lesson, Placer, learn
from ..names import free_names
from ..outputs.recognition.outcome import Recognition, answer_columns, placed_readings
from ..outputs.wording import number, percent
from ..progress import Progress
from ..reading.fields import Keys, read_keys
from ..space.dataset import Dataset, needs, read_dataset, read_like, require_geometry, usable_rows
from ..space.embedding import Embedding, Readings
from ..spec.recognition import target_field
from ..spec.tool import Tool, Values
from ..table import Result, Source
from ..text import tr
from .cluster import build_outputs


def recognise_layer(
    tool: Tool, values: Values, wanted: Collection[str], progress: Progress
) -> Result:
    values = _settled(values, progress)
    source: Source = values["INPUT"]
    apart, target = values["TRAINING"] is not None, target_field(values)
    location, fields = needs(values)
    teacher = values["TRAINING"] if apart else source
    if location:
        require_geometry(teacher)
    read = 0.05 if apart else 0.15  # of the work, once the known features are read
    training = read_dataset(
        teacher,
        {**values, "ID_FIELD": None} if apart else values,
        progress.part(0, read),
        more_fields=[target],
        shapes=location or not apart,
    )
    known, targets, classes = _known(training, values, progress)
    readings = training.readings.take(known)
    embedding = Embedding.fit(readings, training.ground, values, progress.part(read, read))
    if not embedding.codings and embedding.ground is None:
        raise TaxonomyError(
            tr("The known features do not differ in any field to compare. Choose other fields.")
        )
    progress.info(tr("Distances are in {units}.").format(units=embedding.units))
    dataset = training
    if apart:
        dataset = _read_input(values, embedding, wanted, progress.part(read, 0.15))
    placed = placed_readings(dataset, embedding)
    faults = replace(dataset, readings=placed).faults(location, fields)
    rows = usable_rows(dataset.table.size, faults, progress)

    def scale(rows: Ints) -> Placer:
        fitted = Embedding.fit(readings.take(rows), training.ground, values, Progress())
        return _placer(fitted, readings)

    whole = classes is None and training.table.columns[target].kind == "integer"
    count = 0 if classes is None else len(classes.texts)
    lesson = Lesson(_keys(readings, embedding), targets, count, whole, scale)
    middle = 0.15 + 0.75 * max(0.2, 20 * len(known) / (20 * len(known) + len(rows)))
    recogniser, scoring, learnt_from = learn(
        tool.id, lesson, _placer(embedding, readings), values, progress.part(0.15, middle)
    )
    points_of = _placer(embedding, placed)
    answers = recogniser.answer(
        len(rows), lambda block: points_of(rows[block]), progress.part(middle, 0.95)
    )
    run = Recognition(
        tool,
        values,
        progress.part(0.95, 1),
        training,
        targets,
        classes,
        learnt_from,
        embedding,
        recogniser,
        scoring,
        dataset,
        rows,
        replace(answers, unusual=answers.unusual | embedding.unseen(placed)[rows]),
        free_names([values["FIELD_NAME"]], source.field_names)[0],
    )
    _log(run)
    columns = answer_columns(recogniser, answers)
    names = free_names([run.field, *columns])
    added = [c.spread(rows, dataset.table.size) for c in (run.predicted, *columns.values())]
    figures = {"CLASS_FIELD": run.field, "UNCLASSIFIED": dataset.table.size - len(rows)}
    if scoring is not None:
        figures |= {"ACCURACY": scoring.accuracy} if count else {"RMSE": scoring.rmse}
    return Result(
        dict(zip(names, added, strict=True)),
        build_outputs(tool, wanted, run),
        {figure.name: figures.get(figure.name) for figure in tool.figures},
        run.legend,
        dataset.table.record,
    )


def _settled(values: Values, progress: Progress) -> Values:
    """The values without the target among the fields, and with those that a tool does not offer."""
    settled = {"METRIC": "euclidean", "FIELD_WEIGHTS": {}, **values}
    target = target_field(values)

    def other(name: str) -> bool:
        return name.strip().casefold() != target.strip().casefold()

    if all(map(other, [*values["FIELDS"], *values["CATEGORY_FIELDS"]])):
        return settled
    for role in ("FIELDS", "CATEGORY_FIELDS"):
        settled[role] = list(filter(other, values[role]))
    settled["FIELD_WEIGHTS"] = {n: w for n, w in settled["FIELD_WEIGHTS"].items() if other(n)}
    if not settled["FIELDS"] and not settled["CATEGORY_FIELDS"]:
        message = tr("“{field}” cannot be predicted from itself. Choose other fields to compare.")
        raise TaxonomyError(message.format(field=target))
    message = tr("“{field}” is the target, so it was left out of the fields to compare.")
    progress.warn(message.format(field=target))
    return settled


def _known(
    training: Dataset, values: Values, progress: Progress
) -> tuple[Ints, Array, Keys | None]:
    """The rows to learn from, their targets, and the classes that those stand for."""
    name = target_field(values)
    column, classes = training.table.columns[name], None
    targets: Array
    if values.get("TASK") == "number":
        variable = training.fields.variable(name)
        if variable.levels is not None or variable.kind in ("date", "datetime", "time"):
            message = tr("“{field}” does not hold numbers. Predict classes, or convert the field.")
            raise TaxonomyError(message.format(field=name))
        targets, given = variable.values, ~np.isnan(variable.values)
    else:
        classes = read_keys(column)
        targets, given = classes.codes, classes.codes >= 0
    if not given.any():
        message = tr(
            "No feature of “{layer}” has a value in “{field}”, so there is nothing to learn from. "
            "Fill in some, or choose a training layer."
        )
        raise TaxonomyError(message.format(layer=training.source.name, field=name))
    rows = _without_faults(given, training.faults(*needs(values)), progress)
    if classes is None:
        return rows, targets[rows], None
    used, targets = np.unique(classes.codes[rows], return_inverse=True)
    lost = [classes.texts[code] for code in np.setdiff1d(np.arange(len(classes.texts)), used)]
    if lost:
        message = tr("These classes have no usable example, and are never predicted: {classes}.")
        progress.warn(message.format(classes=_listed(lost)))
    return rows, targets, Keys(targets, classes.levels.take(used), [classes.texts[c] for c in used])


def _without_faults(given: Bools, faults: dict[str, Bools], progress: Progress) -> Ints:
    causes = [cause for cause, faulty in faults.items() if (faulty & given).any()]
    usable = given & ~np.any([np.zeros_like(given), *faults.values()], axis=0)
    if causes:
        message = tr("{count} of the {known} known features cannot be learnt from: {causes}.")
        count, known = np.count_nonzero(given & ~usable), np.count_nonzero(given)
        message = message.format(count=count, known=known, causes="; ".join(causes))
        if not usable.any():
            raise TaxonomyError(f"{message} {tr('Fill the gaps, or compare other fields.')}")
        progress.warn(message)
    return np.flatnonzero(usable)


def _read_input(
    values: Values, embedding: Embedding, wanted: Collection[str], progress: Progress
) -> Dataset:
    """The input beside a training layer: read as that was, but on the map in its own CRS."""
    if "CENTROIDS" not in wanted and "REPORT" not in wanted:
        return read_like(values["INPUT"], embedding, progress)
    bare = {**values, "FIELDS": [], "CATEGORY_FIELDS": [], "FIELD_WEIGHTS": {}}
    compared = [coding.name for coding in embedding.codings]
    own = read_dataset(values["INPUT"], bare, progress.part(0, 0.8), more_fields=compared)
    like = read_like(values["INPUT"], embedding, progress.part(0.8, 1), table=own.table)
    return replace(own, readings=replace(like.readings, places=own.readings.places))


def _keys(readings: Readings, embedding: Embedding) -> list[Array]:
    """What is compared, as it was read: the folds must not depend on any scaling."""
    keys = [np.nan_to_num(readings.variables[c.name].values, nan=np.inf) for c in embedding.codings]
    if embedding.ground is None or readings.places is None:
        return keys
    return [*keys, *readings.places.T]


def _placer(embedding: Embedding, readings: Readings) -> Placer:
    def points_of(rows: Ints) -> Floats:
        with np.errstate(over="ignore"):
            return embedding.space(readings.take(rows)).points

    return points_of


def _log(run: Recognition) -> None:
    scoring, progress = run.scoring, run.progress
    if scoring is None:
        progress.warn(tr("There are too few known features to measure the accuracy."))
    elif run.classes is None:
        message = tr("RMSE on {count} held-out features: {rmse}. Their standard deviation: {sd}.")
        spread = float(scoring.known.std())
        count, rmse = len(scoring.known), number(scoring.rmse)
        progress.info(message.format(count=count, rmse=rmse, sd=number(spread)))
        if scoring.rmse > 0.97 * spread:
            progress.warn(tr("The predictions are no better than the mean. Try other fields."))
    else:
        message = tr("Accuracy on {count} held-out features: {accuracy}.")
        progress.info(message.format(count=len(scoring.known), accuracy=percent(scoring.accuracy)))
        if scoring.interval[0] <= scoring.commonest:
            message = tr(
                "The accuracy, {accuracy}, is not clearly better than always naming the commonest "
                "class, {commonest}. Try other fields, or more known features."
            )
            accuracy, commonest = percent(scoring.accuracy), percent(scoring.commonest)
            progress.warn(message.format(accuracy=accuracy, commonest=commonest))
    if run.classes is not None:
        _log_classes(run, run.classes.texts)
    elif run.recogniser.whole:
        progress.info(tr("The target holds whole numbers, so the predictions are rounded."))
    if run.answers.unusual.any():
        message = tr(
            "{count} features lie well outside the range of the known ones, or have a category "
            "that those lack. The accuracy does not hold for them."
        )
        progress.warn(message.format(count=np.count_nonzero(run.answers.unusual)))


def _log_classes(run: Recognition, texts: list[str]) -> None:
    sizes = np.bincount(run.targets)
    lone = [texts[label] for label in np.flatnonzero(sizes == 1)]
    if lone:
        message = tr("These classes have one example, too few to check them by: {classes}.")
        run.progress.warn(message.format(classes=_listed(lone)))
    if run.scoring is None:
        return
    known = run.scoring.known
    missed = np.setdiff1d(known[sizes[known] > 1], known[known == run.scoring.predicted])
    if len(missed):
        message = tr("No held-out feature of these classes was recognised: {classes}.")
        run.progress.warn(message.format(classes=_listed([texts[label] for label in missed])))


def _listed(texts: list[str]) -> str:
    return ", ".join([f"“{text}”" for text in texts[:10]] + ["…"] * (len(texts) > 10))
