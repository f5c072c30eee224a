"""A run of a recognition tool: learn from the known features, score the rule, and predict."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from ..arraytypes import Floats, Ints
from ..errors import TaxonomyError
from ..learning.recogniser import PointsOf, TrainingSet, learn
from ..names import free_names
from ..outputs.labels import label_column
from ..outputs.recognition.log import log_recognition
from ..outputs.recognition.outcome import Recognition, answer_columns, predicted_centroids
from ..outputs.recognition.report import recognition_report
from ..outputs.recognition.saved import recognition_model
from ..progress import Progress
from ..space.dataset import needs, usable_rows
from ..space.embedding import Embedding, Readings, location_share
from ..spec.recognition import block_field, target_field
from ..spec.tool import Tool, Values
from ..table import Result, Table
from ..text import tr
from .layout import compared_keys, layout_of
from .learner import Learner
from .prepare import Prepared, prepare, prepare_like
from .targets import known_rows, targets_of

_READ = 0.15  # the share of the work that is done once the layers are read
_PREDICTED = 0.95  # and once every feature has its prediction
_ROWS_PREDICTED_PER_ROW_LEARNT = 20  # in the same time, roughly; it only paces the progress bar


def recognise_layer(
    tool: Tool, method: Learner, values: Values, wanted: Collection[str], progress: Progress
) -> Result:
    values = _completed_values(values, progress)
    numeric = method.wants_number(values)
    known, prepared = _prepare(values, numeric, wanted, progress.part(0, _READ))
    embedding = known.scaling
    targets, classes = targets_of(known, target_field(values), numeric, progress)

    def scaled_by(rows: Ints) -> PointsOf:
        fitted = Embedding.fit(known.readings.take(rows), known.dataset.ground, values, Progress())
        return _points_from(fitted, known.readings)

    training = TrainingSet(
        compared_keys(known.readings, embedding),
        targets,
        count=0 if classes is None else len(classes.texts),
        whole=numeric and known.dataset.table.columns[target_field(values)].kind == "integer",
        scale=scaled_by,
        layout=layout_of(known, prepared, values, progress),
    )
    learnt = _done_once_learnt(len(known.rows), len(prepared.rows))
    learning = learn(
        method.trainer(values),
        method.most_rows,
        training,
        _points_from(embedding, known.readings),
        values["SEED"],
        progress.part(_READ, learnt),
    )
    answers = learning.recogniser.answer(
        len(prepared.rows),
        _points_from(embedding, prepared.readings),
        progress.part(learnt, _PREDICTED),
    )
    run = Recognition(
        tool,
        values,
        progress.part(_PREDICTED, 1),
        known.dataset,
        known.readings,
        targets,
        classes,
        learning.rows,
        embedding,
        learning.recogniser,
        learning.scoring,
        learning.blocking,
        prepared.dataset,
        prepared.rows,
        replace(answers, unusual=answers.unusual | embedding.unseen(prepared.readings)),
        free_names([values["FIELD_NAME"]], values["INPUT"].field_names)[0],
    )
    log_recognition(run)
    return _result(run, method, prepared, wanted)


def _done_once_learnt(known: int, to_predict: int) -> float:
    """Where the progress bar stands after learning. Either stage gets a visible part of it."""
    learning = _ROWS_PREDICTED_PER_ROW_LEARNT * known
    return _READ + 0.75 * max(0.2, learning / (learning + to_predict))


def _prepare(
    values: Values, numeric: bool, wanted: Collection[str], progress: Progress
) -> tuple[Prepared, Prepared]:
    """The features to learn from, and those to predict, on the scaling of the first."""
    has_training_layer = values["TRAINING"] is not None
    matched = values["VALIDATION"] == "matched"  # which takes the locations of both layers
    if has_training_layer and location_share(values) == 0:
        # Shapes then only tell roughly where features lie, and an invalid one does that too.
        values = {**values, **{n: values[n].with_any_shapes() for n in ("INPUT", "TRAINING")}}
    known = prepare(
        values["TRAINING"] if has_training_layer else values["INPUT"],
        {**values, "ID_FIELD": None} if has_training_layer else values,
        progress.part(0, 0.3 if has_training_layer else 1),
        more_fields=[name for name in (target_field(values), block_field(values)) if name],
        for_maps=matched or not has_training_layer,
        choose_rows=lambda dataset: known_rows(dataset, values, numeric, progress),
    )
    embedding = known.scaling
    if not embedding.codings and embedding.ground is None:
        raise TaxonomyError(
            tr("The known features do not differ in any field to compare. Choose other fields.")
        )
    if has_training_layer:
        for_maps = matched or "CENTROIDS" in wanted or "REPORT" in wanted
        rest = progress.part(0.3, 1)
        return known, prepare_like(embedding, values["INPUT"], values, rest, for_maps=for_maps)
    faults = known.dataset.faults(*needs(values))
    return known, replace(known, rows=usable_rows(known.dataset.table.size, faults, progress))


def _result(
    run: Recognition, method: Learner, prepared: Prepared, wanted: Collection[str]
) -> Result:
    beside = answer_columns(run.answers)
    ids = [] if run.classes is None else run.classes.texts
    run.naming.log(ids, ids, run.progress)
    if run.naming.names:
        labels = label_column(run.naming.descriptions(ids))
        beside["CLASS_LABEL"] = labels.take(run.answers.predicted)
    names = free_names([run.field, *beside])
    size = run.dataset.table.size
    added = [column.spread(run.rows, size) for column in (run.predicted, *beside.values())]
    builders: dict[str, Callable[[], Table | str]] = {
        "CENTROIDS": lambda: predicted_centroids(run, prepared.space),
        "REPORT": lambda: recognition_report(run, method.report),
        "MODEL": lambda: recognition_model(run),
    }
    results = {"CLASS_FIELD": run.field, "UNCLASSIFIED": prepared.unclassified}
    if run.scoring is not None and run.classes is None:
        results["RMSE"] = run.scoring.rmse
    elif run.scoring is not None:
        results["ACCURACY"] = run.scoring.accuracy
    return Result(
        dict(zip(names, added, strict=True)),
        {name: builders[name]() for name in run.tool.built_outputs(wanted)},
        {result.name: results.get(result.name) for result in run.tool.results},
        run.legend,
        run.dataset.table.record,
    )


def _completed_values(values: Values, progress: Progress) -> Values:
    """The values without the target among the fields, and with those that a tool does not offer."""
    settled = {"METRIC": "euclidean", "FIELD_WEIGHTS": {}, **values}
    target = target_field(values)

    def is_not_target(name: str) -> bool:
        return name.strip().casefold() != target.strip().casefold()

    if all(map(is_not_target, [*values["FIELDS"], *values["CATEGORY_FIELDS"]])):
        return settled
    for role in ("FIELDS", "CATEGORY_FIELDS"):
        settled[role] = list(filter(is_not_target, values[role]))
    settled["FIELD_WEIGHTS"] = {
        n: w for n, w in settled["FIELD_WEIGHTS"].items() if is_not_target(n)
    }
    if not settled["FIELDS"] and not settled["CATEGORY_FIELDS"]:
        message = tr("“{field}” cannot be predicted from itself. Choose other fields to compare.")
        raise TaxonomyError(message.format(field=target))
    message = tr("“{field}” is the target, so it was left out of the fields to compare.")
    progress.warn(message.format(field=target))
    return settled


def _points_from(embedding: Embedding, readings: Readings) -> PointsOf:
    def points_of(rows: Ints) -> Floats:
        with np.errstate(over="ignore"):
            return embedding.space(readings.take(rows)).points

    return points_of
