"""The rule in a saved model: the nearest site, if that is within the radius."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...outputs.model.class_rules import (
    SavedRule,
    assignment,
    gaps_to_centres,
    read_centres,
    save_centre_rule,
)
from ...outputs.model.envelope import Assignment, Model, Rule
from ...outputs.model.sections import Section
from ...outputs.outcome import Outcome, Part
from ...progress import Progress
from ...space.partition import NO_CLASS
from ...space.space import LARGEST_VALUE, Space
from ...text import tr
from .siting import UNSERVED, Siting
from .straight_lines import StraightLines


def _save(outcome: Outcome, part: Part, progress: Progress) -> dict[str, Any]:
    siting = part.found_as(Siting)
    if np.isfinite(siting.sites.capacities).any():
        progress.info(tr("The saved model sends features to the nearest site, whatever its load."))
    radius = LARGEST_VALUE if siting.demand.radius is None else siting.demand.radius
    return {**save_centre_rule(outcome, part, progress), "radius": radius}


def _load(section: Section, model: Model) -> Rule:
    classes, points = read_centres(section, model)
    reach = section.floats("reach", classes.shape, minimum=0)
    radius = section.number("radius", minimum=0)

    def assign(space: Space, progress: Progress) -> Assignment:
        labels = StraightLines(space, points).nearest(1, progress)[0][:, 0]
        gaps = gaps_to_centres(space, points, labels)
        unserved = space.outward(gaps) > radius
        return assignment(
            space,
            np.where(unserved, NO_CLASS, classes[labels]),
            np.where(unserved, np.nan, gaps),
            unserved | (gaps > reach[labels]),
        )

    return assign


NEAREST_SITE = SavedRule("site", _save, _load, UNSERVED)
