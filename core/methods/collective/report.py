"""The section of the report that shows what was learnt."""

from __future__ import annotations

import numpy as np

from ...outputs.colours import class_colours
from ...outputs.recognition.outcome import Recognition
from ...outputs.report.maps import class_map
from ...outputs.report.page import (
    Html,
    bar,
    join,
    note,
    paragraph,
    section,
    swatch,
    table,
)
from ...outputs.wording import percent
from ...text import tr
from .collective import CollectiveRule
from .spec import MEMBERS


def rule_section(run: Recognition) -> Html:
    return section(tr("The members"), _collective(run, run.rule_as(CollectiveRule)))


def _collective(run: Recognition, rule: CollectiveRule) -> Html:
    decided_by = run.answers.annotations["DECIDED_BY"]
    deciders = np.argmax([decided_by == name for name in rule.names], axis=0)
    shares = np.bincount(deciders, minlength=len(rule.names)) / len(deciders)
    colours = class_colours(12)[::-1][: len(rule.names)]  # not those of the first classes
    lines = [
        [swatch(colour, MEMBERS[name]), name, bar(share, percent(share)), percent(accuracy)]
        for colour, name, share, accuracy in zip(
            colours, rule.names, shares.tolist(), rule.accuracies.tolist(), strict=True
        )
    ]
    how = tr("No member is clearly better in one region than in another, so there are no regions.")
    if rule.neighbourhood:
        how = tr("A member's competence is its accuracy on the {count} nearest known features.")
    header = [tr("Member"), "DECIDED_BY", tr("Share of the input decided"), tr("Accuracy alone")]
    guide = tr(
        "A member's accuracy alone comes from fits on four fifths of the known features, "
        "and was used to choose among the members. It is a guide, not a test."
    )
    members = join(table(header, lines, "lll"), note(guide))
    if run.scoring is None:  # the members' accuracies would flatter them too
        members = table(header[:-1], [line[:-1] for line in lines], "lll")
    caption = tr("The member that decided each feature.")
    return join(
        paragraph(how.format(count=rule.neighbourhood)),
        members,
        class_map(run.dataset, run.rows, deciders, colours, caption=caption)
        if shares.max() < 1
        else None,
    )
