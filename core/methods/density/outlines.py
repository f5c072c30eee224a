"""The OUTLINES output: concave hulls around points, with each class's area and density."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import shapely

from ...arraytypes import Array, Floats, Ints
from ...geo.tiling.plane import Plane
from ...kd_tree import kd_tree
from ...names import free_names
from ...outputs.centroids import class_columns
from ...outputs.outcome import Outcome
from ...outputs.outlines import outline_table
from ...progress import Progress
from ...space.distinct import distinct
from ...space.space import members
from ...table import Column, Table

_HECTARE = 10_000  # square metres

# An outline bridges gaps up to so many times a long edge of its class's triangulation.
_BRIDGED = 2.0
_LONG_EDGE = 0.8  # the quantile
_FEWEST_CONCAVE = 10  # points; fewer show no shape
_MOST_TRIANGULATED = 10_000  # points; a larger class starts from one in each cell of a grid
_GRID = 100  # cells a side
_MOST_ROUNDS = 10  # of adding the points that such an outline misses

_MARGIN = 0.02  # of the least width: what every outline is padded by, so that it holds its corners
_WIDEST_SHARE = 0.02  # of the layer's extent, for the least width
_CORNER_SEGMENTS = 4  # in a quarter circle of padding
_PROBES = 2000  # points whose distance to the next is measured
_FEWEST_GEOS = (3, 11)  # that has concave hulls; with an older one they are convex


def dense_outlines(outcome: Outcome) -> Table:
    """Polygons are dissolved and lines get their hull, as in the other tools."""
    dataset = outcome.dataset
    ground = dataset.ground
    in_metres = ground is not None and ground.in_metres
    shapes = np.full(outcome.count, None, dtype=object)
    areas = np.full(outcome.count, np.nan)
    places = outcome.readings.places
    located: Ints = np.flatnonzero([] if places is None else ~np.isnan(places[:, 0]))
    if len(located) and ground and dataset.xy is not None and dataset.table.shapes is not None:
        rows = outcome.rows[located]
        crs = dataset.source.crs if in_metres else None
        plane = Plane.fit(dataset.xy[rows], crs, flat=ground.ellipsoid is None)
        if dataset.table.geometry == "point":
            xy, labels = _vertices(dataset.table.shapes[rows], outcome.labels[located])
            classes, labels = np.unique(labels, return_inverse=True)
            hulls = _padded_hulls(plane.points(xy), labels, outcome.progress.part(0, 0.3))
            if not plane.is_map:
                hulls = _on_earth(plane, hulls)
            shapes[classes] = plane.on_map(plane.followed(hulls))
        else:
            shapes = np.asarray(outline_table(outcome).shapes)
            classes = np.flatnonzero(~shapely.is_missing(shapes))
            hulls = plane.shapes(shapes[classes])
        areas[classes] = plane.areas(hulls) / (_HECTARE if in_metres else 1)
    table = Table(outcome.count, class_columns(outcome), shapes, "polygon")
    densities = outcome.weights / np.where(areas > 0, areas, np.nan)
    names = free_names(["AREA_HA" if in_metres else "AREA", "DENSITY"], table.columns)
    more = {n: Column.of("real", v) for n, v in zip(names, (areas, densities), strict=True)}
    return replace(table, columns=table.columns | more)


def _vertices(shapes: Array, labels: Ints) -> tuple[Floats, Ints]:
    if shapes.ndim == 2:  # plain points come as coordinates already
        return shapes, labels
    xy, owners = shapely.get_coordinates(shapes, return_index=True)
    return xy, labels[owners]


def _on_earth(plane: Plane, hulls: Array) -> Array:
    """Padding may reach beyond a pole. That is rare, so the box around all is tried first."""
    around = shapely.box(*shapely.total_bounds(hulls))
    if plane.on_earth(around) is around:
        return hulls
    return np.array([plane.on_earth(hull) for hull in hulls], dtype=object)


def _padded_hulls(xy: Floats, labels: Ints, progress: Progress) -> Array:
    """A class at one address or along one street is padded to the usual distance between points.

    Otherwise it could not be seen, and its density would be without bound.
    """
    unique = distinct([xy[:, 0], xy[:, 1], labels]).rows
    xy, labels = xy[unique], labels[unique]
    in_class = members(labels, int(labels.max()) + 1)
    hulls = np.empty(len(in_class), dtype=object)
    for label, rows in enumerate(in_class):
        progress(label / len(in_class))
        hulls[label] = _hull_of_many(xy[rows], progress.step(label, len(in_class)))
    least_width = _least_width(xy)
    widths = 4 * shapely.area(hulls) / np.maximum(shapely.length(hulls), least_width)  # a disc's
    margins = np.maximum((least_width - widths) / 2, _MARGIN * least_width)
    return np.asarray(shapely.buffer(hulls, margins, quad_segs=_CORNER_SEGMENTS))


def _least_width(xy: Floats) -> float:
    """One unit, if all points coincide."""
    places = xy[distinct(list(xy.T)).rows]
    if len(places) == 1:
        return 1.0
    gaps = kd_tree(places).query(places[:: len(places) // _PROBES + 1], [2])[0]
    return float(min(np.median(gaps), _WIDEST_SHARE * np.linalg.norm(np.ptp(places, axis=0))))


def _hull_of_many(xy: Floats, progress: Progress) -> shapely.Geometry:
    if len(xy) <= _MOST_TRIANGULATED:
        return _hull(xy)
    cell = np.ptp(xy, axis=0).max() / _GRID
    column, row = ((xy - xy.min(axis=0)) // cell).astype(np.int64).T
    chosen = np.unique(column * (_GRID + 1) + row, return_index=True)[1]
    bridged = _BRIDGED * _long_edge(_edge_lengths(xy[chosen]))
    for _ in range(_MOST_ROUNDS):
        progress(0)
        hull = _hull(xy[chosen], bridged)
        shapely.prepare(hull)
        missed = np.flatnonzero(~shapely.intersects_xy(hull, *xy.T))
        if len(missed) == 0:
            return hull
        chosen = np.append(chosen, missed)
    return hull.union(shapely.multipoints(xy[missed]).buffer(cell, quad_segs=1))


def _hull(xy: Floats, bridged: float | None = None) -> shapely.Geometry:
    """The triangulation of distinct points, without the triangles that open on a wide gap."""
    points = shapely.multipoints(xy)
    if len(xy) < _FEWEST_CONCAVE or shapely.geos_version < _FEWEST_GEOS:
        return points.convex_hull
    lengths = _edge_lengths(xy)
    bridged = bridged or _BRIDGED * _long_edge(lengths)
    if bridged >= lengths.max() or points.convex_hull.area == 0:
        return points.convex_hull
    # GEOS takes the length as a share of the way from the shortest edge to the longest.
    ratio = (bridged - lengths.min()) / np.ptp(lengths)
    return shapely.concave_hull(points, ratio, allow_holes=True)


def _edge_lengths(xy: Floats) -> Floats:
    edges = shapely.delaunay_triangles(shapely.multipoints(xy), only_edges=True)
    ends = shapely.get_coordinates(edges)
    return np.asarray(np.hypot(*(ends[::2] - ends[1::2]).T))


def _long_edge(lengths: Floats) -> float:
    return float(np.quantile(lengths, _LONG_EDGE))
