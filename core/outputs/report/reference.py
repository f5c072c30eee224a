"""The report of `evaluate`: the usual page, and how the classes agree with a reference."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...text import tr
from ..outcome import Outcome
from ..quality import Quality
from .classes import class_page
from .key import ClassKey
from .page import number, paragraph, section, shorten
from .sections import crosstab

if TYPE_CHECKING:
    from ...run.evaluate import Agreement


def evaluation_report(outcome: Outcome, quality: Quality, agreement: Agreement | None) -> str:
    if agreement is None:
        return class_page(outcome, quality)
    key, field = ClassKey.of(outcome), shorten(outcome.values["REFERENCE_FIELD"])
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
