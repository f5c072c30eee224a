"""The report of `evaluate`: the usual page, and how the classes agree with a reference."""

from __future__ import annotations

from dataclasses import dataclass

from ...arraytypes import Floats, Ints
from ...text import tr
from ..outcome import Outcome
from ..quality import Quality
from .classes import class_page
from .key import ClassKey
from .page import number, paragraph, section, shorten
from .sections import crosstab


@dataclass(frozen=True)
class Agreement:
    """The evaluated rows that have a reference value."""

    classes: Ints
    references: Ints
    weights: Floats | None
    names: list[str]  # of the reference values
    adjusted_rand: float


def evaluation_report(outcome: Outcome, quality: Quality, agreement: Agreement | None) -> str:
    if agreement is None:
        return class_page(outcome, quality)
    key = ClassKey.of(outcome)
    field = shorten(outcome.values["REFERENCE_FIELD"])
    index = number(agreement.adjusted_rand)
    text = tr(
        "The adjusted Rand index is {index}, over the {count} features that have both values. It "
        "is 1 for the same classes under any names, and about 0 for unrelated ones."
    ).format(index=index, count=number(len(agreement.classes)))
    if agreement.weights is not None:
        text += " " + tr("The table adds up weights.")
    table = crosstab(
        agreement.classes,
        agreement.references,
        [key.chip(row) for row in range(outcome.count)],
        agreement.names,
        tr("Class"),
        agreement.weights,
    )
    compared = section(tr("Agreement with “{field}”").format(field=field), paragraph(text), table)
    return class_page(outcome, quality, [(index, tr("adjusted Rand index"))], [compared])
