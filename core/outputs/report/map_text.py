"""What is written on a map: its scale, the classes' names, and marked places."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ...arraytypes import Array, Floats, Ints
from ...space.space import class_argmin, class_means, squared_lengths
from ...text import tr
from .charts import INK, SOFT
from .page import number, shorten

_MOST_NAMES = 60  # classes that are named on the map
_MIXED_SHARE = 0.45  # of the scatter, within classes; with more, they stand in no one place

# In inches.
_NAME_SPACING = 0.22
_LETTER_WIDTH = 0.07
_SMALL_CLASS_RADIUS = 0.15  # a name would hide such a class,
_NAME_OFFSET = 0.17  # so it stands this far above


class Mark(NamedTuple):
    """A place to show on top of the classes."""

    xy: Floats  # in the layer's CRS
    name: str
    colour: str
    marker: str  # as matplotlib calls it


def draw_scale(axes: Any, metres_per_unit: float | None) -> None:
    """A bar of 1, 2 or 5 times a power of ten metres, up to a sixth of the map wide."""
    if metres_per_unit is None:
        return
    width = np.ptp(axes.get_xlim()) * metres_per_unit
    power = 10 ** np.floor(np.log10(width / 6))
    metres = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= width / 6)
    text = tr("{length} km") if metres >= 1000 else tr("{length} m")
    text = text.format(length=number(metres / 1000 if metres >= 1000 else metres, 1))
    corner = {"transform": axes.transAxes, "color": SOFT, "zorder": 4}
    axes.plot([0.01, 0.01 + metres / width], [0.01, 0.01], lw=1.2, **corner)
    axes.text(0.01, 0.025, text, fontsize=8, **corner)


def draw_marks(axes: Any, xy: Floats, marks: Sequence[Mark]) -> None:
    """Each with its name above it, unless that would cover an earlier name."""
    is_crowded = len(marks) > _MOST_NAMES
    for marker in sorted({mark.marker for mark in marks}):
        at = [index for index, mark in enumerate(marks) if mark.marker == marker]
        colours = [marks[index].colour for index in at]
        area = 14 if is_crowded else 60  # square points
        axes.scatter(*xy[at].T, area, colours, marker=marker, ec=INK, lw=0.8, zorder=4)
    if is_crowded:
        return
    inch = _inch(axes)
    box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}
    taken: list[tuple[float, float, float]] = []  # each name's place and half its width
    for (x, y), mark in zip(xy.tolist(), marks, strict=True):
        text = shorten(mark.name, 20)
        half = len(text) * _LETTER_WIDTH * inch / 2
        if any(abs(x - a) < half + w and abs(y - b) < _NAME_OFFSET * inch for a, b, w in taken):
            continue
        taken.append((x, y, half))
        above = y + _NAME_OFFSET * inch
        axes.text(x, above, text, ha="center", va="center", c=INK, size=8, bbox=box, zorder=5)


def name_members(axes: Any, xy: Floats, labels: Ints, names: Sequence[str]) -> None:
    """Names each class at its middle member, unless the classes are mixed on the map."""
    if len(xy) == 0 or len(names) > _MOST_NAMES:
        return
    used, labels = np.unique(labels, return_inverse=True)
    means = class_means(xy, np.ones(len(xy)), labels, len(used))
    gaps = squared_lengths(xy - means[labels])
    if gaps.sum() > _MIXED_SHARE * squared_lengths(xy - xy.mean(axis=0)).sum():
        return
    spots = xy[class_argmin(gaps, labels, len(used), xy[:, 0])]
    inch = _inch(axes)
    for label in range(len(used)):
        if gaps[labels == label].max() < (_SMALL_CLASS_RADIUS * inch) ** 2:
            spots[label, 1] += _NAME_OFFSET * inch
    _write_names(axes, spots, [names[label] for label in used.tolist()])


def name_areas(
    axes: Any, areas: Array, project: Callable[[Floats], Floats], names: Sequence[str]
) -> None:
    """Names each area well inside it. Its middle member may be on a border, if it is bent."""
    if len(names) > _MOST_NAMES:
        return
    inner, owners = shapely.get_coordinates(shapely.point_on_surface(areas), return_index=True)
    _write_names(axes, project(inner), [names[owner] for owner in owners.tolist()])


def _write_names(axes: Any, spots: Floats, names: Sequence[str]) -> None:
    """Leaves out a name that would cover an earlier one."""
    taken: list[Floats] = []
    spacing = _NAME_SPACING * _inch(axes)
    box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": "none", "alpha": 0.85}
    for spot, name in zip(spots, names, strict=True):
        if any(np.abs(spot - other).max() <= spacing for other in taken):
            continue
        taken.append(spot)
        axes.text(*spot, shorten(name, 16), ha="center", va="center", c=INK, bbox=box, zorder=5)


def _inch(axes: Any) -> float:
    """An inch of the picture, in the map's units."""
    return float(np.ptp(axes.get_xlim()) / axes.figure.get_figwidth())
