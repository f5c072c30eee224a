"""What stands for the features to be predicted, when a run has none.

On the map it is any place of the area. In the fields it is a row of a new parcel or track, if the
known rows look as if they came from such.
"""

from __future__ import annotations

import numpy as np

from ..arraytypes import Floats, Ints
from ..progress import Progress
from ..space.distinct import distinct
from ..space.space import members
from .clumps import ClumpTree, lone_classes
from .copies import joined, without_whole_classes
from .examples import FOLDS, Examples, dealt
from .matching import Gaps, gaps_to_known, gaps_to_other_clumps

_COUNT = 600
# These were set by trial; `benchmarks/bench_validation.py` shows what a change does.
_FEWEST_AXES = 3  # in a plane, a curve or a few clumps are as likely the shape of a class
_FEWEST_VALUES = 20  # on an axis; gaps between fewer are those of a scale, not between parcels
_CLEAR_GAP = 2  # times the usual step from row to row
_FEWEST_PARCELS = 4  # two for each of two classes
_OFF_TRACK = 2.5  # times the held-out rows' gap; scattered rows give about 1
_LEAST_OFF_TRACK = 0.25  # of the rows' spread; skewed or dependent fields leave narrower gaps


def places_between(places: Floats, on_globe: bool, generator: np.random.Generator) -> Floats:
    """Places all over the known features' area: on the lines between random pairs of them."""
    starts, ends = places[generator.integers(len(places), size=(2, _COUNT))]
    between = starts + generator.random((_COUNT, 1)) * (ends - starts)
    if on_globe:  # the line runs below the ground
        radii = np.linalg.norm((starts, ends, between), axis=2, keepdims=True)
        between *= (radii[0] + radii[1]) / 2 / radii[2]
    return np.asarray(between)


def parcels_in_fields(
    examples: Examples, groups: Ints, places: Floats | None, progress: Progress
) -> Ints | None:
    """Many clear clumps, or a few that wide gaps part."""
    points = examples.points
    measured = measured_axes(points)
    values_recur = 2 * len(distinct(list(points.T)).rows) < groups.max()  # by chance, not as copies
    if measured.size == 0 or values_recur:
        return None
    tree = ClumpTree(measured, groups, progress)
    clumps = tree.natural(examples)
    if clumps is not None:
        return joined(groups, without_whole_classes(clumps, examples))
    fine = [
        axis for axis, values in enumerate(measured.T) if len(np.unique(values)) >= _FEWEST_VALUES
    ]
    if len(fine) < _FEWEST_AXES:
        return None
    if len(fine) < measured.shape[1]:
        tree = ClumpTree(measured[:, fine], groups, progress)
    islands = tree.islands(_CLEAR_GAP * tree.usual_step)
    if islands is None:
        return None
    # A class in one clump may be rightly alike, so only the other classes can show parcels.
    whole_class = np.isin(examples.targets, lone_classes(islands, examples))
    sizes = np.bincount(islands[~whole_class], minlength=1)
    if sizes.sum() ** 2 <= (_FEWEST_PARCELS - 1) * (sizes**2).sum():  # strays count for little
        return None
    if places is None:
        return islands
    # Kinds of features mingle on the map, and parcels do not.
    to_others = np.median(gaps_to_other_clumps(places, islands))
    return (
        islands
        if to_others > _CLEAR_GAP * np.median(gaps_to_other_clumps(places, groups))
        else None
    )


def gaps_off_tracks(
    examples: Examples, groups: Ints, seed: int, progress: Progress
) -> Floats | None:
    """How far new rows would be from the known ones, if those leave most of their range empty."""
    points = examples.points
    if measured_axes(points).shape[1] < _FEWEST_AXES:
        return None
    wanted = gaps_to_known(_blends(examples, np.random.default_rng(seed)), points, progress)
    if np.median(wanted) < _LEAST_OFF_TRACK * np.sqrt(points.var(axis=0).sum()):
        return None
    folds = dealt(groups, examples, seed) % FOLDS
    return wanted if Gaps(points, wanted).times_further(folds, 0.75) > _OFF_TRACK else None


def _blends(examples: Examples, generator: np.random.Generator) -> Floats:
    """Blends of two rows of one class, with its spread and with values that each field takes."""
    points = examples.points
    classes = np.zeros(len(points), dtype=np.int64) if examples.numeric else examples.targets
    counts = np.bincount(generator.choice(classes, _COUNT), minlength=classes.max() + 1)
    parts = []
    for rows, count in zip(members(classes, len(counts)), counts, strict=True):
        if count > 0:
            middle = np.median(points[rows], axis=0)
            first, second = points[generator.choice(rows, (2, count))] - middle
            parts.append(middle + (first + second) / np.sqrt(2))
    blends = np.vstack(parts)
    for axis, known in enumerate(points.T):
        values = np.unique(known)
        midways = (values[:-1] + values[1:]) / 2
        blends[:, axis] = values[np.searchsorted(midways, blends[:, axis])]
    return blends


def measured_axes(points: Floats) -> Floats:
    """The axes with over two values. Rows that share a category are no copies for that."""
    between_ends = (points != points.min(axis=0)) & (points != points.max(axis=0))
    return points[:, between_ends.any(axis=0)]
