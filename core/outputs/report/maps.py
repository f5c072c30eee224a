"""A small map of the classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import shapely

from ...arraytypes import Array, Bools, Floats, Ints
from ...geo.ellipsoid import UNIT_SPHERE
from ...geo.mending import mended
from ...geo.sheet import lonlat_of
from ...space.dataset import Dataset
from ...space.space import Space, members
from ...text import tr
from ..colours import UNCLASSIFIED_COLOUR
from ..sampling import class_order, class_sample
from .charts import INK, picture
from .map_text import Mark, draw_marks, draw_scale, name_areas, name_members
from .page import Html, figure, number

Project = Callable[[Floats], Floats]  # from the layer's coordinates to the map's

_MOST_POINTS = 30_000  # of more, a sample is drawn
_SAMPLED_PER_CLASS = 50  # at least, where there is room, so that small classes show
_MOST_SHAPES = 150_000  # more lines or polygons are drawn as points
_MOST_VERTICES = 3_000_000  # likewise, once simplified
_SIMPLIFY_FROM = 300_000  # vertices
_MOST_BORDERED = 3000  # polygons; borders would drown smaller ones
_BENEATH_AREA = 0.4  # of a dot, for one that has no class
_AREA_OPACITY = 0.5  # the picture's palette has this tint of each colour
_WORLDWIDE_COSINE = -0.1  # a feature further from the middle, about 96°, needs a map of the world

# In inches.
_MOST_WIDTH = 9.4
_MOST_HEIGHT = 5.0
_MARGINS = 0.6  # of two sides together


def class_map(
    dataset: Dataset,
    rows: Ints,
    labels: Ints,
    colours: Sequence[str],
    names: Sequence[str] | None = None,
    caption: str | None = None,
    classless: str | None = None,
    marks: Sequence[Mark] = (),
    areas: Array | None = None,
) -> Html:
    """The layer with `rows` coloured by `labels` and the others grey; nothing without geometry.

    `names` are written on classes that stand in one place. `classless` says what the others are,
    if they were left out on purpose; they are then drawn small, beneath the classes. `areas`
    has a polygon for each class, which is drawn with its border.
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
    borders = []
    if areas is not None:
        borders = _paths(areas, np.arange(len(areas)), len(areas), project)
    extent = np.vstack([extent, marked, *(vertices for vertices, _ in borders)])

    def draw(sheet: Any) -> None:
        axes = map_axes(sheet, extent)
        if paths is None:
            draw_points(axes, xy, classes, palette, None if classless is None else classes == 0)
        else:
            _draw_paths(axes, paths, palette, dataset.table.geometry == "polygon", len(xy))
        if borders:
            _draw_areas(axes, borders, colours)
        if dataset.ground is not None:
            globe = None if project is unchanged else dataset.ground.ellipsoid
            draw_scale(axes, globe.radius if globe else dataset.ground.metres_per_unit)
        if names is not None and areas is not None:
            name_areas(axes, areas, project, names)
        elif names is not None:
            name_members(axes, xy[classes > 0], classes[classes > 0] - 1, names)
        if marks:
            draw_marks(axes, marked, marks)

    drawn = picture(draw, tr("Map of the classes"), *map_size(extent), list(dict.fromkeys(palette)))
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

    bordered = filled and size < _MOST_BORDERED
    axes.add_collection(
        PathCollection(
            _for_matplotlib(paths),
            facecolors=palette if filled else "none",
            edgecolors="white" if bordered else palette,
            linewidths=0.35 if filled else 0.9,
        ),
        autolim=False,
    )


def _draw_areas(axes: Any, paths: list[tuple[Floats, Array]], colours: Sequence[str]) -> None:
    """Pale beneath the features, with the borders above them."""
    from matplotlib.collections import PathCollection

    drawn = _for_matplotlib(paths)
    fills = PathCollection(drawn, facecolors=colours, alpha=_AREA_OPACITY, linewidths=0, zorder=0)
    borders = PathCollection(drawn, facecolors="none", edgecolors=INK, linewidths=0.8, zorder=3)
    axes.add_collection(fills, autolim=False)
    axes.add_collection(borders, autolim=False)


def _for_matplotlib(paths: list[tuple[Floats, Array]]) -> list[Any]:
    from matplotlib.path import Path

    return [Path(xy, np.where(starts, Path.MOVETO, Path.LINETO)) for xy, starts in paths]
