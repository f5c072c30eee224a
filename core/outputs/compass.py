"""Where each class stands, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arraytypes import Array, Bools, Floats, Ints
from ..space.space import class_means, squared_lengths
from ..text import tr

if TYPE_CHECKING:
    from .outcome import Outcome

# These thresholds were set by trial. They change words only, never a class.
# Distances from the middle, in root mean square distances of all features from it:
_CENTRAL = 0.35
_FAR = 1.6
# A central class is "widespread" above this share of its group's variance,
_WIDESPREAD_SHARE = 0.8
# and the "main body" above this share of its features.
_MAIN_BODY_SHARE = 0.75
_LEAST_AXIS_SHARE = 1 / 6  # of the variance; the width of a thin strip is not stretched further

# A compass means nothing...
_ACROSS_POLE = 100  # ...beyond so many degrees of longitude from the middle,
_WORLDWIDE = 0.6  # ...where the middle is so deep that (its radius / the Earth's)² is less,
_MOST_UNDIRECTED_SHARE = 0.05  # ...or in a group with more of its features in such classes.

_DECIMALS = 8  # last bits depend on the order of the rows, and must decide no word


def on_globe(outcome: Outcome) -> bool:
    ground = outcome.dataset.ground
    return outcome.dataset.source.crs is not None and ground is not None and ground.in_metres


def coordinates(outcome: Outcome, places: Floats) -> Floats:
    """Places as longitude and latitude, or as the layer's x and y if it is not on the globe."""
    ground = outcome.dataset.ground
    crs = outcome.dataset.source.crs
    if ground is None:
        return places
    if ground.ellipsoid is not None:
        return ground.ellipsoid.lonlat(places)
    xy = ground.layer_xy(places, crs)
    return crs.to_lonlat(xy) if crs is not None and ground.in_metres else xy


def compass_words(outcome: Outcome, places: Floats, means: Floats, groups: Ints) -> list[str]:
    """Each class's direction from the middle of its group; empty where a compass means nothing."""
    sizes = outcome.sizes.astype(float)
    offsets, undirected = _offsets_from_middle(outcome, places, means, groups)
    squares = squared_lengths(places - means.take(outcome.labels, axis=0))
    class_variances = np.bincount(outcome.labels, squares, outcome.count) / sizes

    # The north-west of a wide country is its upper left corner, so each axis has its own scale.
    # A group's variance along an axis is that between its classes, and half of that within them.
    axis_variances = _group_means(offsets**2 + class_variances[:, None] / 2, sizes, groups)
    group_variances = axis_variances.sum(axis=1)
    group_variances[group_variances == 0] = 1
    scales = np.sqrt(np.maximum(axis_variances, group_variances[:, None] * _LEAST_AXIS_SHARE))
    east, north = (offsets / scales).T
    distances = (np.hypot(east, north) / np.sqrt(2)).round(_DECIMALS)

    words = _directions(east, north, far=distances > _FAR)
    central = distances < _CENTRAL
    widespread = (class_variances / group_variances).round(_DECIMALS) > _WIDESPREAD_SHARE
    main_body = sizes > _MAIN_BODY_SHARE * np.bincount(groups, sizes)[groups]
    words[central] = tr("centre")
    words[central & widespread] = tr("widespread")
    words[central & main_body] = tr("main body")
    words[undirected] = ""
    return list(words)


def _offsets_from_middle(
    outcome: Outcome, places: Floats, means: Floats, groups: Ints
) -> tuple[Floats, Bools]:
    """How far east and north each class is of its group's middle, and which have no direction."""
    sizes = outcome.sizes.astype(float)
    middles = _group_means(means, sizes, groups)
    middle_xy = coordinates(outcome, middles)
    offsets = coordinates(outcome, means) - middle_xy
    undirected = np.isnan(offsets[:, 0])
    if on_globe(outcome):
        offsets[:, 0] = (offsets[:, 0] + 180) % 360 - 180
        undirected |= np.abs(offsets[:, 0]) > _ACROSS_POLE
        if places.shape[1] == 3:  # Earth-centred
            undirected |= squared_lengths(middles) < _WORLDWIDE * squared_lengths(places[:1])
        shares = _group_means(undirected.astype(float), sizes, groups)[:, 0]
        undirected |= shares > _MOST_UNDIRECTED_SHARE
        # Degrees give the direction, and the ground gives the length.
        offsets[:, 0] *= np.cos(np.radians(middle_xy[:, 1]))
        in_degrees = np.sqrt(squared_lengths(offsets))
        in_metres = np.sqrt(squared_lengths(means - middles))
        offsets *= (in_metres / np.maximum(in_degrees, 1e-12))[:, None]
    offsets[undirected] = 0
    return offsets, undirected


def _group_means(values: Floats, sizes: Floats, groups: Ints) -> Floats:
    """For each class, the mean of `values` over the classes of its group, weighted by size."""
    columns = values.reshape(len(sizes), -1)
    return class_means(columns, sizes, groups, int(groups.max()) + 1)[groups]


def _directions(east: Floats, north: Floats, far: Bools) -> Array:
    """The nearest of the eight points of the compass."""
    names = [tr("north"), tr("north-east"), tr("east"), tr("south-east")]
    names += [tr("south"), tr("south-west"), tr("west"), tr("north-west")]
    far_names = [tr("far {direction}").format(direction=name) for name in names]
    eighths = (np.arctan2(east, north) / (np.pi / 4)).round(_DECIMALS).round().astype(int) % 8
    words: Array = np.array(names, dtype=object)[eighths]
    words[far] = np.array(far_names, dtype=object)[eighths[far]]
    return words
