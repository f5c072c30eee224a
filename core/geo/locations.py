"""Where a feature stands: a point itself, and anything else at its centroid."""

from __future__ import annotations

import numpy as np
import shapely

from ..arraytypes import Array, Floats
from ..table import Crs

# A shape wider than this on a projected map may be one that the antimeridian splits.
SUSPECT_WIDTH_METRES = 1e7


def locations(shapes: Array, crs: Crs | None) -> Floats:
    """n x 2 coordinates in the layer's CRS, with NaN for a feature that has none."""
    xy = shapes.astype(float) if shapes.ndim == 2 else _centroids(shapes)
    if shapes.ndim == 1 and crs is not None:
        _rejoin_split_shapes(shapes, xy, crs)
    xy[~(np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1]))] = np.nan
    return xy


def _centroids(shapes: Array) -> Floats:
    xy = np.full((len(shapes), 2), np.nan)
    coordinates, rows = shapely.get_coordinates(shapely.centroid(shapes), return_index=True)
    xy[rows] = coordinates
    return xy


def _rejoin_split_shapes(shapes: Array, xy: Floats, crs: Crs) -> None:
    bounds = shapely.bounds(shapes)
    suspect = 180 if crs.metres_per_unit is None else SUSPECT_WIDTH_METRES / crs.metres_per_unit
    rows = np.flatnonzero(bounds[:, 2] - bounds[:, 0] > suspect)
    if len(rows) == 0:
        return
    in_degrees = shapely.transform(shapes[rows], crs.to_lonlat)
    unwrapped = shapely.transform(
        in_degrees, lambda lonlat: np.column_stack((lonlat[:, 0] % 360, lonlat[:, 1]))
    )
    west, _, east, _ = shapely.bounds(unwrapped).T
    # A shape that really spans the map, such as Antarctica, is no narrower unwrapped.
    split = (east - west > 1e-9) & (east - west < 180) & (west <= 180) & (east >= 180)
    centres = _centroids(unwrapped[split])
    centres[:, 0] = (centres[:, 0] + 180) % 360 - 180
    xy[rows[split]] = crs.from_lonlat(centres)
