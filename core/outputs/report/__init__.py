"""Reports: one self-contained HTML page each."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..outcome import Outcome


def class_report(outcome: Outcome) -> str:
    """The REPORT of a clustering tool."""
    from ..quality import assess
    from .classes import class_page

    return class_page(outcome, assess(outcome, outcome.progress.part(0.3, 0.5)))
