"""Which fields matter: Breiman's permutation importance, on held-out features."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...arraytypes import Ints
from ...learning.scoring import Scoring
from ...progress import Progress
from ...space.embedding import Embedding, Readings
from ...text import tr
from .outcome import Recognition

_PREDICTIONS = 40_000  # shared among the fields
_FEWEST_ROWS = 200  # predicted for each field
_MOST_ROWS = 2000


def field_importances(run: Recognition, scoring: Scoring) -> list[tuple[str, float]]:
    """Each field's name, and the accuracy lost or RMSE gained by shuffling it; largest first."""
    fields: list[str | None] = [coding.name for coding in run.embedding.codings]
    if run.embedding.ground is not None:
        fields.append(None)  # location
    total = min(max(_PREDICTIONS // len(fields), _FEWEST_ROWS), _MOST_ROWS)
    generator = np.random.default_rng(run.values["SEED"])
    errors = np.zeros(1 + len(fields))  # first with nothing shuffled
    scored = 0
    for number, fold in enumerate(scoring.folds):
        progress = run.progress.step(number, len(scoring.folds))
        # Few rows are taken several times over, each time with other values.
        rows = np.resize(fold.held, math.ceil(total * len(fold.held) / len(scoring.known)))
        donors = generator.choice(fold.learnt, len(rows))
        learnt = run.known.take(fold.learnt)
        embedding = Embedding.fit(learnt, run.training.ground, run.values, Progress())
        held = run.known.take(rows)
        for position in range(len(errors)):
            progress(position / len(errors))
            readings = held
            if position > 0:
                readings = _with_values_of(donors, fields[position - 1], held, run.known)
            with np.errstate(over="ignore"):
                points = embedding.space(readings).points
            predicted = run.recogniser.choose(fold.rule.predict(points))
            if run.classes is None:
                errors[position] += ((predicted - run.targets[rows]) ** 2).sum()
            else:
                errors[position] += np.count_nonzero(predicted != run.targets[rows])
        scored += len(rows)
    errors = np.sqrt(errors / scored) if run.classes is None else errors / scored
    names = [tr("Location") if name is None else name for name in fields]
    losses = (errors[1:] - errors[0]).tolist()
    return sorted(zip(names, losses, strict=True), key=lambda pair: -pair[1])


def _with_values_of(donors: Ints, field: str | None, held: Readings, known: Readings) -> Readings:
    """`held` with one field, or with None its location, taken from other known rows."""
    if field is None:
        return replace(held, places=known.take(donors).places)
    return replace(held, variables={**held.variables, field: known.variables[field].take(donors)})
