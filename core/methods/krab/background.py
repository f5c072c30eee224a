"""How the robust form discounts a sparse background, so that it is no class and no bridge.

Nothing is left out: a background site still joins the class on whose branch it hangs. It only
counts for less in the evenness of the classes, and in the links that a cut severs.

Arrays here go by site.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arraytypes import Floats
from ...search.neighbours import Neighbours

# Set by trial on labelled sets, with and without noise; see docs/methods/krab.md.
DENSE_SHARE = 2 / 3  # of the sites count in full: a background is taken to be a minority
LEAST_WEIGHT = 1 / 8  # of a site's weight always counts, so that a sparse group can be a class


@dataclass(frozen=True)
class Background:
    """How sparse the surroundings of each site are."""

    neighbours: Neighbours
    spacings: Floats  # the mean distance to them
    densities: Floats  # relative: 1 for the denser sites, and towards 0 in the background

    @staticmethod
    def of(neighbours: Neighbours) -> Background:
        spacings = np.empty(len(neighbours.order))
        spacings[neighbours.order] = neighbours.apart.mean(axis=1)
        ordinary = np.quantile(spacings, DENSE_SHARE)
        # The square is that of a map. The power of many axes would wipe out any looser group.
        densities = (ordinary / np.maximum(spacings, ordinary)) ** 2
        return Background(neighbours, spacings, densities)

    def discounted(self, weights: Floats) -> Floats:
        """The sites' weights, as they count in the evenness.

        Only as much as a typical site weighs is discounted: a lone town, or a stack of features
        in one place, is no background.
        """
        typical = np.median(weights)
        discounts = 1 - np.maximum(self.densities, LEAST_WEIGHT)
        return np.asarray(weights - discounts * np.minimum(weights, typical))
