"""How hard a method searches.

Work is counted, never timed, so that a run gives the same classes on any machine. Its unit is the
*tick*: about a microsecond of one core. A method states its `Budget` in ticks and what one of its
runs costs in ticks, and `Effort` turns the two into a number of runs.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

# Ticks for a layer of so many objects. It is linear between the entries, and level beyond them.
Budget = Mapping[int, float]

_TRIAL_SHARE = 0.1  # of a full run's effort, for each count that CLUSTERS=0 tries
_FEWEST_TRIAL_RESTARTS = 5
_TINY_SHARE = 0.01  # of a layer: each of a hundred groups or more must be quick


@dataclass(frozen=True)
class Effort:
    """The restarts that the user asked for, or else a share of the method's budget."""

    restarts: int | None = None
    share: float = 1.0  # of the budget: groups divide it, and a step or a trial gets a part
    share_of_layer: float = 1.0  # the part of the layer's rows that are in this group

    @staticmethod
    def of_group(restarts: int | None, share_of_layer: float) -> Effort:
        """The groups of a layer divide one budget among them, by their rows."""
        return Effort(restarts, share_of_layer, share_of_layer)

    def ticks(self, budget: Budget, objects: float) -> float:
        """The work that a search among so many objects may spend."""
        return self.share * float(np.interp(objects, list(budget), list(budget.values())))

    def runs(
        self, budget: Budget, objects: float, cost: float, *, fewest: int = 1, most: int = 1000
    ) -> int:
        """How many runs of `cost` ticks to make."""
        if self.restarts is not None:
            return self.restarts
        affordable = int(self.ticks(budget, objects) / cost)
        return max(min(affordable, most), self.at_least(fewest))

    def at_least(self, fewest: int) -> int:
        """The tries that are made whatever they cost: `fewest`, but only one in a tiny group."""
        return fewest if self.share > _TINY_SHARE else 1

    def part(self, share: float) -> Effort:
        """The effort for a step that another method does, with its own budget."""
        return replace(self, restarts=None, share=self.share * share)

    def for_trials(self) -> Effort:
        """Less effort, for a run that only helps to choose the class count."""
        if self.restarts is None:
            return self.part(_TRIAL_SHARE)
        fewest = min(self.restarts, _FEWEST_TRIAL_RESTARTS)
        restarts = max(round(self.restarts * _TRIAL_SHARE), fewest)
        return replace(self.part(_TRIAL_SHARE), restarts=restarts)
