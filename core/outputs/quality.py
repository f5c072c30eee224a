"""The quality criteria of a run's classes."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats
from ..progress import Progress
from .criteria import EXACT_ROWS, Silhouette, Wilks, pseudo_f, silhouette, wilks
from .outcome import Outcome

_MOST_GROUPS = 400  # whose silhouettes are taken
_FEWEST_EXACT_ROWS = 200  # a group no larger is never sampled
_REGIONAL = 0.75  # of the Earth's radius; points whose mean lies deeper cover much of the globe


@dataclass(frozen=True)
class Quality:
    silhouette: Silhouette | None
    pseudo_f: float | None
    wilks: Wilks | None


def assess(outcome: Outcome, progress: Progress) -> Quality:
    points = outcome.euclidean_points
    labels = outcome.labels
    weights = outcome.space.weights
    if len(outcome.parts) > 1:
        widths = _silhouette_within_groups(outcome, progress.part(0, 0.8))
    else:
        widths = silhouette(outcome.space, labels, progress.part(0, 0.8))
    if points is None:
        return Quality(widths, None, None)
    ratio = pseudo_f(points, labels, weights)
    progress(0.9)
    return Quality(widths, ratio, wilks(_flattened(outcome, points), labels, weights))


def _flattened(outcome: Outcome, points: Floats) -> Floats:
    """A region of the globe has two axes. The test would count its curvature as a third."""
    surface = outcome.space.surface
    middle = points[:, :3].mean(axis=0)
    if surface is None or np.linalg.norm(middle) < _REGIONAL * surface.radius:
        return points
    _, _, directions = np.linalg.svd(middle[None])
    level = directions[1:].T  # the two at right angles to `middle`
    return np.hstack((points[:, :3] @ level, points[:, 3:]))


def _silhouette_within_groups(outcome: Outcome, progress: Progress) -> Silhouette | None:
    """Classes of different groups may well coincide, so each is set against its own group's."""
    divided = [part for part in outcome.parts if len(part.classes) > 1]
    if not divided:
        return None
    parts = divided[:: math.ceil(len(divided) / _MOST_GROUPS)]
    by_class = np.full(outcome.count, np.nan)
    exact = len(parts) == len(divided)
    means = []
    masses = []
    scored = 0
    for index, part in enumerate(parts):
        space = outcome.space.take(part.positions)
        # The work is the square of this, so the groups together cost what one layer would.
        rows = int(EXACT_ROWS * math.sqrt(len(space) / len(outcome.space)))
        found = silhouette(
            space,
            part.labels,
            progress.step(index, len(parts)),
            exact_rows=max(rows, _FEWEST_EXACT_ROWS),
        )
        if found is not None:
            by_class[part.classes] = found.by_class
            means.append(found.mean)
            masses.append(space.weights.sum())
            scored += found.sampled or len(space)
            exact &= found.sampled is None
    return Silhouette(float(np.average(means, weights=masses)), by_class, None if exact else scored)
