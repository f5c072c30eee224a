"""Refuses a search for clauses that would take hours."""

from __future__ import annotations

from ...errors import TaxonomyError
from ...learning.examples import Examples
from ...text import tr

_SHAPES = 10  # sums and balls that are cut besides the axes
_MOST_WORK = 10**10  # about an hour of one core, and a run makes two fits or more


def work(examples: Examples) -> int:
    """Each class looks for its clauses among all the rows, along every axis."""
    size, axes = examples.points.shape
    return int(examples.count * size * (axes + _SHAPES))


def check_workload(examples: Examples) -> None:
    if work(examples) > _MOST_WORK:
        message = tr(
            "Finding clauses for {count} classes in {axes} fields and category levels would take "
            "hours. Choose fewer fields, merge classes, or use potential functions."
        )
        raise TaxonomyError(message.format(count=examples.count, axes=examples.points.shape[1]))
