"""Everything known about a recognition run, from which each output is built."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ...arraytypes import Array, Ints
from ...learning.folds import Blocking
from ...learning.recogniser import Answers, Recogniser
from ...learning.scoring import Scoring
from ...progress import Progress
from ...reading.fields import Keys
from ...space.dataset import Dataset
from ...space.embedding import Embedding, Readings
from ...space.space import Space
from ...spec.tool import Tool, Values
from ...table import Column, Legend, Table
from ..centroids import centroid_table
from ..colours import class_colours
from ..legend.naming import Naming, naming_of
from ..outcome import summarise
from ..wording import digits_for, number

Learnt = TypeVar("Learnt")

# For predicted numbers, from low to high.
_RAMP = ("#f3e55b", "#9bd15a", "#3fb17c", "#238a8d", "#33618d", "#45327d")


@dataclass(frozen=True)
class Recognition:
    tool: Tool
    values: Values
    progress: Progress  # its notes are the run's log
    training: Dataset
    known: Readings  # of the usable known features
    targets: Array  # of those
    classes: Keys | None  # None for a number
    learnt_from: int  # rows
    embedding: Embedding
    recogniser: Recogniser
    scoring: Scoring | None  # None if the accuracy cannot be measured
    blocking: Blocking
    dataset: Dataset  # the input
    rows: Ints  # its usable rows, which `answers` covers
    answers: Answers
    field: str

    def rule_as(self, kind: type[Learnt]) -> Learnt:
        """The rule, for the method that made it and so knows its class."""
        rule = self.recogniser.rule
        if not isinstance(rule, kind):
            raise TypeError(f"expected {kind.__name__}, not {type(rule).__name__}")
        return rule

    @cached_property
    def predicted(self) -> Column:
        if self.classes is not None:
            return self.classes.levels.take(self.answers.predicted)
        return Column.of("integer" if self.recogniser.whole else "real", self.answers.predicted)

    @cached_property
    def legend(self) -> Legend:
        if self.classes is None:
            return number_legend(self.field, self.answers.predicted)
        values = self.classes.levels.tolist()
        usual = Legend(self.field, values, self.classes.texts, class_colours(len(values)))
        # Predicted classes are kinds of feature, which have no one place.
        return self.naming.legend(replace(usual, placed=False), self.classes.texts)

    @cached_property
    def naming(self) -> Naming:
        ids = [] if self.classes is None else self.classes.texts
        return naming_of(self.values.get("CLASS_NAMES", ()), ids, ids)


def number_legend(field: str, numbers: Array) -> Legend:
    """Ranges that hold about equally many features."""
    breaks = np.unique(np.quantile(numbers, np.linspace(0, 1, len(_RAMP) + 1))).tolist()
    if len(breaks) == 1:  # all the numbers are equal, and a range needs two ends
        breaks.append(breaks[0])
    digits = digits_for(max(-breaks[0], breaks[-1]), float(np.diff(breaks).min()))
    texts = [number(edge, digits) for edge in breaks]
    labels = [f"{low} – {high}" for low, high in pairwise(texts)]
    colours = [_RAMP[at] for at in np.linspace(0, len(_RAMP) - 1, len(labels)).round().astype(int)]
    return Legend(field, [], labels, colours, breaks)


def answer_columns(answers: Answers) -> dict[str, Column]:
    """The fields that go beside the prediction."""
    columns = {}
    if answers.confidence is not None:
        columns["CONFIDENCE"] = Column.of("real", answers.confidence)
    for name, texts in answers.annotations.items():
        columns[name] = Column.of("text", texts)
    return columns


def predicted_centroids(run: Recognition, space: Space) -> Table:
    """One row for each class that was predicted; none for a number."""
    if run.classes is None:
        return Table(0, {run.field: run.predicted.take(run.rows[:0])})
    present, labels = np.unique(run.answers.predicted, return_inverse=True)
    outcome = summarise(
        run.tool,
        run.values,
        run.dataset,
        run.rows,
        run.embedding,
        space,
        labels,
        run.field,
        run.progress,
        class_ids=run.classes.levels.take(present),
    )
    return centroid_table(outcome)
