"""The recognition tools as functions of arrays, with no scaling and no CRS."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import checked_array, warn_note
from ...arraytypes import Array
from ...errors import TaxonomyError
from ...learning.recogniser import Lesson, Recogniser, learn
from ...progress import Progress
from ...space.space import Space
from ...spec.common import FIELD_NAME, space_parameters
from ...spec.tool import Tool
from ...spec.validation import checked, from_keywords


@dataclass(frozen=True)
class Fitted:
    recogniser: Recogniser
    classes: Array | None  # None for a number
    accuracy: float | None  # on held-out rows
    rmse: float | None

    def predict(self, points: Any) -> Array:
        points = checked_array("points", points, 2)
        if points.shape[1] != len(self.recogniser.lows):
            raise TaxonomyError("points must have as many columns as the training points.")
        predicted = self.recogniser.answer(len(points), points.__getitem__, Progress()).predicted
        return predicted if self.classes is None else self.classes[predicted]


def function_for(tool: Tool) -> Callable[..., Fitted]:
    shared = {parameter.name for parameter in (*space_parameters(), FIELD_NAME)}
    without = [
        p.name
        for p in tool.parameters
        if p.name in shared or p.kind in ("layer", "field", "fields")
    ]

    def fit(points: Any, targets: Any, **keywords: Any) -> Fitted:
        values = checked(tool, from_keywords(tool, keywords, without), without)
        points, classes = Space.of(checked_array("points", points, 2)).points, None
        numeric = values.get("TASK") == "number"
        if numeric or np.asarray(targets).dtype.kind == "f":
            targets = checked_array("targets", targets, 1)
        if np.shape(targets) != (len(points),):
            raise TaxonomyError("targets must have one value for each point.")
        if not numeric:
            classes, targets = np.unique(targets, return_inverse=True)
        count, place = 0 if classes is None else len(classes), points.__getitem__
        lesson = Lesson(list(points.T), targets, count, False, lambda rows: place)
        recogniser, scoring, _ = learn(tool.id, lesson, place, values, Progress(on_note=warn_note))
        accuracy = scoring.accuracy if scoring and count else None
        return Fitted(recogniser, classes, accuracy, scoring.rmse if scoring and numeric else None)

    fit.__name__ = fit.__qualname__ = tool.id
    fit.__doc__ = tool.help
    return fit
