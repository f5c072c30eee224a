"""Connects potential functions to the pipeline."""

from __future__ import annotations

from functools import partial

from ...learning.examples import Trainer
from ...run.learner import Learner
from ...spec.tool import Values
from .potential import MOST_ROWS, fit
from .report import rule_section
from .saved import read_potential
from .training import PotentialSettings


def potential_settings(values: Values) -> PotentialSettings:
    return PotentialSettings(
        kernel=values["KERNEL"],
        learning=values["LEARNING"],
        alpha=values["ALPHA"],
        damping=values["DAMPING"],
        passes=values["PASSES"],
    )


def _trainer(values: Values) -> Trainer:
    return partial(fit, settings=potential_settings(values))


METHOD = Learner(_trainer, MOST_ROWS, read_potential, rule_section)
