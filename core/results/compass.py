"""Where each class stands, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arraytypes import Floats, Ints
from ..space.space import class_means, squared_lengths
from ..text import tr

if TYPE_CHECKING:
    from .outcome import Outcome

# Distances from the middle, in root mean square distances of all features from it.
_CENTRAL, _FAR = 0.35, 1.6


def on_globe(outcome: Outcome) -> bool:
    ground = outcome.dataset.ground
    return outcome.dataset.source.crs is not None and ground is not None and ground.in_metres


def coordinates(outcome: Outcome, places: Floats) -> Floats:
    """Places as longitude and latitude, or as the layer's x and y if it is not on the globe."""
    ground, crs = outcome.dataset.ground, outcome.dataset.source.crs
    if ground is None:
        return places
    if ground.ellipsoid is not None:
        return ground.ellipsoid.lonlat(places)
    xy = ground.layer_xy(places, crs)
    return crs.to_lonlat(xy) if crs is not None and ground.in_metres else xy


def compass_words(outcome: Outcome, places: Floats, means: Floats, groups: Ints) -> list[str]:
    """Each class's direction from the middle of its group; empty where a compass means nothing."""
    sizes, count = outcome.sizes.astype(float), int(groups.max()) + 1
    middles = class_means(means, sizes, groups, count)[groups]
    scatter = squared_lengths(places - means.take(outcome.labels, axis=0))
    spreads = np.bincount(outcome.labels, scatter, outcome.count) / sizes
    away = squared_lengths(means - middles)
    total = class_means((spreads + away)[:, None], sizes, groups, count)[groups, 0]
    total[total == 0] = 1
    middle = coordinates(outcome, middles)
    east, north = (coordinates(outcome, means) - middle).T
    lost = np.isnan(east)
    if on_globe(outcome):
        east = (east + 180) % 360 - 180
        lost |= np.abs(east) > 100  # across a pole
        if places.shape[1] == 3:  # the middle of a worldwide layer lies deep underground
            lost |= squared_lengths(middles) < 0.6 * squared_lengths(places[:1])
        lost = (np.bincount(groups, lost * sizes) > 0.05 * np.bincount(groups, sizes))[
            groups
        ] | lost
        east *= np.cos(np.radians(middle[:, 1]))
    winds = [tr("north"), tr("north-east"), tr("east"), tr("south-east")]
    winds += [tr("south"), tr("south-west"), tr("west"), tr("north-west")]
    words = [*winds, *(tr("far {direction}").format(direction=wind) for wind in winds)]
    words += [tr("centre"), tr("widespread"), ""]
    reach = np.sqrt(away / total).round(8)
    word = np.nan_to_num(np.arctan2(east, north) / (np.pi / 4)).round(8).round().astype(int) % 8
    word += 8 * (reach > _FAR)
    word[reach < _CENTRAL] = 16
    word[(reach < _CENTRAL) & ((spreads / total).round(8) > 0.8)] = 17
    word[lost] = 18
    return [words[index] for index in word.tolist()]
