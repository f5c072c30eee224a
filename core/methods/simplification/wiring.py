"""Connects limiting simplifications to the pipeline."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...learning.examples import Examples
from ...progress import Progress
from ...run.learner import Learner
from ...spec.tool import Values
from .report import rule_section
from .saved import read_simplification
from .simplification import MOST_ROWS, SimplificationRule, fit


def simplification_trainer(values: Values) -> Callable[[Examples, Progress], SimplificationRule]:
    return partial(fit, kinds=list(values["PROPERTIES"]), max_clauses=values["MAX_CLAUSES"])


METHOD = Learner(simplification_trainer, MOST_ROWS, read_simplification, rule_section)
