"""The model of a clustering tool, and the two common rules: nearest centre and nearest member."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...errors import TaxonomyError
from ...progress import Progress
from ...search.centres import nearest_centres
from ...search.point_index import nearest_saved
from ...search.queries import query_blocks
from ...space.distinct import distinct
from ...space.partition import NO_CLASS, NOISE, Classless
from ...space.space import LARGEST_VALUE, Space
from ...table import Column
from ...text import tr
from ..outcome import Outcome, Part
from .envelope import Assignment, Model, Rule, SavedClasses, model_text
from .reach import centre_reach, member_reach
from .sections import Section


@dataclass(frozen=True)
class SavedRule:
    """A way to classify new features, as it is written into a model and read back."""

    kind: str  # what the file calls it
    save: Callable[[Outcome, Part, Progress], dict[str, Any]]
    load: Callable[[Section, Model], Rule]
    classless: Classless = NOISE  # what the features are that it gives no class


def class_model(outcome: Outcome, rule: SavedRule) -> str:
    """The MODEL output of a clustering tool, with one rule for each group."""
    if outcome.embedding is None:
        raise TypeError("only a clustering of points has a model")
    if outcome.count == 0:
        raise TaxonomyError(
            tr("No class was found, so there is no model to save. Skip that output.")
        )
    groups = outcome.dataset.groups
    # A group that is all noise says so. One that has no class for another reason is not known.
    parts = [part for part in outcome.parts if len(part.classes) or outcome.classless == NOISE]
    sections = []
    for number, part in enumerate(parts):
        progress = outcome.progress.step(number, len(parts))
        progress(0)
        own = rule if len(part.classes) else ALL_NOISE
        sections.append({"kind": own.kind, **own.save(outcome, part, progress)})
    return model_text(
        outcome.tool,
        outcome.values,
        outcome.embedding,
        SavedClasses(
            outcome.class_ids,
            outcome.legend.labels,
            outcome.legend.colours,
            outcome.sizes.tolist(),
            frozenset(outcome.naming.names),
        ),
        sections,
        [] if groups is None else [groups.texts[part.group] for part in parts],
    )


def found_order(part: Part) -> Ints:
    """The part's classes in the method's own order, which settles ties between them."""
    order = part.partition.found_order
    return np.arange(len(part.classes), dtype=np.int64) if order is None else order


def _space_of(outcome: Outcome, part: Part) -> Space:
    return outcome.space if len(outcome.parts) == 1 else outcome.space.take(part.positions)


def save_centre_rule(outcome: Outcome, part: Part, progress: Progress) -> dict[str, Any]:
    order = found_order(part)
    classes = part.classes[order]
    centres = outcome.centres[classes]
    # The partition's labels, as positions in that order.
    labels = np.argsort(order, kind="stable")[part.labels]
    reach = centre_reach(_space_of(outcome, part), labels, outcome.gaps[part.positions], centres)
    return {"classes": classes, "centres": centres, "reach": reach}


def save_member_rule(outcome: Outcome, part: Part, progress: Progress) -> dict[str, Any]:
    # Sorted and distinct, so that the file tells nothing of the rows' order. Where adjacency has
    # parted identical rows, the largest of their classes stands for them.
    space = _space_of(outcome, part)
    objects = distinct(list(space.points.T))
    labels = part.labels[objects.order]
    labels = np.minimum.reduceat(labels, np.flatnonzero(objects.first))
    space = space.take(objects.rows)
    rule: dict[str, Any] = {
        "classes": part.classes,
        "centres": outcome.centres[part.classes],
        "reach": member_reach(space, labels, len(part.classes), progress),
        "members": space.points,
        "member_classes": labels,
    }
    if outcome.classless == NOISE:
        strays = part.space.points[part.partition.labels == NO_CLASS]
        rule["noise"] = {"members": strays[distinct(list(strays.T)).rows]}
    return rule


def load_centre_rule(section: Section, model: Model) -> Rule:
    classes, centres = read_centres(section, model)
    reach = section.floats("reach", classes.shape, minimum=0)

    def assign(space: Space, progress: Progress) -> Assignment:
        labels = nearest_saved_centres(space, centres, progress)
        gaps = gaps_to_centres(space, centres, labels)
        return assignment(space, classes[labels], gaps, gaps > reach[labels])

    return assign


def load_member_rule(section: Section, model: Model) -> Rule:
    classes, centres = read_centres(section, model)
    reach = section.floats("reach", classes.shape, minimum=0)
    members = read_points(section, "members", None, model)
    of_members = section.integers("member_classes", (len(members),), below=len(classes))

    def assign(space: Space, progress: Progress) -> Assignment:
        nearest, apart = nearest_saved(space, members, progress)
        labels = of_members[nearest]
        gaps = gaps_to_centres(space, centres, labels)
        return assignment(space, classes[labels], gaps, apart > reach[labels])

    if "noise" not in section.content:
        return assign
    strays = section.section("noise").floats("members", (None, model.axes), -LARGEST_VALUE)
    section.require("noise", strays.max(initial=0) <= LARGEST_VALUE)
    known = np.vstack((members, strays))
    of_known = np.append(of_members, np.zeros(len(strays), dtype=np.int64))

    def assign_or_leave_out(space: Space, progress: Progress) -> Assignment:
        """A feature is noise if the nearest known one was, or if it is out of its class's reach."""
        nearest, apart = nearest_saved(space, known, progress)
        labels = of_known[nearest]
        gaps = gaps_to_centres(space, centres, labels)
        is_stray = nearest >= len(members)
        far = apart > np.where(is_stray, reach.max(), reach[labels])
        return with_noise(assignment(space, classes[labels], gaps, far), is_stray | far)

    return assign_or_leave_out


