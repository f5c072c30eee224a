"""Finds the meridians along which a projection cuts the globe open, by following parallels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arraytypes import Floats
from ..table import Crs

_PARALLEL = 50.0  # degrees north and south, along which cuts are looked for
_NEAR_EQUATOR = 5.0
_MOST_BEND = 0.1  # degrees: a cut that strays further from a meridian is not one
_PRECISION = 1e-9  # degrees to which a cut is found: a tenth of a millimetre
_LEAST_MARGIN = 10 * _PRECISION
_STEP = 0.5  # degrees between the points of a parallel in the search for inner cuts
_JUMP = 3  # times the usual step on the map, beyond which a step may hold a cut


@dataclass(frozen=True)
class InnerCut:
    """A cut from the equator to a pole, between two lobes of an interrupted map like Goode's."""

    east: float  # degrees from the map's left edge
    pole: float  # 90 or -90


@dataclass(frozen=True)
class Cuts:
    edge: float  # the longitude of the map's left and right edges
    margin: float  # degrees from a cut within which a point may be drawn on either side
    inner: tuple[InnerCut, ...]


_known: dict[str, Cuts | None] = {}  # by WKT, as each group of a layer asks again


def cuts_of(crs: Crs) -> Cuts | None:
    """None for a map that is not cut along a meridian, such as a polar one."""
    if crs.wkt not in _known:
        _known[crs.wkt] = _find_cuts(crs)
    return _known[crs.wkt]


def drawn(crs: Crs, longitudes: Floats, latitudes: Floats) -> Floats:
    """Where the map has these points, whose longitudes may lie beyond 180."""
    return crs.from_lonlat(np.column_stack(((longitudes + 180) % 360 - 180, latitudes)))


def _find_cuts(crs: Crs) -> Cuts | None:
    latitudes = (_NEAR_EQUATOR, _PARALLEL, -_PARALLEL)
    edges = np.array([_jump_between(crs, -179.5, 180.5, latitude) for latitude in latitudes])
    edge = float(edges[0])
    # A datum shift bends the cut a little.
    bend = float(np.abs((edges - edge + 180) % 360 - 180).max())
    if np.isnan(bend) or bend > _MOST_BEND:
        return None
    inner = (*_inner_cuts(crs, edge, _PARALLEL), *_inner_cuts(crs, edge, -_PARALLEL))
    return Cuts(edge, 2 * bend + _LEAST_MARGIN, inner)


def _inner_cuts(crs: Crs, edge: float, latitude: float) -> list[InnerCut]:
    longitudes = edge + np.arange(_STEP / 2, 360, _STEP)
    steps = _steps(crs, longitudes, latitude)
    cuts = []
    for step in np.flatnonzero(steps > _JUMP * np.median(steps)):
        longitude = _jump_between(crs, longitudes[step], longitudes[step + 1], latitude)
        if not np.isnan(longitude):
            cuts.append(InnerCut(longitude - edge, 90.0 if latitude > 0 else -90.0))
    return cuts


def _jump_between(crs: Crs, west: float, east: float, latitude: float) -> float:
    """The longitude at which a parallel makes its longest jump on the map; NaN if it makes none.

    Each round keeps the longest of a hundred steps along the parallel. Only a jump stays long.
    """
    jump = 0.0
    while east - west > _PRECISION:
        longitudes = np.linspace(west, east, 101)
        steps = _steps(crs, longitudes, latitude)
        if np.isnan(steps).any() or steps.max() < jump / 2:
            return np.nan
        longest = int(steps.argmax())
        west, east = longitudes[longest : longest + 2]
        jump = steps[longest]
    return float(west)


def _steps(crs: Crs, longitudes: Floats, latitude: float) -> Floats:
    """The distances on the map between successive points of a parallel."""
    xy = drawn(crs, longitudes, np.full(len(longitudes), latitude))
    return np.asarray(np.linalg.norm(np.diff(xy, axis=0), axis=1))
