"""The clustering tools' rules: nearest centre, first sphere and nearest member."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arraytypes import Bools, Floats, Ints
from ...progress import Progress
from ...search.centres import nearest_centres
from ...search.saved_points import batches, first_spheres, nearest_saved
from ...space.distinct import distinct
from ...space.space import Space
from ...table import Column
from ..outcome import Outcome, Part
from .envelope import Assignment, Classes, Model, Rule, model_text
from .reach import centre_reach, member_reach
from .sections import Section

_LARGEST = 1e140  # coordinate or radius; the squares of larger ones would overflow


def class_model(outcome: Outcome) -> str:
    """The MODEL output of a clustering tool."""
    method, keys, parts = outcome.tool.method, outcome.dataset.groups, outcome.parts
    if method is None or outcome.embedding is None:
        raise TypeError("only a clustering of points has a model")
    return model_text(
        outcome.tool,
        outcome.values,
        outcome.embedding,
        Classes(outcome.class_ids, outcome.legend.labels, outcome.legend.colours),
        [
            _rule_section(method.rule, outcome, part, outcome.progress.step(at, len(parts)))
            for at, part in enumerate(parts)
        ],
        [] if keys is None else [keys.texts[part.group] for part in parts],
    )


def _rule_section(kind: str, outcome: Outcome, part: Part, progress: Progress) -> dict[str, Any]:
    progress(0)
    found = part.partition.found
    if found is None or kind == "member":
        found = np.arange(len(part.classes))
    classes, labels = part.classes[found], np.argsort(found, kind="stable")[part.partition.labels]
    section = {"kind": kind, "classes": classes, "centres": outcome.centres[classes]}
    if kind == "sphere":
        return section | {"radius": part.partition.radius}
    space = outcome.space if len(outcome.parts) == 1 else outcome.space.take(part.positions)
    if kind == "centre":
        gaps = outcome.gaps[part.positions]
        return section | {"reach": centre_reach(space, labels, gaps, outcome.centres[classes])}
    # Sorted and distinct, so that the file tells nothing of the rows' order. Where adjacency has
    # parted identical rows, the largest of their classes stands for them.
    objects = distinct(list(space.points.T))
    labels = np.minimum.reduceat(labels[objects.order], np.flatnonzero(objects.first))
    space = space.take(objects.rows)
    reach = member_reach(space, labels, len(classes), progress)
    return section | {"reach": reach, "members": space.points, "member_classes": labels}


def load_centre_rule(section: Section, model: Model) -> Rule:
    classes, centres = _read_centres(section, model)
    reach = section.floats("reach", classes.shape, minimum=0)

    def assign(space: Space, progress: Progress) -> Assignment:
        labels = _nearest_centres(space, centres, progress)
        gaps = _gaps(space, centres, labels)
        return _assignment(space, classes[labels], gaps, gaps > reach[labels])

    return assign


def load_sphere_rule(section: Section, model: Model) -> Rule:
    classes, centres = _read_centres(section, model)
    radius = min(section.number("radius", minimum=0), _LARGEST * 1e10)
    section.require("kind", model.embedding.power == 2)

    def assign(space: Space, progress: Progress) -> Assignment:
        labels = first_spheres(space.points, centres, radius, progress.part(0, 0.8))
        outside = labels == len(centres)
        strays = space.take(np.flatnonzero(outside))
        labels[outside] = _nearest_centres(strays, centres, progress.part(0.8, 1))
        gaps = _gaps(space, centres, labels)
        return _assignment(space, classes[labels], gaps, outside)

    return assign


def load_member_rule(section: Section, model: Model) -> Rule:
    classes, centres = _read_centres(section, model)
    reach = section.floats("reach", classes.shape, minimum=0)
    members = _read_points(section, "members", None, model)
    of_members = section.integers("member_classes", (len(members),), below=len(classes))

    def assign(space: Space, progress: Progress) -> Assignment:
        nearest, apart = nearest_saved(space, members, progress)
        labels = of_members[nearest]
        gaps = _gaps(space, centres, labels)
        return _assignment(space, classes[labels], gaps, apart > reach[labels])

    return assign


def _read_centres(section: Section, model: Model) -> tuple[Ints, Floats]:
    classes = section.integers("classes", (None,), below=len(model.classes or ()))
    section.require("classes", 0 < len(np.unique(classes)) == len(classes))
    return classes, _read_points(section, "centres", len(classes), model)


def _read_points(section: Section, key: str, count: int | None, model: Model) -> Floats:
    points = section.floats(key, (count, model.axes), minimum=-_LARGEST)
    section.require(key, len(points) and points.max() <= _LARGEST)
    return points


def _nearest_centres(space: Space, centres: Floats, progress: Progress) -> Ints:
    if space.power != 2:
        return nearest_saved(space, centres, progress)[0]
    labels = np.empty(len(space), dtype=np.int64)
    for at in batches(len(space), progress):
        labels[at] = nearest_centres(space.points[at], centres)
    return labels


def _gaps(space: Space, centres: Floats, labels: Ints) -> Floats:
    return space.lengths(space.points - centres.take(labels, axis=0))


def _assignment(space: Space, classes: Ints, gaps: Floats, unusual: Bools) -> Assignment:
    return Assignment(classes, unusual, {"CLASS_DIST": Column.of("real", space.outward(gaps))})
