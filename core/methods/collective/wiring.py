"""Connects the collective of decision rules to the pipeline."""

from __future__ import annotations

from ...learning.examples import Trainer
from ...run.learner import Learner
from ...spec.tool import Values
from .collective import MOST_ROWS
from .report import rule_section
from .saved import read_collective
from .training import CollectiveTrainer


def _trainer(values: Values) -> Trainer:
    return CollectiveTrainer(list(values["MEMBERS"]), voting=values["DECISION"] == "voting")


METHOD = Learner(_trainer, MOST_ROWS, read_collective, rule_section)
