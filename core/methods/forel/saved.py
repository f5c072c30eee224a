"""FOREL's rule in a saved model: the first sphere that holds a feature."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...blocks import blocks
from ...kd_tree import KdTree, kd_tree
from ...outputs.model.class_rules import (
    SavedRule,
    assignment,
    found_order,
    gaps_to_centres,
    nearest_saved_centres,
    read_centres,
    read_points,
    with_noise,
)
from ...outputs.model.envelope import Assignment, Model, Rule
from ...outputs.model.sections import Section
from ...outputs.outcome import Outcome, Part
from ...progress import Progress
from ...search.queries import MOST_DISTANCES, query_blocks
from ...space.space import LARGEST_VALUE, Space, squared_lengths
from .forel import Spheres

_SPHERES_AT_FIRST = 4  # asked of the tree for each point; few points lie in more
_ROUNDING = 1e-9  # of the radius: more than the tree's distances can differ from FOREL's
_WORTH_THREADS = 2000  # points in one query


def save_sphere_rule(outcome: Outcome, part: Part, progress: Progress) -> dict[str, Any]:
    classes = part.classes[found_order(part)]
    spheres = part.found_as(Spheres)
    rule = {"classes": classes, "centres": outcome.centres[classes], "radius": spheres.radius}
    if spheres.kept is not None:
        rule["noise"] = {"centres": spheres.all_centres, "kept": spheres.kept}
    return rule


def load_sphere_rule(section: Section, model: Model) -> Rule:
    classes, centres = read_centres(section, model)
    # No distance reaches this cap, which keeps the radius's square finite.
    radius = min(section.number("radius", minimum=0), LARGEST_VALUE * 1e10)
    section.require("kind", model.embedding.power == 2)
    if "noise" in section.content:
        return _rule_with_noise(section.section("noise"), model, classes, centres, radius)

    def assign(space: Space, progress: Progress) -> Assignment:
        labels = first_spheres(space.points, centres, radius, progress.part(0, 0.8))
        outside = labels == len(centres)
        strays = space.take(np.flatnonzero(outside))
        labels[outside] = nearest_saved_centres(strays, centres, progress.part(0.8, 1))
        gaps = gaps_to_centres(space, centres, labels)
        return assignment(space, classes[labels], gaps, outside)

    return assign


def _rule_with_noise(
    noise: Section, model: Model, classes: Ints, centres: Floats, radius: float
) -> Rule:
    """A feature is noise if its first sphere was too small to be kept, or if none holds it."""
    kept = noise.flags("kept")
    noise.require("kept", np.count_nonzero(kept) == len(classes))
    all_centres = read_points(noise, "centres", len(kept), model)
    kept = np.append(kept, False)  # for the features in no sphere
    label_of_sphere = np.where(kept, np.cumsum(kept, dtype=np.int64) - 1, 0)

    def assign(space: Space, progress: Progress) -> Assignment:
        first = first_spheres(space.points, all_centres, radius, progress)
        labels = label_of_sphere[first]
        gaps = gaps_to_centres(space, centres, labels)
        found = assignment(space, classes[labels], gaps, first == len(all_centres))
        return with_noise(found, ~kept[first])

    return assign


def first_spheres(points: Floats, centres: Floats, radius: float, progress: Progress) -> Ints:
    """The first sphere that holds each point; len(centres) where none does.

    The first need not be the nearest, so every sphere that holds a point must be found.
    """
    tree = kd_tree(centres)
    no_sphere = len(centres)
    first = np.full(len(points), no_sphere)
    for batch in query_blocks(points, len(centres), progress):
        rows = np.arange(*batch.indices(len(points)))
        wanted = _SPHERES_AT_FIRST
        while len(rows):
            unfinished = []
            for block in blocks(len(rows), MOST_DISTANCES // wanted):
                part = rows[block]
                first[part], may_be_more = _first_of_nearest(tree, points[part], radius, wanted)
                unfinished.append(part[may_be_more])
            rows = np.concatenate(unfinished)
            wanted *= 4
    return first


def _first_of_nearest(
    tree: KdTree, points: Floats, radius: float, wanted: int
) -> tuple[Ints, Bools]:
    """The first of the `wanted` nearest spheres to hold each point, and whether more may."""
    centres = tree.data
    no_sphere = len(centres)  # as the tree marks it
    gaps, spheres = tree.query(
        points,
        wanted,
        distance_upper_bound=radius * (1 + _ROUNDING) + 1e-150,  # above 0 even when squared
        workers=-1 if len(points) > _WORTH_THREADS else 1,
    )
    may_be_more = spheres[:, -1] != no_sphere
    # The tree may round either way on the very surface, so measure those again. The saved radius
    # already has the slack that keeps a member on the rim inside.
    row, column = np.nonzero((gaps > radius * (1 - _ROUNDING)) & (spheres != no_sphere))
    outside = squared_lengths(points[row] - centres[spheres[row, column]]) > radius**2
    spheres[row[outside], column[outside]] = no_sphere
    return spheres.min(axis=1), may_be_more


FIRST_SPHERE = SavedRule("sphere", save_sphere_rule, load_sphere_rule)
