"""The tools as functions of arrays, with no scaling and no CRS."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..arraytypes import Array, Floats
from ..errors import TaxonomyError
from ..learning.recogniser import Recogniser, TrainingSet, learn
from ..progress import Note, Progress
from ..space.metrics import power_of
from ..space.partition import NO_CLASS, Partition
from ..space.principal_axes import mapped, unwhitened, whitening
from ..space.space import Space
from ..spec import common
from ..spec.between import BETWEEN
from ..spec.functions import Keyword, tool_function
from ..spec.tool import Parameter, Tool, Values
from ..spec.validation import checked
from .array_inputs import ArrayInputs, checked_array
from .classify import classify
from .clusterer import Clusterer, Task
from .layout import LAYOUT_KEYWORDS, layout_of_arrays
from .learner import Learner

_KINDS_FOR_LAYERS = ("layer", "field", "fields", "weights", "names")
_FOR_READING = (common.LOCATION_SHARE, common.SCALING, common.MISSING, common.PLANAR, BETWEEN)
_POINTS = "An n x d array, taken as it is: no scaling, no CRS and no missing values."
_WEIGHTS = Keyword("weights", None, "A point of weight w counts as w copies.")
# So that one loop can give every method the same keywords.
_IDLE_SEED = Keyword("seed", 0, "It has no effect, as this method draws nothing at random.")


@dataclass(frozen=True)
class Fitted:
    """A trained recogniser."""

    recogniser: Recogniser
    classes: Array | None  # None for a number
    accuracy: float | None  # on held-out rows; None if those cannot stand for new ones
    rmse: float | None
    interval: tuple[float, float] | None = None  # 95%, of whichever of those there is

    def predict(self, points: Any) -> Array:
        points = checked_array("points", points, 2)
        if points.shape[1] != len(self.recogniser.lows):
            raise TaxonomyError("points must have as many columns as the training points.")
        predicted = self.recogniser.answer(len(points), points.__getitem__, Progress()).predicted
        return predicted if self.classes is None else self.classes[predicted]


def array_function(tool: Tool, module: str) -> Callable[..., Any]:
    method = tool.method()
    keywords = [Keyword.of(parameter) for parameter in _array_parameters(tool)]
    if isinstance(method, Learner):
        return tool_function(
            tool,
            module,
            partial(_fit, tool, method),
            required={"points": _POINTS, "targets": "The known class or number of each point."},
            keywords=[*keywords, *LAYOUT_KEYWORDS],
            returns="An object with predict(points), and the accuracy or rmse on held-out rows, "
            "with its 95% interval.",
            example=tool.example,
        )
    if not isinstance(method, Clusterer):
        raise AttributeError(f"{tool.id} works on layers only; see geotaxonomy.frames")
    if method.extra_inputs is not None:
        keywords += [
            Keyword(name, None, help) for name, help in method.extra_inputs.keywords.items()
        ]
    if "SEED" not in tool.defaults():
        keywords.append(_IDLE_SEED)
    return tool_function(
        tool,
        module,
        partial(_cluster, tool, method),
        required={"points": _POINTS},
        keywords=[*keywords, _WEIGHTS],
        returns="An object with labels (from 0, by falling size), centres, count and criterion.",
        example=tool.example,
    )


def _array_parameters(tool: Tool) -> list[Parameter]:
    """Those that do not say how to read or write a layer."""
    left_out = {parameter.name for parameter in (*_FOR_READING, common.FIELD_NAME)}
    if tool.group == "recognition":
        left_out.add(common.METRIC.name)
    return [
        p
        for p in tool.parameters
        if p.kind not in _KINDS_FOR_LAYERS
        and p.name not in left_out
        and p.parent != "NETWORK"
        and not p.name.endswith("_FIELD")
    ]


def _values(tool: Tool, arguments: dict[str, Any]) -> Values:
    given = {p.name: arguments[p.name.lower()] for p in _array_parameters(tool)}
    return checked(tool, given, without=tool.defaults().keys() - given.keys())


def _cluster(tool: Tool, method: Clusterer[Any], arguments: dict[str, Any]) -> Partition:
    points = checked_array("points", arguments["points"], 2)
    values = _values(tool, arguments)
    matrix = whitening(points) if values["METRIC"] == "mahalanobis" else None
    inputs = ArrayInputs(points, matrix, arguments)
    space = Space.of(
        points if matrix is None else mapped(points, matrix),
        inputs.amounts("weights"),
        power=power_of(values["METRIC"], values.get("POWER")),
    )
    extra = None if method.extra_inputs is None else method.extra_inputs.from_arrays(inputs)
    rows = np.arange(len(points), dtype=np.int64)
    task = Task(space, values, Progress(on_note=_warn), extra, rows, "row {}".format)
    partition = classify(tool, method, task, list(space.points.T))
    centres = partition.centres
    if centres is None:
        centres = _centres(space, partition)
    if matrix is not None:
        centres = unwhitened(centres, points, matrix)
    return replace(partition, centres=centres)


def _centres(space: Space, partition: Partition) -> Floats:
    if partition.count == 0:
        return space.points[:0]
    classified = np.flatnonzero(partition.labels != NO_CLASS)
    return space.take(classified).centres(partition.labels[classified], partition.count)


def _fit(tool: Tool, method: Learner, arguments: dict[str, Any]) -> Fitted:
    values = _values(tool, arguments)
    points = Space.of(checked_array("points", arguments["points"], 2)).points
    targets = arguments["targets"]
    numeric = method.wants_number(values)
    if numeric or np.asarray(targets).dtype.kind == "f":
        targets = checked_array("targets", targets, 1)
    if np.shape(targets) != (len(points),):
        raise TaxonomyError("targets must have one value for each point.")
    classes = None
    if not numeric:
        classes, targets = np.unique(targets, return_inverse=True)
    count = 0 if classes is None else len(classes)
    unscaled = points.__getitem__
    layout = layout_of_arrays(points, arguments, values)
    training = TrainingSet(list(points.T), targets, count, False, lambda rows: unscaled, layout)
    learning = learn(
        method.trainer(values),
        method.most_rows,
        training,
        unscaled,
        values["SEED"],
        Progress(on_note=_warn),
    )
    recogniser = learning.recogniser
    scoring = learning.scoring
    if scoring is None:
        return Fitted(recogniser, classes, accuracy=None, rmse=None)
    if numeric:
        return Fitted(recogniser, classes, None, scoring.rmse, scoring.rmse_interval)
    return Fitted(recogniser, classes, scoring.accuracy, None, scoring.interval)


def _warn(note: Note) -> None:
    if note.warning:
        warnings.warn(note.text, stacklevel=2)
