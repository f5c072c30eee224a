"""A small map of the classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ...arraytypes import Array, Bools, Floats, Ints
from ...geo.ellipsoid import UNIT_SPHERE
from ...geo.mending import mended
from ...geo.sheet import lonlat_of
from ...space.dataset import Dataset
from ...space.space import Space, class_argmin, class_means, members, squared_lengths
from ...text import tr
from ..colours import UNCLASSIFIED_COLOUR
from ..sampling import class_order, class_sample
from .charts import INK, SOFT, picture
from .page import Html, figure, number, shorten

Project = Callable[[Floats], Floats]  # from the layer's coordinates to the map's

_MOST_POINTS = 30_000  # of more, a sample is drawn
_SAMPLED_PER_CLASS = 50  # at least, where there is room, so that small classes show
_MOST_SHAPES = 150_000  # more lines or polygons are drawn as points
_MOST_VERTICES = 3_000_000  # likewise, once simplified
_SIMPLIFY_FROM = 300_000  # vertices
_MOST_BORDERED = 3000  # polygons; borders would drown smaller ones
_BENEATH_AREA = 0.4  # of a dot, for one that has no class
_MOST_NAMES = 60  # classes that are named on the map
_MIXED_SHARE = 0.45  # of the scatter, within classes; with more, they stand in no one place
_WORLDWIDE_COSINE = -0.1  # a feature further from the middle, about 96°, needs a map of the world

# In inches.
_MOST_WIDTH = 9.4
_MOST_HEIGHT = 5.0
_MARGINS = 0.6  # of two sides together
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


def class_map(
    dataset: Dataset,
    rows: Ints,
    labels: Ints,
    colours: Sequence[str],
    names: Sequence[str] | None = None,
    caption: str | None = None,
    classless: str | None = None,
    marks: Sequence[Mark] = (),
) -> Html:
    """The layer with `rows` coloured by `labels` and the others grey; nothing without geometry.

    `names` are written on classes that stand in one place. `classless` says what the others are,
    if they were left out on purpose; they are then drawn small, beneath the classes.
    """
    if dataset.xy is None or dataset.readings.places is None:
        return Html()
    located: Ints = np.flatnonzero(~np.isnan(dataset.readings.places[:, 0]))
    if len(located) == 0:
        return Html()
    classes = np.zeros(dataset.table.size, dtype=np.int64)  # 0 is unclassified
    classes[rows] = labels + 1
    palette = [UNCLASSIFIED_COLOUR, *colours]
    sentences = [caption or tr("The colours are those of the output layers.")]
    if classless is not None:
        sentences.append(tr("Grey: {label}.").format(label=classless.lower()))
    elif (classes[located] == 0).any():
        sentences.append(tr("Unclassified features are grey."))
    shapes = _drawable_shapes(dataset, located)
    if shapes is None and len(located) > _MOST_POINTS:
        located = sample_rows(dataset.xy, located, classes)
        sentences.append(
            tr("A sample of {count} features is drawn.").format(count=number(len(located)))
        )
    project = projection(dataset, located)
    xy = project(dataset.xy[located])
    classes = classes[located]
    paths = None if shapes is None else _paths(shapes, classes, len(palette), project)
    extent = xy if paths is None else np.vstack([xy, *(vertices for vertices, _ in paths)])
    marks = [mark for mark in marks if not np.isnan(mark.xy[0])]
    marked = project(np.array([mark.xy for mark in marks])) if marks else xy[:0]
    extent = np.vstack([extent, marked])

    def draw(sheet: Any) -> None:
        axes = map_axes(sheet, extent)
        if paths is None:
            draw_points(axes, xy, classes, palette, None if classless is None else classes == 0)
        else:
            _draw_paths(axes, paths, palette, dataset.table.geometry == "polygon", len(xy))
        if dataset.ground is not None:
            globe = None if project is unchanged else dataset.ground.ellipsoid
            _draw_scale(axes, globe.radius if globe else dataset.ground.metres_per_unit)
        if names is not None and len(names) <= _MOST_NAMES:
            _write_names(axes, xy[classes > 0], classes[classes > 0] - 1, names)
        if marks:
            _draw_marks(axes, marked, marks)

    drawn = picture(draw, tr("Map of the classes"), *map_size(extent), palette)
    return figure(drawn, " ".join(sentences))


def projection(dataset: Dataset, rows: Ints) -> Project:
    """An equal-area view from above `rows`, unless the CRS is true or they span the world."""
    crs = dataset.source.crs
    ground = dataset.ground
    places = dataset.readings.places
    if crs is None or ground is None or ground.ellipsoid is None or places is None:
        return unchanged
    directions = places[rows] / ground.ellipsoid.radius
    middle = directions.mean(axis=0)
    if (directions @ middle).min() <= _WORLDWIDE_COSINE * np.linalg.norm(middle) + 1e-9:
        return unchanged
    longitude, latitude = ground.ellipsoid.lonlat(middle[None])[0].round(3)
    up = UNIT_SPHERE.points(np.array([[longitude, latitude]]))[0]
    east = np.array([-np.sin(np.radians(longitude)), np.cos(np.radians(longitude)), 0])
    frame = np.column_stack((east, np.cross(up, east), up))

    def project(xy: Floats) -> Floats:
        """Lambert's azimuthal equal-area projection."""
        turned = UNIT_SPHERE.points(lonlat_of(xy, crs)) @ frame
        return np.asarray(turned[:, :2] * np.sqrt(2 / np.maximum(1 + turned[:, 2:], 1e-3)))

    return project


