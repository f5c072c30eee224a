"""Counts a search's work, so that it stops at the same step on every machine."""

from __future__ import annotations

from dataclasses import dataclass

from ...progress import Progress


@dataclass
class Work:
    """Ticks, as in `core.effort`. Spending them moves the progress, and lets the user cancel."""

    allowed: float
    progress: Progress
    spent: float = 0.0

    def spend(self, ticks: float) -> None:
        self.spent += ticks
        self.progress(self.used)

    @property
    def used(self) -> float:
        """The share of the allowance that is gone. Steps that must be finished take it past 1."""
        return self.spent / self.allowed

    @property
    def pause(self) -> Progress:
        """For a step within the search: it can be cancelled, but moves no progress."""
        return self.progress.part(min(self.used, 1), min(self.used, 1))
