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

    def over_group(values: Floats) -> Floats:
        return class_means(values.reshape(len(sizes), -1), sizes, groups, count)[groups]

    middles = over_group(means)
    scatter = squared_lengths(places - means.take(outcome.labels, axis=0))
    spreads = np.bincount(outcome.labels, scatter, outcome.count) / sizes
    middle = coordinates(outcome, middles)
    offsets = coordinates(outcome, means) - middle
    lost = np.isnan(offsets[:, 0])
    if on_globe(outcome):
        offsets[:, 0] = (offsets[:, 0] + 180) % 360 - 180
        lost |= np.abs(offsets[:, 0]) > 100  # across a pole
        if places.shape[1] == 3:  # the middle of a worldwide layer lies deep underground
            lost |= squared_lengths(middles) < 0.6 * squared_lengths(places[:1])
        lost |= over_group(lost * 1.0)[:, 0] > 0.05
        offsets[:, 0] *= np.cos(np.radians(middle[:, 1]))
        lengths = np.sqrt(squared_lengths(offsets))
        offsets *= (np.sqrt(squared_lengths(means - middles)) / np.maximum(lengths, 1e-12))[:, None]
    offsets[lost] = 0
    # The north-west of a wide country is its upper left corner, so each axis has its own scale.
    variances = over_group(offsets**2 + spreads[:, None] / 2)
    total = variances.sum(axis=1)
    total[total == 0] = 1
    east, north = (offsets / np.sqrt(np.maximum(variances, total[:, None] / 6))).T
    winds = [tr("north"), tr("north-east"), tr("east"), tr("south-east")]
    winds += [tr("south"), tr("south-west"), tr("west"), tr("north-west")]
    words = [*winds, *(tr("far {direction}").format(direction=wind) for wind in winds)]
    words += [tr("centre"), tr("widespread"), tr("main body"), ""]
    reach = (np.hypot(east, north) / np.sqrt(2)).round(8)
    word = (np.arctan2(east, north) / (np.pi / 4)).round(8).round().astype(int) % 8
    word += 8 * (reach > _FAR)
    word[reach < _CENTRAL] = 16
    word[(reach < _CENTRAL) & ((spreads / total).round(8) > 0.8)] = 17
    word[(reach < _CENTRAL) & (sizes > 0.75 * np.bincount(groups, sizes)[groups])] = 18
    word[lost] = 19
    return [words[index] for index in word.tolist()]
