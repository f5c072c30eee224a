"""FOREL's rule in a saved model: the first sphere that holds a feature."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from ...arraytypes import Floats, Ints
from ...outputs.model.class_rules import (
    SavedRule,
    assignment,
    found_order,
    gaps_to_centres,
    nearest_saved_centres,
    read_centres,
)
from ...outputs.model.envelope import Assignment, Model, Rule
from ...outputs.model.sections import Section
from ...outputs.outcome import Outcome, Part
from ...progress import Progress
from ...search.queries import MOST_DISTANCES, query_blocks
from ...space.space import LARGEST_VALUE, Space, squared_lengths
from .forel import Spheres


def save_sphere_rule(outcome: Outcome, part: Part, progress: Progress) -> dict[str, Any]:
    classes = part.classes[found_order(part)]
    radius = part.found_as(Spheres).radius
    return {"classes": classes, "centres": outcome.centres[classes], "radius": radius}


def load_sphere_rule(section: Section, model: Model) -> Rule:
    classes, centres = read_centres(section, model)
    radius = min(section.number("radius", minimum=0), LARGEST_VALUE * 1e10)
    section.require("kind", model.embedding.power == 2)

    def assign(space: Space, progress: Progress) -> Assignment:
        labels = first_spheres(space.points, centres, radius, progress.part(0, 0.8))
        outside = labels == len(centres)
        strays = space.take(np.flatnonzero(outside))
        labels[outside] = nearest_saved_centres(strays, centres, progress.part(0.8, 1))
        gaps = gaps_to_centres(space, centres, labels)
        return assignment(space, classes[labels], gaps, outside)

    return assign


def first_spheres(points: Floats, centres: Floats, radius: float, progress: Progress) -> Ints:
    """The first sphere that holds each point; len(centres) where none does."""
    count, tree = len(centres), scipy.spatial.cKDTree(centres)  # ties in any order: settled below
    first = np.full(len(points), count)
    for at in query_blocks(points, len(centres), progress):
        rows, width = np.arange(*at.indices(len(points))), 4
        while len(rows):
            parts = np.array_split(rows, 1 + len(rows) * width // MOST_DISTANCES)
            crowded = []
            for part in parts:
                gaps, near = tree.query(
                    points[part],
                    width,
                    distance_upper_bound=radius * (1 + 1e-9) + 1e-150,
                    workers=-1 if len(part) > 2000 else 1,
                )
                crowded.append(part[near[:, -1] < count])
                # On the very surface, only FOREL's own arithmetic gives FOREL's answer.
                row, column = np.nonzero((gaps > radius * (1 - 1e-9)) & (near < count))
                offsets = points[part[row]] - centres[near[row, column]]
                outside = squared_lengths(offsets) > radius**2
                near[row[outside], column[outside]] = count
                first[part] = near.min(axis=1)
            rows, width = np.concatenate(crowded), width * 4
    return first


FIRST_SPHERE = SavedRule("sphere", save_sphere_rule, load_sphere_rule)
