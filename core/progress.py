"""Progress, cancelling and the log of one run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool
    doubts_classes: bool = False  # so nothing else may praise them


@dataclass(frozen=True)
class Progress:
    """Call it with the fraction done. The call raises `Cancelled` if the user has cancelled."""

    on_fraction: Callable[[float], None] = lambda fraction: None
    on_note: Callable[[Note], None] = lambda note: None
    notes: list[Note] = field(default_factory=list)
    start: float = 0.0
    span: float = 1.0

    def __call__(self, fraction: float) -> None:
        self.on_fraction(self.start + self.span * min(fraction, 1.0))

    def part(self, start: float, end: float) -> Progress:
        """The progress of a stage that takes this share of the work."""
        return replace(self, start=self.start + self.span * start, span=self.span * (end - start))

    def step(self, index: int, count: int) -> Progress:
        """The progress of one of `count` equal stages."""
        return self.part(index / count, (index + 1) / count)

    def muted(self) -> Progress:
        """For trial runs, whose notes are not about the result."""
        return replace(self, on_note=lambda note: None, notes=[])

    def info(self, text: str) -> None:
        self._note(Note(text, warning=False))

    def warn(self, text: str) -> None:
        self._note(Note(text, warning=True))

    def doubt(self, text: str) -> None:
        """A warning that the classes may not mean what they seem to."""
        self._note(Note(text, warning=True, doubts_classes=True))

    def _note(self, note: Note) -> None:
        if note not in self.notes:  # a thousand groups may all have the same thing to say
            self.notes.append(note)
            self.on_note(note)