def unchanged(xy: Floats) -> Floats:
    return xy


def map_size(extent: Floats) -> tuple[float, float]:
    """Inches for a map of these points."""
    wide, high = np.nanmax(extent, axis=0) - np.nanmin(extent, axis=0)
    shape = float(np.clip(high / wide, 0.15, 2)) if wide > 0 else 0.5
    width = min(_MOST_WIDTH, _MOST_HEIGHT / shape)
    return width, width * shape


def map_axes(sheet: Any, extent: Floats) -> Any:
    """Axes without a frame that show all of `extent`, at one scale both ways."""
    sheet.set_layout_engine("none")
    axes = sheet.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    low = np.nanmin(extent, axis=0)
    high = np.nanmax(extent, axis=0)
    inches = sheet.get_size_inches()
    middle = (low + high) / 2
    scale = max(((high - low) / (inches - _MARGINS)).max(), 1e-9 * np.abs(middle).max()) or 1.0
    half = inches * scale / 2
    axes.set(xlim=(middle[0] - half[0], middle[0] + half[0]))
    axes.set(ylim=(middle[1] - half[1], middle[1] + half[1]))
    return axes


def draw_points(
    axes: Any, xy: Floats, classes: Ints, palette: Sequence[str], beneath: Bools | None = None
) -> None:
    from matplotlib.colors import to_rgba_array

    # Scrambled by position, so that no class covers another and row order changes nothing.
    extent = np.ptp(xy, axis=0).max() or 1
    scrambled = np.sin(1e4 * xy @ (1, 0.618) / extent)
    order = np.lexsort((classes, scrambled))
    area = float(np.clip(40_000 / len(xy), 2.5, 42))  # of a dot, in square points
    colours = to_rgba_array(palette)[classes]
    if beneath is not None:
        small = order[beneath[order]]
        axes.scatter(*xy[small].T, area * _BENEATH_AREA, colours[small], lw=0, zorder=1.5)
        order = order[~beneath[order]]
    axes.scatter(*xy[order].T, area, colours[order], lw=0, zorder=2)


