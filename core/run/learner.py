"""How a recognition method plugs into the pipeline."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..learning.examples import Trainer
from ..outputs.recognition.report import RuleSection
from ..outputs.recognition.saved import RuleReader
from ..spec.tool import Values


@dataclass(frozen=True)
class Learner:
    """All that the pipeline knows about a recognition method.

    Its rule is a dataclass, whose fields are what a saved model holds.
    """

    trainer: Callable[[Values], Trainer]  # gives the method with the user's settings filled in
    most_rows: int  # that it learns from; more are sampled
    read_rule: RuleReader
    report: RuleSection | None = None
    # For a method that can predict numbers as well as classes: whether this run does.
    predicts_number: Callable[[Values], bool] | None = None

    def wants_number(self, values: Values) -> bool:
        return self.predicts_number is not None and self.predicts_number(values)
