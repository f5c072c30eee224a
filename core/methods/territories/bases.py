"""Reads the bases, and finds the feature at which each stands."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from ...arraytypes import Array, Floats, Ints
from ...errors import TaxonomyError
from ...kd_tree import kd_tree
from ...progress import Progress
from ...reading.feature_names import FeatureNames
from ...run.prepare import Prepared
from ...space.dataset import read_dataset
from ...space.learnt import check_crs
from ...table import Column, Source
from ...text import tr
from ..regions.adjacency import Footprints

NO_BASE = -1


@dataclass(frozen=True)
class Bases:
    at_row: Ints  # for each usable row, the base that stands there, or NO_BASE
    ids: Column  # of the bases


def read_bases(
    source: Source,
    prepared: Prepared,
    footprints: Footprints,
    order: Ints,
    progress: Progress,
) -> Bases:
    """Of rows that are equally near, the first in `order` is taken.

    Bases go by the input's ID field if they have it too, and otherwise by their row number.
    """
    dataset = prepared.dataset
    ground = dataset.ground
    if source.geometry is None or ground is None:
        message = tr("The bases, “{layer}”, have no geometry. Choose a layer of points.")
        raise TaxonomyError(message.format(layer=source.name))
    check_crs(source, ground, progress)
    id_field = dataset.feature_names.field
    reading: dict[str, object] = {
        "FIELDS": [],
        "CATEGORY_FIELDS": [],
        "ID_FIELD": id_field if id_field in source.field_names else None,
        "PLANAR": not ground.in_metres,
    }
    bases = read_dataset(source, reading, progress)
    xy = np.full((bases.table.size, 2), np.nan) if bases.xy is None else bases.xy
    places = ground.places(xy, source.crs)
    unplaced = ~np.isfinite(places).all(axis=1)
    if unplaced.any():
        message = tr("Among the bases, {feature} has no usable location. Correct or remove it.")
        raise TaxonomyError(message.format(feature=bases.feature_names(int(unplaced.argmax()))))
    return bases_at(
        places,
        ground.layer_xy(places, dataset.source.crs),
        bases.feature_names,
        footprints,
        order,
        lambda row: dataset.feature_names(int(prepared.rows[row])),
        progress,
    )


def bases_at(
    places: Floats,
    xy: Floats,
    names: FeatureNames,
    footprints: Footprints,
    order: Ints,
    name_of_row: Callable[[int], str],
    progress: Progress,
) -> Bases:
    """`places` and `xy` are the bases in the coordinates of the footprints' places and polygons."""
    if len(places) > len(order):
        message = tr("There are {bases} bases, but only {count} features. Use fewer bases.")
        raise TaxonomyError(message.format(bases=len(places), count=len(order)))
    ordered = footprints.take(order)
    if ordered.polygons is None:
        rows = order[_nearest_free_points(places, ordered.places)]
    else:
        rows = order[_polygons_at(places, xy, ordered.places, ordered.polygons, progress)]
    at_row = np.full(len(order), NO_BASE, dtype=np.int64)
    for base, row in enumerate(rows.tolist()):
        if at_row[row] != NO_BASE:
            message = tr(
                "Two of the bases, {one} and {other}, are both in or nearest to {feature} of the "
                "input, which can be in only one territory. Remove one of them, or split that "
                "polygon."
            )
            raise TaxonomyError(
                message.format(
                    one=names(int(at_row[row])), other=names(base), feature=name_of_row(row)
                )
            )
        at_row[row] = base
    return Bases(at_row, names.ids)


def _nearest_free_points(bases: Floats, points: Floats) -> Ints:
    """Where two bases have the same nearest point, the further one takes its next nearest."""
    tree = kd_tree(points)
    nearest_first = np.lexsort((*bases.T, tree.query(bases)[0]))
    rows = np.empty(len(bases), dtype=np.int64)
    taken: set[int] = set()
    for base in nearest_first.tolist():
        around = tree.query(bases[base], range(1, len(taken) + 2))[1].tolist()
        rows[base] = next(row for row in around if row not in taken)
        taken.add(int(rows[base]))
    return rows


def _polygons_at(
    places: Floats, xy: Floats, centroids: Floats, polygons: Array, progress: Progress
) -> Ints:
    """The polygon that holds each base, or else the one with the nearest edge."""
    rows = np.full(len(xy), len(polygons), dtype=np.int64)
    gaps = np.full(len(xy), np.inf)
    on_map = np.flatnonzero(np.isfinite(xy).all(axis=1))
    (found, nearest), distances = shapely.STRtree(polygons).query_nearest(
        shapely.points(xy[on_map]), return_distance=True
    )
    np.minimum.at(rows, on_map[found], nearest)
    gaps[on_map[found]] = distances
    off_map = rows == len(polygons)
    if off_map.any():
        rows[off_map] = kd_tree(centroids).query(places[off_map])[1]
    if gaps.any():
        message = tr("Bases that are in no polygon, and belong to the nearest: {count}.")
        progress.warn(message.format(count=np.count_nonzero(gaps)))
    return rows