def sample_rows(xy: Floats, rows: Ints, classes: Ints) -> Ints:
    """As many of `rows` as a map can show, with some of every class."""
    if len(rows) <= _MOST_POINTS:
        return rows
    space = Space.of(xy[rows])
    _, strata = np.unique(classes[rows], return_inverse=True)
    least = min(_MOST_POINTS // (int(strata.max()) + 1), _SAMPLED_PER_CLASS)
    order = class_order(space, strata)
    return rows[class_sample(order, strata, space.weights, _MOST_POINTS, least)[0]]


def _drawable_shapes(dataset: Dataset, rows: Ints) -> Array | None:
    """Lines or polygons, if there are few enough. Otherwise features are drawn as points."""
    shapes = dataset.table.shapes
    if shapes is None or dataset.table.geometry == "point" or len(rows) > _MOST_SHAPES:
        return None
    on_ground = dataset.ground is not None and dataset.ground.in_metres
    shapes = mended(shapes[rows], dataset.source.crs if on_ground else None)
    if shapely.get_num_coordinates(shapes).sum() > _SIMPLIFY_FROM:
        west, south, east, north = shapely.bounds(shapes).T
        # Under a pixel, but never so coarse that a small shape vanishes.
        pixel = min(np.ptp([west, east]), np.ptp([south, north])) / 3000
        tolerance = np.minimum(pixel, np.minimum(east - west, north - south) / 10)
        shapes = shapely.simplify(shapes, tolerance, preserve_topology=False)
    return shapes if shapely.get_num_coordinates(shapes).sum() <= _MOST_VERTICES else None


def _paths(
    shapes: Array, classes: Ints, count: int, project: Project
) -> list[tuple[Floats, Array]]:
    """For each class, the vertices of all its rings or lines, and which of them start one."""
    parts, owners = shapely.get_parts(shapes, return_index=True)
    polygons = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    if polygons.any():
        parts, polygon = shapely.get_rings(parts, return_index=True)
        # A hole is left unfilled only if it winds against its shell.
        is_shell = np.diff(polygon, prepend=-1) > 0  # a polygon's first ring
        flip = shapely.is_ccw(parts) != is_shell
        parts[flip] = shapely.reverse(parts[flip])
        owners = owners[polygon]
    vertices, part = shapely.get_coordinates(parts, return_index=True)
    vertices = project(vertices)
    starts = np.diff(part, prepend=-1) > 0
    return [(vertices[at], starts[at]) for at in members(classes[owners[part]], count)]


def _draw_paths(
    axes: Any, paths: list[tuple[Floats, Array]], palette: list[str], filled: bool, size: int
) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    drawn = [Path(xy, np.where(starts, Path.MOVETO, Path.LINETO)) for xy, starts in paths]
    bordered = filled and size < _MOST_BORDERED
    axes.add_collection(
        PathCollection(
            drawn,
            facecolors=palette if filled else "none",
            edgecolors="white" if bordered else palette,
            linewidths=0.35 if filled else 0.9,
        ),
        autolim=False,
    )


def _draw_scale(axes: Any, metres_per_unit: float | None) -> None:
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


def _draw_marks(axes: Any, xy: Floats, marks: Sequence[Mark]) -> None:
    """Each with its name above it, unless that would cover an earlier name."""
    is_crowded = len(marks) > _MOST_NAMES
    for marker in sorted({mark.marker for mark in marks}):
        at = [index for index, mark in enumerate(marks) if mark.marker == marker]
        colours = [marks[index].colour for index in at]
        area = 14 if is_crowded else 60  # square points
        axes.scatter(*xy[at].T, area, colours, marker=marker, ec=INK, lw=0.8, zorder=4)
    if is_crowded:
        return
    inch = np.ptp(axes.get_xlim()) / axes.figure.get_figwidth()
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


def _write_names(axes: Any, xy: Floats, labels: Ints, names: Sequence[str]) -> None:
    """Names each class at its middle member, unless that would mislead or cover another name."""
    if len(xy) == 0:
        return
    used, labels = np.unique(labels, return_inverse=True)
    means = class_means(xy, np.ones(len(xy)), labels, len(used))
    gaps = squared_lengths(xy - means[labels])
    if gaps.sum() > _MIXED_SHARE * squared_lengths(xy - xy.mean(axis=0)).sum():
        return  # the classes are mixed on the map
    taken: list[Floats] = []
    inch = np.ptp(axes.get_xlim()) / axes.figure.get_figwidth()
    box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": "none", "alpha": 0.85}
    for label, spot in enumerate(xy[class_argmin(gaps, labels, len(used), xy[:, 0])]):
        if any(np.abs(spot - other).max() <= _NAME_SPACING * inch for other in taken):
            continue
        taken.append(spot)
        x, y = spot
        if gaps[labels == label].max() < (_SMALL_CLASS_RADIUS * inch) ** 2:
            y += _NAME_OFFSET * inch
        text = shorten(names[used[label]], 16)
        axes.text(x, y, text, ha="center", va="center", c=INK, bbox=box, zorder=5)