def _load_all_noise(section: Section, model: Model) -> Rule:
    def assign(space: Space, progress: Progress) -> Assignment:
        none = np.zeros(len(space), dtype=bool)
        found = assignment(space, none.astype(np.int64), none.astype(float), none)
        return with_noise(found, ~none)

    return assign


def read_centres(section: Section, model: Model) -> tuple[Ints, Floats]:
    classes = section.integers("classes", (None,), below=len(model.classes or ()))
    section.require("classes", 0 < len(np.unique(classes)) == len(classes))
    return classes, read_points(section, "centres", len(classes), model)


def read_points(section: Section, key: str, count: int | None, model: Model) -> Floats:
    points = section.floats(key, (count, model.axes), minimum=-LARGEST_VALUE)
    section.require(key, len(points) and points.max() <= LARGEST_VALUE)
    return points


def nearest_saved_centres(space: Space, centres: Floats, progress: Progress) -> Ints:
    if space.power != 2:
        return nearest_saved(space, centres, progress)[0]
    labels = np.empty(len(space), dtype=np.int64)
    for at in query_blocks(space.points, len(centres), progress):
        labels[at] = nearest_centres(space.points[at], centres)
    return labels


def gaps_to_centres(space: Space, centres: Floats, labels: Ints) -> Floats:
    return space.lengths(space.points - centres.take(labels, axis=0))


def assignment(space: Space, classes: Ints, gaps: Floats, unusual: Bools) -> Assignment:
    return Assignment(classes, unusual, {"CLASS_DIST": Column.of("real", space.outward(gaps))})


def with_noise(found: Assignment, noise: Bools) -> Assignment:
    """The same answer, but the `noise` has no class and none of a member's fields."""
    columns = {name: replace(c, null=c.null | noise) for name, c in found.columns.items()}
    columns["NOISE"] = Column.of("boolean", noise)
    return replace(found, predicted=np.where(noise, NO_CLASS, found.predicted), columns=columns)


ALL_NOISE = SavedRule("noise", lambda outcome, part, progress: {}, _load_all_noise)
NEAREST_CENTRE = SavedRule("centre", save_centre_rule, load_centre_rule)
NEAREST_MEMBER = SavedRule("member", save_member_rule, load_member_rule)
