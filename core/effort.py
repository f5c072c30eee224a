"""How hard a method searches."""

from __future__ import annotations

from dataclasses import dataclass

_TRIAL_SHARE = 0.1  # of a full run's effort, for each count that CLUSTERS=0 tries
_FEWEST_TRIAL_RESTARTS = 5


@dataclass(frozen=True)
class Effort:
    """The restarts that the user asked for, or else a share of the default budget."""

    restarts: int | None = None
    share: float = 1.0  # the groups of a layer divide one budget among them

    def for_trials(self) -> Effort:
        """Less effort, for a run that only helps to choose the class count."""
        restarts = self.restarts
        if restarts is not None:
            restarts = max(round(restarts * _TRIAL_SHARE), min(restarts, _FEWEST_TRIAL_RESTARTS))
        return Effort(restarts, self.share * _TRIAL_SHARE)
