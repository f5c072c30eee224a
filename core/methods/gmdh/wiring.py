"""Connects GMDH to the pipeline."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...learning.examples import Examples
from ...progress import Progress
from ...run.learner import Learner
from ...spec.tool import Values
from .gmdh import MOST_ROWS, GmdhRule, fit
from .report import rule_section
from .saved import read_gmdh


def gmdh_trainer(values: Values) -> Callable[[Examples, Progress], GmdhRule]:
    return partial(fit, survivors=values["SURVIVORS"], max_layers=values["MAX_LAYERS"])


METHOD = Learner(
    gmdh_trainer,
    MOST_ROWS,
    read_gmdh,
    rule_section,
    predicts_number=lambda values: values["TASK"] == "number",
)
