"""Tells whether data has groups at all, by comparing it with clouds that have none."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy

from ..arraytypes import Floats, Ints
from ..centres.lloyd import Lloyd
from ..centres.seeding import seed_centres
from ..progress import Progress
from ..space.distinct import distinct
from ..space.flat import flat_view
from ..space.principal_axes import colouring, principal_components
from ..space.space import Space, squared_lengths
from ..text import tr

_SAMPLE = 1200  # rows
_FEWEST = 12  # distinct rows; fewer cannot tell
_COUNTS = (2, 3, 4, 6, 9, 15)
_MOST_AXES = 20
_FEWEST_CLOUDS, _MOST_CLOUDS = 4, 16  # of each shape
_DEVIATIONS = 4

Shape = Callable[[np.random.Generator], Floats]


def warn_if_no_groups(space: Space, group_field: str | None, progress: Progress) -> None:
    """Warns if the objects are one cloud. Its cost does not grow with the layer."""
    if has_groups(space, progress) is not False:
        return
    if group_field is None:
        message = tr("The data shows no real groups:")
    else:
        message = tr("In one or more groups of “{field}”, the data shows no real groups:")
    advice = tr(
        "it divides no better than one structureless cloud does. The classes can still serve as "
        "a convenient division, but their borders and their number are arbitrary."
    )
    progress.warn(f"{message.format(field=group_field)} {advice}")


def has_groups(space: Space, progress: Progress) -> bool | None:
    """Whether the objects, which must be sorted, beat every shape of cloud on some sign of groups.

    None if they are too few to tell.
    """
    generator = np.random.default_rng(0)
    points, weights = _sample(space, generator)
    objects = distinct(list(points.T))
    if len(objects.rows) < _FEWEST:
        return None
    points = (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()
    axes, lengths = principal_components(points, min(_MOST_AXES, len(objects.rows) // 3))
    counts = [count for count in _COUNTS if 4 * count <= len(objects.rows)]
    # Repeats would make any rounded field look like so many tight groups to the tree.
    ours = _signs(axes * lengths, weights, objects.rows, counts, generator, progress.part(0, 0.1))
    shapes, beaten = _shapes(points, lengths), np.ones(len(ours), dtype=bool)
    spread_out = np.arange(len(objects.rows))
    for number, shape in enumerate(shapes):
        theirs, stage = [], progress.part(0.1, 1).step(number, len(shapes))
        for at in range(_MOST_CLOUDS):
            # With the data's very covariance, so that nothing differs but the shape.
            drawn = principal_components(shape(generator), len(lengths))[0]
            cloud, part = drawn * lengths[: drawn.shape[1]], stage.step(at, _MOST_CLOUDS)
            theirs.append(_signs(cloud, weights, spread_out, counts, generator, part))
            if len(theirs) >= _FEWEST_CLOUDS:
                leads = _leads(ours, np.array(theirs), len(counts), len(points))
                if not 0.6 < leads[beaten].max() < 2.5:  # only a close call needs more clouds
                    break
        beaten &= leads > 1
        if not beaten.any():
            return False
    return True


def _sample(space: Space, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """The points and weights of up to _SAMPLE rows."""
    objects, points = flat_view(space)
    ends = np.cumsum(space.counts[objects])
    rows = np.sort(generator.choice(ends[-1], min(ends[-1], _SAMPLE), replace=False))
    at = np.searchsorted(ends, rows, side="right")
    weights = space.weights[objects[at]] / space.counts[objects[at]]
    return points[at], weights / weights.mean()


def _shapes(points: Floats, lengths: Floats) -> list[Shape]:
    """Ways to draw a cloud without groups: bell-shaped, even, and as skewed as the data."""
    size = (len(points), len(lengths))
    shapes: list[Shape] = [
        lambda generator: generator.normal(size=size) * lengths,
        lambda generator: generator.random(size) * lengths,
    ]
    points = points[:, points.std(axis=0) > 1e-9]
    spread = points.std(axis=0)
    standard = points / spread
    # The log-normal distribution's own parameter, from its skewness.
    root = 2 * np.sinh(np.arcsinh((standard**3).mean(axis=0) / 2) / 3)
    tails = np.copysign(np.sqrt(np.log1p(root**2)) + 1e-6, root)
    if np.abs(tails).max() > 0.15:
        mixing = colouring(standard.T @ standard / len(points))

        def skewed(generator: np.random.Generator) -> Floats:
            drawn = np.expm1(generator.normal(size=points.shape) @ mixing * tails) / tails
            return np.asarray(drawn / drawn.std(axis=0) * spread)

        shapes.append(skewed)
    return shapes


def _signs(
    points: Floats,
    weights: Floats,
    different: Ints,
    counts: list[int],
    generator: np.random.Generator,
    progress: Progress,
) -> Floats:
    """Logarithms that are high with groups: k-means' gain at each count, then the tree's two."""
    space = replace(Space.of(points), weights=weights)
    total = (squared_lengths(points - np.average(points, 0, weights)) * weights).sum()
    lloyd, signs = Lloyd(space), []
    for at, count in enumerate(counts):
        part = progress.step(at, len(counts))
        error = min(
            lloyd.run(seed_centres(space, count, generator, part), 1e-3, part).error
            for _ in range(2)
        )
        signs.append(-math.log(error / total + 1e-12))
    return np.array([*signs, *_tree_signs(points[different])])


def _tree_signs(points: Floats) -> tuple[float, float]:
    """The widest gap between sizeable parts of any shape, and how closely points crowd."""
    merges = scipy.cluster.hierarchy.linkage(points, "single")
    sizes = np.append(np.ones(len(points)), merges[:, 3])
    smaller = sizes[merges[:, :2].astype(int)].min(axis=1)
    heights = np.log(merges[:, 2] + 1e-12)
    short, long = np.percentile(heights, (25, 75))
    sizeable = smaller >= max(4, len(points) / 25)
    return float(heights[sizeable].max(initial=long) - long), float(-short)


def _leads(ours: Floats, theirs: Floats, gains: int, rows: int) -> Floats:
    """Each sign's lead over the clouds, in margins. These have floors, as few clouds may agree."""
    spread = theirs.std(axis=0, ddof=1)
    spread[:gains] = np.maximum(spread[:gains], math.sqrt((spread[:gains] ** 2).mean()))
    margins = _DEVIATIONS * spread
    margins[:gains] = np.maximum(margins[:gains], 0.03 * theirs[:, :gains].mean(axis=0))
    margins[gains:] = np.maximum(margins[gains:], (0.3 + 2 / math.sqrt(rows), 0.7))
    return np.asarray((ours - theirs.mean(axis=0)) / margins).round(6)
