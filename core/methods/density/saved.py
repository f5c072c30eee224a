"""The rule in a saved model. DBSCAN's is its own: the nearest dense member within the distance.

HDBSCAN has no one distance, and takes the common rule of the nearest member.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...outputs.model.class_rules import (
    NEAREST_MEMBER,
    SavedRule,
    assignment,
    gaps_to_centres,
    read_centres,
    read_points,
    with_noise,
)
from ...outputs.model.envelope import Assignment, Model, Rule
from ...outputs.model.sections import Section
from ...outputs.outcome import Outcome, Part
from ...progress import Progress
from ...search.vicinity import Vicinity
from ...space.distinct import distinct
from ...space.measure import NOBODY
from ...space.space import Space
from .dbscan import nearest_within
from .groups import DenseGroups


def _save(outcome: Outcome, part: Part, progress: Progress) -> dict[str, Any]:
    found = part.found_as(DenseGroups)
    if found.radius is None:
        return NEAREST_MEMBER.save(outcome, part, progress)
    dense = np.flatnonzero(found.columns["MEMBERSHIP"] == 1)
    # Sorted as the method saw them, so that ties are settled alike.
    dense = dense[distinct(list(part.space.points[dense].T)).rows]
    return {
        "classes": part.classes,
        "centres": outcome.centres[part.classes],
        "radius": found.radius,
        "members": part.space.points[dense],
        "member_classes": found.labels[dense],
    }


def _load(section: Section, model: Model) -> Rule:
    if "radius" not in section.content:
        return NEAREST_MEMBER.load(section, model)
    classes, centres = read_centres(section, model)
    radius = section.number("radius", above=0)
    members = read_points(section, "members", None, model)
    of_members = section.integers("member_classes", (len(members),), below=len(classes))

    def assign(space: Space, progress: Progress) -> Assignment:
        points = np.vstack((members, space.points))
        together = Space.of(points, power=space.power, axis_weights=space.axis_weights)
        saved, new = np.split(np.arange(len(points), dtype=np.int64), [len(members)])
        nearest = nearest_within(Vicinity(together, radius), new, saved, progress)
        labels = of_members[nearest]
        gaps = gaps_to_centres(space, centres, labels)
        # Noise is what this model expects of many features, so none is unusual for that.
        unusual = np.zeros(len(space), dtype=bool)
        return with_noise(assignment(space, classes[labels], gaps, unusual), nearest == NOBODY)

    return assign


NEAREST_DENSE = SavedRule("dense", _save, _load)
